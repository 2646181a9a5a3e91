"""The speed of a filter step against the dense equations, and of tracking a song: python benchmarks/tracking.py"""

import argparse
import resource
import tempfile
import time
import timeit
from collections.abc import Iterator

import numpy as np
import soundfile

from emo import notes, synth
from emo.audio import Clip
from emo.compute import pick_device
from emo.encoders.registry import DEFAULT, Registry
from emo.tracking import Live, track
from emo.tracking.kbf import KernelBayes
from emo.tracking.kernels import gram
from emo.tracking.method import triples


def dense_step_seconds(observations: np.ndarray, ratings: np.ndarray) -> float:
    """Equation 1 with everything that does not depend on the step computed beforehand."""
    previous, states, observed = triples(observations, ratings)
    n = len(states)
    k, alpha, eye = gram("rbf", observed, observed), np.full(n, 1 / n), np.eye(n)
    predict = np.linalg.solve(gram("rbf", previous, previous) + n * 1e-3 * eye, gram("rbf", previous, states))

    def step() -> np.ndarray:
        d = predict @ alpha
        dk = d[:, None] * k
        return dk @ np.linalg.solve(dk @ dk + 1e-4 * eye, d * k[0])

    return min(timeit.repeat(step, number=1, repeat=3))


def step_rows(dense: int) -> Iterator[str]:
    rng = np.random.default_rng(0)
    for frames in (dense, 10 * dense, 100 * dense):
        ratings = rng.normal(0, 0.25, (frames // 50, 1, 2)) + rng.normal(0, 0.01, (frames // 50, 51, 2)).cumsum(1)
        observations = ratings + rng.normal(0, 0.2, ratings.shape)
        model = KernelBayes.fit(observations, ratings)
        seconds = min(timeit.repeat(lambda m=model, s=observations: m.run(s[:1]), number=10, repeat=3)) / 510
        versus = (
            f", {dense_step_seconds(observations, ratings) / seconds:,.0f} times the dense form"
            if frames == dense
            else ""
        )
        yield f"| A filter step, {frames:,} training frames | {seconds * 1e6:.0f} µs{versus} | 1,000 times; flat |"


def tracked(registry: Registry, file: str, encoders: tuple[str, ...]) -> str:
    began = time.perf_counter()
    decoded = Clip.from_file(file)
    clip = Clip(decoded.name, f"{time.time_ns()}", lambda: decoded.sound)  # never in the cache
    times = [time.perf_counter() - began for _ in track(registry, clip, encoders=encoders)]
    return f"first part {times[0]:.1f} s, whole {times[-1]:.1f} s"


def song_rows(seconds: int, repeats: int, folder: str) -> Iterator[str]:
    registry, rng = Registry(pick_device()), np.random.default_rng(0)
    start = np.arange(0, seconds, 0.25)
    played = notes.make(start, 0.5, rng.integers(48, 84, len(start)), rng.integers(50, 100, len(start)))
    samples, rate = synth.notes_clip(played, "song", seconds).sound
    soundfile.write(file := f"{folder}/song.mp3", np.c_[samples, samples], rate)
    for name, encoders in (("the default encoders", DEFAULT), ("`descriptors`", ("descriptors",))):
        list(track(registry, Clip.from_samples(samples[: 15 * rate] * rng.random(), rate), encoders=encoders))
        yield f"| A {seconds} s MP3, {name} | {tracked(registry, file, encoders)} | 2 s, 10 s |"
    live = Live(registry)
    live.feed(samples[: 15 * rate], rate)
    chunk = timeit.timeit(lambda: live.feed(samples[: rate // 2], rate), number=10) / 10
    yield f"| Half a second of live sound | {chunk * 1000:.0f} ms | 500 ms |"
    with soundfile.SoundFile(file := f"{folder}/long.wav", "w", rate, 1) as long:
        for _ in range(repeats):
            long.write(samples)
    measured = tracked(registry, file, ("descriptors",))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    yield f"| A {seconds * repeats // 60} min WAV, `descriptors` | {measured}, peak memory {peak:.1f} GB | |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=2000)
    parser.add_argument("--seconds", type=int, default=240)
    parser.add_argument("--repeats", type=int, default=15, help="of the song, in the long file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [*step_rows(options.frames), *song_rows(options.seconds, options.repeats, scratch)]
    print("| Tracking | Measured | Target |", "|---|---|---|", *rows, sep="\n")
