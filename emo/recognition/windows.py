"""A window that slides over a timed encoder's rows, a step at a time.

It is as long as the encoder's own windows, so it holds each position in them once, wherever it starts.
"""

import numpy as np

from emo import silence
from emo.encoders.timed import STEP, WINDOW_STEPS, window_steps

FRAMES_PER_STEP = round(STEP * silence.FRAMES_PER_SECOND)


def _sliding_mean(steps: np.ndarray) -> np.ndarray:
    """The mean of the window that is centred on each step, or as nearly so as the ends allow."""
    size = min(WINDOW_STEPS, len(steps))
    sums = np.cumsum(np.insert(steps, 0, 0, axis=0), axis=0, dtype=float)
    starts = (np.arange(len(steps)) - size // 2).clip(0, len(steps) - size)
    return (sums[starts + size] - sums[starts]) / size


def features(rows: np.ndarray, steps: int) -> np.ndarray:
    """(steps, features): the mean and the deviation of the rows round each step."""
    order = window_steps(steps).ravel()
    by_step = rows.reshape(len(order), -1, rows.shape[1])[np.unique(order, return_index=True)[1]]
    mean = _sliding_mean(by_step.mean(1, dtype=np.float32))
    square = _sliding_mean(np.square(by_step, dtype=np.float32).mean(1))
    return np.hstack([mean, np.sqrt(np.maximum(square - mean**2, 0))], dtype=np.float32)


def step_count(levels: np.ndarray) -> int:
    """How many steps the encoders hear of a clip with these `Clip.levels`."""
    return int(np.count_nonzero(levels)) // FRAMES_PER_STEP


def decibels(levels: np.ndarray) -> np.ndarray:
    """The RMS level round each of those steps, in dB of full scale."""
    frames = levels[levels > 0][: step_count(levels) * FRAMES_PER_STEP]
    return 10 * np.log10(_sliding_mean(np.square(frames).reshape(-1, FRAMES_PER_STEP).mean(1)))
