"""The same music in other files, and how far the recogniser's point moves for each."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
from scipy.signal import lfilter

from emo.audio import Clip, levelled
from emo.encoders.registry import Registry
from emo.progress import last
from emo.recognition import recognize

ROOM_NOISE = 10 ** (-55 / 20)  # RMS


def point(registry: Registry, clip: Clip) -> np.ndarray:
    ensemble = last(recognize(registry, clip))["ensemble"]
    return np.array([ensemble["valence"], ensemble["arousal"]])


def changes(clip: Clip, folder: Path) -> dict[str, Clip]:
    """The stereo file pans a faint echo apart, which cancels in mono."""
    samples, rate = clip.sound
    silence, side = np.zeros(int(3.23 * rate), np.float32), np.roll(samples, rate // 50) / 4
    noise = levelled(lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=int(8.3 * rate)))) * 10 * ROOM_NOISE
    first, second = np.array_split(samples, 2)
    exact = {"subtype": "FLOAT"}
    files: dict[str, tuple[np.ndarray, int, dict[str, Any]]] = {
        "quieter.wav": (samples / 4, rate, {}),
        "96k.mp3": (samples, rate, {"bitrate_mode": "CONSTANT", "compression_level": 0.77}),
        "8kHz.wav": (soxr.resample(samples, rate, 8000).clip(-1, 1), 8000, {}),
        "stereo.wav": (np.column_stack([samples + side, samples - side]), rate, exact),
        "inverted.wav": (np.column_stack([samples, -0.95 * samples]), rate, exact),
        "padded.wav": (np.r_[silence, samples, silence], rate, exact),
        "room-noise.wav": (np.r_[noise, first, noise, second, noise], rate, exact),
    }
    for name, (sound, own_rate, options) in files.items():
        soundfile.write(folder / name, sound, own_rate, **options)
    return {name: Clip.from_file(folder / name) for name in files}


def moves(registry: Registry, clips: Sequence[Clip]) -> dict[str, dict[str, float]]:
    found: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for clip in clips:
            before = point(registry, clip)
            for name, changed in changes(clip, Path(folder)).items():
                found.setdefault(name, []).append(float(np.linalg.norm(point(registry, changed) - before)))
    return {name: {"mean": float(np.mean(each)), "most": max(each)} for name, each in found.items()}
