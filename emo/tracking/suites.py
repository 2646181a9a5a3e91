"""Music that moves, made of clips that hardly do: their ratings and observations, joined by cuts and fades."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from emo.encoders.timed import WINDOW_STEPS

STEPS = 240  # of a suite
SHORTEST, LONGEST = 30, 120  # steps of one clip, which is as long as a section of a song
FADES = (0, 0, 4, 8, 16)  # steps; 0 is a cut


class Passage(NamedTuple):
    observations: np.ndarray  # (steps, 2)
    ratings: np.ndarray  # (steps, 2)


def crossfades(joins: np.ndarray, fades: np.ndarray, steps: int) -> np.ndarray:
    """(clips, steps): each clip's share, where the clip after `joins[i]` fades in over `fades[i]` steps round it."""
    risen = ((np.arange(steps) + 0.5 - joins[:, None]) / np.maximum(fades, 1e-9)[:, None] + 0.5).clip(0, 1)
    return -np.diff(np.vstack([np.ones(steps), risen, np.zeros(steps)]), axis=0)


def _suite(passages: Sequence[Passage], chances: np.ndarray, rng: np.random.Generator) -> Passage:
    chosen, joins = [], [0]
    while joins[-1] < STEPS:
        chosen.append(passages[rng.choice(len(passages), p=chances)])
        joins.append(joins[-1] + int(rng.integers(SHORTEST, LONGEST + 1)))
    shares = crossfades(np.array(joins[1:-1]), rng.choice(FADES, len(chosen) - 1), STEPS)
    heard = uniform_filter1d(shares, WINDOW_STEPS, mode="nearest")  # a window hears both sides of a join
    observations, ratings = np.zeros((2, STEPS, 2))
    for passage, start, share, heard_share in zip(chosen, joins, shares, heard, strict=False):
        forth = np.arange(len(passage.ratings))
        steps = np.r_[forth, forth[::-1]].take(np.arange(STEPS) - start, mode="wrap")  # a short clip goes to and fro
        ratings += share[:, None] * passage.ratings[steps]
        observations += heard_share[:, None] * passage.observations[steps]
    return Passage(observations, ratings)


def suites(passages: Sequence[Passage], weights: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The observations and the ratings of `count` suites, from passages that are drawn by their weights."""
    rng = np.random.default_rng(seed)
    observations, ratings = zip(*(_suite(passages, weights / weights.sum(), rng) for _ in range(count)), strict=True)
    return np.stack(observations), np.stack(ratings)
