"""Markov and Matsui's Tables 1 to 3 and Figure 1, on MediaEval 2015's features; then Emo's design on them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from emo.datasets import deam
from emo.encoders.registry import Registry
from emo.progress import Progress, quiet
from emo.studies import mediaeval_figure
from emo.studies.mediaeval_runs import FOLDS, Corpus, evaluate
from emo.studies.tracking_tables import NAMES, table
from emo.tracking.genres import CLUSTERS
from emo.tracking.kernels import KERNELS
from emo.tracking.search import Trial

# The paper's figures as it prints them: arousal r and RMSE, valence r and RMSE. Its Tables 1 and 2 are on ±0.5.
TABLE_1 = {
    "Classical": (0.282, 0.355, 0.132, 0.390),
    "Electronic": (0.306, 0.347, 0.265, 0.355),
    "Jazz-Blues": (0.367, 0.357, 0.192, 0.372),
    "Rock-Pop": (0.350, 0.342, 0.167, 0.382),
    "International-Folk": (0.219, 0.365, 0.207, 0.371),
    "HipHop-SoulRB": (0.307, 0.342, 0.204, 0.348),
}
TABLE_2 = {
    "linear": (0.269, 0.341, 0.184, 0.357),
    "svr": (0.283, 0.340, 0.214, 0.351),
    "kalman": (0.113, 0.390, 0.068, 0.393),
    "kbf": (0.305, 0.351, 0.194, 0.369),
}
TABLE_3 = {"svr": (0.490, 0.446, -0.019, 0.542), "kbf": (0.419, 0.498, -0.035, 0.620)}
STRIDE = 8  # of the triples in a search


def _as_published(corpus: Corpus, starts: int, trials: int, progress: Progress) -> dict[str, dict]:
    """The filters have a model for each genre, the regressions one for all."""
    splits, clips = [corpus.unchanged(fold) for fold in range(FOLDS + 1)], corpus.development
    held = [corpus.folds[clips] == fold for fold in range(FOLDS)]
    trial = Trial(splits[-1].observations, corpus.ratings[clips], held, STRIDE)
    rows = {}
    for name in ("linear", "smoothed", "svr", "kalman"):
        progress(0.1, f"As published: {NAMES[name]}")
        tuned = trial.tune(name, 1, trials)
        rows[name] = tuned | evaluate(name, tuned["settings"], splits, name == "kalman")
    filters = {}
    for kernel in KERNELS:
        progress(0.5, f"As published: the filter's {kernel} kernel")
        tuned = trial.tune("kbf", starts, trials, kernel=kernel, rank=24, state_rank=12)
        filters[f"kbf, {kernel} kernel"] = tuned | evaluate("kbf", tuned["settings"], splits, by_genre=True)
    best = min(filters.values(), key=lambda row: sum(row["development"]["rmse"]))  # the searches ignore genre
    return rows | filters | {"kbf": best, "kbf, one model": evaluate("kbf", best["settings"], splits)}


def _as_shipped(corpus: Corpus, starts: int, trials: int, progress: Progress) -> dict[str, dict]:
    splits = [corpus.as_shipped(fold) for fold in range(FOLDS + 1)]
    observations, ratings = splits[-1].observations, splits[-1].ratings
    trial = Trial(observations, ratings, [np.arange(len(ratings)) % FOLDS == 0], STRIDE)
    rows = {}
    for name in ("linear", "smoothed", "kalman", "kbf"):
        progress(0.8, f"With Emo's design: {NAMES[name]}")
        tuned = trial.tune(name, starts if name == "kbf" else 1, trials)
        rows[name] = tuned | evaluate(name, tuned["settings"], splits)
    return rows


def run(registry: Registry, progress: Progress = quiet, starts: int = 3, trials: int = 20) -> dict[str, Any]:
    """Each search of the filter makes `starts` starts of at most `trials` evaluations. No encoder is used."""
    corpus = Corpus(deam.load(lambda share, text: progress(share / 10, text)))
    return {
        "songs": {"clips": len(corpus.folds), "development": int(corpus.development.sum()), "test": len(corpus.tests)},
        "published": _as_published(corpus, starts, trials, progress),
        "ours": _as_shipped(corpus, starts, trials, progress),
        "figure_1": mediaeval_figure.clips(corpus),
    }


def report(result: dict[str, Any]) -> str:
    songs, published, ours = result["songs"], result["published"], result["ours"]

    def rows(source: Mapping[str, dict], group: str) -> dict[str, dict]:
        return {name: row[group] for name, row in source.items()}

    def doubled(paper: Mapping[str, tuple]) -> dict[str, tuple]:
        return {name: tuple(np.multiply(row, [1, 2, 1, 2])) for name, row in paper.items()}

    genres = published["kbf"]
    sections = {
        "Figure 1: mean ratings by genre, and their spread": mediaeval_figure.summary(result["figure_1"]),
        "Table 1: the filter as published, by genre": table(
            {name: genres[name] for name in CLUSTERS if name in genres}, doubled(TABLE_1)
        ),
        "Table 2: as published, development folds": table(rows(published, "development"), doubled(TABLE_2)),
        "Table 3: as published, test songs": table(rows(published, "test"), TABLE_3),
    }
    for group, title in (("development", "development folds"), ("test", "test songs")):
        sections[f"With Emo's design, {title}"] = table(rows(ours, group), {})
    head = (
        f"# The Kernel Bayes' Filter on MediaEval 2015\n\n{songs['development']} of the 431 development clips (their "
        f"ids are inferred) and {songs['test']} of the 58 test songs, with DEAM's ratings. With Emo's design, "
        f"{songs['clips']} clips train, less the fold. Cells are valence / arousal, within each song and then "
        "averaged. RMSE is on ±1: the paper's Tables 1 and 2 are doubled."
    )
    return "\n\n".join([head, *(f"## {title}\n\n{text}" for title, text in sections.items())]) + "\n"
