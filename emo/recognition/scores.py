"""The measures of recognition. Each takes the truth first."""

from typing import Any

import numpy as np
from sklearn.metrics import f1_score, r2_score

from emo.affect import quadrant_index
from emo.recognition.labels import Labels


def r2(truth: np.ndarray, points: np.ndarray) -> dict[str, float]:
    valence, arousal = r2_score(truth, points, multioutput="raw_values").tolist()
    return {"valence_r2": valence, "arousal_r2": arousal}


def recalls(truth: np.ndarray, classes: np.ndarray) -> list[float]:
    """The share found of each class that occurs."""
    return [float((classes[truth == each] == each).mean()) for each in np.unique(truth)]


def hits(truth: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    """As in speech emotion: weighted accuracy counts each clip once, unweighted accuracy each class."""
    return {
        "weighted_accuracy": float((truth == classes).mean()),
        "unweighted_accuracy": float(np.mean(recalls(truth, classes))),
    }


def macro_f1(truth: np.ndarray, classes: np.ndarray) -> float:
    return float(f1_score(truth, classes, average="macro"))


def on_plane(truth: np.ndarray, points: np.ndarray) -> dict[str, float]:
    return r2(truth, points) | hits(quadrant_index(truth), quadrant_index(points))


def accuracy(labels: Labels, points: np.ndarray, covered: np.ndarray) -> dict[str, Any]:
    """What a head or an ensemble reports of itself, from its answers for clips that it had not seen."""
    tested = labels.rated & labels.test
    rows = tested if tested.any() else labels.rated
    piano = labels.of("emopia") & labels.test
    right = quadrant_index(labels.point) == quadrant_index(points)
    return {
        "on": "Emomusic's test split" if tested.any() else "your labels, cross-validated",
        "clips": int(rows.sum()),
        **on_plane(labels.point[rows], points[rows]),
        "coverage": float(covered[rows].mean()),
        "piano_accuracy": float(right[piano].mean()) if piano.any() else None,
    }
