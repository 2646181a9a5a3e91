"""FAD beside fadtk on cold caches, and its growth with the number of clips: python benchmarks/fad.py"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from emo import fad, notes, synth
from emo.audio import Clip
from emo.compute import pick_device
from emo.encoders.registry import Registry
from emo.fad.comparison import judge
from emo.fad.distance import Gaussian, frechet
from emo.fad.statistics import Accumulator, Measured

ROOT = Path(__file__).parents[1]
RUNS = (  # encoders, files on each side, seconds
    (["w2v2-base"], 5, 10),
    (["w2v2-base", "w2v2-base-3", "w2v2-base-6", "w2v2-base-9"], 3, 6),
    (["cdpam-acoustic", "cdpam-content"], 2, 2),
)
clock = time.perf_counter
rng = np.random.default_rng(0)


def piano(folder: Path, count: int, seconds: float) -> Path:
    folder.mkdir()
    for n in range(count):
        start = np.arange(0, seconds, rng.uniform(0.1, 0.5))
        played = notes.make(start, 0.5, rng.integers(45, 85, len(start)), 90)
        soundfile.write(folder / f"{n}.wav", synth.render(played, seconds), synth.RATE)
    return folder


def noise(folder: Path, count: int) -> Path:
    folder.mkdir()
    for n in range(count):
        soundfile.write(folder / f"{n}.wav", np.convolve(rng.normal(0, 0.02, 24_000), rng.normal(size=9)), 16_000)
    return folder


def score(registry: Registry, sides: list[Path], encoders: list[str]) -> tuple[float, float]:
    start = clock()
    (result,) = fad.compare(registry, fad.open_sets(sides, sides[0].parent), encoders)
    return result["average"], clock() - start


def beside_fadtk(registry: Registry, work: Path, small: bool) -> Iterator[str]:
    ours: dict[str, tuple[float, float]] = {}
    jobs: list[dict[str, Any]] = []
    for size in (512,) if small else (512, 768, 1024):
        rows = {side: rng.normal(size=(4 * size, size)) / np.sqrt(np.arange(1, size + 1)) for side in "ab"}
        np.savez(work / f"{size}.npz", a=rows["a"], b=rows["b"])
        a, b = map(Gaussian.of, rows.values())
        times = timeit.repeat(lambda a=a, b=b: frechet(Gaussian(a.mean, a.cov), b), timer=clock, number=1, repeat=3)
        ours[f"Distance, {size} dimensions"] = frechet(a, b), min(times)
        jobs.append({"job": "distance", "file": work / f"{size}.npz", "repeats": 2})
    runs = [(RUNS[0][0], 2, 2)] if small else RUNS
    for encoders, _, _ in runs:  # while the cache that holds the weights is still the user's
        encoder = registry.family(encoders[0])
        encoder.load()
        _ = encoder.identity, encoder.samples(Clip.from_samples(rng.normal(size=8000), 8000))  # imports are not timed
    for n, (encoders, count, seconds) in enumerate(runs):
        sides = [piano(work / f"{side}{n}", count, seconds) for side in "ab"]
        os.environ["EMO_CACHE"] = str(work / f"cache{n}")
        ours[f"{2 * count} files of {seconds} s to a score, {', '.join(encoders)}"] = score(registry, sides, encoders)
        jobs.append({"job": "score", "encoders": encoders, "a": sides[0], "b": sides[1]})
    (work / "jobs.json").write_text(json.dumps(jobs, default=str))
    command = [ROOT / ".venv-reference/bin/python", ROOT / "tests/reference/fadtk_fad.py"]
    subprocess.run(
        [*command, work / "jobs.json", work / "answers.json", clock.__name__], check=True, capture_output=True
    )
    yield "| Job, models loaded | fadtk | Emo | Speed-up | Relative difference |\n|---|---|---|---|---|"
    answers = json.loads((work / "answers.json").read_text())
    for (label, (value, spent)), theirs in zip(ours.items(), answers, strict=True):
        truth = np.mean(list(theirs["fad"].values())) if isinstance(theirs["fad"], dict) else theirs["fad"]
        slow = theirs["seconds"]
        yield f"| {label} | {slow:.3f} s | {spent:.3f} s | {slow / spent:.1f}x | {abs(value / truth - 1):.0e} |"


def made_up(count: int, rows: int) -> Measured:
    """Embeddings of Whisper's width, made as they are needed."""
    sums, frames = Accumulator(), rng.normal(size=(4 * rows, 768)).astype(np.float32)
    for _ in range(count):
        sums.add(frames[rng.integers(len(frames), size=rows)] + rng.normal(size=768).astype(np.float32))
    return Measured({"wide": sums.finish()}, [str(n) for n in range(count)])


def growth(registry: Registry, work: Path, small: bool) -> Iterator[str]:
    os.environ["EMO_CACHE"] = str(work / "cache")
    yield "\n| Job | Time | Peak memory of arrays |\n|---|---|---|"
    counts = (20,) if small else (100, 1000)
    for count in counts:
        sides = [noise(work / f"{side}-{count}", count // 2) for side in "ab"]
        cold = score(registry, sides, ["descriptors"])[1]
        noise(sides[0] / "more", 1)
        yield f"| {count} files of 1.5 s to a score, descriptors | {cold:.2f} s | |"
        yield f"| the same with one file more | {score(registry, sides, ['descriptors'])[1]:.2f} s | |"
    for count, rows in ((10, 450), *((count, 150) for count in counts)):
        tracemalloc.start()
        start = clock()
        judge(("a", "b"), (made_up(count // 2, rows), made_up(count // 2, rows)), ["wide"])
        spent, peak = clock() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield f"| All but the embedding, {count} clips of {rows} x 768 | {spent:.2f} s | {peak >> 20} MB |"


def main() -> None:
    global clock
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="a quick check of the script")
    parser.add_argument("--cpu-time", action="store_true", help="count processor time, for a busy machine")
    arguments, registry = parser.parse_args(), Registry(pick_device("cpu"))
    clock = time.process_time if arguments.cpu_time else clock
    with tempfile.TemporaryDirectory() as work:
        for table in (beside_fadtk, growth):
            print(*table(registry, Path(work), arguments.small), sep="\n", flush=True)


if __name__ == "__main__":
    main()
