"""What the benchmarks of the app share: the tests' server and browser, and music that no cache has seen."""

import itertools
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from emo import Studio, synth

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import chromium, marks, on_pad, serving

__all__ = ["Songs", "chromium", "marks", "on_pad", "serving", "timed"]


def timed(job: Callable, *args: object, **named: object) -> float:
    start = time.perf_counter()
    job(*args, **named)
    return time.perf_counter() - start


class Songs:
    """Stereo FLAC files cut from one new piece, each from another place."""

    def __init__(self, folder: Path) -> None:
        take = Studio().generate(path=[[0, -0.7, -0.7], [20, 0.7, 0.7], [40, -0.7, 0.5]])
        self.sound, self.folder, self.numbers = synth.render(take.notes), folder, itertools.count()
        self.rng = np.random.default_rng()

    def new(self, seconds: float) -> Path:
        rolled = np.roll(self.sound, self.rng.integers(len(self.sound)), 0)
        path = self.folder / f"song-{next(self.numbers)}.flac"
        soundfile.write(path, np.resize(rolled, (int(seconds * synth.RATE), 2)), synth.RATE, compression_level=0)
        return path
