"""Notes as rows of five classes: the gap since the last onset, part, pitch relative to the key, length, velocity."""

import numpy as np

from emo import harmony
from emo.notes import DRUMS, make

GAP, PART, PITCH, LENGTH, VELOCITY = range(5)
PARTS = ("Drums", "Bass", "Piano", "Guitar", "Strings")  # the order within a chord
PROGRAMS = np.array([DRUMS, 33, 0, 27, 48])
PIANO = PARTS.index("Piano")
GAPS = np.r_[0:100, 100:200:5, 200:401:25] / 100
LENGTHS = np.geomspace(0.04, 8, 40)
VELOCITIES = np.arange(2, 128, 4)
SIZES = (len(GAPS), len(PARTS), 128, len(LENGTHS), len(VELOCITIES))
START = np.array(SIZES)  # one class past the end of each field
CHORD = 0.03  # onsets closer than this are one
ROLLED = 0.15  # the longest that a chord is rolled; a longer run of close onsets is a glissando


def _nearest(grid: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted((grid[1:] + grid[:-1]) / 2, values)


def parts(notes: np.ndarray) -> np.ndarray:
    """Keyboards are piano, and what is neither drums, guitar nor bass is strings."""
    return np.array([2, 3, 1, 4, 0])[np.searchsorted([24, 32, 40, DRUMS], notes["program"], "right")]


def tidy(notes: np.ndarray, band: bool) -> np.ndarray:
    """The notes on the model's instruments, chords struck together and in order, and no note doubled."""
    notes = notes[(notes["program"] < 112) | (notes["program"] == DRUMS)] if band else notes[notes["program"] != DRUMS]
    part = parts(notes) if band else np.full(len(notes), PIANO)
    first = np.diff(notes["start"], prepend=-1) > CHORD - 1e-3
    into_run = notes["start"] - notes["start"][first][np.cumsum(first) - 1]
    first |= np.diff(into_run // ROLLED, prepend=0) > 0
    chord = np.cumsum(first) - 1
    _, kept = np.unique((chord * len(PARTS) + part) * 128 + notes["pitch"], return_index=True)
    tidied = notes[kept]
    tidied["start"], tidied["program"] = notes["start"][first][chord[kept]], PROGRAMS[part[kept]]
    return tidied


def chroma_weights(notes: np.ndarray) -> np.ndarray:
    return np.minimum(notes["length"], 1.5) * (notes["program"] != DRUMS)


def key(notes: np.ndarray) -> tuple[int, bool]:
    """The tonic in semitones from C, -6 to 5, and whether the key is minor."""
    tonic, minor = harmony.key(np.bincount(notes["pitch"] % 12, chroma_weights(notes), 12))
    return (tonic + 6) % 12 - 6, minor


def encode(notes: np.ndarray, tonic: int) -> np.ndarray:
    """(notes, 5) from tidy notes. The first gap is 0."""
    ticks = np.round(notes["start"].astype(float) * 100)
    return np.column_stack(
        [
            _nearest(GAPS, np.diff(ticks, prepend=ticks[:1]) / 100),
            parts(notes),
            np.clip(notes["pitch"] - tonic * (notes["program"] != DRUMS), 0, 127),
            _nearest(LENGTHS, notes["length"]),
            _nearest(VELOCITIES, notes["velocity"]),
        ]
    )


def decode(tokens: np.ndarray, tonic: int, start: float = 0) -> np.ndarray:
    """The notes, with the first gap counted from `start`."""
    gap, part, pitch, length, velocity = tokens.T
    pitch = pitch + tonic * (PROGRAMS[part] != DRUMS)
    return make(start + np.cumsum(GAPS[gap]), LENGTHS[length], pitch, VELOCITIES[velocity], PROGRAMS[part])
