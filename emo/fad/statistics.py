"""What is kept of a set for one encoder: its Gaussian, the moments of a few folds, and a sketch of each clip."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy.fft import dct

from emo.fad.distance import Gaussian, frechet

FOLDS = 8
DIRECTIONS = 128  # of a sketch, at most
GROWTH = 0.8  # the FAD of chance grows as (1/clips_a + 1/clips_b) to this power; see docs/fad.md
_CHUNK = 4096  # rows in float64 at a time


@lru_cache(16)
def directions(dimensions: int) -> np.ndarray:
    """Fixed orthonormal columns. An embedding's dimensions have no order, so cosines are as good as random ones."""
    return dct(np.eye(dimensions, dtype=np.float32), norm="ortho")[:, -DIRECTIONS:].copy()


def sketch(rows: np.ndarray) -> np.ndarray:
    """(2, directions): the mean and the deviation of one clip's rows."""
    along = rows @ directions(rows.shape[1])
    return np.array([along.mean(0, dtype=float), along.std(0, dtype=float)], np.float32)


class Folds:
    """Sums over the rows of the clips, which are dealt in turn into FOLDS folds. Their size does not grow."""

    def __init__(self, origin: np.ndarray) -> None:
        self.origin = origin  # near the mean, so that no precision is lost
        self.moments: list[np.ndarray] = []  # for each fold, x.T @ x with x = [rows - origin, 1]
        self.weights: list[int] = []  # for each clip, its rows times its copies

    def __len__(self) -> int:
        return len(self.moments)

    def add(self, rows: np.ndarray, copies: int) -> None:
        if len(self) < FOLDS:
            self.moments.append(np.zeros((len(self.origin) + 1,) * 2))
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            x = np.column_stack([chunk - self.origin, np.ones(len(chunk))])
            self.moments[len(self.weights) % FOLDS] += x.T @ x if copies == 1 else copies * (x.T @ x)
        self.weights.append(len(rows) * copies)

    def gaussian(self, folds: Sequence[int]) -> Gaussian:
        total = self.moments[folds[0]].copy()
        for fold in folds[1:]:
            total += self.moments[fold]
        count, sums = total[-1, -1], total[-1, :-1]
        cov = np.outer(sums, sums)
        cov /= -count
        cov += total[:-1, :-1]
        cov /= max(count - 1, 1)
        return Gaussian(self.origin + sums / count, cov)

    def smallness(self, folds: Sequence[int]) -> float:
        """1/clips of those folds, or more where a few long clips outweigh the others."""
        weights = np.concatenate([self.weights[fold::FOLDS] for fold in folds])
        return float(np.square(weights / weights.sum()).sum())

    def noise(self) -> float:
        """c such that two samples of this music lie c * smallness ** GROWTH apart, from random halves of the set."""
        if len(self) < 2:
            return np.nan
        splits = 1 if len(self) == 2 else 2 if len(self.origin) > 256 else 8
        rng, found = np.random.default_rng(0), []
        for _ in range(splits):
            halves = [half.tolist() for half in np.array_split(rng.permutation(len(self)), 2)]
            found.append(frechet(*map(self.gaussian, halves)) / sum(map(self.smallness, halves)) ** GROWTH)
        return float(np.mean(found))


@dataclass(frozen=True, eq=False)
class Statistics:
    gaussian: Gaussian
    identity: str  # of the encoder; empty in fadtk's files
    sketches: np.ndarray  # (clips, 2, directions): the mean and the deviation of each clip's rows
    rows: np.ndarray  # (clips,)
    noise: float = np.nan  # see Folds.noise
    folds: Folds | None = None  # None where a file does not hold them

    @classmethod
    def without_clips(cls, gaussian: Gaussian) -> Statistics:
        """fadtk's statistics, sketched as if they were one clip."""
        axes = directions(len(gaussian.mean))
        deviation = np.sqrt(np.maximum(((gaussian.cov @ axes) * axes).sum(0), 0))
        return cls(gaussian, "", np.array([[gaussian.mean @ axes, deviation]]), np.ones(1))


class Accumulator:
    """Takes the rows of one distinct clip after another."""

    def __init__(self) -> None:
        self._folds: Folds | None = None
        self._sketches: list[np.ndarray] = []
        self._rows: list[int] = []

    def add(self, rows: np.ndarray, copies: int = 1) -> None:
        if self._folds is None:
            self._folds = Folds(rows.mean(0, dtype=np.float64))
        self._folds.add(rows, copies)
        self._sketches += [sketch(rows)] * copies
        self._rows += [len(rows)] * copies

    def finish(self, identity: str = "") -> Statistics:
        folds = self._folds
        assert folds is not None
        whole = folds.gaussian(range(len(folds)))
        return Statistics(whole, identity, np.array(self._sketches), np.array(self._rows), folds.noise(), folds)


@dataclass
class Measured:
    """A set's statistics for each encoder. Sketches are in the order of `clips`."""

    statistics: dict[str, Statistics]
    clips: list[str] | None  # their names; None for fadtk's statistics
    members: list[int] | None = None  # each clip's place in its MusicSet; None once saved
    skipped: list[str] = field(default_factory=list)
