"""Markov and Matsui's Tables 1 to 3 and Figure 1, on MediaEval 2015's features; then the same with our changes."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from emo.datasets import deam
from emo.encoders.registry import Registry
from emo.progress import Progress, quiet
from emo.studies import mediaeval_figure
from emo.studies.mediaeval_runs import OUTPUTS, Corpus, evaluate
from emo.studies.tracking_tables import NAMES, table
from emo.tracking.genres import CLUSTERS
from emo.tracking.kbf import PAPER
from emo.tracking.kernels import KERNELS
from emo.tracking.model import OBSERVES
from emo.tracking.search import EQUATION, Trial, tune_projections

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
CHANGES_FIRST = {"kind": "linear", "alpha": 30, "within": 200}  # a projection


def _best(rows: Mapping[str, dict], loss: Callable[[dict], float]) -> dict:
    return min((rows[f"kbf, {kernel} kernel"] for kernel in KERNELS), key=loss)


def _as_published(corpus: Corpus, starts: int, trials: int, progress: Progress) -> dict[str, dict]:
    """The filters have a model for each genre, the regressions one for all."""
    splits, clips = corpus.unchanged(), corpus.development
    trial = Trial(splits[-1].seen, corpus.ratings[clips], corpus.folds[clips], np.ones(clips.sum(), bool), drift=False)
    rows = {}
    for name in ("linear", "smoothed", "svr", "kalman"):
        progress(0.1, f"As published: {NAMES[name]}")
        tuned = trial.tune(name, 1, trials // 3)
        rows[name] = tuned | evaluate(name, tuned["settings"], splits, name == "kalman")
    for kernel in KERNELS:
        progress(0.2, f"As published: the filter's {kernel} kernel")
        tuned = trial.tune("kbf", starts, trials // 3, EQUATION, kernel=kernel, rank=24, **PAPER)
        rows[f"kbf, {kernel} kernel"] = tuned | evaluate("kbf", tuned["settings"], splits, by_genre=True)
    rows["kbf"] = _best(rows, lambda row: sum(row["plain"]["development"]["rmse"]))  # the searches ignore genre
    rows["kbf, one model"] = evaluate("kbf", rows["kbf"]["settings"], splits)
    return rows


def _changes_first(corpus: Corpus, rows: Mapping[str, dict]) -> dict[str, dict]:
    """What r could be if a song's level hardly mattered: observations fitted to the changes, and a memory of 4 s."""
    splits = corpus.projected(np.ones_like(corpus.development), {"changes": CHANGES_FIRST})["changes"]
    return {
        f"{name}, changes first": evaluate(name, rows[name]["settings"] | brief, splits, outputs=list(OUTPUTS))
        for name, brief in (("smoothed", {"seconds": 4}), ("kbf", {"memory": 8}))
    }


def _ours(corpus: Corpus, starts: int, trials: int, progress: Progress) -> dict[str, dict]:
    everything, outputs = np.ones_like(corpus.development), list(OUTPUTS)
    ridge = corpus.ridge(everything)
    fronts = tune_projections(ridge, corpus.ratings, corpus.development)
    seen = {kind: ridge.held_out(**front) for kind, front in fronts.items()}
    splits = corpus.projected(everything, fronts)

    def tuned(name: str, kind: str, starts: int, trials: int, **fixed: Any) -> dict:
        trial = Trial(seen[kind], corpus.ratings, corpus.folds, corpus.development)
        found = trial.tune(name, starts, trials, **fixed) | {"projection": fronts[kind]}
        return found | evaluate(name, found["settings"], splits[kind], outputs=outputs)

    progress(0.4, "With our changes: the baselines")
    rows = {name: tuned(name, kind, 1, trials // 3) for name, kind in OBSERVES.items() if name != "kbf"}
    rows["smoothed, anchored observations"] = tuned("smoothed", "anchored", 1, trials // 3)
    rows["deaf"] = evaluate("deaf", {}, splits["anchored"], outputs=outputs)
    for i, kernel in enumerate(KERNELS):
        progress(0.5 + i / 7, f"With our changes: the filter's {kernel} kernel")
        rows[f"kbf, {kernel} kernel"] = tuned("kbf", "anchored", starts, trials, kernel=kernel)
    rows["kbf"] = _best(rows, lambda row: min(row["losses"]))
    settings, few = rows["kbf"]["settings"], corpus.projected(corpus.development, {"anchored": fronts["anchored"]})
    rows["kbf, a model for each genre"] = evaluate("kbf", settings, splits["anchored"], True, outputs)
    rows["kbf, development clips only"] = evaluate("kbf", settings, few["anchored"], outputs=outputs)
    rows["kbf, plain observations"] = evaluate("kbf", settings, splits["plain"], outputs=outputs)
    rows["kbf, Equation 1 alone"] = evaluate("kbf", settings | PAPER, splits["anchored"], outputs=outputs)
    return rows | _changes_first(corpus, rows)


def run(registry: Registry, progress: Progress = quiet, starts: int = 3, trials: int = 60) -> dict[str, Any]:
    """Each search of the filter makes `starts` starts of at most `trials` evaluations. No encoder is used."""
    corpus = Corpus(deam.load(lambda share, text: progress(share / 10, text)))
    return {
        "songs": {"clips": len(corpus.folds), "development": int(corpus.development.sum()), "test": len(corpus.tests)},
        "published": _as_published(corpus, starts, trials, progress),
        "ours": _ours(corpus, starts, trials, progress),
        "figure_1": mediaeval_figure.clips(corpus),
    }


def report(result: dict[str, Any]) -> str:
    songs, published, ours = result["songs"], result["published"], result["ours"]

    def rows(source: Mapping[str, dict], output: str, group: str) -> dict[str, dict]:
        return {name: row[output][group] for name, row in source.items()}

    def doubled(paper: Mapping[str, tuple]) -> dict[str, tuple]:
        return {name: tuple(np.multiply(row, [1, 2, 1, 2])) for name, row in paper.items()}

    genres = published["kbf"]["plain"]
    sections = {
        "Figure 1: mean ratings by genre, and their spread": mediaeval_figure.summary(result["figure_1"]),
        "Table 1: the filter as published, by genre": table(
            {name: genres[name] for name in CLUSTERS if name in genres}, doubled(TABLE_1)
        ),
        "Table 2: as published, development folds": table(rows(published, "plain", "development"), doubled(TABLE_2)),
        "Table 3: as published, test songs": table(rows(published, "plain", "test"), TABLE_3),
    }
    for group, title in (("development", "development folds"), ("test", "test songs")):
        others = {
            f"{name}, {text}": ours[name][output][group]
            for output, text in (("backward", "backward pass"), ("plain", "no drift"))
            for name in ("smoothed", "kbf")
        }
        sections[f"With our changes, {title}"] = table(rows(ours, "causal", group) | others)
    head = (
        f"# The Kernel Bayes' Filter on MediaEval 2015\n\n{songs['development']} of the 431 development clips (their "
        f"ids are inferred) and {songs['test']} of the 58 test songs, with DEAM's ratings. With our changes, "
        f"{songs['clips']} clips train, less the fold. Cells are arousal / valence, within each song and then "
        "averaged. RMSE is on ±1: the paper's Tables 1 and 2 are doubled."
    )
    return "\n\n".join([head, *(f"## {title}\n\n{text}" for title, text in sections.items())]) + "\n"
