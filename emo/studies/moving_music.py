"""Sound whose emotion is known to move: test clips joined by fades and by cuts, and pieces generated along paths."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from emo import silence
from emo.affect import quadrant_index
from emo.audio import Clip
from emo.encoders.timed import STEP
from emo.generation.sampling import Request
from emo.recognition.labels import Example
from emo.studies.batch import made
from emo.synth import notes_clip
from emo.tracking.suites import crossfades

RATE = silence.RATE
SUITE_CLIPS, CLIP_SECONDS, FADE_SECONDS = 8, 12, 3
PATH_SECONDS, PATH_POINTS = 60, 5


class Moving(NamedTuple):
    clip: Clip
    truth: np.ndarray  # (steps, 2)
    places: np.ndarray  # (steps,): which clip sounds, or -1 in a fade


def _joined(examples: Sequence[Example], seconds: np.ndarray, fade: float) -> Moving:
    """The middles of the clips, each for its seconds. A fade keeps the power constant."""
    joins = np.cumsum(seconds)
    size = int(joins[-1] * RATE)
    shares = crossfades(joins[:-1] * RATE, np.full(len(joins) - 1, fade * RATE), size)
    samples = np.zeros(size, np.float32)
    for example, share in zip(examples, shares, strict=True):
        sound, sounding = example.clip().audible().at(RATE), share > 0
        start = max(len(sound) - sounding.sum(), 0) // 2
        samples[sounding] += np.sqrt(share[sounding]) * np.resize(sound[start:], sounding.sum())
    step = int(STEP * RATE)
    by_step = shares[:, step // 2 : size // step * step : step].T
    places = np.where(by_step.max(1) == 1, by_step.argmax(1), -1)
    return Moving(Clip.from_samples(samples, RATE), by_step @ [example.point for example in examples], places)


def suites(examples: Sequence[Example], rng: np.random.Generator) -> list[Moving]:
    """Every clip once, in a random order."""
    orders = np.array_split(rng.permutation(len(examples)), max(len(examples) // SUITE_CLIPS, 1))
    return [
        _joined([examples[n] for n in order], CLIP_SECONDS + rng.uniform(-2, 2, len(order)), FADE_SECONDS)
        for order in orders
    ]


def cuts(examples: Sequence[Example], count: int, rng: np.random.Generator) -> list[Moving]:
    """Random pairs from opposite quadrants, each quadrant first in turn. The cut falls anywhere in a window."""
    quadrants = quadrant_index([example.point for example in examples])
    pairs = []
    for n in range(count):
        pair = [examples[rng.choice(np.flatnonzero(quadrants == quadrant % 4))] for quadrant in (n, n + 2)]
        pairs.append(_joined(pair, np.array([CLIP_SECONDS + STEP * rng.integers(10), CLIP_SECONDS]), 0))
    return pairs


def paths(count: int, rng: np.random.Generator) -> list[Moving]:
    """The piano along straight lines between points that are drawn evenly from the whole plane."""
    times, steps = np.linspace(0, PATH_SECONDS, PATH_POINTS), np.arange(0, PATH_SECONDS, STEP)
    drawn = [np.column_stack([times, rng.uniform(-1, 1, (PATH_POINTS, 2))]) for _ in range(count)]
    pieces = made("piano", [Request(path, 0, 70_000 + n, PATH_SECONDS) for n, path in enumerate(drawn)])
    return [
        Moving(
            notes_clip(notes, "piece", PATH_SECONDS),
            np.column_stack([np.interp(steps, times, axis) for axis in path[:, 1:].T]),
            np.zeros(len(steps), int),
        )
        for path, notes in zip(drawn, pieces, strict=True)
    ]
