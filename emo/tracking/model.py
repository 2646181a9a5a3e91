"""A method made fit for use: its output rescaled to the ratings, with a band around it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import nnls

from emo.tracking.baselines import Kalman, Linear, Smoothed, SupportVectors
from emo.tracking.kbf import KernelBayes
from emo.tracking.method import STEP, Method, Run, flat, rated

CLASSES: dict[str, Any] = {
    "kbf": KernelBayes,
    "smoothed": Smoothed,
    "linear": Linear,
    "svr": SupportVectors,
    "kalman": Kalman,
}
OBSERVES = {"kbf": "anchored", "smoothed": "plain", "linear": "plain", "svr": "anchored", "kalman": "plain"}
COVERAGE = 0.9
_FIRST_RATING, _SETTLING = 15.0, 12.0  # seconds


def _terms(mean: np.ndarray, drift: bool, first: int = 0) -> np.ndarray:
    """(songs, steps, axis, term). Raters start at neutral and settle slowly; `drift` lets the output do the same.

    Nobody rated the opening of a song, so the scale there stays that of the first rating.
    """
    terms = np.stack([mean, np.ones_like(mean)], axis=-1)
    rated_for = np.maximum((first + np.arange(mean.shape[1])) * STEP - _FIRST_RATING, 0)
    fading = np.exp(-rated_for / _SETTLING)[:, None, None]
    return np.concatenate([terms, terms * fading], axis=-1) if drift else terms


def _doubts(run: Run) -> np.ndarray:
    return np.stack(np.broadcast_arrays(1.0, run.variance, 1 / run.weight), axis=-1)


@dataclass(frozen=True)
class Readout:
    """A filter overshoots when its observations err alike for a whole song, and so misjudges its variance too."""

    slopes: np.ndarray  # (axis, term)
    band: np.ndarray  # (axis, doubt)

    @classmethod
    def fit(cls, run: Run, ratings: np.ndarray, drift: bool = True) -> "Readout":
        steps = rated(ratings)[::3]
        terms, doubts = _terms(run.mean, drift)[:, steps], _doubts(run)[:, steps]
        slopes, band = [], []
        for axis in range(2):
            x, doubt, y = flat(terms[:, :, axis]), flat(doubts[:, :, axis]), ratings[:, steps, axis].ravel()
            slopes.append(np.linalg.lstsq(x, y)[0])
            error = (y - x @ slopes[-1]) ** 2
            shape = nnls(doubt, error)[0] + [error.mean() / 10 + 1e-12, 0, 0]
            band.append(shape * np.quantile(error / (doubt @ shape), COVERAGE))
        return cls(np.array(slopes), np.array(band))

    def __call__(self, run: Run, first: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The points from step `first` on, and half-widths of bands that held `COVERAGE` of the training ratings."""
        points = (_terms(run.mean, self.slopes.shape[1] > 2, first) * self.slopes).sum(-1)
        return np.clip(points, -1, 1), np.minimum(np.sqrt((_doubts(run) * self.band).sum(-1)), 1)


@dataclass(frozen=True)
class Model:
    method: Method
    causal: Readout
    smoothed: Readout

    @classmethod
    def fit(cls, name: str, seen: np.ndarray, ratings: np.ndarray, settings: Mapping[str, Any]) -> "Model":
        method = CLASSES[name].fit(seen, ratings, **settings)
        run = method.run(seen)
        return cls(method, Readout.fit(run, ratings), Readout.fit(run.backward(), ratings))

    def __call__(self, seen: np.ndarray, smooth: bool) -> tuple[np.ndarray, np.ndarray]:
        run = self.method.run(seen)
        return self.smoothed(run.backward()) if smooth else self.causal(run)
