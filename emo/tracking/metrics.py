"""MediaEval's scores, taken within each song and then averaged; and how fast a curve follows a cut."""

from collections.abc import Iterable

import numpy as np

from emo.tracking.method import STEP

SCORES = ("r", "rmse", "ccc")


def song_scores(ratings: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """(..., 3, 2): r, RMSE and CCC of valence and arousal over the rated steps. A flat curve has r = 0."""
    known = np.isfinite(ratings)
    x, y = (a - a.mean(-2, keepdims=True, where=known) for a in (ratings, estimate))
    covariance, error, var_x, var_y = (a.mean(-2, where=known) for a in (x * y, (ratings - estimate) ** 2, x**2, y**2))
    r = covariance / np.sqrt(var_x * var_y + 1e-20)
    return np.stack([r, np.sqrt(error), 2 * covariance / (error + 2 * covariance + 1e-20)], axis=-2)


def averaged(scores: Iterable[np.ndarray]) -> dict[str, list[float]]:
    """The mean of `song_scores` over songs, each score as [valence, arousal]."""
    return dict(zip(SCORES, np.mean(list(scores), axis=0).round(4).tolist(), strict=True))


def halfway_seconds(curve: np.ndarray, cut: int, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """How long after step `cut` each of the curves (songs, steps) first is halfway from `before` to `after`."""
    share = (curve[:, cut - 1 :] - before[:, None]) / (after - before)[:, None]
    there = np.c_[share >= 0.5, np.ones(len(share), bool)]  # one that never arrives counts as arriving at the end
    return there.argmax(1) * STEP
