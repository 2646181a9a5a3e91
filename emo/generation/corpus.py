"""Training music with an emotion at every note, from the public data sets or from a user's own files."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter1d
from scipy.stats import rankdata

from emo import cache
from emo.datasets import emopia, lakh, pianos, vgmidi
from emo.errors import EmoError
from emo.generation.batches import Piece
from emo.generation.controls import STYLES
from emo.generation.labeller import SPAN, Labeller, attributes
from emo.generation.tokens import tidy
from emo.notes import read_midi
from emo.progress import Progress, quiet
from emo.tables import read_table

MIN_NOTES = 16
VGMIDI_GAIN = 2  # means over 30 raters span only half of the plane


@dataclass(frozen=True)
class Corpus:
    pieces: list[Piece]
    typical: np.ndarray | None = None  # (4, attributes): EmoGen's bits for each quadrant


def _held_out(name: str) -> bool:
    return zlib.crc32(name.encode()) % 40 == 0


def _read(paths: Sequence[Path], band: bool, progress: Progress) -> Iterator[tuple[int, np.ndarray]]:
    """The index and tidy notes of each public file that can be used."""
    for index, path in enumerate(paths):
        progress(index / len(paths), "Reading MIDI")
        key = f"notes/3/{band}/{path}/{path.stat().st_mtime_ns}"
        if (notes := cache.get(key)) is None:
            try:
                notes = tidy(read_midi(path), band)
            except EmoError:
                continue
            cache.put(key, notes)
        if len(notes) >= MIN_NOTES:
            yield index, notes


def _each_second(notes: np.ndarray, point: Sequence[float]) -> np.ndarray:
    return np.tile(point, (int(notes["start"][-1]) + 1, 1))


def emopia_notes(progress: Progress = quiet) -> list[tuple[emopia.Piece, np.ndarray]]:
    clips = emopia.load(progress)
    return [(clips[i], notes) for i, notes in _read([clip.path for clip in clips], False, progress)]


def piano(progress: Progress = quiet) -> Corpus:
    """All the piano data but EMOPIA's test clips. What people did not label is model-labelled."""
    clips = [(clip, notes, attributes(notes)) for clip, notes in emopia_notes(progress) if clip.split != "test"]
    train = [(rows, clip.quadrant) for clip, _, rows in clips if clip.split == "train"]
    labeller = Labeller.fit([rows for rows, _ in train], np.array([quadrant for _, quadrant in train]))
    pieces = [
        Piece(notes, labeller.points(rows, clip.quadrant), "emopia", clip.split == "val", labeller.bits(rows))
        for clip, notes, rows in clips
    ]
    files = [(source.name, path, None) for source in pianos.SOURCES for path in pianos.load(source, progress)]
    games = [("vgmidi" if p.ratings is None else "vgmidi-rated", p.path, p.ratings) for p in vgmidi.load(progress)]
    others = [*files, *games]
    for index, notes in _read([path for _, path, _ in others], False, progress):
        (style, path, ratings), rows = others[index], attributes(notes)
        points = labeller.points(rows)
        if ratings is not None:
            rated = [np.interp(np.arange(len(rows)), ratings[:, 0], axis) for axis in ratings[:, 1:].T]
            points = np.clip(np.column_stack(rated) * VGMIDI_GAIN, -1, 1)
        pieces.append(Piece(notes, points, style, _held_out(path.name), labeller.bits(rows)))
    return Corpus(pieces, labeller.bits(labeller.typical))


def _ranks(values: ArrayLike) -> np.ndarray:
    return rankdata(values) / np.size(values) * 2 - 1


def band(progress: Progress = quiet) -> Corpus:
    """Valence is Spotify's. Arousal joins Spotify's energy with the paper's measure, the density of notes.

    Density and velocity are taken around each second: a label that never changes within a song cannot steer.
    """
    songs = lakh.load(progress)
    found = [(songs[i], notes) for i, notes in _read([song.path for song in songs], True, progress)]
    seconds = [notes["start"].astype(int) for _, notes in found]
    sizes = [second[-1] + 1 for second in seconds]

    def around(weights: Sequence[np.ndarray | None]) -> np.ndarray:
        totals = (np.bincount(*pair).astype(float) for pair in zip(seconds, weights, strict=True))
        return np.concatenate([uniform_filter1d(total, SPAN) for total in totals])

    density = around([None] * len(found))
    velocity = around([notes["velocity"] for _, notes in found]) / (density + 1e-3)
    valence, energy = (
        np.repeat(_ranks([getattr(s, label) for s, _ in found]), sizes) for label in ("valence", "energy")
    )
    arousal = _ranks(energy + 2 * _ranks(density) + _ranks(velocity))
    points = np.split(np.column_stack([valence, arousal]), np.cumsum(sizes)[:-1])
    return Corpus(
        [Piece(notes, own, "lakh", _held_out(s.title)) for (s, notes), own in zip(found, points, strict=True)]
    )


def own(labels: Path, is_band: bool) -> Corpus:
    """From a CSV of file,valence,arousal, whose files are found from its folder. Every tenth is held out."""
    pieces = []
    for index, row in enumerate(read_table(labels, ["file", "valence", "arousal"])):
        point = [row.number(axis, -1, 1) for axis in ("valence", "arousal")]
        name = f"{row.where}: {row['file']}"
        notes = tidy(read_midi(labels.parent / row["file"].replace("\\", "/"), name), is_band)
        if len(notes) < MIN_NOTES:
            raise EmoError(f"{name}: has fewer than {MIN_NOTES} notes")
        pieces.append(Piece(notes, _each_second(notes, point), STYLES[-1 if is_band else 0], index % 10 == 9))
    if not pieces:
        raise EmoError(f"{labels.name}: names no files")
    return Corpus(pieces)
