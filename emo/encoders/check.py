"""A check that an encoder works on this machine, with the weights that it finds."""

import numpy as np

from emo.audio import Clip
from emo.encoders.base import Encoder
from emo.errors import EmoError

RATE = 48_000
TOLERANCE = 0.01  # a GPU need not add in the same order twice


def _signals() -> list[Clip]:
    """A second of noise, and twice a second of a plucked chord."""
    t = np.arange(RATE) / RATE
    chord = np.sin(2 * np.pi * np.outer([220, 277, 330, 440], t)).sum(0) * np.exp(-6 * (t % 0.25))
    noise = np.random.default_rng(0).normal(size=RATE)
    return [Clip.from_samples(0.1 * sound, RATE, "the test signal") for sound in (noise, chord, chord)]


def self_check(encoder: Encoder) -> None:
    """Download and load the encoder, and embed the test signals, past the cache. Raises EmoError on a fault."""
    try:
        embedded = [encoder.embed(encoder.samples(clip), encoder.variants) for clip in _signals()]
    except RuntimeError as error:
        raise EmoError(f"{encoder.name}: failed on {encoder.device} ({error!s:.300})") from error
    for name in encoder.variants:
        noise, rows, again = (each[name].astype(np.float32) for each in embedded)
        spread = np.linalg.norm(rows - noise)
        if not spread > 0:
            raise EmoError(f"{name}: gives the same numbers for a chord and for noise")
        if np.linalg.norm(rows - again) > TOLERANCE * spread:
            raise EmoError(f"{name}: gives other numbers each time for the same sound")
