"""The speed of recognising a clip, from its file to each result: python benchmarks/recognition.py"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from emo import notes, synth
from emo.audio import Clip
from emo.compute import pick_device
from emo.encoders.registry import Registry
from emo.recognition import recognize


def new_song(seconds: int, folder: Path) -> Path:
    """A stereo MP3 of random notes, which is therefore not in the cache."""
    rng, start = np.random.default_rng(), np.arange(0, seconds, 0.25)
    played = notes.make(start, 0.5, rng.integers(48, 84, len(start)), rng.integers(50, 100, len(start)))
    soundfile.write(folder / "song.mp3", synth.render(played, seconds), synth.RATE)
    return folder / "song.mp3"


def result_times(registry: Registry, file: Path) -> list[float]:
    began = time.perf_counter()
    return [time.perf_counter() - began for _ in recognize(registry, Clip.from_file(file))]


def rows(seconds: int, repeats: int, folder: Path) -> Iterator[str]:
    registry = Registry(pick_device())
    result_times(registry, new_song(min(seconds, 15), folder))  # loads and warms the models, as the app does at start
    first, *_, last = np.median([result_times(registry, new_song(seconds, folder)) for _ in range(repeats)], 0)
    yield f"| A {seconds} s MP3, default encoders | first result {first:.2f} s, all {last:.2f} s | 1 s, 3 s |"
    yield f"| The same file again | {result_times(registry, folder / 'song.mp3')[-1] * 1000:.0f} ms | |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=45)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        table = list(rows(options.seconds, options.repeats, Path(scratch)))
    print("| Recognition | Measured | Target |", "|---|---|---|", *table, sep="\n")
