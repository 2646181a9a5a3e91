"""The labelled public sets as sets of music, and the built-in references that are made from them."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from emo import notes
from emo.affect import CLUSTERS, QUADRANTS, quadrant
from emo.audio import Clip
from emo.datasets import emomusic, emopia, mirex
from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.fad import saved
from emo.fad.measuring import Panel
from emo.fad.sets import REFERENCES, Member, MusicSet, reference_file
from emo.progress import Progress, part, quiet
from emo.synth import notes_clip

EXCERPTS = 64  # of each EMOPIA quadrant
EXCERPT_SECONDS = 15.0

Groups = dict[str, list[Clip]]


def emomusic_quadrants(progress: Progress = quiet, split: str | None = None) -> Groups:
    songs = [song for song in emomusic.load(progress) if split in (None, song.split)]
    return {name: [Clip.from_file(song.path) for song in songs if quadrant(song.point) == name] for name in QUADRANTS}


def mirex_clusters(progress: Progress = quiet) -> Groups:
    songs = mirex.load(progress)
    return {
        f"C{n + 1}": [Clip.from_file(song.path) for song in songs if song.cluster == n] for n in range(len(CLUSTERS))
    }


def emopia_quadrants(count: int = EXCERPTS, seconds: float = EXCERPT_SECONDS, progress: Progress = quiet) -> Groups:
    """The opening seconds of `count` clips of each quadrant, from as many songs. A smaller count gives the first."""
    groups: Groups = {name: [] for name in QUADRANTS}
    songs = set()
    for piece in sorted(emopia.load(progress), key=lambda piece: hashlib.sha256(piece.path.name.encode()).digest()):
        group = groups[QUADRANTS[piece.quadrant]]
        if len(group) < count and (piece.quadrant, piece.song) not in songs:
            whole = notes.read_midi(piece.path)
            start = float(whole["start"].min())
            if notes.end(whole) - start >= seconds:
                group.append(notes_clip(notes.excerpt(whole, start, seconds), piece.path.name, seconds))
                songs.add((piece.quadrant, piece.song))
    return groups


def as_sets(groups: Groups) -> list[MusicSet]:
    return [MusicSet(name, [Member(clip.name, given=clip) for clip in clips]) for name, clips in groups.items()]


def build_references(
    registry: Registry, checkpoints: Path, encoders: Sequence[str] | None = None, progress: Progress = quiet
) -> None:
    """Write all of REFERENCES under `checkpoints`. Those under `paths.home_dir()` replace the shipped ones."""
    sets = as_sets(emomusic_quadrants(progress)) + as_sets(emopia_quadrants(progress=progress))
    panel, measured = Panel(registry, sets, encoders), []
    for done, (name, music) in enumerate(zip(REFERENCES, sets, strict=True)):
        measured.append(panel.measure(music, part(progress, done / len(sets), 1 / len(sets), name)))
        if faults := [*panel.skipped.values(), *measured[-1].skipped]:
            raise EmoError(f"the references were left as they are: {faults[0]}")
    for name, statistics in zip(REFERENCES, measured, strict=True):
        saved.save(checkpoints / reference_file(name), statistics, compact=True)
