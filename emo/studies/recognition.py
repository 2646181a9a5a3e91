"""The default ensemble on music that it did not train on: test splits, folds by artist, generated and changed files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from emo.affect import CENTRES, MOODS, quadrant_index
from emo.encoders.registry import DEFAULT, Registry
from emo.progress import Progress, part, quiet
from emo.recognition import corpus, fitting, regression, scores
from emo.recognition.ensemble import Stack
from emo.recognition.head import Head, installed
from emo.recognition.labels import Example, Labels
from emo.studies import changed_files
from emo.studies.batch import at_points, made
from emo.studies.markdown import table
from emo.synth import notes_clip

SECONDS = 15  # of a generated piece, and of a changed file
SOURCES = ("emomusic", "deam", "four_quadrants", "emopia", "arranged", "vgmidi")


def _on_plane(truth: np.ndarray, points: np.ndarray) -> dict[str, Any]:
    wanted, found = quadrant_index(truth), quadrant_index(points)
    r = [float(np.corrcoef(truth[:, axis], points[:, axis])[0, 1]) for axis in range(2)]
    recalls = dict(zip(MOODS, scores.recalls(wanted, found), strict=True))
    return {"clips": len(truth), **scores.hits(wanted, found), "valence_r": r[0], "arousal_r": r[1], **recalls}


def _cross_validated(registry: Registry, examples: Sequence[Example], progress: Progress) -> dict[str, Any]:
    """With the test splits dealt into the folds too. Each fold's weights and region come from the other folds."""
    examples = [replace(example, test=False) if example.source == "emomusic" else example for example in examples]
    labels, heads = corpus.labels_of(examples), []
    for n, name in enumerate(DEFAULT):
        told = part(progress, n / len(DEFAULT), 1 / len(DEFAULT), "Folds")
        variant, design = fitting.design(registry.family(name), name, examples, told)
        fitted = regression.fit(design, labels)
        heads.append(Head(name, variant, "", fitted.regressors[-1], labels, fitted.out_of_fold))
    count = len(examples)
    points, clusters, covered = np.zeros((count, 2)), np.zeros(count, int), np.zeros(count, bool)
    for fold in range(regression.FOLDS):
        rows = fitted.fold == fold
        stack = Stack([replace(head, labels=replace(labels, test=labels.test | rows)) for head in heads])
        points[rows], covered[rows] = stack.points(stack.out_of_fold)[rows], stack.covered()[rows]
        clusters[rows] = np.asarray(stack.clusters(stack.out_of_fold))[rows].argmax(1)
    return _scored(labels[~labels.test], *(each[~labels.test] for each in (points, clusters, covered)))


def _scored(labels: Labels, points: np.ndarray, clusters: np.ndarray, covered: np.ndarray) -> dict[str, Any]:
    known = labels.cluster >= 0
    return {
        **scores.r2(labels.point[labels.rated], points[labels.rated]),
        "coverage": float(covered[labels.rated].mean()),
        "cluster_f1": scores.macro_f1(labels.cluster[known], clusters[known]),
        "sources": {name: _on_plane(labels.point[labels.of(name)], points[labels.of(name)]) for name in SOURCES},
    }


def _generated(registry: Registry, count: int) -> dict[str, Any]:
    """Whole pieces of the piano at (±0.6, ±0.6), with the default `wgt_q`."""
    asked = np.repeat(1.2 * CENTRES, count, 0)
    pieces = made("piano", at_points(asked, 0.5, SECONDS, 60_000))
    heard = np.array([changed_files.point(registry, notes_clip(notes, "piece")) for notes in pieces])
    return _on_plane(asked, heard) | {"distance": (heard * np.sign(asked)).mean(0).tolist()}


def run(registry: Registry, progress: Progress = quiet, count: int = 40, changed_clips: int = 12) -> dict[str, Any]:
    """`count` pieces are generated for each quadrant."""
    examples = corpus.public(part(progress, 0, 0.05, "Data"))
    result: dict[str, Any] = {"encoders": DEFAULT, "test": Stack([installed(name) for name in DEFAULT]).accuracy}
    result["folds"] = _cross_validated(registry, examples, part(progress, 0.05, 0.75, "Refitting"))
    progress(0.8, "Generated pieces")
    result["generated"] = _generated(registry, count)
    progress(0.9, "Changed files")
    tested = [example for example in examples if example.test]
    wholes = (tested[n * len(tested) // changed_clips].clip().audible() for n in range(changed_clips))
    clips = [clip.changed(f"first-{SECONDS}", lambda samples, rate: samples[: SECONDS * rate]) for clip in wholes]
    return result | {"moves": changed_files.moves(registry, clips)}


def report(result: dict[str, Any]) -> str:
    folds, lines = result["folds"], []
    for name, each in (("Emomusic's test split", result["test"]), ("Five folds by artist", folds)):
        lines.append([f"{name}: R² of valence / arousal", f"{each['valence_r2']:.3f} / {each['arousal_r2']:.3f}"])
        lines.append([f"{name}: clips in the 80% region", f"{each['coverage']:.1%}"])
    lines.append(["MIREX-like macro F1, five folds by artist", f"{folds['cluster_f1']:.3f}"])
    lines.append(["EMOPIA's test clips: quadrant", f"{result['test']['piano_accuracy']:.3f}"])
    lines.append(["Generated: distance from each axis", "{:.2f} / {:.2f}".format(*result["generated"]["distance"])])
    for name, move in result["moves"].items():
        lines.append([f"Move as {name}, mean / most", f"{move['mean']:.3f} / {move['most']:.3f}"])
    keys = ("clips", "weighted_accuracy", *MOODS, "valence_r", "arousal_r")
    sources = folds["sources"] | {"generated": result["generated"]}
    found = [[name, *(each[key] for key in keys)] for name, each in sources.items()]
    return "\n\n".join(
        [
            f"The ensemble of {', '.join(result['encoders'])}.",
            table(["Measure", "Result"], lines),
            table(["Music", "Clips", "Quadrant", *MOODS, "Valence r", "Arousal r"], found),
        ]
    )
