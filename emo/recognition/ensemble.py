"""Any set of heads as one. Weights, region and probabilities all come from the heads' out-of-fold answers."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtr
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict

from emo import affect
from emo.recognition import scores
from emo.recognition.head import Head
from emo.recognition.labels import censored
from emo.recognition.regression import folds

SHARE = 0.8  # of clips that the region should hold
_ROUNDS = 8  # of the censored regression


class Stack:
    """Heads of one corpus, judged on the clips that all of them heard. Their outputs are (heads, clips, outputs)."""

    weights: np.ndarray  # (heads, 2)
    offset: np.ndarray  # (2,)

    def __init__(self, heads: Sequence[Head]) -> None:
        answers = np.stack([head.out_of_fold for head in heads]).astype(float)
        heard = np.isfinite(answers).all((0, 2))
        self.names = [head.name for head in heads]
        self.labels, self.out_of_fold = heads[0].labels[heard], answers[:, heard]
        self.weights, self.offset = np.ones((1, 2)), np.zeros(2)
        if len(heads) > 1:
            fits = [self._weigh(axis) for axis in range(2)]
            self.weights, self.offset = np.column_stack([w for w, _ in fits]), np.array([b for _, b in fits])
        rated = self.labels.rated & ~self.labels.test
        self.ratings = self.labels.point[rated]
        self.errors = self.points(self.out_of_fold)[rated] - self.ratings
        self.covariance = self.errors.T @ self.errors / len(self.errors) + 1e-6 * np.eye(2)
        self.shape = self.covariance * np.quantile(_reach(self.errors, self.covariance), SHARE)
        self.classifier = self._classifier() if self.out_of_fold.shape[2] > 2 else None

    def _weigh(self, axis: int) -> tuple[np.ndarray, float]:
        """Least squares with no negative weight. The sum is left free, since each head shrinks towards the mean."""
        labels, answers = self.labels[~self.labels.test], self.out_of_fold[:, ~self.labels.test, axis].T
        weight, side = labels.sample_weight[:, axis], labels.side[:, axis]
        target = point = labels.target[:, axis]
        for _ in range(_ROUNDS):
            fit = LinearRegression(positive=True).fit(answers, target, weight)
            target = censored(point, side, fit.predict(answers))
        return fit.coef_, fit.intercept_

    def _classifier(self) -> LogisticRegression:
        """From all that the heads say to the clusters, which their points help to tell apart."""
        rows = (self.labels.cluster >= 0) & ~self.labels.test
        return LogisticRegression(class_weight="balanced").fit(
            _side_by_side(self.out_of_fold[:, rows]), self.labels.cluster[rows]
        )

    def _cluster_f1(self) -> float | None:
        if self.classifier is None:
            return None
        known = self.labels.cluster >= 0
        given, labels = _side_by_side(self.out_of_fold[:, known]), self.labels[known]
        found = cross_val_predict(self.classifier, given, labels.cluster, cv=folds(labels.group))
        return scores.macro_f1(labels.cluster, found)

    def points(self, outputs: np.ndarray) -> np.ndarray:
        return ((outputs[..., :2] * self.weights[:, None]).sum(0) + self.offset).clip(-1, 1)

    def clusters(self, outputs: np.ndarray) -> np.ndarray | None:
        return None if self.classifier is None else self.classifier.predict_proba(_side_by_side(outputs))

    def covered(self) -> np.ndarray:
        """For each clip, whether its label lies in the region round its out-of-fold answer."""
        return _reach(self.points(self.out_of_fold) - self.labels.point, self.shape) <= 1

    @cached_property
    def accuracy(self) -> dict[str, Any]:
        return scores.accuracy(self.labels, self.points(self.out_of_fold), self.covered()) | {
            "cluster_f1": self._cluster_f1()
        }


def _shares(stacks: Sequence[Stack]) -> np.ndarray:
    """The mean with the least error, if all were judged on the same ratings. Else errors count as independent."""
    if all(np.array_equal(stack.ratings, stacks[0].ratings) for stack in stacks):
        errors = np.column_stack([stack.errors.ravel() for stack in stacks])
        weights = nnls(np.vstack([errors, np.ones(len(stacks))]), np.r_[np.zeros(len(errors)), 1])[0]
    else:
        weights = np.array([1 / np.trace(stack.covariance) for stack in stacks])
    return weights / weights.sum()


class Ensemble:
    """Heads fitted on different labels cannot be stacked, so their stacks are averaged."""

    def __init__(self, heads: Sequence[Head]) -> None:
        alike: dict[Head, list[Head]] = {}
        for head in heads:
            alike.setdefault(next(first for first in heads if first.labels.same(head.labels)), []).append(head)
        self.stacks = [Stack(members) for members in alike.values()]
        self.shares = _shares(self.stacks)
        self.accuracy = self.stacks[0].accuracy if len(self.stacks) == 1 else None

    def _by_stack(self, outputs: Mapping[str, np.ndarray]) -> list[tuple[Stack, np.ndarray]]:
        return [(stack, np.stack([outputs[name] for name in stack.names])) for stack in self.stacks]

    def points(self, outputs: Mapping[str, np.ndarray]) -> np.ndarray:
        """(windows, 2) from each head's (windows, outputs)."""
        return np.tensordot(self.shares, [stack.points(own) for stack, own in self._by_stack(outputs)], 1)

    def verdict(self, outputs: Mapping[str, np.ndarray]) -> dict[str, Any]:
        """The result for one clip, from each head's (1, outputs)."""
        given, (point,) = self._by_stack(outputs), self.points(outputs)
        covariance = np.tensordot(self.shares, [stack.covariance for stack in self.stacks], 1)
        clusters = next((found[0] for stack, own in given if (found := stack.clusters(own)) is not None), None)
        return {
            "valence": float(point[0]),
            "arousal": float(point[1]),
            "quadrant": affect.quadrant(point),
            "mood": affect.mood(point, np.sqrt(np.diag(covariance))),
            "probabilities": dict(zip(affect.QUADRANTS, _quadrants(point, covariance).tolist(), strict=True)),
            "clusters": None if clusters is None else dict(zip(affect.CLUSTERS, clusters.tolist(), strict=True)),
            "region": _ellipse(np.tensordot(self.shares, [stack.shape for stack in self.stacks], 1)),
            "accuracy": None if self.accuracy is None else dict(self.accuracy),
        }

    @property
    def weights(self) -> dict[str, dict[str, float]]:
        return {
            name: {"valence": float(share * valence), "arousal": float(share * arousal)}
            for share, stack in zip(self.shares, self.stacks, strict=True)
            for name, (valence, arousal) in zip(stack.names, stack.weights, strict=True)
        }


@lru_cache(64)
def ensemble_of(heads: tuple[Head, ...]) -> Ensemble:
    return Ensemble(heads)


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
