"""What happens to music on its way to a listener: a room, a loudspeaker and microphone, a narrow band."""

import numpy as np
import soxr
from scipy.signal import butter, fftconvolve, sosfilt

from emo.audio import Clip, levelled


def _reverberated(samples: np.ndarray, rate: int, rng: np.random.Generator, longest: float) -> np.ndarray:
    size = int(rng.uniform(0.25, 1) * longest * rate)
    tail = rng.normal(size=size) * np.logspace(0, -3, size)
    tail = fftconvolve(tail, np.hanning(rng.integers(5, 12)))  # walls absorb the highest octaves
    wet = fftconvolve(samples, tail.astype(np.float32))[: len(samples)]
    return levelled(levelled(samples) + np.float32(rng.uniform(0.4, 1.3)) * levelled(wet))


def in_hall(clip: Clip, seed: int) -> Clip:
    """At the same level."""

    def change(samples: np.ndarray, rate: int) -> np.ndarray:
        return _at_level_of(samples, _reverberated(samples, rate, np.random.default_rng(seed), 2.5))

    return clip.changed(f"hall-{seed}", change)


def through_microphone(clip: Clip, seed: int) -> Clip:
    """From a small loudspeaker in a room with some noise."""

    def change(samples: np.ndarray, rate: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        band = [rng.uniform(80, 300), min(rng.uniform(5000, 12_000), 0.45 * rate)]
        speaker = sosfilt(butter(2, band, "bandpass", fs=rate, output="sos"), samples).astype(np.float32)
        noise = sosfilt(butter(1, rng.uniform(200, 1500), fs=rate, output="sos"), rng.normal(size=len(samples)))
        noise = levelled(noise) * 10 ** (rng.uniform(-45, -25) / 20)
        return _at_level_of(samples, _reverberated(speaker, rate, rng, 0.7) + noise)

    return clip.changed(f"microphone-{seed}", change)


def narrowband(clip: Clip, low_rate: int) -> Clip:
    """As a 16-bit file of that sample rate holds it."""

    def read() -> tuple[np.ndarray, int]:
        return np.round(soxr.resample(*clip.sound, low_rate) * 32768) / 32768, low_rate

    return Clip(clip.name, f"{clip.digest}/rate-{low_rate}", read)


def _at_level_of(original: np.ndarray, changed: np.ndarray) -> np.ndarray:
    return (changed * (original.std() / changed.std())).astype(np.float32)
