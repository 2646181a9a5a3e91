"""From hundreds of features to two observations: ridge estimates of valence and arousal.

A "linear" projection weighs the features. A "kernel" one also weighs their RBF kernel against some training frames.
What tells songs apart is not what moves inside one (loudness says little of the first and much of the second), so an
*anchored* projection makes a second estimate, fitted to the changes, and takes only its level from the first.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from emo.tracking.baselines import running_mean
from emo.tracking.kernels import gram
from emo.tracking.method import flat, rated

KINDS = ("linear", "kernel")
_LIMIT = 4.0  # standard deviations; unheard-of sounds count as no more than rare ones
_SECONDS = 4.0  # ratings follow the music with about this lag
_LANDMARKS = 768
_CHANGES = {"alpha": 3.0, "within": 40.0}  # of the second estimate
_ANCHOR = 120.0  # seconds over which its level is taken from the first


def observations(estimates: np.ndarray) -> np.ndarray:
    """From a projection's (songs, steps, 2 or 4) estimates, from the songs' start."""
    level, changes = estimates[..., :2], estimates[..., -2:]
    return changes + running_mean(level - changes, _ANCHOR)[0]


@dataclass(frozen=True)
class Scaler:
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray) -> "Scaler":
        return cls(rows.mean(0), rows.std(0) + 1e-12)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.clip((values - self.centre) / self.scale, -_LIMIT, _LIMIT)


def _nearness(standard: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    width = (0.25 * standard.shape[-1]) ** 0.5
    near = gram("rbf", flat(standard) / width, landmarks.astype(np.float32) * (_LIMIT / 127 / width))
    return near.reshape(*standard.shape[:-1], -1)


@dataclass(frozen=True)
class Projection:
    features: Scaler
    landmarks: np.ndarray | None  # standardised frames in int8
    nearness: Scaler
    slopes: np.ndarray

    def expand(self, features: np.ndarray) -> np.ndarray:
        standard = self.features(features)
        if self.landmarks is None:
            return standard
        return np.concatenate([standard, self.nearness(_nearness(standard, self.landmarks))], axis=-1)

    def estimates(self, features: np.ndarray) -> np.ndarray:
        return self.expand(features) @ self.slopes


class Ridge:
    """Sums over each part of the songs, from which projections follow cheaply for any parts and settings."""

    def __init__(self, features: np.ndarray, ratings: np.ndarray, parts: np.ndarray) -> None:
        steps = rated(ratings)[::4]
        sample = np.random.default_rng(0).permutation(flat(features[:, steps]))
        scaler = Scaler.fit(sample)
        chosen, others = np.split(scaler(sample), [min(_LANDMARKS, len(sample) // 2)])
        landmarks = np.round(chosen * 127 / _LIMIT).astype(np.int8)
        nearness = Scaler.fit(_nearness(others, landmarks))
        self.blank, self.parts = Projection(scaler, landmarks, nearness, np.zeros(0)), parts
        self.expanded, self.sums = {}, {}
        lag = running_mean(np.eye(features.shape[1])[None], _SECONDS)[0][0, steps].astype(np.float32)
        for part in np.unique(parts):
            self.expanded[part] = self.blank.expand(features[parts == part])
            both = np.concatenate([lag @ self.expanded[part], ratings[parts == part][:, steps]], 2, dtype=np.float32)
            means = both.mean(1, dtype=float)
            inside = flat(both - both.mean(1, keepdims=True))
            self.sums[part] = len(means), means.sum(0), means.T @ means, inside.T @ inside / len(steps)

    def fit(
        self, kind: str, alpha: float, within: float, anchored: bool = False, without: int | None = None
    ) -> Projection:
        """`within` is how much more the changes inside a song count than the differences between songs."""
        used = [sums for part, sums in self.sums.items() if part != without]
        count, total, between, inside = (reduce(np.add, column) for column in zip(*used, strict=True))
        between = between - np.outer(total, total) / count
        size = len(self.blank.features.centre) if kind == "linear" else len(between) - 2

        def solve(alpha: float, within: float) -> np.ndarray:
            scatter = (between[:size] + within * inside[:size]) / count
            return np.linalg.solve(scatter[:, :size] + alpha * np.eye(size), scatter[:, -2:])

        slopes = solve(alpha, within)
        if anchored:  # on one scale, so that a cut between songs moves both alike
            changes = solve(**_CHANGES)
            wanted, found = ((s * between[:size, -2:]).sum(0) for s in (slopes, changes))
            slopes = np.hstack([slopes, changes * wanted / found])
        landmarks = None if kind == "linear" else self.blank.landmarks
        return replace(self.blank, slopes=slopes.astype(np.float32), landmarks=landmarks)

    def held_out(self, kind: str, alpha: float, within: float, anchored: bool = False) -> np.ndarray:
        """Each song's observations from a projection fitted without its part, so they err as a new song's will."""
        seen = np.empty((len(self.parts), self.expanded[self.parts[0]].shape[1], 2))
        for part, expanded in self.expanded.items():
            slopes = self.fit(kind, alpha, within, anchored, part).slopes
            seen[self.parts == part] = observations(expanded[..., : len(slopes)] @ slopes)
        return seen
