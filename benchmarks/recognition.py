"""How long recognition of a new clip takes, with the encoders loaded: python benchmarks/recognition.py [SECONDS]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from emo import notes, synth
from emo.audio import Clip
from emo.compute import pick_device
from emo.encoders.registry import Registry
from emo.recognition import recognize

RUNS = 3


def song(path: Path, seconds: float) -> Path:
    """A stereo MP3 that no cache has seen."""
    rng = np.random.default_rng()
    start = np.arange(0, seconds, 0.25)
    played = notes.make(start, 0.4, rng.integers(48, 84, len(start)), 90)
    soundfile.write(path, synth.render(played, seconds), synth.RATE)
    return path


def times(registry: Registry, path: Path) -> list[float]:
    """From the file's name to each result."""
    start = time.perf_counter()
    return [time.perf_counter() - start for _ in recognize(registry, Clip.from_file(path))]


def main(seconds: float) -> None:
    registry = Registry(pick_device())
    with tempfile.TemporaryDirectory() as folder:
        times(registry, song(Path(folder, "warm.mp3"), 2))
        files = [song(Path(folder, f"{n}.mp3"), seconds) for n in range(RUNS)]
        new, again = (np.median([times(registry, file) for file in files], 0) for _ in range(2))
    print(
        f"| Result for a {seconds:g} s MP3 on {registry.device}, with | New clip, s | Heard before, s |\n|---|---|---|"
    )
    for (encoder, _), first, second in zip(registry.select(), new, again, strict=True):
        print(f"| {encoder.name} | {first:.2f} | {second:.3f} |")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 45)
