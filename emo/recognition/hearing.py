"""What a head is given: the part of a clip that an encoder hears, summed up for each window or as a whole."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from emo import silence
from emo.audio import Clip, levelled
from emo.encoders import embeddings
from emo.encoders.base import Encoder, Rows
from emo.encoders.timed import TimedEncoder, Version1
from emo.recognition import windows

MOST_SECONDS = 120.0  # no encoder hears more of one clip
EXCERPT_SECONDS = 15.0  # the longest excerpt
FEWEST_EXCERPTS = 3


class Heard(NamedTuple):
    features: np.ndarray  # (windows, features)
    decibels: np.ndarray  # (windows,)


def slides(encoder: Encoder) -> bool:
    """Whether its head hears a sliding window. For the others, all that they hear of a clip is one window."""
    return isinstance(encoder, TimedEncoder) and not isinstance(encoder, Version1)


def excerpts(samples: np.ndarray, rate: int, seconds: float) -> np.ndarray:
    """That many seconds, as equal excerpts from the middles of equal parts. Each is whole seconds, as windows are."""
    length = int(min(max(seconds // FEWEST_EXCERPTS, 1), EXCERPT_SECONDS))
    size = length * rate
    parts = np.array_split(samples, max(int(seconds // length), 1))
    return np.concatenate([part[max(len(part) - size, 0) // 2 :][:size] for part in parts])


def _shortened(encoder: Encoder, clip: Clip) -> Clip:
    """The clip without its silences, cut down to what the encoder may spend, at a level that says nothing."""
    seconds, audible = encoder.listens or MOST_SECONDS, clip.audible()
    if len(audible.levels) > seconds * silence.FRAMES_PER_SECOND:
        audible = audible.changed(f"excerpts-{seconds:g}", lambda samples, rate: excerpts(samples, rate, seconds))
    elif slides(encoder):
        return clip  # it skips the silences itself, and so shares its rows with Track and Compare
    return audible if encoder.level_blind else audible.changed("levelled", lambda samples, _: levelled(samples))


def summaries(encoder: Encoder, clip: Clip, variants: Sequence[str]) -> Rows:
    """For each variant, the mean and the deviation of all the rows."""
    return embeddings.summaries(encoder, _shortened(encoder, clip), variants)


def hear(encoder: Encoder, clip: Clip, variants: Sequence[str]) -> dict[str, Heard]:
    if not slides(encoder):
        level = 10 * np.log10(np.square(clip.audible().levels).mean(keepdims=True))
        return {name: Heard(summary[None], level) for name, summary in summaries(encoder, clip, variants).items()}
    clip = _shortened(encoder, clip)
    levels = windows.decibels(clip.levels)
    found = embeddings.rows(encoder, clip, variants)
    return {name: Heard(windows.features(rows, len(levels)), levels) for name, rows in found.items()}
