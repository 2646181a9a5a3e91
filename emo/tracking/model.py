"""A method made fit for use: its output rescaled to the ratings, with a band around it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import nnls

from emo.tracking.baselines import Kalman, Linear, Smoothed, SupportVectors
from emo.tracking.kbf import KernelBayes
from emo.tracking.method import Method, Run, flat, rated

CLASSES: dict[str, Any] = {
    "kbf": KernelBayes,
    "smoothed": Smoothed,
    "linear": Linear,
    "svr": SupportVectors,
    "kalman": Kalman,
}
COVERAGE = 0.9
_STRIDE = 3  # neighbouring steps are nearly the same


def _doubts(run: Run) -> np.ndarray:
    return np.stack(np.broadcast_arrays(1.0, run.variance, 1 / run.weight), axis=-1)


@dataclass(frozen=True)
class Readout:
    """A filter overshoots when its observations err alike for a whole song, and so misjudges its variance too."""

    slopes: np.ndarray  # (axis, term)
    band: np.ndarray  # (axis, doubt)

    @classmethod
    def fit(cls, run: Run, ratings: np.ndarray) -> "Readout":
        steps = rated(ratings)[::_STRIDE]
        means, truth = flat(run.mean[:, steps]), flat(ratings[:, steps])
        slopes = [np.linalg.lstsq(np.c_[x, np.ones(len(x))], y)[0] for x, y in zip(means.T, truth.T, strict=True)]
        return cls(np.array(slopes), np.zeros((2, 3))).banded(run, ratings)

    def banded(self, run: Run, ratings: np.ndarray) -> "Readout":
        """With a band that holds COVERAGE of these ratings."""
        steps = rated(ratings)[::_STRIDE]
        errors, doubts = np.square(ratings - self(run)[0])[:, steps], _doubts(run)[:, steps]
        band = []
        for axis in range(2):
            error, doubt = errors[..., axis].ravel(), flat(doubts[:, :, axis])
            shape = nnls(doubt, error)[0] + [error.mean() / 10 + 1e-12, 0, 0]
            band.append(shape * np.quantile(error / (doubt @ shape), COVERAGE))
        return replace(self, band=np.array(band))

    def terms(self, mean: np.ndarray) -> np.ndarray:
        """(songs, steps, axis, term)"""
        return np.stack([mean, np.ones_like(mean)], axis=-1)

    def __call__(self, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """The points, and the half-widths of their bands."""
        points = (self.terms(run.mean) * self.slopes).sum(-1)
        return np.clip(points, -1, 1), np.minimum(np.sqrt((_doubts(run) * self.band).sum(-1)), 1)


@dataclass(frozen=True)
class Model:
    method: Method
    causal: Readout
    smoothed: Readout

    @classmethod
    def fit(cls, name: str, observations: np.ndarray, ratings: np.ndarray, settings: Mapping[str, Any]) -> "Model":
        method = CLASSES[name].fit(observations, ratings, **settings)
        run = method.run(observations)
        return cls(method, Readout.fit(run, ratings), Readout.fit(run.backward(), ratings))

    def banded(self, observations: np.ndarray, ratings: np.ndarray) -> "Model":
        """With bands that hold COVERAGE of these ratings."""
        run = self.method.run(observations)
        return Model(self.method, self.causal.banded(run, ratings), self.smoothed.banded(run.backward(), ratings))

    def __call__(self, observations: np.ndarray, smooth: bool) -> tuple[np.ndarray, np.ndarray]:
        run = self.method.run(observations)
        return self.smoothed(run.backward()) if smooth else self.causal(run)
