"""Table III of the FAD paper: the distances between the quadrants of real and of generated piano music."""

from itertools import combinations
from typing import Any

import numpy as np

from emo.affect import QUADRANTS
from emo.encoders.registry import Registry
from emo.fad import compare, corpora
from emo.notes import released
from emo.progress import Progress, part, quiet
from emo.studies.batch import at_points, made, spread
from emo.studies.markdown import table
from emo.synth import notes_clip

REAL = "EMOPIA"
MODELS = {"EmoGen": ("emogen", 0.5), "MIDIEmo": ("midiemo", 0.5), "Ours": ("piano", 0.5), "Ours, wgt_q 0": ("piano", 0)}
PAPER = {
    REAL: [1.36, 11.60, 11.24, 13.64, 13.18, 1.47],
    "EmoGen": [9.26, 60.06, 30.42, 74.64, 49.45, 26.15],
    "MIDIEmo": [1.67, 51.68, 35.62, 51.42, 34.93, 3.70],
    "Ours": [1.61, 33.13, 26.10, 17.93, 15.96, 5.99],
}


def _generated(model: str, wgt_q: float, count: int) -> corpora.Groups:
    """Excerpts as long as the real ones, and like them without an ending."""
    seconds = corpora.EXCERPT_SECONDS
    pieces = made(model, at_points(spread(count, np.random.default_rng(3)), wgt_q, np.inf, 40_000), seconds)
    clips = [notes_clip(released(notes), f"{model}-{n}", seconds) for n, notes in enumerate(pieces)]
    return {name: clips[q * count : (q + 1) * count] for q, name in enumerate(QUADRANTS)}


def run(registry: Registry, progress: Progress = quiet, count: int = 250) -> dict[str, Any]:
    rows, names = {}, [REAL, *MODELS]
    for n, name in enumerate(names):
        told = part(progress, n / len(names), 1 / len(names), name)
        groups = corpora.emopia_quadrants(count) if name == REAL else _generated(*MODELS[name], count)
        pairs = compare(registry, corpora.as_sets(groups), None, told)
        rows[name] = {
            "fad": [pair["average"] for pair in pairs],
            "encoders": {each: [pair["encoders"][each]["fad"] for pair in pairs] for each in pairs[0]["encoders"]},
            "clips": [len(clips) for clips in groups.values()],
        }
    return {"rows": rows}


def report(result: dict[str, Any]) -> str:
    def lines(rows: dict[str, list[float]], suffix: str) -> list[list]:
        return [[name + suffix, *row, np.abs(np.subtract(row, rows[REAL])).mean()] for name, row in rows.items()]

    rows = result["rows"]
    header = ["FAD", *(f"{a}–{b}" for a, b in combinations(QUADRANTS, 2)), "Mean gap to the real row"]
    measured = lines({name: row["fad"] for name, row in rows.items()}, "")
    clips = "; ".join(f"{name} {'/'.join(map(str, row['clips']))}" for name, row in rows.items())
    about = f"Encoders: {', '.join(rows[REAL]['encoders'])}. Clips in Q1 to Q4: {clips}."
    return f"{about}\n\n{table(header, measured + lines(PAPER, ' (paper)'))}"
