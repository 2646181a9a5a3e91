"""What keeps the sampler from going round in circles: a cost on each key that it has worn out."""

import numpy as np

from emo.generation.taste import Taste
from emo.generation.tokens import PART, PITCH, SIZES

CYCLING = 28  # this many notes that go round one short cycle may not go on
REST = 2.0  # seconds without a stroke that make a key fresh again
PATIENCE = 4.0  # seconds for which a key may be struck with no such rest
MIDDLE, LEEWAY = 62, 5  # the mean pitch of real piano music, and how far a piece may settle from it
_KEYS = SIZES[PART] * SIZES[PITCH] + 1  # the last stands for START
_LATER = np.arange(8 - CYCLING, 0)
_EARLIER = _LATER - np.arange(1, 9)[:, None]  # the same places, one cycle of 1 to 8 notes before


def _keys(tokens: np.ndarray) -> np.ndarray:
    return np.minimum(tokens[..., PART] * SIZES[PITCH] + tokens[..., PITCH], _KEYS - 1)


def _homing(recent: np.ndarray) -> np.ndarray:
    """(rows, 1, pitches) of log-odds, which draw the pitches back from a register far from the middle."""
    off = recent[..., PITCH].mean(1)[:, None, None] - MIDDLE
    return (off - off.clip(-LEEWAY, LEEWAY)) * (np.arange(SIZES[PITCH]) - MIDDLE - off) / 60


class Ruts:
    def __init__(self, pieces: int, taste: Taste) -> None:
        self.taste = taste
        self.struck, self.since = np.full((pieces, _KEYS), -np.inf), np.zeros((pieces, _KEYS))

    def strike(self, rows: np.ndarray, notes: np.ndarray, onsets: np.ndarray) -> None:
        """Take in one more note of each of these pieces."""
        keys = rows, _keys(notes)
        self.since[keys] = np.where(onsets - self.struck[keys] > REST, onsets, self.since[keys])
        self.struck[keys] = onsets

    def costs(self, rows: np.ndarray, tokens: np.ndarray, now: np.ndarray) -> np.ndarray:
        """(rows, parts, pitches) of log-odds: for many uses, a short cycle, never resting, and a far register.

        `tokens` holds the notes so far of every piece.
        """
        recent = tokens[rows, -self.taste.memory :]
        keys, struck = _keys(recent), self.struck[rows]
        uses = np.bincount((keys + _KEYS * np.arange(len(keys))[:, None]).ravel(), None, _KEYS * len(keys))
        costs = self.taste.boredom * np.maximum(uses.reshape(len(keys), -1) - self.taste.often, 0)
        if keys.shape[1] >= CYCLING:
            cycling, periods = (keys[:, _EARLIER] == keys[:, None, _LATER]).all(-1).nonzero()
            costs[cycling, keys[cycling, -1 - periods]] += 100
        stale = np.maximum(struck - self.since[rows] - PATIENCE, 0) * (struck >= now[:, None] - REST)
        worn = (costs + self.taste.staleness * stale)[:, :-1].reshape(len(keys), SIZES[PART], -1)
        return worn + _homing(recent) * (now > self.taste.roaming)[:, None, None]
