"""The experiments behind the MediaEval study: which songs train, what the methods observe, and the scoring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from emo.datasets import deam
from emo.encoders.timed import WINDOW_STEPS
from emo.tracking.genres import CLUSTERS, cluster
from emo.tracking.method import flat, rated
from emo.tracking.metrics import averaged, banded_scores
from emo.tracking.model import CLASSES, Readout
from emo.tracking.suites import Passage, suites

FOLDS = 4
SUITES = 300
LIMIT = 4.0  # standard deviations
PENALTY = 0.1  # of the ridge regression, for each frame
Observer = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Split:
    """The observations and ratings that train, and those of the songs that are scored against them."""

    observations: np.ndarray
    ratings: np.ndarray
    genres: np.ndarray | None  # of the songs that train; suites have none
    held: list[tuple[np.ndarray, np.ndarray, str]]  # batches of observations and ratings, each of one genre


def _standardiser(features: np.ndarray) -> Observer:
    scaler = StandardScaler().fit(flat(features))
    return lambda given: scaler.transform(flat(given)).reshape(given.shape).clip(-LIMIT, LIMIT)


class Corpus:
    """Five splits: the four folds of the development clips, then the test songs."""

    def __init__(self, songs: Sequence[deam.Song]) -> None:
        clips = [song for song in songs if song.split != "test"]
        self.tests = [song for song in songs if song.split == "test"]
        self.features, self.ratings = np.stack([c.features for c in clips]), np.stack([c.ratings for c in clips])
        self.genres = np.array([cluster(clip.genre) for clip in clips])
        self.development = np.array([clip.split == "development" for clip in clips])
        order = np.lexsort([np.random.default_rng(0).random(len(clips)), self.genres, self.development])
        self.folds = np.argsort(order) % FOLDS
        self._typical = np.median(np.abs(flat(self.features[:, deam.UNRATED :: 8])), axis=0) / 3 + 1e-12

    def _held(self, fold: int, observe: Observer) -> list[tuple[np.ndarray, np.ndarray, str]]:
        if fold == FOLDS:
            return [(observe(song.features[None]), song.ratings[None], cluster(song.genre)) for song in self.tests]
        masks = {name: self.development & (self.folds == fold) & (self.genres == name) for name in set(self.genres)}
        return [
            (observe(self.features[mask]), self.ratings[mask], n) for n, mask in sorted(masks.items()) if mask.any()
        ]

    def unchanged(self, fold: int) -> Split:
        """As in the paper: the development clips train, and the 260 features are only standardised."""
        training = self.development & (self.folds != fold)
        observe = _standardiser(self.features[training])
        observations = observe(self.features[training])
        return Split(observations, self.ratings[training], self.genres[training], self._held(fold, observe))

    def _windows(self, features: np.ndarray) -> np.ndarray:
        """The mean of the window that ends at each step. Many features are energies, so they go on a log scale."""
        compressed = np.arcsinh(features / self._typical)
        return uniform_filter1d(compressed, WINDOW_STEPS, axis=1, mode="nearest", origin=(WINDOW_STEPS - 1) // 2)

    def _regression(self, training: np.ndarray) -> Observer:
        steps = rated(self.ratings)[::4]
        windows = self._windows(self.features[training])[:, steps]
        standardise = _standardiser(windows)
        x, y = flat(standardise(windows)), flat(self.ratings[training][:, steps])
        ridge = Ridge(PENALTY * len(x)).fit(x, y)
        return lambda features: standardise(self._windows(features)) @ ridge.coef_.T + ridge.intercept_

    def as_shipped(self, fold: int) -> Split:
        """As Emo's tracker does: methods observe a regression of windows, and learn from suites of all other clips."""
        training, steps = self.folds != fold, rated(self.ratings)
        passages: list[Passage] = []
        for inner in np.unique(self.folds[training]):
            own = self.folds == inner
            observations = self._regression(training & ~own)(self.features[own])
            passages += map(Passage, observations[:, steps], self.ratings[own][:, steps])
        joined = suites(passages, np.ones(len(passages)), SUITES, 0)
        return Split(*joined, None, self._held(fold, self._regression(training)))


def _scorer(name: str, settings: dict, observations: np.ndarray, ratings: np.ndarray) -> Callable:
    method = CLASSES[name].fit(observations, ratings, **settings)
    readout = Readout.fit(method.run(observations), ratings)
    return lambda observed, truth: banded_scores(truth, *readout(method.run(observed)))


def evaluate(name: str, settings: dict, splits: Sequence[Split], by_genre: bool = False) -> dict[str, Any]:
    """The causal method's mean scores of "development", of "test" and of the development clips of each cluster."""
    scores: dict[str, list[np.ndarray]] = {}
    for fold, split in enumerate(splits):
        scorers = {}
        for observations, ratings, genre in split.held:
            if (key := genre if by_genre and genre in CLUSTERS else "") not in scorers:
                own = split.genres == key if key else slice(None)
                scorers[key] = _scorer(name, settings, split.observations[own], split.ratings[own])
            found = scorers[key](observations, ratings)
            for group in ["test"] if fold == FOLDS else ["development", genre]:
                scores.setdefault(group, []).extend(found)
    return {group: averaged(found) for group, found in scores.items()}
