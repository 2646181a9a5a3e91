"""The shipped tracker on music that it did not train on: Emomusic's ratings over time, suites, cuts and paths."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import sem

from emo.audio import Clip
from emo.encoders.registry import Registry
from emo.encoders.timed import STEP
from emo.errors import EmoError
from emo.progress import Progress, last, quiet
from emo.recognition import corpus
from emo.recognition.labels import Example
from emo.studies import changed_files, markdown, moving_music
from emo.studies.moving_music import Moving
from emo.studies.tracking_tables import NAMES, pair, table
from emo.tracking import Live, track
from emo.tracking.curves import COLUMNS
from emo.tracking.genres import cluster
from emo.tracking.metrics import averaged, banded_scores, halfway_seconds

WAYS = {"backward pass": True, "causal": False}
SOON = 4  # seconds
Curves = dict[str, np.ndarray]  # by "method, way": (steps, COLUMNS)


def _table(result: dict[str, Any]) -> np.ndarray:
    return np.column_stack([result[column] for column in COLUMNS])


def _curves(registry: Registry, clip: Clip) -> Curves:
    curves: Curves = {}
    for way, smooth in WAYS.items():
        result = last(track(registry, clip, smooth=smooth, baselines=True))
        if result["skipped"]:
            raise EmoError(result["skipped"][0])
        methods = {"kbf": result, **result["baselines"]}
        curves |= {f"{method}, {way}": _table(own) for method, own in methods.items()}
    return curves


def _live(registry: Registry, clip: Clip) -> Curves:
    """The clip played to `Live` a second at a time, with a point for every step: gaps are bridged."""
    live, (samples, rate) = Live(registry), clip.sound
    for start in range(0, len(samples), rate):
        result = live.feed(samples[start : start + rate], rate)
    times = np.arange(0, result["seconds"], STEP)
    return {"kbf, live": np.column_stack([np.interp(times, result["time"], result[column]) for column in COLUMNS])}


def _by_name(found: Sequence[Curves]) -> dict[str, list[np.ndarray]]:
    return {name: [curves[name] for curves in found] for name in found[0]}


def _over_time(registry: Registry, examples: Sequence[Example]) -> dict[str, Any]:
    scores: dict[str, list[np.ndarray]] = {}
    for example in examples:
        clip, ratings = example.clip(), np.asarray(example.ratings)
        genre = {"kbf, backward pass, genre model": _table(last(track(registry, clip, genre=cluster(example.genre))))}
        for name, curve in (_curves(registry, clip) | genre).items():
            steps = min(len(curve), len(ratings))
            scores.setdefault(name, []).append(banded_scores(ratings[:steps], *np.hsplit(curve[:steps], 2)))
    return {name: averaged(found) for name, found in scores.items()}


def _agreement(registry: Registry, examples: Sequence[Example]) -> dict[str, float]:
    """How far each clip's mean curve lies from its point in Recognise."""
    apart = []
    for clip in (example.clip() for example in examples):
        result = last(track(registry, clip))
        mean = _table(result)[~np.array(result["silent"]), :2].mean(0)
        apart.append(float(np.linalg.norm(mean - changed_files.point(registry, clip))))
    return {"clips": len(apart), "mean": float(np.mean(apart)), "most": max(apart)}


def _r(truth: np.ndarray, heard: np.ndarray) -> list[float]:
    return [float(np.corrcoef(x, y)[0, 1]) for x, y in zip(truth.T, heard.T, strict=True)]


def _suites(suites: Sequence[Moving], found: Sequence[Curves]) -> dict[str, Any]:
    """r between the clips' labels and their mean curves; RMSE over all steps; and that RMSE less the filter's."""
    scores, errors = {}, {}
    for name, curves in _by_name(found).items():
        both = [np.hstack([suite.truth, curve[:, :2]]) for suite, curve in zip(suites, curves, strict=True)]
        means = [b[s.places == n].mean(0) for s, b in zip(suites, both, strict=True) for n in range(s.places.max() + 1)]
        errors[name] = np.array([np.sqrt(np.square(b[:, :2] - b[:, 2:]).mean(0)) for b in both])
        behind = (errors[name] - errors[f"kbf,{name.split(',')[1]}"]).mean(1)
        scores[name] = {
            "r": _r(*np.hsplit(np.array(means), 2)),
            "rmse": errors[name].mean(0).tolist(),
            "behind": [float(behind.mean()), float(sem(behind))],
        }
    return scores


