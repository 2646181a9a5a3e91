"""A clip in, its curves of valence and arousal out."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from scipy.signal import find_peaks
from scipy.special import ndtri

from emo import affect
from emo.audio import Clip
from emo.encoders.registry import Registry
from emo.encoders.timed import STEP
from emo.errors import EmoError
from emo.recognition.windows import FRAMES_PER_STEP
from emo.tracking.genres import GENRES
from emo.tracking.model import CLASSES, COVERAGE, Model
from emo.tracking.tracker import choose

METHODS = tuple(CLASSES)
COLUMNS = ("valence", "arousal", "valence_band", "arousal_band")
TURN = 0.25  # the least move on the plane that is a turning point
_SIDE = 10  # steps compared on either side of one


def turning_points(points: np.ndarray, steps: np.ndarray) -> list[dict[str, Any]]:
    """Where the mean of the next 5 s is farthest from that of the last 5 s, at least 10 s apart."""
    if len(points) <= 2 * _SIDE:
        return []
    means = np.lib.stride_tricks.sliding_window_view(points, _SIDE, axis=0).mean(-1)
    moves = means[_SIDE:] - means[:-_SIDE]
    words = (("darker", "brighter"), ("calmer", "livelier"))
    turns = []
    for i in find_peaks(np.linalg.norm(moves, axis=1), height=TURN, distance=2 * _SIDE)[0]:
        axis, (valence, arousal) = int(np.abs(moves[i]).argmax()), points[i + _SIDE].round(4).tolist()
        change = words[axis][int(moves[i, axis] > 0)]
        turns.append({"time": float(steps[i + _SIDE] * STEP), "valence": valence, "arousal": arousal, "change": change})
    return turns


def moods(table: np.ndarray) -> list[str]:
    """Each row of COLUMNS in words. Its error is the standard deviation that its band stands for."""
    errors = table[:, 2:] / ndtri((1 + COVERAGE) / 2)
    return [affect.mood(point, error) for point, error in zip(table[:, :2], errors, strict=True)]


def _timeline(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each step of a clip: whether it is silent, and its step in the sound that is left without the silences.

    A silent step gets that of the last sound before it.
    """
    sounding = (levels > 0)[: len(levels) // FRAMES_PER_STEP * FRAMES_PER_STEP]
    silent = sounding.reshape(-1, FRAMES_PER_STEP).mean(1) < 0.5
    heard = np.cumsum(sounding)[FRAMES_PER_STEP // 2 :: FRAMES_PER_STEP] // FRAMES_PER_STEP
    return silent, np.maximum.accumulate(np.where(silent, 0, heard))


def _curves(model: Model, observations: np.ndarray, silent: np.ndarray, heard: np.ndarray, smooth: bool) -> dict:
    """One model's curves. A silent step repeats the point before it, with a band of 1."""
    points, bands = (array[0, heard.clip(max=len(observations) - 1)] for array in model(observations[None], smooth))
    bands[silent] = 1
    named = dict(zip(COLUMNS, np.hstack([points, bands]).round(4).T.tolist(), strict=True))
    return named | {"turning_points": turning_points(points[~silent], np.flatnonzero(~silent))}


def track(
    registry: Registry,
    clip: Clip,
    method: str = "kbf",
    genre: str | None = None,
    smooth: bool = True,
    baselines: bool = False,
    encoders: Collection[str] | None = None,
) -> Iterator[dict[str, Any]]:
    """Growing results as the clip is embedded; the last has `done` set. `encoders` limits those that may be used."""
    if method not in METHODS:
        raise EmoError(f"there is no method {method!r:.40}; choose from {', '.join(METHODS)}")
    if genre is not None and genre not in GENRES:
        raise EmoError(f"there is no genre model {genre!r:.40}; choose from {', '.join(GENRES)}")
    if genre and method != "kbf":
        raise EmoError(f"only the method kbf has genre models, not {method}")
    all_silent, all_heard = _timeline(clip.levels)
    tracker, observer, skipped = choose(registry, encoders)
    model = tracker.models[f"kbf/{genre}" if genre else method]
    about: dict[str, Any] = {"method": method, "genre": genre, "smooth": smooth, "encoders": observer.encoders}
    about |= {"skipped": skipped, "coverage": COVERAGE, "seconds": len(all_silent) * STEP}
    for observations, done in observer.stream(clip):
        count = len(all_heard) if done else np.searchsorted(all_heard, len(observations[method]))
        silent, heard = all_silent[:count], all_heard[:count]
        result = _curves(model, observations[method], silent, heard, smooth)
        words = moods(np.column_stack([result[column] for column in COLUMNS]))
        result |= {"mood": np.where(silent, "silence", words).tolist(), "silent": silent.tolist()}
        if baselines:
            others = (name for name in METHODS if name != method)
            result["baselines"] = {
                name: _curves(tracker.models[name], observations[name], silent, heard, smooth) for name in others
            }
        yield {"time": (np.arange(count) * STEP).tolist()} | result | about | {"done": done}
