"""Figure 1 of the FAD paper: an SVM and an MLP on every encoder and layer.

Emomusic is scored on its test split and the MIREX-like set in five folds by artist. Each task sees its own data only.
"""

import re
import warnings
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from emo.affect import quadrant_index
from emo.encoders.base import Encoder, Rows
from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.progress import Progress, part, quiet
from emo.recognition import corpus, hearing, scores
from emo.recognition.labels import Example, Labels
from emo.recognition.regression import folds
from emo.studies.markdown import table

MODELS = ("svm", "mlp")
METRICS = {
    "valence_r2": "Valence R²",
    "arousal_r2": "Arousal R²",
    "weighted_accuracy": "Quadrants, weighted",
    "unweighted_accuracy": "Quadrants, unweighted",
    "mirex_f1": "MIREX-like F1",
}
COMPONENTS = 64
_MLP = {"hidden_layer_sizes": (128,), "batch_size": 32, "max_iter": 30, "alpha": 0.1, "random_state": 0}


class _Probes:
    """Both models on one split, sharing what is computed from the features."""

    def __init__(self, learn: np.ndarray, answer: np.ndarray, groups: np.ndarray) -> None:
        scaler = StandardScaler().fit(learn)
        learn, answer = scaler.transform(learn), scaler.transform(answer)
        self.grams = [rbf_kernel(x, learn, gamma=0.5 / learn.shape[1]).astype(float) for x in (learn, answer)]
        pca = PCA(min(COMPONENTS, *learn.shape), svd_solver="randomized", iterated_power=2, random_state=0).fit(learn)
        self.reduced = [pca.transform(x) / np.sqrt(pca.explained_variance_.mean()) for x in (learn, answer)]
        self.groups = groups

    def svm(self, y: np.ndarray) -> np.ndarray:
        """A column of `y` is a regression; a vector is classes."""
        if y.ndim == 2:
            return np.column_stack([self._search(SVR(kernel="precomputed"), axis, [0.1, 0.3, 1]) for axis in y.T])
        return self._search(SVC(kernel="precomputed"), y, [1, 3, 10])

    def _search(self, model: SVR | SVC, y: np.ndarray, costs: list[float]) -> np.ndarray:
        search = GridSearchCV(model, {"C": costs}, cv=GroupKFold(3))
        return search.fit(self.grams[0], y, groups=self.groups).predict(self.grams[1])

    def mlp(self, y: np.ndarray) -> np.ndarray:
        model = (MLPRegressor if y.ndim == 2 else MLPClassifier)(**_MLP)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the epochs are fixed
            return model.fit(self.reduced[0], y).predict(self.reduced[1])


def measure(features: np.ndarray, labels: Labels) -> dict[str, dict[str, float]]:
    """For each model, each of METRICS."""
    learn, test = labels.of("emomusic") & ~labels.test, labels.of("emomusic") & labels.test
    quadrants = quadrant_index(labels.point)
    emomusic = _Probes(features[learn], features[test], labels.group[learn])
    x, cluster, group = (array[labels.of("mirex")] for array in (features, labels.cluster, labels.group))
    mirex = [(_Probes(x[a], x[b], group[a]), a, b) for a, b in folds(group)]
    found = {}
    for model in MODELS:
        answer, clusters = getattr(_Probes, model), np.zeros_like(cluster)
        for probes, a, b in mirex:
            clusters[b] = answer(probes, cluster[a])
        found[model] = {
            **scores.r2(labels.point[test], answer(emomusic, labels.point[learn])),
            **scores.hits(quadrants[test], answer(emomusic, quadrants[learn])),
            "mirex_f1": scores.macro_f1(cluster, clusters),
        }
    return found


def _layer(variant: str, family: str) -> int | None:
    """The layer's number, if the variant is one of that family's layers."""
    found = re.fullmatch(rf"{re.escape(family)}-(\d+)", variant)
    return int(found[1]) if found else None


def _at_hand(registry: Registry, encoder: Encoder) -> bool:
    return encoder.name in registry.default or not encoder.weights or bool(encoder.weights.find(encoder.name))


def _summaries(encoder: Encoder, examples: Sequence[Example], progress: Progress) -> Rows:
    found = []
    for n, example in enumerate(examples):
        progress(n / len(examples), f"clip {n + 1} of {len(examples)}")
        found.append(hearing.summaries(encoder, example.clip(), encoder.variants))
    return {name: np.stack([each[name] for each in found]) for name in encoder.variants}


def run(registry: Registry, progress: Progress = quiet, encoders: Sequence[str] | None = None) -> dict[str, Any]:
    """Every variant of the named encoders; by default, of the default set and all whose weights are on this machine."""
    names = encoders or [name for name, encoder in registry.families.items() if _at_hand(registry, encoder)]
    chosen = [encoder for encoder, _ in registry.select(names)]
    absent = "it was not asked for" if encoders else "its weights were not at hand"
    not_measured = {name: absent for name, encoder in registry.families.items() if encoder not in chosen}
    examples = corpus.recordings(progress)
    labels, variants = corpus.labels_of(examples), []
    for n, encoder in enumerate(chosen):
        told = part(progress, n / len(chosen), 1 / len(chosen), encoder.name)
        heard = corpus.affordable(encoder, labels)
        try:
            features = _summaries(encoder, list(compress(examples, heard)), part(told, 0, 0.8, "embedding"))
        except EmoError as error:
            not_measured[encoder.name] = str(error)
            continue
        own = labels[heard]
        for i, name in enumerate(encoder.variants):
            told(0.8 + 0.2 * i / len(features), f"fitting on {name}")
            place = {"name": name, "family": encoder.name, "layer": _layer(name, encoder.name)}
            extent = {"listens": encoder.listens, "mirex_clips": int(own.of("mirex").sum())}
            variants.append(place | extent | measure(features[name], own))
    return {"models": list(MODELS), "metrics": METRICS, "variants": variants, "not_measured": not_measured}


def report(result: dict[str, Any]) -> str:
    rows = [
        [
            variant["name"],
            f"{variant['listens']:g} s" if variant["listens"] else "all",
            *(" / ".join(f"{variant[model][key]:.2f}" for model in result["models"]) for key in result["metrics"]),
            variant["mirex_clips"],
        ]
        for variant in result["variants"]
    ]
    header = ["Encoder", "Hears", *result["metrics"].values(), "MIREX-like clips"]
    absent = (f"- {name} is not measured: {why}" for name, why in result["not_measured"].items())
    return "\n".join(["Each cell is SVM / MLP.", "", table(header, rows), "", *absent])
