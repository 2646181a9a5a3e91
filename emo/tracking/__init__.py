"""Valence and arousal over time, at 2 Hz: the Kernel Bayes' Filter and its baselines."""

from emo.tracking.curves import METHODS, track
from emo.tracking.genres import GENRES
from emo.tracking.live import Live
from emo.tracking.training import fit

__all__ = ["GENRES", "METHODS", "Live", "fit", "track"]
