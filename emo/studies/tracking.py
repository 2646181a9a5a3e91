"""The shipped trackers on Emomusic's test clips: scores, how often the band holds, and how fast a cut is followed."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import sem

from emo.audio import Clip
from emo.datasets import emomusic
from emo.encoders.registry import Registry
from emo.encoders.timed import TimedEncoder
from emo.errors import EmoError
from emo.progress import Progress, quiet
from emo.studies.tracking_tables import table
from emo.tracking import Live, track
from emo.tracking.genres import cluster
from emo.tracking.live import TRACKER
from emo.tracking.method import STEP
from emo.tracking.metrics import averaged, banded_scores, halfway_seconds
from emo.tracking.tracker import SHIPPED
from emo.tracking.training import ratings_of

PART = 20  # seconds of each clip in a splice, which puts the cut in the middle of an encoder's window


def _final(registry: Registry, encoders: Sequence[str], clip: Clip, **options: Any) -> dict[str, Any]:
    result = deque(track(registry, clip, encoders=encoders, **options), 1)[0]
    if result["skipped"]:
        raise EmoError(result["skipped"][0])
    return result


def listen(registry: Registry, clip: Clip) -> dict[str, Any]:
    """The clip played to `Live`, with a point for every step: gaps are bridged."""
    live, (samples, rate) = Live(registry), clip.sound
    for start in range(0, len(samples), 10 * rate):
        result = live.feed(samples[start : start + 10 * rate], rate)
    time = np.arange(0, result["seconds"], STEP)
    keys = ("valence", "arousal", "valence_band", "arousal_band")
    return {key: np.interp(time, result["time"], result[key]) for key in keys}


def _score(ratings: np.ndarray, result: dict[str, Any]) -> np.ndarray:
    points, bands = (np.c_[result[f"valence{end}"], result[f"arousal{end}"]][: len(ratings)] for end in ("", "_band"))
    return banded_scores(ratings[: len(points)], points, bands)


def _accuracy(final: Callable, songs: Sequence[emomusic.Song], progress: Progress) -> dict[str, dict]:
    """The `scores`, and the filter's `margins` over smoothed regression: their means and standard errors."""
    scores = defaultdict(list)
    for i, song in enumerate(songs):
        progress(i / len(songs), f"Tracking {song.path.name}")
        clip, results = Clip.from_file(song.path), {}
        for smooth, text in ((False, "causal"), (True, "backward pass")):
            result = final(clip, smooth=smooth, baselines=True)
            results[f"kbf, {text}"] = result
            shown = ["smoothed"] if smooth else result["baselines"]
            results |= {f"{name}, {text}": result["baselines"][name] for name in shown}
        results["kbf, backward pass, genre model"] = final(clip, genre=cluster(song.genre))
        for name, result in results.items():
            scores[name].append(_score(ratings_of(song), result))
    margins = {}
    for text in ("causal", "backward pass"):
        margin = np.subtract(scores[f"kbf, {text}"], scores[f"smoothed, {text}"])[:, :3]
        margins[text] = np.stack([margin.mean(0), sem(margin)], axis=-1).round(4).tolist()
    return {"scores": {name: averaged(found) for name, found in scores.items()}, "margins": margins}


def splices(songs: Sequence[emomusic.Song], pairs: int) -> list[Clip]:
    """The calmest clips cut to the fiercest, then the same pairs the other way round."""
    ranked, rate = sorted(songs, key=lambda song: song.point[1]), TimedEncoder.rate
    parts = [Clip.from_file(song.path).at(rate)[: PART * rate] for song in ranked[:pairs] + ranked[-pairs:]]
    return [Clip.from_samples(np.r_[part, parts[i - pairs]], rate) for i, part in enumerate(parts)]


def _cuts(results: Sequence[dict[str, Any]]) -> dict[str, list[float]]:
    """Halfway lies between arousal 5 to 10 s before the cut and arousal in the splice's last 5 s."""
    curves, cut = np.array([result["arousal"] for result in results]), round(PART / STEP)
    seconds = halfway_seconds(curves, cut, curves[:, cut - 20 : cut - 10].mean(1), curves[:, -10:].mean(1))
    return dict(zip(("up", "down"), seconds.reshape(2, -1).tolist(), strict=True))


def run(registry: Registry, progress: Progress = quiet, pairs: int = 10, live_clips: int = 15) -> dict[str, Any]:
    """Live mode is slow to score, so it gets `live_clips` clips, with the causal filter on the same files beside it."""
    songs = [song for song in emomusic.load(progress) if song.split == "test"]
    spliced, trackers = splices(songs, pairs), {}
    for name, encoders in SHIPPED.items():
        final = partial(_final, registry, encoders)
        ways: dict[str, dict] = {
            "Filter, backward pass": {},
            "Filter, causal": {"smooth": False},
            "Smoothed regression, causal": {"smooth": False, "method": "smoothed"},
        }
        cuts = {text: _cuts([final(clip, **options) for clip in spliced]) for text, options in ways.items()}
        trackers[name] = {"encoders": list(encoders), "cuts": cuts} | _accuracy(final, songs, progress)
    progress(1, "Playing clips to live mode")
    some = [(ratings_of(song), Clip.from_file(song.path)) for song in songs[:: len(songs) // live_clips]]
    heard = list(SHIPPED[TRACKER])
    scores = {
        "kbf, live": averaged([_score(ratings, listen(registry, clip)) for ratings, clip in some]),
        "kbf, causal on the file": averaged([_score(y, _final(registry, heard, c, smooth=False)) for y, c in some]),
    }
    cuts = {"Filter, live": _cuts([listen(registry, clip) for clip in spliced])}
    trackers[f"live mode, {len(some)} clips"] = {"encoders": heard, "scores": scores, "cuts": cuts}
    return {"clips": len(songs), "trackers": trackers}


def report(result: dict[str, Any]) -> str:
    def spread(seconds: Sequence[float]) -> str:
        return f"{np.median(seconds):.1f} s; {sum(s <= 4 for s in seconds)} of {len(seconds)} within 4 s"

    parts = [f"# Tracking on Emomusic's {result['clips']} test clips", "Cells are arousal / valence, averaged by song."]
    for name, found in result["trackers"].items():
        cuts = ["| Median time to halfway | Calm to fierce | Fierce to calm |", "| --- | --- | --- |"]
        cuts += [f"| {text} | {spread(cut['up'])} | {spread(cut['down'])} |" for text, cut in found["cuts"].items()]
        parts += [f"## {name} ({', '.join(found['encoders'])})", table(found["scores"]), "\n".join(cuts)]
        if "margins" in found:
            lines = ["| The filter less smoothed regression | r | RMSE | CCC |", "| --- | --- | --- | --- |"]
            for text, margins in found["margins"].items():
                cells = (" / ".join(f"{mean:+.3f} ± {error:.3f}" for mean, error in axes[::-1]) for axes in margins)
                lines.append(f"| {text} | {' | '.join(cells)} |")
            parts.append("\n".join(lines))
    return "\n\n".join(parts) + "\n"
