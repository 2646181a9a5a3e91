"""The labels of a corpus as arrays: what fitting, weighting and scoring all read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from emo.audio import Clip

SONGS, COMMERCIAL, RENDERED = KINDS = range(3)


class Source(NamedTuple):
    kind: int  # of music. Labels of one kind are not on quite the same scale as those of another.
    weight: tuple[float, float]  # of a clip, in valence and in arousal
    margin: tuple[float, float] | None = None  # for quadrant labels: an answer this far inside has no error


# The order is part of a head's format. Piano's labels are noisy, so its answers shrink: hence its wide margins.
SOURCES = {
    "emomusic": Source(SONGS, (4.5, 4.5)),
    "mirex": Source(COMMERCIAL, (0.3, 0.04)),
    "emopia": Source(RENDERED, (0.35, 0.14), (1, 0.7)),
    "vgmidi": Source(RENDERED, (0.3, 0.03)),
    "clash": Source(SONGS, (0.4, 0.03)),
    "own": Source(SONGS, (1, 1)),
    "deam": Source(SONGS, (0.3, 0.5)),
    "four_quadrants": Source(COMMERCIAL, (2.5, 1), (0.35, 0.3)),
    "arranged": Source(RENDERED, (0.07, 0.03), (0.6, 0.4)),
    "other_mode": Source(RENDERED, (0.35, 0.02), (1, 0.7)),
}


def source_index(name: str) -> int:
    return list(SOURCES).index(name)


def censored(target: np.ndarray, side: np.ndarray | int, answer: np.ndarray) -> np.ndarray:
    """A quadrant is a region: an answer that lies beyond the target, on its `side` of the axis, is right as it is."""
    return np.where(side * (answer - target) > 0, answer, target)


@dataclass(frozen=True)
class Example:
    clip: Callable[[], Clip]  # made when needed, so that a data set is never in memory as sound
    source: str
    group: str
    point: np.ndarray
    cluster: int = -1
    test: bool = False
    genre: str = ""
    path: np.ndarray | None = None  # (steps, 2): where the music moves, its point at each step
    ratings: np.ndarray | None = None  # (steps, 2): Emomusic's at 2 Hz, on their own scale; NaN before the first


@dataclass(frozen=True)
class Labels:
    point: np.ndarray  # (n, 2)
    cluster: np.ndarray  # 0 to 4, or -1 where unknown
    source: np.ndarray  # index into SOURCES
    group: np.ndarray  # a number for the artist or the recording, which is never on both sides of a fold
    test: np.ndarray  # true where no head may train

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __getitem__(self, rows: np.ndarray) -> Labels:
        return Labels(**{name: array[rows] for name, array in self.arrays().items()})

    def same(self, other: Labels) -> bool:
        return all(map(np.array_equal, self.arrays().values(), other.arrays().values()))

    def of(self, *sources: str) -> np.ndarray:
        return np.isin(self.source, [source_index(source) for source in sources])

    @property
    def rated(self) -> np.ndarray:
        """Where people gave the point itself, and not a word or a quadrant."""
        return self.of("emomusic", "own")

    @property
    def kind(self) -> np.ndarray:
        return np.array([source.kind for source in SOURCES.values()])[self.source]

    @property
    def sample_weight(self) -> np.ndarray:
        """(n, 2)"""
        return np.array([source.weight for source in SOURCES.values()])[self.source]

    @property
    def _margin(self) -> np.ndarray:
        return np.array([source.margin or (0, 0) for source in SOURCES.values()])[self.source]

    @property
    def side(self) -> np.ndarray:
        """(n, 2): the sign of the point where the label is only a quadrant, else 0. See `censored`."""
        return np.sign(self.point * self._margin)

    @property
    def target(self) -> np.ndarray:
        """(n, 2): the point, or for a quadrant the corner of its margin."""
        return np.where(self.side, self.side * self._margin, self.point)
