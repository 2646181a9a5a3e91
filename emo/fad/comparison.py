"""The public jobs: compare sets, save a set's statistics, and score single clips."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.fad import chance, clips, saved
from emo.fad.distance import Gaussian, frechet, unrelated
from emo.fad.measuring import Panel, unusable
from emo.fad.pairing import Pair, pair_up
from emo.fad.sets import MAX_SETS, MusicSet
from emo.fad.statistics import Measured
from emo.fad.verdict import outdated_note, pooled_note, verdict
from emo.progress import Progress, part, quiet

Result = dict[str, Any]


def compare(
    registry: Registry, sets: Sequence[MusicSet], encoders: Sequence[str] | None = None, progress: Progress = quiet
) -> list[Result]:
    """One result for each pair that `pair_up` gives, all with the same encoders; docs/fad.md lists the keys."""
    if not 2 <= len(sets) <= MAX_SETS:
        raise EmoError(
            f"a comparison takes 2 to {MAX_SETS} sets, or one zip or folder with a folder for each, not {len(sets)}"
        )
    panel, pairs = Panel(registry, sets, encoders), pair_up(sets)
    files = sum(len(each.members) for each in sets)
    measuring = files / (files + len(pairs))
    measured = _measure(panel, pairs, part(progress, 0, measuring, "Embedding"))
    pairs = [(a, b) for a, b in pairs if a in measured and b in measured]
    results = []
    for done, (a, b) in enumerate(pairs):
        part(progress, measuring, 1 - measuring, "Distance")(done / len(pairs), f"{a.name} and {b.name}")
        result = judge((a.name, b.name), (measured[a], measured[b]), panel.names)
        notes = _notes(panel, [a, b])
        results.append(
            result
            | {
                "verdict": " ".join([result["verdict"], *notes]),
                "notes": notes,
                "reference": {"a": a.reference, "b": b.reference},
                "folder_of": {"a": a.whole and a.whole.name, "b": b.whole and b.whole.name},
                "skipped_encoders": dict(panel.skipped),
            }
        )
    progress(1.0, "Done")
    return results


def _measure(panel: Panel, pairs: Sequence[Pair], progress: Progress) -> dict[MusicSet, Measured]:
    """Each set of the pairs. One with no usable file is left out while any pair remains, and the next tells why."""
    sets = list(dict.fromkeys(music for pair in pairs for music in pair))
    sizes = np.array([len(music.members) + 1 for music in sets])
    shares = (sizes / sizes.sum()).tolist()
    measured: dict[MusicSet, Measured] = {}
    faults: dict[MusicSet, list[str]] = {}
    for n, music in enumerate(sets):
        own = panel.measure_usable(music, part(progress, sum(shares[:n]), shares[n], music.name))
        if own.statistics:
            measured[music] = own
            continue
        faults[music] = own.skipped
        if all(a in faults or b in faults for a, b in pairs):
            raise unusable(music.whole or music, [fault for each in faults.values() for fault in each])
    untold = [fault for music, own in faults.items() if music.whole not in measured for fault in own]
    if untold:
        first = next(music for pair in pairs if not set(pair) & set(faults) for music in pair if not music.reference)
        measured[first] = replace(measured[first], skipped=[*measured[first].skipped, *dict.fromkeys(untold)])
    for name in panel.names:
        if len({len(each.statistics[name].gaussian.mean) for each in measured.values()}) > 1:
            panel.skip([name], f"the sets' statistics for {name} differ in their number of dimensions")
    return measured


def _notes(panel: Panel, sets: Sequence[MusicSet]) -> list[str]:
    pooled = [pooled_note(music) for music in sets if music.folders]
    return pooled + [outdated_note(music) for music in sets if music.saved and panel.outdated(music.saved)]


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if len(known) == len(values) else None


def judge(names: tuple[str, str], sides: tuple[Measured, Measured], encoders: Sequence[str]) -> Result:
    """Everything that is said of one pair."""
    pairs = [(sides[0].statistics[name], sides[1].statistics[name]) for name in encoders]
    with_clips = all(side.clips for side in sides)
    pool = chance.Pool.of(pairs)
    p, each_p = chance.permutation_test(pairs, pool) if with_clips and pool.testable else (None, [None] * len(pairs))
    fads = [frechet(a.gaussian, b.gaussian) for a, b in pairs]
    knives = [chance.jackknife(a, b, fad) for (a, b), fad in zip(pairs, fads, strict=True)]
    fewest = pool.inside.sum(1).min() if with_clips else 0
    each: list[Result] = [
        {
            "fad": fad,
            "share": fad / sum(fads) if sum(fads) else 1 / len(fads),
            "scale_free": fad / unrelated(a.gaussian, b.gaussian) if fad else 0.0,
            "fad_inf": knife.fad_inf if knife and fewest >= chance.FAD_INF_CLIPS else None,
            "interval": chance.interval(fad, knife.replicates) if knife else None,
            "chance": chance.chance_level(a, b, pool) if fewest >= chance.CHANCE_CLIPS else None,
            "p": own_p,
        }
        for (a, b), fad, knife, own_p in zip(pairs, fads, knives, each_p, strict=True)
    ]
    average, replicates = float(np.mean(fads)), [knife.replicates for knife in knives if knife]
    by_side = dict(zip("ab", sides, strict=True))
    result: Result = {
        "a": names[0],
        "b": names[1],
        "average": average,
        "distinguishable": p is not None and p <= chance.LEVEL,
        "p": p,
        "interval": chance.interval(average, np.mean(replicates, 0)) if replicates else None,
        **{key: _mean([own[key] for own in each]) for key in ("chance", "scale_free", "fad_inf")},
        "encoders": dict(zip(encoders, each, strict=True)),
        "counts": {key: side.clips and len(side.clips) for key, side in by_side.items()},
        "distinct": {k: s.clips and int(own.sum()) for (k, s), own in zip(by_side.items(), pool.inside, strict=True)},
        "shared": pool.shared if with_clips else None,
        "skipped_files": {key: side.skipped for key, side in by_side.items()},
    }
    return result | {"verdict": verdict(result), "clips": _clip_entries(by_side, pairs)}


def _clip_entries(sides: dict[str, Measured], pairs: chance.Pairs) -> list[Result]:
    """Those that add most come first."""
    labels = [
        {"set": key, "name": name, "member": side.members and side.members[n]} if side.clips else None
        for key, side in sides.items()
        for n, name in enumerate(side.clips or [""])
    ]
    numbers = np.column_stack([*clips.scores(pairs), clips.layout(pairs)]).tolist()
    entries: list[Result] = [
        label | dict(zip(("score", "adds", "x", "y"), own, strict=True))
        for label, own in zip(labels, numbers, strict=True)
        if label
    ]
    return sorted(entries, key=lambda entry: -entry["adds"])


def save_statistics(
    registry: Registry,
    music_set: MusicSet,
    path: Path,
    encoders: Sequence[str] | None = None,
    progress: Progress = quiet,
) -> Result:
    """Write an .npz file that serves as a set here and in fadtk, and say what is in it and what is not."""
    panel = Panel(registry, [music_set], encoders)
    measured = panel.measure(music_set, progress)
    kept = Measured({name: measured.statistics[name] for name in panel.names}, measured.clips)
    notes = _notes(panel, [music_set])
    if not saved.save(Path(path), kept):
        notes.append("The file holds no folds, so it gives no interval and no FAD-inf.")
    return {
        "encoders": panel.names,
        "count": measured.clips and len(measured.clips),
        "skipped_files": measured.skipped,
        "skipped_encoders": panel.skipped,
        "notes": notes,
    }


def clip_fads(
    registry: Registry,
    music_set: MusicSet,
    against: MusicSet,
    encoders: Sequence[str] | None = None,
    progress: Progress = quiet,
) -> list[Result]:
    """fadtk's per-song scores: a row for each file, with its full FAD to `against` under each encoder, or its fault."""
    if music_set.saved:
        raise EmoError(f"{music_set.name}: statistics hold no sound to score")
    panel = Panel(registry, [music_set, against], encoders)
    target = panel.measure(against, part(progress, 0, 0.5, against.name)).statistics
    skipped: list[str] = []
    found: dict[int, dict[str, float]] = {}
    for places, rows in panel.walk(music_set.members, skipped, part(progress, 0.5, 0.5, music_set.name)):
        fads = {name: frechet(Gaussian.of(array), target[name].gaussian) for name, array in rows.items()}
        found |= dict.fromkeys(places, fads)
    scored = [
        {"file": music_set.members[place].name, **{name: found[place][name] for name in panel.names}}
        for place in sorted(found)
    ]
    faults = [{"skipped": fault} for fault in (*sorted(skipped), *dict.fromkeys(panel.skipped.values()))]
    return [*scored, *faults, *({"note": note} for note in _notes(panel, [against]))]
