"""Markdown tables of tracking scores."""

from collections.abc import Mapping, Sequence

from emo.studies import markdown
from emo.tracking.metrics import SCORES

NAMES = {
    "kbf": "Kernel Bayes' Filter",
    "smoothed": "Smoothed regression",
    "linear": "Linear regression",
    "svr": "SVR",
    "kalman": "Kalman filter",
}


def pair(valence: float, arousal: float) -> str:
    return f"{valence:.3f} / {arousal:.3f}"


def table(rows: Mapping[str, Mapping], paper: Mapping[str, Sequence[float]] | None = None) -> str:
    """`paper` gives some rows a published arousal r and RMSE and valence r and RMSE."""
    banded = paper is None  # the paper has no bands
    header = [
        "",
        "r",
        "RMSE",
        "CCC",
        *["Band holds", "Half-width"] * banded,
        *["Paper's r", "Paper's RMSE"] * bool(paper),
    ]
    lines = []
    for name, scores in rows.items():
        method, comma, detail = name.partition(",")
        cells = [NAMES.get(method, method) + comma + detail]
        cells += [pair(*scores[key]) for key in SCORES[: 3 + 2 * banded]]
        if paper and name in paper:
            arousal_r, arousal_rmse, valence_r, valence_rmse = paper[name]
            cells += [pair(valence_r, arousal_r), pair(valence_rmse, arousal_rmse)]
        lines.append(cells + [""] * (len(header) - len(cells)))
    return markdown.table(header, lines)
