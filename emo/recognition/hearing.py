"""What a head is given: the part of a clip that an encoder hears, summed up in one vector."""

from collections.abc import Sequence

import numpy as np

from emo import cache
from emo.audio import Clip, levelled
from emo.encoders import embeddings
from emo.encoders.base import Encoder, Rows

MOST_SECONDS = 120.0  # no encoder hears more of one clip
EXCERPT_SECONDS = 15.0  # the longest excerpt
FEWEST_EXCERPTS = 3


def _seconds(clip: Clip) -> float:
    key = f"seconds/{clip.digest}"
    if (known := cache.get(key)) is None:
        cache.put(key, known := np.array(clip.seconds))
    return float(known)


def level(clip: Clip) -> float:
    """The RMS level in dB of full scale."""
    key = f"level/{clip.digest}"
    if (known := cache.get(key)) is None:
        cache.put(key, known := np.array(20 * np.log10(clip.sound[0].std())))
    return float(known)


def audible(clip: Clip) -> Clip:
    return clip.audible()


def excerpts(samples: np.ndarray, rate: int, seconds: float) -> np.ndarray:
    """That many seconds, as equal excerpts from the middles of equal parts. Each is whole seconds, as windows are."""
    length = int(min(max(seconds // FEWEST_EXCERPTS, 1), EXCERPT_SECONDS))
    size = length * rate
    parts = np.array_split(samples, max(int(seconds // length), 1))
    return np.concatenate([part[max(len(part) - size, 0) // 2 :][:size] for part in parts])


def heard(encoder: Encoder, clip: Clip) -> Clip:
    """An audible clip cut down to what the encoder may spend, at a level that says nothing."""
    seconds = encoder.listens or MOST_SECONDS
    if _seconds(clip) > seconds:
        clip = clip.changed(f"excerpts-{seconds:g}", lambda samples, rate: excerpts(samples, rate, seconds))
    return clip if encoder.level_blind else clip.changed("levelled", lambda samples, _: levelled(samples))


def features(encoder: Encoder, clip: Clip, variants: Sequence[str]) -> Rows:
    """For each variant, the mean and the deviation of its rows for an audible clip."""
    return embeddings.summaries(encoder, heard(encoder, clip), variants)
