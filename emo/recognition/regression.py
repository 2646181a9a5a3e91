"""Fitting a regressor, and finding what it says of clips that it has not seen."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

from emo.affect import CLUSTERS
from emo.recognition.head import CLIPPED, Regressor, lift, nearness
from emo.recognition.labels import Labels

FOLDS = 5
COMPONENTS = 96
WIDTH = 1.0  # the Gaussian kernel's squared width, in total variances of the components
LINEAR = 0.5  # the linear kernel's weight beside it
PENALTIES = (0.2, 0.5, 1.5)


def folds(groups: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Rows to learn from and rows to answer, with no group in both."""
    return list(GroupKFold(FOLDS, shuffle=True, random_state=0).split(groups, groups=groups))


def _ridge(gram: np.ndarray, y: np.ndarray, say: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    bias = np.average(y, 0, say)
    return KernelRidge(penalty, kernel="precomputed").fit(gram, y - bias, say).dual_coef_, bias


def _out_of_fold(gram: np.ndarray, y: np.ndarray, say: np.ndarray, groups: np.ndarray, penalty: float) -> np.ndarray:
    answers = np.zeros(y.shape)
    for learn, answer in folds(groups):
        learn = learn[say[learn] > 0]
        dual, bias = _ridge(gram[np.ix_(learn, learn)], y[learn], say[learn], penalty)
        answers[answer] = gram[np.ix_(answer, learn)] @ dual + bias
    return answers


def _solve(gram: np.ndarray, y: np.ndarray, say: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, ...]:
    """Dual coefficients, bias and out-of-fold answers, at the penalty that validates best."""
    tried = {penalty: _out_of_fold(gram, y, say, groups, penalty) for penalty in PENALTIES}
    best = min(tried, key=lambda penalty: say @ ((tried[penalty] - y) ** 2).sum(1))
    rows, dual = say > 0, np.zeros(y.shape)
    dual[rows], bias = _ridge(gram[np.ix_(rows, rows)], y[rows], say[rows], best)
    return dual, bias, tried[best]


def fit(features: np.ndarray, levels: np.ndarray, labels: Labels, heard: np.ndarray) -> tuple[Regressor, np.ndarray]:
    """A regressor of the clips outside the test splits, and `Head.unseen`, from the sound of the `heard` clips."""
    labels = labels[heard]
    train = ~labels.test
    scaler = StandardScaler().fit(features[train])
    mean, scale = scaler.mean_.astype(np.float32), scaler.scale_.astype(np.float32)
    x = ((features[train] - mean) / scale).clip(-CLIPPED, CLIPPED)
    pca = PCA(min(COMPONENTS, *x.shape), svd_solver="randomized", random_state=0).fit(x)
    basis = (pca.components_.T / np.sqrt(2 * WIDTH * pca.explained_variance_.sum())).astype(np.float16)
    anchors = (x @ basis).astype(np.float16)
    gram = nearness(anchors, anchors) + x @ x.T * (LINEAR / x.shape[1])

    say, cluster = labels.say()[train], labels.cluster[train]
    (valence, arousal), lifts = labels.point[train].T, lift(levels[train])
    tasks = [(valence[:, None], say[:, 0]), ((arousal - lifts)[:, None], say[:, 1])]
    if (cluster >= 0).any():
        tasks.append((np.eye(len(CLUSTERS))[cluster], (cluster >= 0) * 1.0))
    solved = [_solve(gram, y, weights, labels.group[train]) for y, weights in tasks]
    dual, bias, answers = (np.hstack(part).astype(np.float32) for part in zip(*solved, strict=True))
    regressor = Regressor(mean, scale, basis, anchors, x.T @ dual * (LINEAR / x.shape[1]), dual, bias)
    answers[:, 1] += lifts
    unseen = np.full((len(heard), len(bias)), np.nan, np.float16)
    unseen[heard] = regressor(features, levels)
    unseen[np.flatnonzero(heard)[train]] = answers
    return regressor, unseen


def linear_error(features: np.ndarray, labels: Labels) -> float:
    """The out-of-fold error of plain ridge on the rated clips: a quick way to choose among layers."""
    rows = labels.rated & ~labels.test
    x, y = StandardScaler().fit_transform(features[rows]), labels.point[rows]
    return float(((_solve(x @ x.T / x.shape[1], y, np.ones(len(y)), labels.group[rows])[2] - y) ** 2).mean())
