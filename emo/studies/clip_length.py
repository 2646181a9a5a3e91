"""The part of the chance study that asks whether FAD hears the length of a clip."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from emo import notes
from emo.audio import Clip
from emo.datasets import emopia
from emo.encoders.registry import Registry
from emo.fad import compare, corpora
from emo.fad.sets import open_reference
from emo.studies import markdown
from emo.synth import notes_clip

LENGTHS = (5, 7.5, 16, 60)  # seconds


def cut(clips: Sequence[Clip], seconds: float) -> list[Clip]:
    """All of the sound, in clips of that length. A last second or less goes with the clip before it."""
    pieces = []
    for clip in clips:
        samples, rate = clip.sound
        size = round(seconds * rate)
        for number, piece in enumerate(np.split(samples, range(size, len(samples) - rate, size))):
            pieces.append(Clip.from_samples(piece, rate, f"{clip.name} {number}"))
    return pieces


def piano(count: int, seconds: float, least: float) -> list[Clip]:
    """The opening `seconds` of EMOPIA's first Q1 clips that last `least`, one a song, and are not in the reference."""
    held = {clip.name for clip in corpora.emopia_quadrants()["Q1"]}

    def openings() -> Iterator[Clip]:
        songs = set()
        for piece in emopia.load():
            if piece.quadrant == 0 and piece.path.name not in held and piece.song not in songs:
                whole = notes.read_midi(piece.path)
                start = float(whole["start"].min())
                if notes.end(whole) - start >= least:
                    songs.add(piece.song)
                    yield notes_clip(notes.excerpt(whole, start, seconds), piece.path.name, seconds)

    return list(islice(openings(), count))


def against(
    registry: Registry, reference: str, groups: corpora.Groups, encoders: Sequence[str] | None = None
) -> dict[str, dict[str, Any]]:
    """For each group of clips, each encoder's FAD to the reference, their average, and p."""
    target = open_reference(reference)
    found = {}
    for music in corpora.as_sets(groups):
        (result,) = compare(registry, [music, *target], encoders)
        fads = {name: own["fad"] for name, own in result["encoders"].items()}
        found[music.name] = {"fad": fads | {"average": result["average"]}, "p": result["p"]}
    return found


def spreads(found: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    """For each encoder, how far its largest FAD exceeds its smallest."""
    rows = [own["fad"] for own in found.values()]
    return {name: max(row[name] for row in rows) / min(row[name] for row in rows) - 1 for name in rows[0]}


def one_second_more(registry: Registry, encoders: Sequence[str] | None = None) -> dict[str, dict[str, Any]]:
    """Ten piano clips that end after 15 s, and the same that end after 16 s."""
    groups = {f"{seconds} s": piano(10, seconds, 16) for seconds in (15, 16)}
    return against(registry, "emopia-Q1", groups, encoders)


def run(registry: Registry, encoders: Sequence[str] | None = None) -> dict[str, Any]:
    def recut(clips: Sequence[Clip], lengths: Sequence[float]) -> corpora.Groups:
        return {f"{seconds:g} s": cut(clips, seconds) for seconds in lengths}

    minutes = recut(piano(4, 60, 60), LENGTHS)
    songs = corpora.emomusic_quadrants(split="test")["Q3"][:5]
    recordings = recut(songs, LENGTHS[:-1]) | {"45 s": songs}
    return {
        "4 minutes of EMOPIA Q1 against emopia-Q1": against(registry, "emopia-Q1", minutes, encoders),
        "5 Emomusic Q3 clips against emomusic-Q4": against(registry, "emomusic-Q4", recordings, encoders),
        "Openings of 10 EMOPIA Q1 clips against emopia-Q1": one_second_more(registry, encoders),
    }


def report(result: Mapping[str, Any]) -> str:
    tables = []
    for title, found in result.items():
        rows = [
            [name, *(f"{own['fad'][name]:.1f}" for own in found.values()), f"{spread:.0%}"]
            for name, spread in spreads(found).items()
        ]
        tables.append(markdown.table([title, *found, "Largest over smallest"], rows))
    return "\n\n".join(tables)
