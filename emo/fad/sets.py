"""Sets of music, from folders, zips, files, clips, saved statistics and the built-in references."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePath

import numpy as np
import soundfile

from emo.affect import QUADRANTS
from emo.audio import Clip, check_file
from emo.errors import EmoError
from emo.fad import saved
from emo.fad.archives import DAMAGED, DamagedZip, Entry, Reader, is_stray, is_zip, shown
from emo.fad.statistics import Measured
from emo.notes import is_midi
from emo.paths import checkpoint
from emo.synth import midi_clip

CORPORA = ("emomusic", "emopia")
REFERENCES = tuple(f"{corpus}-{quadrant}" for corpus in CORPORA for quadrant in QUADRANTS)
MAX_SETS = 16
_BROWSERS_PLAY = (".wav", ".mp3", ".flac")

Source = Path | str | tuple[str, Sequence[Path | str | Clip]]


@dataclass(frozen=True)
class Member:
    """One piece of a set: an audio or MIDI file, a clip, or the reason why it could not be unpacked."""

    name: str
    path: Path | None = None
    given: Clip | None = None
    fault: str = ""

    def clip(self) -> Clip:
        """A new clip, so that its samples are freed with it."""
        if given := self.given:
            return Clip(self.name, given.digest, lambda: copy.copy(given).sound)
        if self.path is None:
            raise EmoError(f"{self.name}: {self.fault}")
        check_file(self.path, self.name)
        return (midi_clip if is_midi(self.path) else Clip.from_file)(self.path, self.name)

    def playable(self, folder: Path) -> Path:
        """A file that any browser plays: the member's own, or else one written under `folder`."""
        if self.path and self.path.suffix.lower() in _BROWSERS_PLAY and not is_midi(self.path):
            return self.path
        clip = self.clip()
        target = folder / f"{hashlib.sha256(clip.digest.encode()).hexdigest()[:24]}.flac"
        if not target.exists():
            samples, rate = clip.sound
            folder.mkdir(parents=True, exist_ok=True)
            soundfile.write(target, np.clip(samples, -1, 1), rate, "PCM_16")
        return target


@dataclass(frozen=True, eq=False)
class MusicSet:
    name: str
    members: list[Member] = field(default_factory=list)
    saved: Measured | None = None  # in place of members
    reference: bool = False
    whole: MusicSet | None = None  # the set that this is one folder of

    @cached_property
    def folders(self) -> dict[str, list[int]]:
        """The places of the files in each folder, at the first level that has several. "" is for those beside them."""
        names = (self.saved.clips or []) if self.saved else ["" if each.given else each.name for each in self.members]
        paths = [name.split("/")[:-1] for name in names]
        for depth in range(max(map(len, paths), default=0)):
            if len({path[depth] for path in paths if len(path) > depth}) > 1:
                groups: dict[str, list[int]] = {}
                for place, path in enumerate(paths):
                    groups.setdefault(path[depth] if len(path) > depth else "", []).append(place)
                return groups
        return {}

    def by_folder(self) -> dict[str, MusicSet]:
        """One set for each of `folders`. Saved statistics cannot be split."""
        if self.saved:
            return {}
        names = {folder: f"{self.name}/{folder}" for folder in self.folders} | {"": f"{self.name} (loose files)"}
        return {
            folder: MusicSet(names[folder], [self.members[place] for place in places], whole=self)
            for folder, places in self.folders.items()
        }


def reference_file(name: str) -> str:
    return f"references/{name}.npz"


def open_sets(sources: Sequence[Source], scratch: Path, split: bool = True) -> list[MusicSet]:
    """The sets that the sources give, under distinct names. Zips unpack under `scratch`, which the caller removes.

    A `Path` is a folder, a zip, saved statistics or one piece. A `str` is one of REFERENCES or CORPORA, and is never
    taken for a path. A pair is a name and what the set holds: paths of any of those kinds, and clips. A lone folder or
    zip gives one set for each folder in it, if it has several and `split` is true.
    """
    if len(sources) > MAX_SETS:
        raise EmoError(f"{len(sources)} sets are more than the limit of {MAX_SETS}")
    reader, sets = Reader(scratch), []
    for source in sources:
        if isinstance(source, str):
            sets += open_reference(source)
        elif isinstance(source, Path):
            if not source.exists():
                raise EmoError(f"{shown(str(source))}: no such file or folder")
            whole = source.absolute() if source.name not in ("", "..") else source.resolve()
            sets.append(_open(whole.name if whole.is_dir() else whole.stem, [source], reader))
        elif isinstance(source, tuple | list) and len(source) == 2 and isinstance(source[1], tuple | list):
            sets.append(_open(str(source[0]), source[1], reader))
        else:
            raise EmoError(f"a set is a path, a reference's name or a (name, files) pair, not {source!r:.60}")
    if split and len(sets) == 1:
        folders = sets[0].by_folder()
        sets = [MusicSet(name or each.name, each.members) for name, each in folders.items()] or sets
    names: list[str] = []
    for each in sets:
        numbered = (each.name if n == 1 else f"{each.name} ({n})" for n in range(1, len(sets) + 1))
        names.append(next(name for name in numbered if name not in names))
    return [replace(each, name=name) for each, name in zip(sets, names, strict=True)]


def open_reference(name: str) -> list[MusicSet]:
    if name not in (*CORPORA, *REFERENCES):
        raise EmoError(f"there is no reference {name!r:.60}; choose from {', '.join((*CORPORA, *REFERENCES))}")
    chosen = [each for each in REFERENCES if each.startswith(name)]
    return [MusicSet(each, saved=saved.load(checkpoint(reference_file(each))), reference=True) for each in chosen]


def _open(name: str, items: Sequence[Path | str | Clip], reader: Reader) -> MusicSet:
    name, members = shown(name), []
    for item in items:
        if isinstance(item, Clip):
            reader.count(name, 1)
            members.append(Member(item.name, given=item))
            continue
        if not isinstance(item, Path | str):
            raise EmoError(f"{name}: holds {item!r:.60}, which is neither a path nor a clip")
        path = Path(item)
        if path.is_file() and saved.holds_statistics(path):
            if len(items) > 1:
                raise EmoError(f"{path.name}: saved statistics are a whole set, and cannot be mixed with other files")
            return MusicSet(name, saved=saved.load(path))
        entries = _entries(path, reader) if len(items) == 1 else _among_others(path, reader)
        members += [Member(entry.name, entry.path, fault=entry.fault) for entry in entries]
    if not members:
        raise EmoError(f"{name}: holds no audio or MIDI files")
    return MusicSet(name, members)


def _entries(path: Path, reader: Reader) -> list[Entry]:
    if path.is_dir():
        return reader.folder(path)
    if is_zip(path):
        return reader.zip(path)
    reader.count(shown(path.name), 1)
    return [Entry(shown(path.name), path)]


def _among_others(path: Path, reader: Reader) -> list[Entry]:
    """One of several things in a set. A folder or zip keeps its name, and a picture or a text is passed over."""
    if not path.is_dir() and is_stray(PurePath(path.name)):
        return []
    try:
        entries = _entries(path, reader)
    except DamagedZip:
        return [Entry(shown(path.name), None, DAMAGED)]
    folder = shown(path.name if path.is_dir() else path.stem)
    return [entry if entry.path == path else replace(entry, name=f"{folder}/{entry.name}") for entry in entries]
