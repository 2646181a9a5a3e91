"""Fitting a regressor of windows to the labels of clips, and finding what it says of clips that it has not seen.

A clip's point is the mean of its windows' points, and only that mean is held to the label. Two more penalties keep a
single window trustworthy: on how far the windows of one clip differ, and on how far a degraded window moves.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from emo.affect import CLUSTERS
from emo.recognition.head import CLIPPED, Regressor, lift, rbf_kernel
from emo.recognition.hearing import Heard
from emo.recognition.labels import KINDS, Labels, censored

FOLDS = 5
LINEAR_COMPONENTS, KERNEL_COMPONENTS, ANCHORS = 320, 96, 1000
WIDTH = 1.0  # the Gaussian kernel's squared width, in total variances of the components
LINEAR = 0.3  # the linear kernel's weight beside it
PENALTIES = (0.1, 1.0)
WITHIN, DEGRADED = 0.1, 3.0  # the weights of the two penalties, where the labels' is 1
ROUNDS = 15  # of the censored regression
_SAMPLE = 12_000  # windows from which the scale and the components are found


def folds(groups: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Rows to learn from and rows to answer, with no group in both."""
    return list(GroupKFold(FOLDS, shuffle=True, random_state=0).split(groups, groups=groups))


class FeatureMap:
    """Principal components, and a Gaussian kernel against some anchor windows (Nystrom's method). It sees no emotion.

    The kernel also measures along the directions that tell the kinds of music apart. So the linear part learns what
    holds for all of them, and the kernel what is particular to each.
    """

    def __init__(self, clips: Sequence[Heard], kinds: np.ndarray) -> None:
        rng = np.random.default_rng(0)
        each = -(-_SAMPLE // len(clips))
        drawn = [rng.permutation(clip.features)[:each] for clip in clips]
        sample = np.vstack(drawn)
        scaler = StandardScaler().fit(sample)
        self.mean, self.scale = scaler.mean_.astype(np.float32), scaler.scale_.astype(np.float32)
        x = self._standard(sample)
        pca = PCA(min(LINEAR_COMPONENTS, *x.shape), svd_solver="randomized", iterated_power=2, random_state=0).fit(x)
        self.components = pca.components_.T * np.float32(np.sqrt(LINEAR / x.shape[1]))
        variance = pca.explained_variance_[:KERNEL_COMPONENTS].sum()
        principal = pca.components_[:KERNEL_COMPONENTS].T / np.sqrt(2 * WIDTH * variance)
        means = self._standard(np.array([clip.features.mean(0) for clip in clips])) @ self.components
        discriminants = self.components @ Ridge(0.3).fit(means, np.eye(len(KINDS))[kinds]).coef_.T
        self.basis = np.hstack([principal, discriminants]).astype(np.float16)
        chances = np.repeat(1 / np.bincount(kinds)[kinds], [len(windows) for windows in drawn])
        chosen = rng.choice(len(x), min(ANCHORS, len(x)), replace=False, p=chances / chances.sum())
        self.anchors = (x[chosen] @ self.basis).astype(np.float16)
        gram = rbf_kernel(self.anchors, self.anchors) + 1e-3 * np.eye(len(self.anchors))
        self.norm = block_diag(np.eye(self.components.shape[1]), gram)  # of a function, from its weights

    def _standard(self, features: np.ndarray) -> np.ndarray:
        return ((features - self.mean) / self.scale).clip(-CLIPPED, CLIPPED)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        x = self._standard(features)
        return np.hstack([x @ self.components, rbf_kernel(x @ self.basis, self.anchors)])

    def regressor(self, weights: np.ndarray) -> Regressor:
        """`weights` has a row for each column of the map, and a last row for the bias."""
        linear, dual, bias = np.split(weights.astype(np.float32), [self.components.shape[1], -1])
        return Regressor(self.mean, self.scale, self.basis, self.anchors, self.components @ linear, dual, bias[0])


@dataclass(frozen=True)
class Design:
    """All that a fit needs of the sound."""

    feature_map: FeatureMap
    means: np.ndarray  # (clips, columns + 1): the mean over each clip's windows, then 1 for the bias
    lifts: np.ndarray  # (clips,)
    scatter: np.ndarray  # (columns, columns): the two penalties, for a unit of the labels' weight

    @classmethod
    def of(cls, clips: Sequence[Heard], degraded: Mapping[int, Heard], labels: Labels) -> "Design":
        """`degraded` holds copies of the first windows of some of the clips, by their place."""
        train = ~labels.test
        feature_map = FeatureMap(list(compress(clips, train)), labels.kind[train])
        means, scatter = [], np.zeros_like(feature_map.norm)
        for block in np.array_split(np.arange(len(clips)), -(-len(clips) // 256)):
            counts = [len(clips[n].features) for n in block]
            mapped = np.split(feature_map(np.vstack([clips[n].features for n in block])), np.cumsum(counts)[:-1])
            means += [windows.mean(0) for windows in mapped]
            spread = np.vstack(
                [(w - w.mean(0)) * (train[n] / len(w)) ** 0.5 for n, w in zip(block, mapped, strict=True)]
            )
            spread = spread.astype(np.float32)
            scatter += WITHIN / train.sum() * (spread.T @ spread)
        if places := [place for place in degraded if train[place]]:
            before, after = (np.array([each[n].features[0] for n in places]) for each in (clips, degraded))
            moves = (feature_map(after) - feature_map(before)).astype(float)
            scatter += DEGRADED / len(places) * (moves.T @ moves)
        lifts = np.array([lift(clip.decibels).mean() for clip in clips])
        return cls(feature_map, np.column_stack([means, np.ones(len(clips))]), lifts, scatter)


@dataclass(frozen=True)
class Task:
    """Outputs that share their clips' weights."""

    target: np.ndarray  # (clips, outputs)
    weight: np.ndarray  # (clips,): 0 for those that may not train
    side: np.ndarray | int = 0  # (clips, outputs): see `censored`


def _solve(design: Design, task: Task, weight: np.ndarray, moments: np.ndarray, penalty: float) -> np.ndarray:
    """Ridge regression. A censored target gives way to any answer beyond it, which is a squared hinge loss."""
    system = moments.copy()
    system[:-1, :-1] += penalty * design.feature_map.norm + weight.sum() * design.scatter
    factor, target = cho_factor(system, overwrite_a=True, check_finite=False), task.target
    for _ in range(ROUNDS if np.any(task.side) else 1):
        weights = cho_solve(factor, design.means.T @ (weight[:, None] * target), check_finite=False)
        target = censored(task.target, task.side, design.means @ weights)
    return weights


def _moments(means: np.ndarray, weight: np.ndarray) -> np.ndarray:
    weighted = means[weight > 0] * np.sqrt(weight[weight > 0, None])
    return weighted.T @ weighted


def _cross_validated(design: Design, task: Task, fold: np.ndarray) -> np.ndarray:
    """(FOLDS + 1, columns + 1, outputs): the weights without each fold, then with all, at the best penalty."""
    parts = [_moments(design.means, task.weight * (fold == n)) for n in range(FOLDS)]
    whole, tried = np.sum(parts, 0), {}
    for penalty in PENALTIES:
        fits = [_solve(design, task, task.weight * (fold != n), whole - parts[n], penalty) for n in range(FOLDS)]
        answers = (design.means @ np.stack(fits))[fold % FOLDS, np.arange(len(fold))]  # test clips weigh nothing
        errors = censored(task.target, task.side, answers) - answers
        tried[task.weight @ np.square(errors).sum(1)] = penalty, fits
    penalty, fits = tried[min(tried)]
    return np.stack([*fits, _solve(design, task, task.weight, whole, penalty)])


@dataclass(frozen=True)
class Fit:
    regressors: list[Regressor]  # without each fold, then with all the training clips
    fold: np.ndarray  # (clips,): the regressor that has not seen each clip
    out_of_fold: np.ndarray  # (clips, outputs): its answer


def fit(design: Design, labels: Labels) -> Fit:
    train = np.flatnonzero(~labels.test)
    fold = np.full(len(labels.test), FOLDS)
    for n, (_, held) in enumerate(folds(labels.group[train])):
        fold[train[held]] = n
    weight, side = labels.sample_weight * ~labels.test[:, None], labels.side
    lifts = np.column_stack([np.zeros(len(fold)), design.lifts])
    target = labels.target - lifts
    tasks = [Task(target[:, [axis]], weight[:, axis], side[:, [axis]]) for axis in range(2)]
    if (clustered := (labels.cluster >= 0) & ~labels.test).any():
        tasks.append(Task(np.eye(len(CLUSTERS))[labels.cluster], clustered * 1.0))
    weights = np.concatenate([_cross_validated(design, task, fold) for task in tasks], axis=2)
    answers = (design.means @ weights)[fold, np.arange(len(fold))]
    answers[:, :2] += lifts
    return Fit([design.feature_map.regressor(each) for each in weights], fold, answers)


def linear_error(clips: Sequence[Heard], labels: Labels) -> float:
    """The out-of-fold error of plain ridge on the rated clips: a quick way to choose among layers."""
    rows = np.flatnonzero(labels.rated & ~labels.test).tolist()
    x, y = np.array([clips[n].features.mean(0) for n in rows]), labels.point[rows]
    ridge = make_pipeline(StandardScaler(), Ridge(x.shape[1] / 2))
    return float(np.square(cross_val_predict(ridge, x, y, cv=folds(labels.group[rows])) - y).mean())
