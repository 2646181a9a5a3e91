"""The experiments behind the MediaEval study: which songs train, what the methods observe, and the scoring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from emo.datasets import deam
from emo.tracking.genres import CLUSTERS, cluster
from emo.tracking.method import Method, Run, flat
from emo.tracking.metrics import averaged, banded_scores
from emo.tracking.model import CLASSES, Readout
from emo.tracking.projection import Projection, Ridge, Scaler, observations
from emo.tracking.search import FOLDS

Observer = Callable[[np.ndarray], np.ndarray]
OUTPUTS = {"plain": (False, False), "causal": (False, True), "backward": (True, True)}  # backward pass?, drift?


@dataclass(frozen=True)
class Split:
    """The observations and ratings of some training clips, and of the songs that are scored against them."""

    seen: np.ndarray
    ratings: np.ndarray
    genres: np.ndarray
    held: list[tuple[np.ndarray, np.ndarray, str]]  # batches of observations and ratings, each of one genre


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

    def compressed(self, features: np.ndarray) -> np.ndarray:
        """Many of the features are energies, which ratings follow on a log scale."""
        return np.arcsinh(features / self._typical)

    def _project(self, projection: Projection, features: np.ndarray) -> np.ndarray:
        return observations(projection.estimates(self.compressed(features)))

    def ridge(self, training: np.ndarray) -> Ridge:
        return Ridge(self.compressed(self.features[training]), self.ratings[training], self.folds[training])

    def _split(self, fold: int, training: np.ndarray, seen: np.ndarray, observe: Observer) -> Split:
        masks = {name: self.development & (self.folds == fold) & (self.genres == name) for name in set(self.genres)}
        held = [(self.features[mask], self.ratings[mask], name) for name, mask in sorted(masks.items()) if mask.any()]
        if fold == FOLDS:
            held = [(song.features[None], song.ratings[None], cluster(song.genre)) for song in self.tests]
        return Split(seen, self.ratings[training], self.genres[training], [(observe(x), y, g) for x, y, g in held])

    def unchanged(self) -> list[Split]:
        """As in the paper: the development clips train, and the 260 features are only standardised."""
        splits = []
        for fold in range(FOLDS + 1):
            training = self.development & (self.folds != fold)
            scaler = Scaler.fit(flat(self.features[training]))
            splits.append(self._split(fold, training, scaler(self.features[training]), scaler))
        return splits

    def projected(self, pool: np.ndarray, fronts: dict[str, dict[str, Any]]) -> dict[str, list[Split]]:
        """By kind of projection, each fitted on the clips of `pool` outside the fold."""
        splits: dict[str, list[Split]] = {kind: [] for kind in fronts}
        for fold in range(FOLDS + 1):
            ridge = self.ridge(training := pool & (self.folds != fold))
            for kind, front in fronts.items():
                observe = partial(self._project, ridge.fit(**front))
                splits[kind].append(self._split(fold, training, ridge.held_out(**front), observe))
        return splits


@dataclass(frozen=True)
class Deaf(Method):
    """A control: each song's mean observation throughout, so that only the raters' drift can earn it any r."""

    def run(self, seen: np.ndarray) -> Run:
        mean = np.broadcast_to(seen.mean(1, keepdims=True), seen.shape)
        return Run(mean, np.zeros_like(mean), np.ones_like(mean))


def _scorer(name: str, settings: dict, seen: np.ndarray, ratings: np.ndarray, outputs: Sequence[str]) -> Callable:
    method = Deaf() if name == "deaf" else CLASSES[name].fit(seen, ratings, **settings)

    def runs(observed: np.ndarray) -> dict[bool, Run]:
        run = method.run(observed)
        return {False: run, True: run.backward()}

    trained = runs(seen)
    readouts = {o: Readout.fit(trained[OUTPUTS[o][0]], ratings, OUTPUTS[o][1]) for o in outputs}

    def score(observed: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
        ran = runs(observed)
        return {o: banded_scores(truth, *readout(ran[OUTPUTS[o][0]])) for o, readout in readouts.items()}

    return score


def evaluate(
    name: str, settings: dict, splits: Sequence[Split], by_genre: bool = False, outputs: Sequence[str] = ("plain",)
) -> dict[str, dict[str, Any]]:
    """For each output, the mean scores of "development", of "test" and of the development clips of each cluster."""
    scores: dict[str, dict[str, list[np.ndarray]]] = {output: {} for output in outputs}
    for fold, split in enumerate(splits):
        scorers = {}
        for seen, ratings, genre in split.held:
            if (key := genre if by_genre and genre in CLUSTERS else "") not in scorers:
                own = split.genres == key if key else slice(None)
                scorers[key] = _scorer(name, settings, split.seen[own], split.ratings[own], outputs)
            for output, found in scorers[key](seen, ratings).items():
                for group in ["test"] if fold == FOLDS else ["development", genre]:
                    scores[output].setdefault(group, []).extend(found)
    return {output: {group: averaged(found) for group, found in groups.items()} for output, groups in scores.items()}
