"""Surface statistics of a piece, and its failures."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from emo.notes import DRUMS, end

FPS = 100
COPY = 32  # this many notes in a row are a copy
_SCALES = np.array([np.roll(np.isin(np.arange(12), (0, 2, 4, 5, 7, 9, 11)), root) for root in range(12)])


def pulse(notes: np.ndarray) -> tuple[float, float]:
    """The beat in seconds, and its clarity: the onsets' highest autocorrelation from 0.3 to 1.2 s."""
    onsets = np.bincount((notes["start"] * FPS).astype(int), notes["velocity"], minlength=2 * FPS)
    curve = np.convolve(onsets - onsets.mean(), np.hanning(11), "same")
    correlation = np.fft.irfft(np.abs(np.fft.rfft(curve, 2 * len(curve))) ** 2)
    lags = np.arange(30, 121)
    likely = np.exp(-(np.log2(lags / 55) ** 2))
    return float(lags[(correlation[lags] * likely).argmax()] / FPS), float(correlation[lags].max() / correlation[0])


def _voices(notes: np.ndarray) -> np.ndarray:
    """How many notes sound in each frame."""
    size = int(end(notes) * FPS) + 2
    on, off = (
        np.bincount((t * FPS).astype(int), minlength=size) for t in (notes["start"], notes["start"] + notes["length"])
    )
    return np.cumsum(on - off)[:-2]


def _runs(values: np.ndarray, size: int) -> np.ndarray:
    """A hash of each run of `size` values."""
    if len(values) < size:
        return np.zeros(0, np.uint64)
    return sliding_window_view(values.astype(np.uint64), size) @ np.cumprod(np.full(size, 1_000_003, np.uint64))


def surface(notes: np.ndarray) -> dict[str, float]:
    """Repetition is the share of runs of three pitches that occur more than once."""
    pitch, voices = notes["pitch"][notes["program"] != DRUMS], _voices(notes)
    counts = np.unique(_runs(pitch, 3), return_counts=True)[1]
    return {
        "pitch range": float(np.ptp(pitch)),
        "polyphony": float(voices[voices > 0].mean()),
        "scale consistency": float((_SCALES @ np.bincount(pitch % 12, minlength=12)).max() / len(pitch)),
        "pulse clarity": pulse(notes)[1],
        "repetition": float(counts[counts > 1].sum() / max(counts.sum(), 1)),
    }


def failure(notes: np.ndarray) -> str | None:
    """A loop, a stall of 4 s with no new note, or 2 s of silence.

    A loop is 64 notes that go round a cycle of 8 or fewer, or of which half are one pitch.
    """
    pitch = notes["pitch"][notes["program"] != DRUMS]
    if any(np.convolve(pitch == each, np.ones(64)).max() >= 32 for each in np.unique(pitch)):
        return "loop"
    for period in range(1, 9):
        if len(pitch) > 64 and (np.convolve(pitch[period:] == pitch[:-period], np.ones(64)) >= 64).any():
            return "loop"
    if np.diff(notes["start"], prepend=0).max() > 4:
        return "stall"
    return "silence" if (np.convolve(_voices(notes) == 0, np.ones(2 * FPS)) >= 2 * FPS).any() else None


def copies(pieces: Iterable[np.ndarray], training: Iterable[np.ndarray]) -> int:
    """How many pieces share COPY notes in a row with the training data, in any key."""
    known = np.sort(np.concatenate([_runs(np.diff(notes["pitch"]) + 128, COPY - 1) for notes in training]))
    runs = (_runs(np.diff(notes["pitch"]) + 128, COPY - 1) for notes in pieces)
    return sum(bool((known[np.searchsorted(known[:-1], run)] == run).any()) for run in runs)
