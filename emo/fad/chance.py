"""Whether two sets differ by more than chance, and how far the distance can be trusted. Clips are never split."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.special import stdtrit

from emo.fad.distance import frechet
from emo.fad.statistics import GROWTH, Folds, Statistics

LEVEL = 0.05
SHUFFLES = 999
MIN_CLIPS = 3
CHANCE_CLIPS = 10  # with fewer distinct clips on a side, the chance study finds `chance_level` too low
FAD_INF_CLIPS = 40  # and FAD-inf too high
_COPY = 0.25  # of the squared distance that sampling alone leaves between the sketches of two clips

Pairs = Sequence[tuple[Statistics, Statistics]]  # one for each encoder


def raw_moments(sketches: np.ndarray) -> np.ndarray:
    """(clips, 2 * directions): means and mean squares, which can be averaged over clips."""
    means = sketches[:, 0] - sketches[:, 0].mean(0, dtype=float)
    return np.hstack([means, means**2 + sketches[:, 1].astype(float) ** 2])


def moment_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The FAD that the sketches can see: that of means and deviations, without correlations."""
    (mean_a, square_a), (mean_b, square_b) = np.split(a, 2, -1), np.split(b, 2, -1)
    deviation_a, deviation_b = (np.sqrt(np.maximum(s - m**2, 0)) for m, s in ((mean_a, square_a), (mean_b, square_b)))
    return (np.square(mean_a - mean_b) + np.square(deviation_a - deviation_b)).sum(-1)


def _copies(a: Statistics, b: Statistics) -> np.ndarray:
    """(2, links) between clips that lie closer than two recordings can, such as one song in two containers."""
    sketches = np.concatenate([a.sketches, b.sketches])
    reach = np.sqrt(_COPY * 2 * np.square(sketches[:, 1]).sum(1) / np.r_[a.rows, b.rows])
    points = sketches.reshape(len(sketches), -1)
    apart, nearest = KDTree(points).query(points, 8, distance_upper_bound=reach.max() + 1e-12)
    clip, rank = np.nonzero(apart <= reach[:, None])
    return np.array([clip, nearest[clip, rank]])


@dataclass(frozen=True)
class Pool:
    """The distinct clips of two sets."""

    which: np.ndarray  # the distinct clip that each clip of a, then of b, is
    first: np.ndarray  # the reverse: one clip for each distinct one
    inside: np.ndarray  # (2, distinct): whether a, and b, holds it

    @classmethod
    def of(cls, pairs: Pairs) -> Pool:
        links = np.hstack([_copies(a, b) for a, b in pairs])
        a, b = pairs[0]
        size = len(a.rows) + len(b.rows)
        _, labels = connected_components(coo_array((np.ones(links.shape[1]), links), (size, size)), directed=False)
        by_sound = np.argsort(np.r_[a.sketches[:, 0, 0], b.sketches[:, 0, 0]], kind="stable")
        first = by_sound[np.sort(np.unique(labels[by_sound], return_index=True)[1])]  # whichever set comes first
        which = np.argsort(labels[first])[labels]
        inside = np.array([np.isin(np.arange(len(first)), side) for side in np.split(which, [len(a.rows)])])
        return cls(which, first, inside)

    @property
    def shared(self) -> int:
        return int(self.inside.all(0).sum())

    @property
    def testable(self) -> bool:
        """Whether there are enough ways to deal the clips for one of them to be rarer than LEVEL."""
        (a, b), size = self.inside.sum(1).tolist(), len(self.first)
        deals = math.comb(size, a) * math.comb(a, self.shared) // (2 if a == b else 1)
        return min(a, b) >= MIN_CLIPS and deals >= 1 / LEVEL


