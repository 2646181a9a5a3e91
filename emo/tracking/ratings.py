"""Listeners' ratings of one song, and how near each method's curves come to them.

Ratings are rows of time in seconds, valence and arousal: at any rate, in any order, for any part of the song.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from emo.audio import MAX_SECONDS
from emo.errors import EmoError, number, numbers
from emo.tables import Row, read_table
from emo.tracking.method import STEP
from emo.tracking.metrics import song_scores

AXES = ("valence", "arousal")
MAX_ROWS = 500_000
HOLE = 3  # a pause between ratings of more than this many usual intervals is unrated
_LEAST_FOR_R = 3  # steps; through two points r is always ±1
_MISSING = {"", "na", "n/a", "#n/a", "nan"}
_CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,3}):([0-5]\d(?:[.,]\d+)?)")


def _seconds(row: Row) -> float:
    """The row's time, which is in seconds or as a player shows it: 1:23.5 or 0:01:23.5."""
    if not (clock := _CLOCK.fullmatch(row["time"])):
        return row.number("time", 0, MAX_SECONDS)
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
    return number(f"{row.where}: time", 3600 * hours + 60 * minutes + seconds, 0, MAX_SECONDS)


def read_ratings(path: Path, name: str | None = None) -> np.ndarray:
    """(rows, 3) from a CSV of time, valence, arousal. A row that lacks either rating is passed over."""
    table = read_table(path, ["time", *AXES], name)
    rated = [row for row in table if all(row[axis].lower() not in _MISSING for axis in AXES)]
    if not rated:
        raise EmoError(f"{name or path.name}: has no row with both valence and arousal")
    try:
        return np.array([[_seconds(row), *(row.number(axis, -1, 1) for axis in AXES)] for row in rated])
    except EmoError as error:
        raise EmoError(f"{error}. Give times in seconds, and ratings from -1 to 1.") from error


def pooled(ratings: object) -> np.ndarray:
    """Rows in order of time: for each step that has ratings, the mean of those nearest to it."""
    rows = numbers("ratings of time, valence, arousal", ratings, [0, -1, -1], [MAX_SECONDS, 1, 1], MAX_ROWS)
    if not len(rows):
        raise EmoError("there are no ratings")
    _, group, counts = np.unique(_nearest_step(rows[:, 0]), return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(group, column) / counts for column in rows.T])


def _nearest_step(times: np.ndarray) -> np.ndarray:
    return np.floor(times / STEP + 0.5).astype(int)


def _on_steps(rows: np.ndarray, count: int) -> np.ndarray:
    """(count, 2): pooled ratings interpolated to the steps. NaN before the first, after the last and in a hole."""
    steps = _nearest_step(rows[:, 0])
    rated = np.isin(np.arange(count), steps)
    if len(steps) > 1:
        longest = HOLE * np.median(np.diff(steps))
        for start, stop in pairwise(steps):
            rated[start:stop] |= stop - start <= longest
    times = STEP * np.arange(count)
    points = np.column_stack([np.interp(times, rows[:, 0], column) for column in rows.T[1:]])
    return np.where(rated[:, None], points, np.nan)


def _scores(ratings: np.ndarray, curve: np.ndarray) -> dict[str, dict[str, float | None]]:
    """r is None where it is not defined: on an axis whose ratings never move."""
    r, rmse, _ = song_scores(ratings, curve).round(4).tolist()
    moves = (np.ptp(ratings, axis=0) > 1e-9) & (len(ratings) >= _LEAST_FOR_R)
    return {axis: {"r": r[i] if moves[i] else None, "rmse": rmse[i]} for i, axis in enumerate(AXES)}


def score_curves(curves: Mapping[str, np.ndarray], silent: np.ndarray, ratings: object) -> dict[str, Any]:
    """The `scores` of each named curve of (steps, 2), over the `steps` that are both rated and sounding.

    `rows` are the ratings as they were laid on the song's steps, silent ones included.
    """
    given = pooled(ratings)
    laid = _on_steps(given, len(silent))
    rated = np.isfinite(laid[:, 0])
    scored = rated & ~silent
    if not scored.any():
        cause = "the song is silent there" if rated.any() else f"the song ends at {STEP * len(silent):g} s"
        raise EmoError(f"The ratings run from {given[0, 0]:g} to {given[-1, 0]:g} s, but {cause}.")
    return {
        "scores": {name: _scores(laid[scored], curve[scored]) for name, curve in curves.items()},
        "steps": int(scored.sum()),
        "rows": np.column_stack([STEP * np.flatnonzero(rated), laid[rated]]).round(4).tolist(),
    }


def score(tracked: Mapping[str, Any], ratings: object) -> dict[str, Any]:
    """`score_curves` for a tracking result and any baselines in it. The ratings are rows, or a CSV's path."""
    rows = read_ratings(Path(ratings)) if isinstance(ratings, str | Path) else ratings
    methods = {tracked["method"]: tracked, **tracked.get("baselines", {})}
    curves = {name: np.column_stack([own[axis] for axis in AXES]) for name, own in methods.items()}
    return score_curves(curves, np.array(tracked["silent"], bool), rows)
