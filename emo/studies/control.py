"""Whether the generator's emotion lands, as the judge hears it, and whether its music is like real music."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from emo.affect import CENTRES, QUADRANTS, quadrant_index
from emo.encoders.registry import Registry
from emo.generation import corpus, judge, measures
from emo.generation.sampling import Request
from emo.notes import excerpt
from emo.paths import checkpoint
from emo.progress import Progress, quiet
from emo.studies.batch import at_points, made, spread
from emo.studies.markdown import table

SECONDS, SHORT = 30, 15
WEIGHTS = (0, 0.25, 0.5, 0.75, 1)
NEAR = 0.2  # a point near the axes lies within this of both
JUMP = 8  # seconds before the jump
AFTER = {"0 to 3 s": (0, 3), "3 to 9 s": (3, 6)}  # the spans after the jump that are judged: start and length


def hits(asked: np.ndarray, judged: np.ndarray) -> dict[str, float]:
    right = (asked >= 0) == (judged >= 0)
    return {"quadrant": right.all(1).mean(), "valence": right[:, 0].mean(), "arousal": right[:, 1].mean()}


def ranks(asked: np.ndarray, judged: np.ndarray) -> list[float]:
    return [spearmanr(asked[:, axis], judged[:, axis]).statistic for axis in range(2)]


def within(asked: np.ndarray, judged: np.ndarray) -> float:
    """The judged points' RMS distance from the mean of those that were asked in the same quadrant."""
    quadrants = quadrant_index(asked)
    return float(np.sqrt(np.mean([judged[quadrants == q].var(0).sum() for q in range(4)])))


def surfaces(pieces: Sequence[np.ndarray], quadrants: np.ndarray) -> dict[str, list]:
    """Each statistic's mean in each quadrant."""
    each = [measures.surface(notes) for notes in pieces]
    return {name: [np.mean([own[name] for own in each], where=quadrants == q) for q in range(4)] for name in each[0]}


def jumps(points: np.ndarray, first_seed: int) -> list[Request]:
    """From the opposite point to each of these, in music without end."""
    paths = [np.array([[0, *-point], [JUMP, *-point], [JUMP, *point]]) for point in points]
    return [Request(path, 0.5, first_seed + n, np.inf) for n, path in enumerate(paths)]


def run(registry: Registry, progress: Progress = quiet, count: int = 100) -> dict[str, Any]:
    """`count` pieces for each quadrant, in each row of the report."""
    heard, rng = judge.Judge.load(checkpoint(judge.FILE)).points, np.random.default_rng(0)
    real = corpus.emopia_notes()
    test = [(notes, clip.quadrant) for clip, notes in real if clip.split == "test"]
    train = [(notes, clip.quadrant) for clip, notes in real if clip.split == "train"]
    points, near = spread(count, rng), spread(count, rng) * NEAR
    stages = iter(np.linspace(0, 1, 12))

    def pieces(model: str, requests: list[Request], until: float | None = None) -> list[np.ndarray]:
        progress(next(stages), f"Composing with {model}")
        return made(model, requests, until)

    ours = pieces("piano", at_points(points, 0.5, SECONDS, 0))
    result: dict[str, Any] = {"pieces": len(points), "real_clips": len(test)}
    result["hits"] = {
        "real clips": hits(CENTRES[[quadrant for _, quadrant in test]], heard([notes for notes, _ in test])),
        "piano": hits(points, heard(ours)),
        **{m: hits(points, heard(pieces(m, at_points(points, 0.5, SECONDS, 0)))) for m in ("midiemo", "emogen")},
    }
    result["sweep"] = []
    for weight in WEIGHTS:
        judged = heard(pieces("piano", at_points(near, weight, SHORT, 10_000)))
        result["sweep"].append({"wgt_q": weight, "near": hits(near, judged)["quadrant"]})
    for row in (result["sweep"][0], result["sweep"][-1]):
        whole = pieces("piano", at_points(points, row["wgt_q"], SECONDS, 20_000))
        row["spread"] = within(points, heard(whole))
        if not row["wgt_q"]:
            spans = {f"{span} s": heard([excerpt(notes, 0, span) for notes in whole]) for span in (SECONDS, SHORT)}
            result["rank"] = {span: ranks(points, judged) for span, judged in spans.items()}
    steered = pieces("piano", jumps(points, 30_000), JUMP + 9)
    result["steering"] = {
        name: hits(points, heard([excerpt(notes, JUMP + start, length) for notes in steered]))
        for name, (start, length) in AFTER.items()
    }
    openings = [excerpt(notes, float(notes["start"][0]), SECONDS) for notes, _ in train]
    result["surface"] = {
        "piano": surfaces(ours, quadrant_index(points)),
        "real": surfaces(openings, np.array([quadrant for _, quadrant in train])),
    }
    result["failures"] = dict(Counter(filter(None, map(measures.failure, ours))))
    result["copies"] = measures.copies(ours, (piece.notes for piece in corpus.piano().pieces))
    return result


def report(result: dict[str, Any]) -> str:
    rows = {**result["hits"], **{f"piano, {span} after a jump": own for span, own in result["steering"].items()}}
    ours, real = result["surface"].values()
    surface = [
        [name, *(f"{own:.3g} ({own / theirs - 1:+.0%})" for own, theirs in zip(ours[name], real[name], strict=True))]
        for name in ours
    ]
    failures = ", ".join(f"{count} {kind}" for kind, count in result["failures"].items()) or "none"
    return "\n\n".join(
        [
            f"{result['pieces']} pieces a row, and {result['real_clips']} real test clips.",
            table(
                ["Share judged right", "Quadrant", "Valence", "Arousal"], ([k, *v.values()] for k, v in rows.items())
            ),
            table(
                ["wgt_q", "Hit rate near the axes", "Spread within a quadrant"],
                ([f"{row['wgt_q']:g}", row["near"], row.get("spread", "")] for row in result["sweep"]),
            ),
            table(["Rank correlation over", "Valence", "Arousal"], ([k, *v] for k, v in result["rank"].items())),
            table(["Mean (against real EMOPIA)", *QUADRANTS], surface),
            f"Failures: {failures}. Pieces that copy {measures.COPY} notes from the training data: {result['copies']}.",
        ]
    )
