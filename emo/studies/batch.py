"""Many pieces at once, for the studies of the generator."""

from collections.abc import Sequence

import numpy as np

from emo.affect import CENTRES
from emo.generation import library
from emo.generation.pieces import compose
from emo.generation.sampling import Request, sample

BATCH = 32


def spread(count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` points in each quadrant in turn, uniformly."""
    return np.repeat(CENTRES, count, 0) + rng.uniform(-0.5, 0.5, (4 * count, 2))


def at_points(points: np.ndarray, wgt_q: float, seconds: float, first_seed: int) -> list[Request]:
    return [Request(np.array([[0, *point]]), wgt_q, first_seed + n, seconds) for n, point in enumerate(points)]


def made(model: str, requests: Sequence[Request], until: float | None = None) -> list[np.ndarray]:
    """The notes of each whole piece, or those before `until`. Those of like arousal, so of like size, go together."""
    order = sorted(range(len(requests)), key=lambda n: requests[n].path[-1, 2])
    generator, notes = library.load(model), []
    for start in range(0, len(order), BATCH):
        batch = [requests[n] for n in order[start : start + BATCH]]
        notes += (
            sample(generator, batch, [until] * len(batch)) if until else [t.notes for t in compose(generator, batch)]
        )
    return [notes[place] for place in np.argsort(order)]
