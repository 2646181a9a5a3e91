"""A check that an encoder works on this machine, with the weights that it finds."""

import numpy as np

from emo.audio import Clip
from emo.encoders.base import Encoder
from emo.errors import EmoError

RATE = 48_000
TOLERANCE = 0.01  # a GPU need not add in the same order twice


def _signal() -> Clip:
    """A second of a plucked chord, then a second of noise."""
    t = np.arange(RATE) / RATE
    chord = np.sin(2 * np.pi * np.outer([220, 277, 330, 440], t)).sum(0) * np.exp(-6 * (t % 0.25))
    return Clip.from_samples(0.1 * np.r_[chord, np.random.default_rng(0).normal(size=RATE)], RATE, "the test signal")


def self_check(encoder: Encoder) -> None:
    """Download and load the encoder, and embed a test signal twice, past the cache. Raises EmoError on a fault."""
    samples = encoder.samples(_signal())
    try:
        first, second = (encoder.embed(samples, encoder.variants) for _ in range(2))
    except RuntimeError as error:
        raise EmoError(f"{encoder.name}: failed on {encoder.device} ({error!s:.300})") from error
    for name in encoder.variants:
        rows, again = first[name].astype(np.float32), second[name].astype(np.float32)
        spread = np.linalg.norm(rows - rows.mean(0))
        if not spread > 0:
            raise EmoError(f"{name}: gives the same numbers for a chord and for noise")
        if np.linalg.norm(rows - again) > TOLERANCE * spread:
            raise EmoError(f"{name}: gives other numbers each time for the same sound")
