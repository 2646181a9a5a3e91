"""The labels of a corpus as arrays: what fitting, weighting and scoring all read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from emo.affect import quadrant_index
from emo.audio import Clip

# The weight of each source's valence and arousal. Emomusic's ratings of arousal carry over to other music; those of
# valence do not.
TRUST = {
    "emomusic": (1, 1),
    "mirex": (0.3, 0.04),
    "emopia": (0.7, 0.3),
    "vgmidi": (0.4, 0.03),
    "clash": (0.4, 0.03),
    "own": (1, 1),
}
SOURCES = tuple(TRUST)
BALANCE = (0.5, 0.0)  # for each axis: 0 weighs clips equally, 1 quadrants


@dataclass(frozen=True)
class Example:
    clip: Callable[[], Clip]  # made when needed, so that a data set is never in memory as sound
    source: str
    group: str
    point: np.ndarray
    cluster: int = -1
    test: bool = False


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
        return np.isin(self.source, [SOURCES.index(source) for source in sources])

    @property
    def rated(self) -> np.ndarray:
        """Where people gave the point itself, and not a word or a quadrant."""
        return self.of("emomusic", "own")

    def say(self) -> np.ndarray:
        """(n, 2): each clip's weight in valence and in arousal, with quadrants balanced within each source."""
        cell = self.source * 4 + quadrant_index(self.point)
        counts = np.bincount(cell[~self.test], minlength=4 * len(SOURCES)).clip(1)
        rarity = counts[cell, None] ** -np.array(BALANCE)
        for source in np.unique(self.source[~self.test]):
            rarity[self.source == source] /= rarity[(self.source == source) & ~self.test].mean(0)
        return rarity * np.array(list(TRUST.values()))[self.source]
