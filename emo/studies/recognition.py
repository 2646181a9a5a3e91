"""The default ensemble against its targets: the test split, folds by artist, other music, and changed files."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from emo.affect import MOODS, quadrant_index
from emo.audio import Clip
from emo.encoders.base import Rows
from emo.encoders.registry import Registry
from emo.progress import Progress, part, quiet
from emo.recognition import corpus, hearing, recognize, regression, scores
from emo.recognition.ensemble import Panel
from emo.recognition.head import Head, installed
from emo.recognition.labels import Labels
from emo.studies.markdown import table

CLEAR = 0.2  # a mood word counts as a quadrant if it lies at least this far from both axes
CHANGED_SECONDS = 15


def _refitted(features: Rows, levels: np.ndarray, labels: Labels, hidden: np.ndarray) -> Panel:
    """The whole recipe again without the hidden clips: heads, penalties, weights and region."""
    labels = replace(labels, test=hidden)
    fits = {name: regression.fit(x, levels, labels, np.ones(len(x), bool)) for name, x in features.items()}
    return Panel([Head(name, name, "", regressor, labels, unseen) for name, (regressor, unseen) in fits.items()])


def _quadrants(truth: np.ndarray, points: np.ndarray) -> dict[str, Any]:
    wanted, found = quadrant_index(truth), quadrant_index(points)
    r = [float(np.corrcoef(truth[:, axis], points[:, axis])[0, 1]) for axis in range(2)]
    found_of_each = dict(zip(MOODS, scores.recalls(wanted, found), strict=True))
    return {"clips": len(truth), **scores.hits(wanted, found), "valence_r": r[0], "arousal_r": r[1], **found_of_each}


def _unseen_music(labels: Labels, points: np.ndarray) -> dict[str, Any]:
    rows = {
        "emomusic": labels.rated,
        "mirex": labels.of("mirex") & (np.abs(labels.point).min(1) >= CLEAR - 1e-6),
        "emopia": labels.of("emopia") & labels.test,
        "vgmidi": labels.of("vgmidi"),
    }
    return {name: _quadrants(labels.point[chosen], points[chosen]) for name, chosen in rows.items()}


def _cross_validated(features: Rows, levels: np.ndarray, labels: Labels, progress: Progress) -> dict[str, Any]:
    count = len(labels.point)
    points, clusters, covered = np.zeros((count, 2)), np.zeros(count, int), np.zeros(count, bool)
    for n, (_, rows) in enumerate(regression.folds(labels.group)):
        progress(0.5 + n / 20, f"Fold {n + 1}")
        panel = _refitted(features, levels, labels, np.isin(np.arange(count), rows))
        points[rows], covered[rows] = panel.points(panel.unseen)[rows], panel.covered()[rows]
        clusters[rows] = np.asarray(panel.clusters(panel.unseen))[rows].argmax(1)
    known = labels.cluster >= 0
    return {
        **scores.r2(labels.point[labels.rated], points[labels.rated]),
        "coverage": float(covered[labels.rated].mean()),
        "cluster_f1": scores.macro_f1(labels.cluster[known], clusters[known]),
        "quadrants": _unseen_music(labels, points),
    }


def changes(clip: Clip, folder: Path) -> dict[str, Clip]:
    """The same music in other files. The stereo one pans a faint echo apart, which cancels in mono."""
    samples, rate = clip.sound
    silence, side = np.zeros(int(3.23 * rate), np.float32), np.roll(samples, rate // 50) / 4
    mp3 = {"bitrate_mode": "CONSTANT", "compression_level": 0.77}  # 96 kbit/s
    files: dict[str, tuple[np.ndarray, dict[str, Any]]] = {
        "quieter.wav": (samples / 4, {}),
        "96k.mp3": (samples, mp3),
        "stereo.wav": (np.column_stack([samples + side, samples - side]), {"subtype": "FLOAT"}),
        "padded.wav": (np.r_[silence, samples, silence], {"subtype": "FLOAT"}),
    }
    for name, (sound, options) in files.items():
        soundfile.write(folder / name, sound, rate, **options)
    return {name: Clip.from_file(folder / name) for name in files}


def _moves(registry: Registry, names: Sequence[str], clips: Sequence[Clip]) -> dict[str, dict[str, float]]:
    def point(clip: Clip) -> np.ndarray:
        *_, result = recognize(registry, clip, names)
        return np.array([result["ensemble"][axis] for axis in ("valence", "arousal")])

    moves: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for whole in clips:
            clip = whole.changed(f"first-{CHANGED_SECONDS}", lambda samples, rate: samples[: CHANGED_SECONDS * rate])
            for name, changed in changes(clip, Path(folder)).items():
                moves.setdefault(name, []).append(float(np.linalg.norm(point(changed) - point(clip))))
    return {name: {"mean": float(np.mean(found)), "most": max(found)} for name, found in moves.items()}


def run(registry: Registry, progress: Progress = quiet, changed_clips: int = 8) -> dict[str, Any]:
    names = registry.default
    heads, examples = [installed(name) for name in names], corpus.public(progress)
    labels = corpus.labels_of(examples)
    features = {}
    for n, head in enumerate(heads):
        encoder = registry.family(head.name)
        found = corpus.embed(
            encoder, [head.variant], examples, part(progress, n / 2 / len(heads), 1 / 2 / len(heads), head.name)
        )
        features[head.name] = found[head.variant]
    levels = corpus.levels(examples)
    result: dict[str, Any] = {"encoders": names, "test": _refitted(features, levels, labels, labels.test).accuracy}
    result["folds"] = _cross_validated(features, levels, labels, progress)
    progress(0.75, "Fitting on Emomusic alone")
    alone = _refitted(features, levels, labels, labels.test | ~labels.of("emomusic"))
    result["emomusic_alone"] = _unseen_music(labels, alone.points(alone.unseen))
    progress(0.8, "Changing files")
    tested = [example for example in examples if example.test and example.source == "emomusic"]
    clips = [hearing.audible(tested[i * len(tested) // changed_clips].clip()) for i in range(changed_clips)]
    return result | {"moves": _moves(registry, names, clips)}


def report(result: dict[str, Any]) -> str:
    folds, targets = result["folds"], []
    for name, each in (("Emomusic's test split", result["test"]), ("Five folds by artist", folds)):
        targets.append([f"{name}: R² of valence / arousal", f"{each['valence_r2']:.3f} / {each['arousal_r2']:.3f}"])
        targets.append([f"{name}: clips in the 80% region", f"{each['coverage']:.1%}"])
    targets.append(["MIREX-like macro F1, five folds by artist", f"{folds['cluster_f1']:.3f}"])
    for name, move in result["moves"].items():
        targets.append([f"Move as {name}, mean / most", f"{move['mean']:.3f} / {move['most']:.3f}"])
    found = [
        [source, trained, *(each[source][key] for key in ("unweighted_accuracy", *MOODS, "valence_r", "arousal_r"))]
        for source in folds["quadrants"]
        for trained, each in (("Emomusic alone", result["emomusic_alone"]), ("everything", folds["quadrants"]))
    ]
    return "\n\n".join(
        [
            f"The ensemble of {', '.join(result['encoders'])}.",
            table(["Measure", "Result"], targets),
            table(["Clips", "Trained on", "Mean", *MOODS, "Valence r", "Arousal r"], found),
        ]
    )
