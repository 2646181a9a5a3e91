"""What a generator is told beside the notes, in training and in play alike. Nothing here needs torch."""

from dataclasses import dataclass

import numpy as np

from emo.generation.tokens import GAP, GAPS

STYLES = ("emopia", "pop1k7", "pop909", "pianist8", "vgmidi", "vgmidi-rated", "lakh")
LAST_SECONDS = np.array([0.5, 1.5, 3, 4.5, 6, 8, 11])
HEAD = 64  # channels in each head of attention
BLOCK = 64  # weights that share a scale when they are rounded to 8 bits


@dataclass(frozen=True)
class Config:
    conditioning: str = "paper"
    band: bool = False
    width: int = 256
    layers: int = 4
    context: int = 256

    @property
    def attentions(self) -> int:
        """One in each layer, and Equation 3."""
        return self.layers + (self.conditioning == "paper")


def countdown(seconds_left: np.ndarray) -> np.ndarray:
    return np.searchsorted(LAST_SECONDS, seconds_left)


def settings(minor: np.ndarray | int, ending: np.ndarray, style: int) -> np.ndarray:
    """Rows of `Model.settings`: the mode, how near the end is, and the data set's style."""
    return np.stack(np.broadcast_arrays(minor, 2 + ending, 3 + len(LAST_SECONDS) + style), -1)


def clock(tokens: np.ndarray) -> np.ndarray:
    """(batch, notes, 2): each note's index and onset."""
    onsets = np.r_[GAPS, 0][tokens[..., GAP]].cumsum(1)
    return np.stack(np.broadcast_arrays(np.arange(tokens.shape[1]), onsets), -1).astype(np.float32)