def _studentised(moments: np.ndarray, shares: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each deal of (2, deals, clips) shares, the sides' distance over the squared standard errors of both.

    Short clips have noisier sketches than long ones. Without this division, which is Welch's, a few short clips
    against many long ones are called different far too often.
    """
    _, squares = np.split(moments, 2, 1)
    to_deviation = 1 / (4 * squares.mean(0) + 1e-30)  # the delta method: from a mean square's variance to its root's
    scale = np.r_[np.ones_like(to_deviation), to_deviation]
    centres = shares @ moments
    variances = shares @ (moments**2 @ scale) - centres**2 @ scale
    errors = (variances / (counts[:, None] - 1)).sum(0)
    return moment_distance(*centres) / np.maximum(errors, 1e-30)


def permutation_test(pairs: Pairs, pool: Pool) -> tuple[float, list[float]]:
    """The p-value of all encoders together, and of each.

    The distinct clips are dealt again into the same places: only in a, only in b, or in both. Each encoder's distance
    counts relative to its mean over the deals, so that its scale does not matter.
    """
    rng, size = np.random.default_rng(0), len(pool.first)
    shares = pool.inside / pool.inside.sum(1, keepdims=True)
    moments = [raw_moments(np.concatenate([a.sketches, b.sketches])[pool.first]) for a, b in pairs]

    def distances(deals: np.ndarray) -> np.ndarray:
        dealt = shares[:, deals]
        return np.array([_studentised(each, dealt, pool.inside.sum(1)) for each in moments])

    order = np.arange(size)[None]
    batches = (rng.permuted(order.repeat(SHUFFLES // 9, 0), axis=1) for _ in range(9))
    found = np.hstack([distances(order), *map(distances, batches)])
    relative = found / (found.mean(1, keepdims=True) + 1e-300)
    relative = np.vstack([relative.mean(0), relative])
    together, *each = (relative >= relative[:, :1] * (1 - 1e-6)).mean(1).tolist()
    return together, each


def chance_level(a: Statistics, b: Statistics, pool: Pool) -> float | None:
    """The FAD to expect of two samples of one kind of music with these sizes, lengths and overlap."""
    sides = np.split(pool.which, [len(a.rows)])
    weights = np.array(
        [np.bincount(side, s.rows / s.rows.sum(), len(pool.first)) for side, s in zip(sides, (a, b), strict=True)]
    )
    noises = np.array([a.noise, b.noise])
    if not (known := np.isfinite(noises)).any():
        return None
    noise = np.average(noises[known], weights=np.square(weights[known]).sum(1))  # the smaller set matters more
    return float(noise * np.square(weights[0] - weights[1]).sum() ** GROWTH)


@dataclass(frozen=True)
class Jackknife:
    fad_inf: float
    replicates: np.ndarray  # the FAD without one group of clips of each set, less the growth that fewer clips cause


def jackknife(a: Statistics, b: Statistics, fad: float) -> Jackknife | None:
    """Leave out each group of clips in turn. None unless both sets have their folds, and two clips."""
    if a.folds is None or b.folds is None:
        return None
    sides = a.folds, b.folds
    groups = min(map(len, sides))
    if groups < 2:
        return None

    def kept(folds: Folds, group: int) -> list[int]:
        return [fold for fold in range(len(folds)) if fold % groups != group]

    whole = sum(folds.smallness(range(len(folds))) for folds in sides)
    growth = np.array([sum(f.smallness(kept(f, group)) for f in sides) / whole - 1 for group in range(groups)])
    fewer = np.array([frechet(*(folds.gaussian(kept(folds, group)) for folds in sides)) for group in range(groups)])
    bias = float(np.clip((fewer.mean() - fad) / max(growth.mean(), 1e-9), 0, fad))
    return Jackknife(fad - bias, np.maximum(fewer - bias * growth, 0))


def interval(fad: float, replicates: np.ndarray) -> list[float]:
    """95% for the FAD of sets of these sizes. It is symmetric in the square root, which is a true distance."""
    groups = len(replicates)
    margin = stdtrit(groups - 1, 1 - LEVEL / 2) * math.sqrt(groups - 1) * np.sqrt(replicates).std()
    return [min(fad, float(max(math.sqrt(fad) - margin, 0) ** 2)), max(fad, float((math.sqrt(fad) + margin) ** 2))]
