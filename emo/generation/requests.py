"""From what a user asks for to a checked `Request`."""

import secrets
from pathlib import Path

import numpy as np

from emo.errors import EmoError, integer, number, numbers
from emo.generation.sampling import Request
from emo.generation.tokens import tidy
from emo.notes import NOTE, from_rows, read_midi
from emo.tables import read_table

MIN_SECONDS, MAX_SECONDS = 5, 600
MAX_SEED = 2**31 - 1
MAX_POINTS, MAX_PATH_BYTES = 20_000, 2 * 2**20


def _path(given: object) -> np.ndarray:
    """From rows of time, valence, arousal, or from a CSV with those columns and its rows in any order."""
    if isinstance(given, str | Path):
        rows = read_table(Path(given), ["time", "valence", "arousal"], most_bytes=MAX_PATH_BYTES)
        if len(rows) > MAX_POINTS:
            raise EmoError(f"{Path(given).name}: has more than the limit of {MAX_POINTS:,} rows")
        given = sorted(
            ([r.number("time", 0, MAX_SECONDS), r.number("valence", -1, 1), r.number("arousal", -1, 1)] for r in rows),
            key=lambda row: row[0],
        )
    path = numbers("a path of time, valence, arousal", given, [0, -1, -1], [MAX_SECONDS, 1, 1], MAX_POINTS)
    if not len(path) or (np.diff(path[:, 0]) < 0).any():
        raise EmoError("a path needs at least one row, and times that never go back")
    return path


def _seed(seed: object) -> int:
    return secrets.randbelow(10**6) if seed is None else integer("seed", seed, 0, MAX_SEED)


def _opening(given: str | Path | np.ndarray | None, band: bool) -> np.ndarray:
    if given is None:
        return np.zeros(0, NOTE)
    if not isinstance(given, str | Path | np.ndarray):
        raise EmoError(f"an opening is a MIDI file's path or a take, not {given!r:.60}")
    notes = tidy(read_midi(Path(given)) if isinstance(given, str | Path) else from_rows(given.tolist()), band)
    if len(notes) < 2 or not notes["start"][-1] > notes["start"][0] + 0.1:
        raise EmoError("the opening needs at least two notes, one after the other, that this model can play")
    if notes["start"][-1] > MAX_SECONDS:
        raise EmoError(f"the opening is longer than the limit of {MAX_SECONDS // 60} minutes")
    return notes


def piece(
    valence: float | None,
    arousal: float | None,
    path: object,
    wgt_q: float | None,
    seconds: float | None,
    seed: int | None,
    opening: str | Path | np.ndarray | None,
    band: bool,
) -> Request:
    """After an opening, `seconds` and the path count from its last onset."""
    if path is None:
        points = np.array([[0, number("valence", valence, -1, 1), number("arousal", arousal, -1, 1)]])
        usual_weight, usual_length = 0.5, 30.0
    elif valence is None and arousal is None:
        points = _path(path)
        usual_weight, usual_length = 0, max(points[-1, 0], MIN_SECONDS)
    else:
        raise EmoError("give valence and arousal, or a path, but not both")
    weight = number("wgt_q", usual_weight if wgt_q is None else wgt_q, 0, 1)
    length = number("seconds", usual_length if seconds is None else seconds, MIN_SECONDS, MAX_SECONDS)
    notes = _opening(opening, band)
    start = float(notes["start"].max(initial=0))
    shifted = np.vstack([[0, *points[0, 1:]], points]) + np.array([start, 0, 0])
    return Request(shifted, weight, _seed(seed), start + length, notes)


def endless(path: list, wgt_q: float, seed: int, played: list, turn: int, resume: list, band: bool) -> Request:
    """More of music that has followed this path from time 0. Its next note begins within the span `resume`."""
    span = numbers("resume", [resume], [0, 0], [MAX_SECONDS, 2 * MAX_SECONDS], 1)[0]
    points, notes = _path(path), tidy(from_rows(played), band)
    points[0, 0] = 0
    if not 0 <= span[0] - notes["start"].max(initial=0) <= 10:
        raise EmoError("resume must lie within 10 s after the last note played")
    salt = integer("turn", turn, 0, MAX_SEED)
    return Request(points, number("wgt_q", wgt_q, 0, 1), _seed(seed), np.inf, notes, salt, tuple(span))
