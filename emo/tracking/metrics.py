"""MediaEval's scores, taken within each song and then averaged; and how fast a curve follows a cut."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from emo.tracking.method import STEP

SCORES = ("r", "rmse", "ccc", "coverage", "band")


def song_scores(ratings: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """(..., 3, 2): r, RMSE and CCC of valence and arousal over the rated steps. A flat curve has r = 0."""
    known = np.isfinite(ratings)
    x, y = (a - a.mean(-2, keepdims=True, where=known) for a in (ratings, estimate))
    covariance, error, var_x, var_y = (a.mean(-2, where=known) for a in (x * y, (ratings - estimate) ** 2, x**2, y**2))
    r = covariance / np.sqrt(var_x * var_y + 1e-20)
    return np.stack([r, np.sqrt(error), 2 * covariance / (error + 2 * covariance + 1e-20)], axis=-2)


def banded_scores(ratings: np.ndarray, points: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """(..., 5, 2): `song_scores`, then the share of the ratings inside the band, and its half-width."""
    known = np.isfinite(ratings)
    means = [a.mean(-2, keepdims=True, where=known) for a in (np.abs(ratings - points) <= bands, bands)]
    return np.concatenate([song_scores(ratings, points), *means], axis=-2)


def averaged(scores: Sequence[np.ndarray]) -> dict[str, Any]:
    """The mean of `banded_scores` over songs, each as [valence, arousal]; and the standard error of r."""
    means = dict(zip(SCORES, np.mean(scores, axis=0).round(4).tolist(), strict=True))
    error = np.std(scores, axis=0)[0] / np.sqrt(max(len(scores) - 1, 1))
    return means | {"r_error": error.round(4).tolist(), "songs": len(scores)}


def halfway_seconds(curve: np.ndarray, cut: int, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """How long after step `cut` each of the curves (songs, steps) first is halfway from `before` to `after`."""
    share = (curve[:, cut - 1 :] - before[:, None]) / (after - before)[:, None]
    there = np.c_[share >= 0.5, np.ones(len(share), bool)]  # one that never arrives counts as arriving at the end
    return there.argmax(1) * STEP
