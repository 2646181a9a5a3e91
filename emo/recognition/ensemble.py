"""Any set of heads as one. Weights, region and probabilities all come from the heads' out-of-fold answers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict

from emo import affect
from emo.recognition import scores
from emo.recognition.head import Head
from emo.recognition.regression import folds

SHARE = 0.8  # of clips that the region should hold


class Panel:
    """Heads of one corpus, judged on the clips that all of them heard. Their outputs are (heads, clips, outputs)."""

    weights: np.ndarray  # (heads, 2)
    offset: np.ndarray  # (2,)

    def __init__(self, heads: Sequence[Head]) -> None:
        unseen = np.stack([head.unseen for head in heads]).astype(float)
        heard = np.isfinite(unseen).all((0, 2))
        self.names, self.labels, self.unseen = [head.name for head in heads], heads[0].labels[heard], unseen[:, heard]
        self.weights, self.offset = self._stack() if len(heads) > 1 else (np.ones((1, 2)), np.zeros(2))
        errors = (self.points(self.unseen) - self.labels.point)[self.labels.rated & ~self.labels.test]
        self.covariance = errors.T @ errors / len(errors) + 1e-6 * np.eye(2)
        self.shape = self.covariance * np.quantile(_reach(errors, self.covariance), SHARE)
        self.classifier = self._classifier() if self.unseen.shape[2] > 2 else None

    def _stack(self) -> tuple[np.ndarray, np.ndarray]:
        """Least squares with no negative weight. The sum is left free, since each head shrinks towards the mean."""
        say = self.labels.say() * ~self.labels.test[:, None]
        fits = [
            LinearRegression(positive=True).fit(self.unseen[..., axis].T, self.labels.point[:, axis], say[:, axis])
            for axis in range(2)
        ]
        return np.column_stack([fit.coef_ for fit in fits]), np.array([fit.intercept_ for fit in fits])

    def _classifier(self) -> LogisticRegression:
        """From all that the heads say to the clusters, which their points help to tell apart."""
        rows = (self.labels.cluster >= 0) & ~self.labels.test
        return LogisticRegression(class_weight="balanced").fit(
            _side_by_side(self.unseen[:, rows]), self.labels.cluster[rows]
        )

    def _cluster_f1(self) -> float | None:
        if self.classifier is None:
            return None
        known = self.labels.cluster >= 0
        given, labels = _side_by_side(self.unseen[:, known]), self.labels[known]
        found = cross_val_predict(self.classifier, given, labels.cluster, cv=folds(labels.group))
        return scores.macro_f1(labels.cluster, found)

    def points(self, outputs: np.ndarray) -> np.ndarray:
        return ((outputs[..., :2] * self.weights[:, None]).sum(0) + self.offset).clip(-1, 1)

    def clusters(self, outputs: np.ndarray) -> np.ndarray | None:
        return None if self.classifier is None else self.classifier.predict_proba(_side_by_side(outputs))

    def covered(self) -> np.ndarray:
        """For each clip, whether its label lies in the region round its unseen answer."""
        return _reach(self.points(self.unseen) - self.labels.point, self.shape) <= 1

    @cached_property
    def accuracy(self) -> dict[str, Any]:
        return scores.accuracy(self.labels, self.points(self.unseen), self.covered()) | {
            "cluster_f1": self._cluster_f1()
        }


class Ensemble:
    """Heads fitted on different labels cannot be stacked, so their panels are averaged by precision."""

    def __init__(self, heads: Sequence[Head]) -> None:
        alike: dict[Head, list[Head]] = {}
        for head in heads:
            alike.setdefault(next(first for first in heads if first.labels.same(head.labels)), []).append(head)
        self.panels = [Panel(members) for members in alike.values()]
        precisions = np.array([1 / np.trace(panel.covariance) for panel in self.panels])
        self.shares = precisions / precisions.sum()
        self.accuracy = self.panels[0].accuracy if len(self.panels) == 1 else None

    def verdict(self, outputs: dict[str, np.ndarray]) -> dict[str, Any]:
        """The result for one clip, from each head's (1, outputs)."""
        given = [(panel, np.stack([outputs[name] for name in panel.names])) for panel in self.panels]
        point = self.shares @ [panel.points(own)[0] for panel, own in given]
        covariance = np.tensordot(self.shares, [panel.covariance for panel in self.panels], 1)
        clusters = next((found[0] for panel, own in given if (found := panel.clusters(own)) is not None), None)
        return {
            "valence": float(point[0]),
            "arousal": float(point[1]),
            "quadrant": affect.quadrant(point),
            "mood": affect.mood(point, np.sqrt(np.diag(covariance))),
            "probabilities": dict(zip(affect.QUADRANTS, _quadrants(point, covariance).tolist(), strict=True)),
            "clusters": None if clusters is None else dict(zip(affect.CLUSTERS, clusters.tolist(), strict=True)),
            "region": _ellipse(np.tensordot(self.shares, [panel.shape for panel in self.panels], 1)),
            "accuracy": None if self.accuracy is None else dict(self.accuracy),
        }

    @property
    def weights(self) -> dict[str, dict[str, float]]:
        return {
            name: {"valence": float(share * valence), "arousal": float(share * arousal)}
            for share, panel in zip(self.shares, self.panels, strict=True)
            for name, (valence, arousal) in zip(panel.names, panel.weights, strict=True)
        }


def _side_by_side(outputs: np.ndarray) -> np.ndarray:
    return np.hstack(list(outputs))


def _reach(errors: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Squared Mahalanobis lengths."""
    return (errors @ np.linalg.inv(shape) * errors).sum(1)


def _quadrants(point: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The mass of the error in each quadrant. The axes count as independent, so the point's own is the likeliest."""
    return ndtr(np.sign(affect.CENTRES) * point / np.sqrt(np.diag(covariance))).prod(1)


def _ellipse(shape: np.ndarray) -> dict[str, float]:
    """Half-axes, and the major one's angle from the valence axis in degrees, anticlockwise."""
    (minor, major), axes = np.linalg.eigh(shape)
    angle = np.degrees(np.arctan2(axes[1, 1], axes[0, 1])) % 180
    return {"share": SHARE, "major": float(np.sqrt(major)), "minor": float(np.sqrt(minor)), "angle": float(angle)}
