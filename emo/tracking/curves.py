"""A clip in, its curves of valence and arousal out."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from scipy.signal import find_peaks

from emo import affect
from emo.audio import Clip
from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.tracking import listening
from emo.tracking.genres import GENRES
from emo.tracking.method import STEP
from emo.tracking.model import CLASSES, COVERAGE, OBSERVES, Model
from emo.tracking.projection import observations
from emo.tracking.tracker import choose

METHODS = tuple(CLASSES)
TURN = 0.15  # the least move on the plane that is a turning point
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


def curves(model: Model, seen: np.ndarray, kept: np.ndarray, smooth: bool) -> dict[str, Any]:
    """One model's curves over the steps of `kept`. A silent step repeats the point before it, with a band of 1."""
    points, bands = (array[0] for array in model(seen, smooth))
    source = np.maximum(np.cumsum(kept) - 1, 0)
    columns = np.hstack([points[source], np.where(kept[:, None], bands[source], 1)]).round(4).T.tolist()
    named = dict(zip(("valence", "arousal", "valence_band", "arousal_band"), columns, strict=True))
    return named | {"turning_points": turning_points(points, np.flatnonzero(kept))}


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
    sound, kept = listening.sounding(clip)
    tracker, chosen, skipped = choose(registry, encoders)
    model, steps = tracker.models[f"kbf/{genre}" if genre else method], np.flatnonzero(kept)
    about: dict[str, Any] = {"method": method, "genre": genre, "smooth": smooth, "encoders": list(tracker.identities)}
    about |= {"skipped": skipped, "coverage": COVERAGE, "seconds": len(kept) * STEP}
    estimates: dict[str, list[np.ndarray]] = {kind: [] for kind in tracker.projections}
    shown = count = 0
    for block in listening.stream(chosen, sound):
        for kind, projection in tracker.projections.items():
            estimates[kind].append(projection.estimates(block))
        count += len(block)
        done = count == len(steps)
        if not done and count < shown + min(shown / 4, 600):  # each result is filtered from the start
            continue
        seen = {kind: observations(np.vstack(blocks)[None]) for kind, blocks in estimates.items()}
        shown, so_far = count, kept if done else kept[: steps[count]]
        result = {
            "time": (np.arange(len(so_far)) * STEP).tolist(),
            **curves(model, seen[OBSERVES[method]], so_far, smooth),
        }
        rows = zip(
            so_far, *(result[key] for key in ("valence", "arousal", "valence_band", "arousal_band")), strict=True
        )
        result["mood"] = [affect.mood(row[:2], np.divide(row[2:], 1.645)) if on else "silence" for on, *row in rows]
        if baselines:
            others = [name for name in METHODS if name != method]
            result["baselines"] = {
                name: curves(tracker.models[name], seen[OBSERVES[name]], so_far, smooth) for name in others
            }
        yield result | about | {"silent": (~so_far).tolist(), "done": done}
