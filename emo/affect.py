"""The emotion plane.

A point is (valence, arousal), each in [-1, 1]. Quadrants go anticlockwise: Q1 +V+A, Q2 -V+A, Q3 -V-A, Q4 +V-A.
A point on an axis belongs to the positive side.
"""

import numpy as np
from numpy.typing import ArrayLike

QUADRANTS = ("Q1", "Q2", "Q3", "Q4")
MOODS = ("joyful", "tense", "sad", "calm")
CENTRES = np.array([[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]])
CLUSTERS = ("passionate", "cheerful", "wistful", "witty", "aggressive")  # MIREX's C1 to C5


def quadrant_index(points: ArrayLike) -> np.ndarray:
    """0 to 3 for each point of shape (..., 2)."""
    positive = np.asarray(points) >= 0
    return np.where(positive[..., 1], 1 - positive[..., 0], 2 + positive[..., 0])


def quadrant(point: ArrayLike) -> str:
    return QUADRANTS[int(quadrant_index(point))]


def mood(point: ArrayLike, error: ArrayLike) -> str:
    """The point in words. Within its error of an axis it lies between two moods, of which its own is named first."""
    point = np.asarray(point)
    unsure = np.abs(point) < error
    if unsure.all():
        return "near the centre"
    own = MOODS[int(quadrant_index(point))]
    if not unsure.any():
        return own
    across = np.where(unsure, np.where(point < 0, 1, -1), point)
    return f"between {own} and {MOODS[int(quadrant_index(across))]}"


def in_effect(points: ArrayLike, wgt_q: float) -> np.ndarray:
    """Where `wgt_q` moves each point: that share of the way to its quadrant's centre."""
    return wgt_q * CENTRES[quadrant_index(points)] + (1 - wgt_q) * np.asarray(points)