def _cuts(pairs: Sequence[Moving], found: Sequence[Curves]) -> dict[str, Any]:
    """Halfway lies between the curve's levels before and after the cut, leaving out the 3 s before and 6 s after it.

    On an axis, a cut is `followed` if the curve is halfway in SOON seconds, `rightly` if it moves as the labels do.
    """
    scores = {}
    for name, curves in _by_name(found).items():
        seconds, right = [], []
        for moving, curve in zip(pairs, curves, strict=True):
            cut, axes = int(moving.places.argmax()), curve[:, :2].T
            before, after = axes[:, : cut - 6].mean(1), axes[:, cut + 12 :].mean(1)
            seconds.append(halfway_seconds(axes, cut, before, after))
            right.append((after - before) * (moving.truth[-1] - moving.truth[0]) > 0)
        soon = np.array(seconds) <= SOON
        medians, shares = np.median(seconds, 0), {"followed": soon.mean(0), "rightly": (soon & right).mean(0)}
        scores[name] = {"pairs": len(pairs), "median": medians.tolist()} | {k: v.tolist() for k, v in shares.items()}
    return scores


def _paths(paths: Sequence[Moving], found: Sequence[Curves]) -> dict[str, Any]:
    asked, scores = np.vstack([path.truth for path in paths]), {}
    for name, curves in _by_name(found).items():
        heard = np.vstack(curves)[:, :2]
        slopes = [float(np.polyfit(x, y, 1)[0]) for x, y in zip(asked.T, heard.T, strict=True)]
        scores[name] = {"r": _r(asked, heard), "slope": slopes}
    return scores


def run(
    registry: Registry, progress: Progress = quiet, pairs: int = 60, live_pairs: int = 16, paths: int = 24
) -> dict[str, Any]:
    tests, rng = [example for example in corpus.public(progress) if example.test], np.random.default_rng(0)
    rated = [example for example in tests if example.ratings is not None]

    def heard(share: float, text: str, music: Sequence[Moving]) -> list[Curves]:
        progress(share, text)
        return [_curves(registry, each.clip) for each in music]

    progress(0.05, "Emomusic's test clips")
    result: dict[str, Any] = {"clips": {"rated": len(rated), "all": len(tests)}, "paths_made": paths}
    result |= {"over_time": _over_time(registry, rated), "agreement": _agreement(registry, tests)}
    suites = moving_music.suites(tests, rng)
    result["suites"] = _suites(suites, heard(0.3, "Suites", suites))
    cuts = moving_music.cuts(tests, pairs, rng)
    result["cuts"] = _cuts(cuts, heard(0.55, "Cuts", cuts))
    result["cuts"] |= _cuts(cuts[:live_pairs], [_live(registry, each.clip) for each in cuts[:live_pairs]])
    pieces = moving_music.paths(paths, rng)
    return result | {"paths": _paths(pieces, heard(0.85, "Generated paths", pieces))}


def report(result: dict[str, Any]) -> str:
    def rows(key: str, *columns: str) -> list[list[str]]:
        named = ((NAMES[name.split(",")[0]] + name[name.index(",") :], own) for name, own in result[key].items())
        return [[name, *(pair(*own[column]) for column in columns)] for name, own in named]

    behind = ["{:+.4f} ± {:.4f}".format(*own["behind"]) for own in result["suites"].values()]
    suites = [[*row, gap] for row, gap in zip(rows("suites", "r", "rmse"), behind, strict=True)]
    cut_header = ["", "Median seconds to halfway", f"Within {SOON} s", "And in the labels' direction"]
    sections = {
        f"Emomusic's {result['clips']['rated']} test clips, within each song": table(result["over_time"]),
        f"{result['clips']['all']} test clips in suites": markdown.table(
            ["", "r between clips", "RMSE", "RMSE less the filter's"], suites
        ),
        "Cuts between opposite quadrants": markdown.table(cut_header, rows("cuts", "median", "followed", "rightly")),
        f"{result['paths_made']} generated paths": markdown.table(["", "r", "Slope"], rows("paths", "r", "slope")),
        "Agreement": "A clip's mean curve lies {mean:.3f} from its point, and {most:.3f} at most.".format(
            **result["agreement"]
        ),
    }
    body = (f"## {title}\n\n{text}" for title, text in sections.items())
    return "\n\n".join(["# Tracking", "Cells are valence / arousal.", *body]) + "\n"
