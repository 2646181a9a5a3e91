"""Fitting the tracker on recognition's corpus, without its test clips."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from emo.encoders.registry import DEFAULT, Registry
from emo.progress import Progress, part, quiet
from emo.recognition import corpus, fitting, hearing, regression
from emo.recognition.ensemble import Ensemble
from emo.recognition.head import Head
from emo.recognition.labels import Example
from emo.tracking.genres import GENRES, cluster
from emo.tracking.model import CLASSES, Model
from emo.tracking.search import Trial
from emo.tracking.suites import Passage, suites
from emo.tracking.tracker import FILE, Tracker

SOURCES = ("emomusic", "deam", "four_quadrants", "emopia", "vgmidi")  # those that listeners labelled
SUITES = 400
FIXED = {"svr": {"frames": 1000}}  # its support vectors are stored
STEPS = 89  # the shortest clips of Emomusic have this many
_SEARCH_STRIDE = 4


def observe(registry: Registry, examples: Sequence[Example], progress: Progress) -> dict[int, np.ndarray]:
    """By their place, the training examples' observations. Heads that never heard the artist make them, so that they
    err as a new song's will."""
    labels = corpus.labels_of(examples)
    places = np.flatnonzero(labels.of(*SOURCES) & ~labels.test).tolist()
    heads = []
    outputs: dict[int, dict[str, np.ndarray]] = {place: {} for place in places}
    for n, name in enumerate(DEFAULT):
        encoder, told = registry.family(name), part(progress, n / len(DEFAULT), 1 / len(DEFAULT), "Hearing")
        variant, design = fitting.design(encoder, name, examples, part(told, 0, 0.9, name))
        fitted = regression.fit(design, labels)
        heads.append(Head(name, variant, encoder.identity, fitted.regressors[-1], labels, fitted.out_of_fold))
        for place in places:
            heard = hearing.hear(encoder, examples[place].clip(), [variant])[variant]
            outputs[place][name] = fitted.regressors[fitted.fold[place]](*heard)
    ensemble = Ensemble(heads)
    return {place: ensemble.points(each) for place, each in outputs.items()}


def _passage(example: Example, observations: np.ndarray) -> Passage:
    """The state lies at the clip's point in Recognise, and moves as its ratings do.

    The sources' labels are on different scales, and the heads have brought them onto one. States at the labels
    themselves would teach the filter to shrink that scale a second time, so that Track and Recognise would disagree.
    """
    moves = np.zeros_like(observations)
    if example.path is not None:
        moves = example.path[np.arange(len(observations)).clip(max=len(example.path) - 1)]
    return Passage(observations, observations.mean(0) + moves - moves.mean(0))


def _evenly(points: np.ndarray) -> np.ndarray:
    """Chances that spread the clips over the plane, so that the filter's prior does not draw music to the centre."""
    _, cell, counts = np.unique(points // 0.2, axis=0, return_inverse=True, return_counts=True)
    return counts[cell] ** -0.5


def _rated_over_time(examples: Sequence[Example], heard: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The observations and the ratings at 2 Hz of Emomusic's clips that hold no silence."""
    pairs = [
        (observations[:STEPS], example.ratings[:STEPS])
        for example, observations in zip(examples, heard, strict=True)
        if example.ratings is not None and len(observations) >= STEPS
    ]
    observations, ratings = zip(*pairs, strict=True)
    return np.stack(observations), np.stack(ratings)


def train(examples: Sequence[Example], heard: Sequence[np.ndarray], starts: int, trials: int) -> Tracker:
    """Every method learns from the same suites, and is tuned on suites of other clips. Bands are sized on Emomusic."""
    passages = [_passage(*pair) for pair in zip(examples, heard, strict=True)]
    weights = _evenly(np.array([observations.mean(0) for observations in heard]))
    held = corpus.labels_of(examples).group % 4 == 0
    halves = [suites(passages, weights * ~held, SUITES, 1), suites(passages, weights * held, SUITES // 4, 2)]
    observations, ratings = map(np.concatenate, zip(*halves, strict=True))
    trial = Trial(observations, ratings, [np.arange(len(ratings)) >= SUITES], _SEARCH_STRIDE)
    tuning = {
        name: trial.tune(name, *((starts, trials) if name == "kbf" else (1, trials // 4)), **FIXED.get(name, {}))
        for name in CLASSES
    }
    models = {name: Model.fit(name, observations, ratings, tuning[name]["settings"]) for name in CLASSES}
    for genre in GENRES:
        own = np.array([cluster(example.genre) == genre for example in examples])
        models[f"kbf/{genre}"] = Model.fit(
            "kbf", *suites(passages, own * weights, SUITES // 2, 3), tuning["kbf"]["settings"]
        )
    rated = _rated_over_time(examples, heard)
    return Tracker({name: model.banded(*rated) for name, model in models.items()}, {"clips": len(examples), **tuning})


def fit(registry: Registry, out_folder: Path, progress: Progress = quiet, starts: int = 2, trials: int = 50) -> Path:
    examples = corpus.public(part(progress, 0, 0.05, "Data"))
    heard = observe(registry, examples, part(progress, 0.05, 0.85, "Observing"))
    progress(0.9, "Tuning the filter and its baselines")
    path = Path(out_folder) / FILE
    train([examples[place] for place in heard], list(heard.values()), starts, trials).save(path)
    return path
