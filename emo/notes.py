"""Music as an array of notes, and the notes of a MIDI file.

Times are in seconds and notes are in order of onset. The pedals are part of a note's length.
"""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from emo.audio import check_file
from emo.errors import EmoError, numbers
from emo.midi import keys, programs, smf

NOTE = np.dtype([("start", "f4"), ("length", "f4"), ("pitch", "i2"), ("velocity", "i2"), ("program", "i2")])
DRUMS = 128  # the program of percussion; the others are General MIDI's
MAX_BYTES = 10 * 2**20
MAX_SECONDS = 30 * 60
MAX_NOTES = 200_000
MAX_CHANGES = 200_000  # of instrument
MAX_RESETS = 1000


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


def released(notes: np.ndarray) -> np.ndarray:
    """The notes with no key held when it is struck again, which MIDI cannot express."""
    by_key = np.lexsort((notes["start"], notes["pitch"], notes["program"]))
    first, second = by_key[:-1], by_key[1:]
    key = notes["program"].astype(int) * 128 + notes["pitch"]
    again = (key[first] == key[second]) & (notes["start"][second] > notes["start"][first])
    ends = notes["start"] + notes["length"]
    ends[first[again]] = np.minimum(ends[first[again]], notes["start"][second[again]])
    out = notes.copy()
    out["length"] = ends - notes["start"]
    return out


def is_midi(path: Path) -> bool:
    """By content, whatever the name says."""
    with path.open("rb") as file:
        return smf.unwrapped(file.read(24)).startswith(b"MThd")


def _messages(content: bytes, name: str) -> np.ndarray:
    try:
        messages, sysex = smf.read(content)
    except smf.Malformed as error:
        raise EmoError(f"{name}: cannot be read as MIDI") from error
    count = np.count_nonzero(messages["kind"] == smf.NOTE_ON)
    if not count:
        raise EmoError(f"{name}: has no notes")
    if count > MAX_NOTES:
        raise EmoError(f"{name}: has more than the limit of {MAX_NOTES:,} notes")
    if np.count_nonzero(programs.is_setup(messages)) > MAX_CHANGES:
        raise EmoError(f"{name}: has more than the limit of {MAX_CHANGES:,} program, bank and system messages")
    if sum(map(programs.is_reset, sysex)) > MAX_RESETS:
        raise EmoError(f"{name}: has more than the limit of {MAX_RESETS:,} system resets")
    return programs.resolved(messages, sysex)


def _performance(content: bytes, name: str) -> keys.Performance:
    played = keys.performance(_messages(content, name))
    if not len(played.end):
        raise EmoError(f"{name}: has no notes that can be heard, since their channels are muted")
    if played.end.max() > MAX_SECONDS:
        raise EmoError(f"{name}: longer than the limit of {MAX_SECONDS // 60} minutes")
    return played


def _notes(played: keys.Performance) -> np.ndarray:
    struck = played.messages.take(played.strike)
    start, pitch, velocity = struck["time"], struck["number"], struck["value"]
    length = played.end - start
    program = np.where(played.bank == programs.DRUM_BANK, DRUMS, played.program)
    ties = np.lexsort((program, velocity, length))  # so that the order of channels makes no difference
    return make(start[ties], length[ties], pitch[ties], velocity[ties], program[ties])


def read_performance(path: Path, name: str) -> keys.Performance:
    check_file(path, name, MAX_BYTES)
    return _performance(path.read_bytes(), name)


def read_midi(path: Path, name: str | None = None) -> np.ndarray:
    return _notes(read_performance(path, name or path.name))


def parse_midi(content: bytes, name: str) -> np.ndarray:
    return _notes(_performance(content, name))
