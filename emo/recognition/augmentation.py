"""Training clips that Emo makes itself, for kinds of music that the rated recordings lack.

Those are nearly all songs, in which loud means happy. Solo piano and orchestral renderings teach that mode and harmony
carry valence where there is no band or voice, and soured clips stand in for the atonal music that films use for fear.
Lengths vary, so that a head does not take a short clip for a mood.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import soxr
from scipy.signal import fftconvolve

from emo import affect, notes, synth
from emo.audio import Clip, levelled
from emo.datasets import emomusic, emopia, vgmidi
from emo.recognition.labels import Example

PIANO_PER_QUADRANT, ORCHESTRAL, CLASHES = 40, 128, 32
TEST_SECONDS = 15
# General MIDI programs, for the notes below and above middle C.
_GENTLE = ((48, 48), (49, 73), (48, 60), (46, 68), (44, 44), (42, 40), (52, 49), (46, 48))
_LIVELY = ((48, 48), (57, 56), (48, 60), (61, 48), (45, 71), (48, 73), (47, 61), (44, 48))


def _seconds(n: int) -> int:
    return (8, 15, 11, 7, 13)[n % 5]


def _middle(path: Path, seconds: float) -> tuple[np.ndarray, float]:
    """The notes in the middle of a MIDI file, and when they begin."""
    whole = notes.read_midi(path)
    start = max(float(whole["start"][-1]) - seconds, 0) / 2
    return notes.excerpt(whole, start, seconds), start


def _soured(point: np.ndarray) -> np.ndarray:
    """Model-labelled: constant dissonance is unpleasant, and a little more arousing."""
    return np.array([-0.6, point[1] + 0.15])


def _in_hall(clip: Clip) -> Clip:
    def reverberate(samples: np.ndarray, rate: int) -> np.ndarray:
        tail = np.random.default_rng(0).normal(size=2 * rate) * np.logspace(0, -3, 2 * rate)
        tail = fftconvolve(tail, np.hanning(9))  # a hall absorbs the highest octaves
        return levelled(samples) + levelled(fftconvolve(samples, tail)[: len(samples)].astype(np.float32))

    return clip.changed("hall", reverberate)


def _on_piano(piece: emopia.Piece, seconds: int, hall: bool = False) -> Example:
    def clip() -> Clip:
        dry = synth.notes_clip(_middle(piece.path, seconds)[0], piece.path.name, seconds)
        return _in_hall(dry) if hall else dry

    valence, arousal = affect.CENTRES[piece.quadrant]
    point = np.array([valence * 0.8, 0.3 if arousal > 0 else -0.45])  # a lone piano is calmer than a band
    return Example(clip, "emopia", piece.song, point, test=piece.split == "test")


def piano(pieces: list[emopia.Piece]) -> Iterator[Example]:
    """EMOPIA: training clips from as many different songs as there are, then the whole test split."""
    for quadrant in range(4):
        own = [piece for piece in pieces if piece.quadrant == quadrant and piece.split != "test"]
        turn = [sum(other.song == piece.song for other in own[:i]) for i, piece in enumerate(own)]
        for n, i in enumerate(np.argsort(turn, kind="stable")[:PIANO_PER_QUADRANT]):
            yield _on_piano(own[i], _seconds(n), hall=n % 4 == 3)
    yield from (_on_piano(piece, TEST_SECONDS) for piece in pieces if piece.split == "test")


def _on_orchestra(path: Path, ratings: np.ndarray, n: int) -> Example:
    rng, seconds, sour = np.random.default_rng(n), _seconds(n), n % 4 == 3
    part, start = _middle(path, seconds)
    times = np.linspace(start, start + seconds)
    point = np.array([np.interp(times, ratings[:, 0], axis).mean() for axis in ratings[:, 1:].T])
    if sour:
        part["pitch"] += rng.choice(np.array([-1, 0, 0, 1], np.int16), len(part))
    part["program"] = np.where(part["pitch"] < 60, *rng.choice(_LIVELY if point[1] > 0.1 else _GENTLE))
    part["length"] = part["length"].clip(max=3)  # these do not fade under the pedal as a piano does
    point = ((point - 0.1) * [1.5, 1.2]).clip(-0.8, 0.8)  # VGMIDI's mean ratings are narrow, and lean to the positive
    clip = partial(synth.notes_clip, part, path.name, seconds)
    return Example(lambda: _in_hall(clip()), "vgmidi", path.name.split("_")[0], _soured(point) if sour else point)


def orchestra(pieces: list[vgmidi.Piece]) -> Iterator[Example]:
    """VGMIDI's game scores, those rated furthest from neutral. In every fourth, half of the notes move a semitone."""
    rated = [(piece.path, piece.ratings) for piece in pieces if piece.ratings is not None]
    rated.sort(key=lambda pair: -np.abs(pair[1][:, 1:].mean(0) - 0.1) @ [2, 1])
    return (_on_orchestra(*pair, n) for n, pair in enumerate(rated[:ORCHESTRAL]))


def _excerpt(path: Path, seconds: int, clash: bool) -> Clip:
    def change(samples: np.ndarray, rate: int) -> np.ndarray:
        size = seconds * rate
        middle = samples[(len(samples) - size) // 2 :]
        if not clash:
            return middle[:size]
        sharp = soxr.resample(middle, rate * 2 ** (1 / 12), rate)
        return middle[:size] + sharp[:size]

    return Clip.from_file(path).changed(f"middle-{seconds}-{clash}", change)


def clashes(songs: list[emomusic.Song]) -> Iterator[Example]:
    """Classical recordings in pairs: an excerpt as it is, and mixed with itself a semitone higher."""
    classical = [song for song in songs if song.genre == "Classical" and song.split != "test"]
    for n, i in enumerate(np.linspace(0, len(classical) - 1, CLASHES).astype(int)):
        song = classical[i]
        for clash, point in ((False, song.point), (True, _soured(song.point))):
            yield Example(partial(_excerpt, song.path, _seconds(n), clash), "clash", song.artist, point)
