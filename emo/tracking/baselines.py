"""The paper's baselines (linear regression, SVR, Kalman filter), and smoothed linear regression."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from sklearn.svm import SVR

from emo.tracking.kernels import gram, scaled_width
from emo.tracking.method import STEP, Method, Run, flat, triples


def _regress(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The slopes, the offset and the residuals' covariance."""
    centred = x - x.mean(0)
    slopes = np.linalg.solve(centred.T @ centred / len(x) + 1e-9 * np.eye(x.shape[1]), centred.T @ y / len(x))
    return slopes, y.mean(0) - x.mean(0) @ slopes, np.atleast_2d(np.cov((y - centred @ slopes).T))


def _pointwise(mean: np.ndarray) -> Run:
    return Run(mean, np.zeros_like(mean), np.ones_like(mean))


def running_mean(values: np.ndarray, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """The exponentially weighted mean of the steps so far, and the sum of its weights, as (steps, 1)."""
    decay = np.exp(-STEP / seconds)
    weight = np.cumsum(decay ** np.arange(values.shape[1]))[:, None]
    return lfilter([1], [1, -decay], values, axis=1) / weight, weight


@dataclass(frozen=True)
class Linear(Method):
    slopes: np.ndarray
    offset: np.ndarray

    @classmethod
    def fit(cls, observations: np.ndarray, ratings: np.ndarray, *, stride: int = 1) -> "Linear":
        _, states, observed = triples(observations, ratings, stride)
        return cls(*_regress(observed, states)[:2])

    def run(self, observations: np.ndarray) -> Run:
        return _pointwise(observations @ self.slopes + self.offset)


@dataclass(frozen=True)
class Smoothed(Method):
    """Linear regression on a running mean of the observations."""

    linear: Linear
    seconds: float

    @classmethod
    def fit(
        cls, observations: np.ndarray, ratings: np.ndarray, *, seconds: float = 10.0, stride: int = 1
    ) -> "Smoothed":
        return cls(Linear.fit(running_mean(observations, seconds)[0], ratings, stride=stride), seconds)

    def run(self, observations: np.ndarray) -> Run:
        mean, weight = running_mean(self.linear.run(observations).mean, self.seconds)
        return Run(mean, np.zeros_like(mean), np.broadcast_to(weight, mean.shape))


@dataclass(frozen=True)
class SupportVectors(Method):
    """SVR with an RBF kernel. On a sample of the frames, each costs as much as those that it stands for."""

    width: np.ndarray
    vectors: np.ndarray
    duals: np.ndarray
    offset: np.ndarray

    @classmethod
    def fit(
        cls,
        observations: np.ndarray,
        ratings: np.ndarray,
        *,
        width: float = 2.0,
        cost: float = 0.3,
        epsilon: float = 0.1,
        frames: int | None = None,
        stride: int = 1,
    ) -> "SupportVectors":
        _, states, observed = triples(observations, ratings, stride)
        chosen = np.random.default_rng(0).permutation(len(states))[:frames]
        widths = scaled_width(observed, width)
        vectors = observed[chosen] / widths
        cost *= stride * len(states) / len(chosen)
        kernel, duals, offset = gram("rbf", vectors, vectors), np.zeros((len(chosen), 2)), np.zeros(2)
        for axis in range(2):
            svr = SVR(kernel="precomputed", C=cost, epsilon=epsilon).fit(kernel, states[chosen, axis])
            duals[svr.support_, axis], offset[axis] = svr.dual_coef_[0], svr.intercept_[0]
        used = duals.any(1)
        return cls(widths, vectors[used], duals[used], offset)

    def run(self, observations: np.ndarray) -> Run:
        means = [gram("rbf", song / self.width, self.vectors) @ self.duals for song in observations]
        return _pointwise(np.stack(means) + self.offset)


@dataclass(frozen=True)
class Kalman(Method):
    """A Kalman filter whose matrices are least-squares estimates from the rated states. It works in row vectors."""

    transition: np.ndarray
    drift: np.ndarray
    noise: np.ndarray
    evidence: np.ndarray  # R^-1 H', which turns an observation into information about the state
    information: np.ndarray  # H R^-1 H'
    offset: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, observations: np.ndarray, ratings: np.ndarray, *, stride: int = 1) -> "Kalman":
        previous, states, observed = triples(observations, ratings, stride)
        emission, offset, error = _regress(states, observed)
        evidence = np.linalg.solve(error + 1e-9 * np.eye(len(error)), emission.T)
        return cls(*_regress(previous, states), evidence, emission @ evidence, offset, states.mean(0), np.cov(states.T))

    def run(self, observations: np.ndarray) -> Run:
        told = (flat(observations) @ self.evidence - self.offset @ self.evidence).reshape(*observations.shape[:2], 2)
        means, variances = np.empty_like(told), np.empty_like(told)
        mean, covariance = self.mean, self.covariance
        for t in range(observations.shape[1]):
            mean = mean @ self.transition + self.drift
            predicted = self.transition.T @ covariance @ self.transition + self.noise
            covariance = np.linalg.inv(np.linalg.inv(predicted) + self.information)
            mean = mean + (told[:, t] - mean @ self.information) @ covariance
            means[:, t], variances[:, t] = mean, covariance.diagonal()
        return Run(means, variances, 1 / variances)
