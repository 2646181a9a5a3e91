"""What the filter and its baselines share.

Arrays are (songs, steps, dimensions), with a step every half-second. `observations` holds observations. `ratings` holds
(valence, arousal) on [-1, 1], and NaN at the steps that nobody rated, which are the same in every song of an array.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from emo.encoders.timed import STEP

HINDSIGHT = 2.0  # seconds that the backward pass looks ahead


class Run(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray  # the method's own opinion; zero where it has none
    weight: np.ndarray  # in proportion to the evidence behind each estimate

    def backward(self) -> "Run":
        """After a backward pass: that of Rauch, Tung and Striebel for a random walk, at a steady gain."""
        gain = np.exp(-STEP / HINDSIGHT)
        passes = (lfilter([1 - gain], [1, -gain], a[:, ::-1], axis=1, zi=gain * a[:, -1:])[0] for a in self)
        return Run(*(a[:, ::-1] for a in passes))


class Method(ABC):
    @abstractmethod
    def run(self, observations: np.ndarray) -> Run:
        """Each step's estimate from the observations up to it."""


def rated(ratings: np.ndarray) -> np.ndarray:
    """The indices of the rated steps."""
    return np.flatnonzero(np.isfinite(ratings[0, :, 0]))


def flat(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1, array.shape[-1])


def triples(
    observations: np.ndarray, ratings: np.ndarray, stride: int = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of previous states, states and observations. No transition spans two songs."""
    steps = rated(ratings)[1::stride]
    return flat(ratings[:, steps - 1]), flat(ratings[:, steps]), flat(observations[:, steps]).astype(float)
