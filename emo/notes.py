"""Music as an array of notes, and MIDI files in and out.

Times are in seconds and notes are in order of onset. The sustain pedal is part of a note's length.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from emo.audio import check_file
from emo.errors import EmoError, numbers

NOTE = np.dtype([("start", "f4"), ("length", "f4"), ("pitch", "i2"), ("velocity", "i2"), ("program", "i2")])
DRUMS = 128  # the program of percussion; the others are General MIDI's
MAX_BYTES = 10 * 2**20
MAX_SECONDS = 30 * 60
MAX_NOTES = 200_000


def make(
    start: ArrayLike, length: ArrayLike, pitch: ArrayLike, velocity: ArrayLike, program: ArrayLike = 0
) -> np.ndarray:
    """Notes from their columns, any of which may be one value for all."""
    notes = np.rec.fromarrays(np.broadcast_arrays(start, length, pitch, velocity, program), NOTE)
    return np.asarray(notes[np.lexsort((notes["pitch"], notes["start"]))]).view(NOTE)


def from_rows(rows: object) -> np.ndarray:
    """Notes from a list of [start, length, pitch, velocity, program], as a page or a script sends them."""
    table = numbers("notes", rows, [0, 0, 0, 1, 0], [MAX_SECONDS, MAX_SECONDS, 127, 127, DRUMS], MAX_NOTES)
    return make(*table.T)


def end(notes: np.ndarray) -> float:
    return float((notes["start"] + notes["length"]).max(initial=0))


def excerpt(notes: np.ndarray, start: float, seconds: float) -> np.ndarray:
    """The notes that begin in that span, with times counted from its start."""
    part = notes[(notes["start"] >= start) & (notes["start"] < start + seconds)]
    part["start"] -= start
    return part


def _unwrapped(content: bytes) -> bytes:
    """Without the RIFF header that Windows programs put before some MIDI files."""
    return content[20:] if content[8:16] == b"RMIDdata" else content


def is_midi(path: Path) -> bool:
    """By content, whatever the name says."""
    with path.open("rb") as file:
        return _unwrapped(file.read(24)).startswith(b"MThd")


def _cut_at_repeats(notes: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The lengths that give these ends, unless the same key is struck again before."""
    by_key = np.lexsort((notes["start"], notes["pitch"], notes["program"]))
    first, second = by_key[:-1], by_key[1:]
    key = notes["program"].astype(int) * 128 + notes["pitch"]
    again = (key[first] == key[second]) & (notes["start"][second] > notes["start"][first])
    ends[first[again]] = np.minimum(ends[first[again]], notes["start"][second[again]])
    return ends - notes["start"]


def released(notes: np.ndarray) -> np.ndarray:
    """The notes with no key held when it is struck again, which MIDI cannot express."""
    out = notes.copy()
    out["length"] = _cut_at_repeats(notes, notes["start"] + notes["length"])
    return out


def _sustained(notes: np.ndarray, controls: dict[str, np.ndarray]) -> np.ndarray:
    """Lengths that last until the pedal lifts."""
    order = np.argsort(controls["time"], kind="stable")
    pedal = order[controls["number"][order] == 64]
    times, down = controls["time"][pedal], controls["value"][pedal] >= 64
    ends = notes["start"] + notes["length"]
    held = np.r_[False, down][np.searchsorted(times, ends, "right")]
    lifts = np.r_[times[~down], ends.max()]
    return _cut_at_repeats(notes, np.where(held, lifts[np.searchsorted(lifts[:-1], ends, "right")], ends))


def read_midi(path: Path, name: str | None = None) -> np.ndarray:
    check_file(path, name or path.name, MAX_BYTES)
    return parse_midi(path.read_bytes(), name or path.name)


def parse_midi(content: bytes, name: str) -> np.ndarray:
    import symusic

    try:
        score: Any = symusic.Score.from_midi(_unwrapped(content), "second", sanitize_data=True)
    except (RuntimeError, ValueError, IndexError, OverflowError) as error:
        raise EmoError(f"{name}: cannot be read as MIDI") from error
    if not score.ticks_per_quarter:
        raise EmoError(f"{name}: cannot be read as MIDI")
    if not score.note_num():
        raise EmoError(f"{name}: has no notes")
    if score.note_num() > MAX_NOTES:
        raise EmoError(f"{name}: has more than the limit of {MAX_NOTES:,} notes")
    tracks = []
    for track in (track for track in score.tracks if len(track.notes)):
        raw = track.notes.numpy()
        part = make(
            raw["time"], raw["duration"], raw["pitch"], raw["velocity"], DRUMS if track.is_drum else track.program
        )
        part["length"] = _sustained(part, track.controls.numpy())
        tracks.append(part)
    notes = np.sort(np.concatenate(tracks), order=["start", "pitch"])
    if notes["start"].min() < 0 or not end(notes) <= MAX_SECONDS:
        raise EmoError(f"{name}: longer than the limit of {MAX_SECONDS // 60} minutes")
    return notes
