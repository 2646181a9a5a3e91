"""Fitting the shipped trackers on Emomusic's dynamic ratings, without its test clips."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold

from emo.audio import Clip
from emo.datasets import emomusic
from emo.encoders.registry import Registry
from emo.encoders.timed import TimedEncoder
from emo.progress import Progress, quiet
from emo.tracking import listening
from emo.tracking.genres import GENRES, cluster
from emo.tracking.method import STEP
from emo.tracking.model import OBSERVES, Model
from emo.tracking.projection import Ridge
from emo.tracking.search import FOLDS, Trial, tune_projections
from emo.tracking.tracker import SHIPPED, Tracker

STEPS = 89  # the shortest clips have this many


def ratings_of(song: emomusic.Song) -> np.ndarray:
    """(STEPS, 2) from the clip's start."""
    return np.vstack([np.full((round(emomusic.FIRST_RATING / STEP), 2), np.nan), song.path_2hz])[:STEPS]


def observe(
    encoders: Sequence[TimedEncoder], songs: Sequence[emomusic.Song], progress: Progress = quiet
) -> tuple[list[emomusic.Song], np.ndarray]:
    """The songs that have no silence, and their features."""
    kept, features = [], []
    for i, song in enumerate(songs):
        progress(i / len(songs), f"Embedding {song.path.name}")
        sound, heard = listening.sounding(Clip.from_file(song.path))
        if heard.all() and len(heard) >= STEPS:
            kept.append(song)
            features.append(listening.features(encoders, sound)[:STEPS])
    return kept, np.stack(features)


def train(
    identities: dict[str, str], songs: Sequence[emomusic.Song], features: np.ndarray, starts: int, trials: int
) -> Tracker:
    """The folds keep each artist's songs together."""
    ratings, folds = np.stack([ratings_of(song) for song in songs]), np.zeros(len(songs), int)
    for fold, (_, held) in enumerate(GroupKFold(FOLDS).split(folds, groups=[song.artist for song in songs])):
        folds[held] = fold
    ridge, everyone = Ridge(features, ratings, folds), np.ones(len(songs), bool)
    fronts = tune_projections(ridge, ratings, everyone)
    seen = {kind: ridge.held_out(**front) for kind, front in fronts.items()}
    trial = {name: Trial(seen[kind], ratings, folds, everyone) for name, kind in OBSERVES.items()}
    tuning = {name: trial[name].tune(name, 1, trials // 4) for name in OBSERVES if name != "kbf"}
    to_beat, _ = trial["smoothed"].errors("smoothed", tuning["smoothed"]["settings"])
    tuning["kbf"] = replace(trial["kbf"], to_beat=to_beat).tune("kbf", starts, trials)
    models = {name: Model.fit(name, seen[kind], ratings, tuning[name]["settings"]) for name, kind in OBSERVES.items()}
    for genre in GENRES:
        own = np.array([cluster(song.genre) == genre for song in songs])
        models[f"kbf/{genre}"] = Model.fit("kbf", seen[OBSERVES["kbf"]][own], ratings[own], tuning["kbf"]["settings"])
    projections = {kind: ridge.fit(**front) for kind, front in fronts.items()}
    return Tracker(identities, projections, models, {"songs": len(songs), "projections": fronts, **tuning})


def fit(
    registry: Registry, out_folder: Path, progress: Progress = quiet, starts: int = 2, trials: int = 50
) -> list[Path]:
    """Write each tracker to `out_folder`, the one that needs no download first, and return their paths."""
    development = [song for song in emomusic.load(progress) if song.split != "test"]
    paths = []
    for done, (name, names) in enumerate(reversed(SHIPPED.items())):

        def report(share: float, text: str, done: int = done) -> None:
            progress((done + 0.8 * share) / len(SHIPPED), text)

        encoders = listening.timed(registry, names)
        identities = {encoder.name: encoder.identity for encoder in encoders}
        songs, features = observe(encoders, development, report)
        report(1, f"Tuning the tracker on {', '.join(names)}")
        paths.append(Path(out_folder) / f"{name}.safetensors")
        train(identities, songs, features, starts, trials).save(paths[-1])
    return paths
