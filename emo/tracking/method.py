"""What the filter and its baselines share.

Arrays are (songs, steps, dimensions), with a step every half-second. `seen` holds observations. `ratings` holds
(valence, arousal) on [-1, 1], and NaN at the steps that nobody rated, which are the same in every song of an array.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

STEP = 0.5  # seconds
HINDSIGHT = 0.25  # what a step to come counts for against a past one: people rate what they have heard so far


class Run(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray  # the method's own opinion; zero where it has none
    weight: np.ndarray  # in proportion to the evidence behind each estimate


class Method(ABC):
    @abstractmethod
    def run(self, seen: np.ndarray) -> Run:
        """Each step's estimate from the observations up to it."""

    def smooth(self, seen: np.ndarray) -> Run:
        """Each step's estimate from the whole song: a forward and a backward run, weighted by their evidence."""
        both = self.run(np.concatenate([seen, seen[:, ::-1]]))
        ahead, back = Run(*(a[: len(seen)] for a in both)), Run(*(a[len(seen) :, ::-1] for a in both))
        weight = ahead.weight + HINDSIGHT * back.weight
        share = 1 - ahead.weight / weight
        variance = (1 - share) * ahead.variance + share * back.variance
        return Run((1 - share) * ahead.mean + share * back.mean, variance, weight)


def rated(ratings: np.ndarray) -> np.ndarray:
    """The indices of the rated steps."""
    return np.flatnonzero(np.isfinite(ratings[0, :, 0]))


def flat(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1, array.shape[-1])


def triples(seen: np.ndarray, ratings: np.ndarray, stride: int = 1) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of previous states, states and observations. No transition spans two songs."""
    steps = rated(ratings)[1::stride]
    return flat(ratings[:, steps - 1]), flat(ratings[:, steps]), flat(seen[:, steps]).astype(float)
