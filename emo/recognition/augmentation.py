"""Training clips that Emo makes itself, for kinds of music that the rated recordings lack.

Those are nearly all songs, in which loud means happy. Piano and orchestral renderings teach that mode and harmony carry
valence where there is no band or voice, and soured clips stand in for the atonal music that films use for fear.
Nothing here comes from Emo's generator, so that listening back stays a second opinion.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import soxr

from emo import affect, harmony, notes, synth
from emo.audio import Clip
from emo.datasets import emomusic, emopia, vgmidi
from emo.encoders.timed import STEP, WINDOW_SECONDS
from emo.recognition.effects import in_hall, narrowband, through_microphone
from emo.recognition.labels import Example

CLASHES, DEGRADED = 32, 850
MODE_SECONDS = 10
# General MIDI programs, for the notes below and above middle C.
_GENTLE = ((48, 48), (49, 73), (48, 60), (46, 68), (44, 44), (42, 40), (52, 49), (46, 48))
_LIVELY = ((48, 48), (57, 56), (48, 60), (61, 48), (45, 71), (48, 73), (47, 61), (44, 48))
_PLUCKED = ((1, 1), (4, 4), (24, 24), (25, 25), (46, 46), (32, 11), (6, 6), (0, 73))
_PIANO = ((0, 0),)
_LONGEST_NOTE = 3.0  # seconds; bowed and blown notes do not fade under the pedal as a piano's do


def _rendered(path: Path, start: float, seconds: int, sounds: tuple, seed: int, sour: bool = False) -> Clip:
    """An excerpt on one of these pairs of sounds. Two in three on the piano are dry, and the rest are in a hall."""
    rng = np.random.default_rng(seed)
    whole = notes.read_midi(path)
    part = notes.excerpt(whole, start, seconds)
    if sour:
        part["pitch"] += rng.choice(np.array([-1, 0, 0, 1], np.int16), len(part))
    if sounds is not _PIANO:
        part["program"] = np.where(part["pitch"] < 60, *rng.choice(sounds))
        part["length"] = part["length"].clip(max=_LONGEST_NOTE)
    dry = synth.notes_clip(part, path.name, seconds)
    return dry if sounds is _PIANO and rng.random() < 2 / 3 else in_hall(dry, seed)


def _start(path: Path, place: float, seconds: float) -> float:
    """When an excerpt begins that lies this share of the way through a MIDI file, or after a long rest there."""
    onsets = notes.read_midi(path)["start"]
    start = float(onsets[0] + place * max(onsets[-1] - onsets[0] - seconds, 0))
    following = float(onsets[onsets >= start][0])
    return following if following - start > seconds / 2 else start


def _soured(point: np.ndarray) -> np.ndarray:
    """Model-labelled: constant dissonance is unpleasant, and a little more arousing."""
    return point * [0, 1] + [-0.6, 0.15]


def _whole(path: Path) -> Clip:
    return synth.notes_clip(notes.read_midi(path), path.name)


def piano(pieces: list[emopia.Piece]) -> Iterator[Example]:
    """EMOPIA. A training clip gives 15 s on the piano and 5 s on other sounds; a test clip is whole, on the piano."""
    for n, piece in enumerate(pieces):
        point = affect.CENTRES[piece.quadrant]
        if piece.split == "test":
            yield Example(partial(_whole, piece.path), "emopia", piece.song, point, test=True)
            continue
        other = _PLUCKED if n % 2 else _LIVELY if point[1] > 0 else _GENTLE
        for source, place, seconds, sounds in (("emopia", 0.7, 15, _PIANO), ("arranged", 0.15, 5, other)):
            clip = partial(_rendered, piece.path, _start(piece.path, place, seconds), seconds, sounds, n)
            yield Example(clip, source, piece.song, point)


def _in_other_mode(path: Path, tonic: int, minor: bool, seed: int) -> Clip:
    part = notes.excerpt(notes.read_midi(path), _start(path, 0.7, 15), MODE_SECONDS)
    degrees, step = ((3, 8, 10), 1) if minor else ((4, 9, 11), -1)
    part["pitch"] += step * np.isin((part["pitch"] - tonic) % 12, degrees)
    dry = synth.notes_clip(part, path.name, MODE_SECONDS)
    return in_hall(dry, seed) if seed % 3 == 0 else dry


def other_modes(pieces: list[emopia.Piece]) -> Iterator[Example]:
    """Model-labelled: happy clips in major go into the parallel minor and turn unhappy, and the reverse.

    Only the mode differs from the clip that `piano` gives, so a head cannot explain the change by texture.
    """
    for n, piece in enumerate(pieces):
        if piece.split == "test" or n % 3 == 2:
            continue
        played, point = notes.read_midi(piece.path), affect.CENTRES[piece.quadrant]
        tonic, minor = harmony.key(np.bincount(played["pitch"] % 12, played["length"].clip(max=1.5), 12))
        if minor == (point[0] < 0):
            clip = partial(_in_other_mode, piece.path, tonic, minor, n)
            yield Example(clip, "other_mode", piece.song, point * [-1, 1])


def game_scores(pieces: list[vgmidi.Piece]) -> Iterator[Example]:
    """Three excerpts of each rated piece of VGMIDI, one on the piano. In some, half of the notes move a semitone."""
    seconds = 10
    rated = [(piece.path, piece.ratings) for piece in pieces if piece.ratings is not None]
    for n, (path, ratings) in enumerate(rated):
        for turn, place in enumerate((0.1, 0.5, 0.9)):
            start, seed = _start(path, place, seconds), 3 * n + turn
            times = start + np.arange(0, seconds, STEP)
            moving = np.column_stack([np.interp(times, ratings[:, 0], axis) for axis in ratings[:, 1:].T])
            sounds = _PIANO if turn == n % 3 else _LIVELY if moving[:, 1].mean() > 0.1 else _GENTLE
            moving = ((moving - 0.1) * [1.5, 1.2]).clip(-0.8, 0.8)  # the mean ratings are narrow, and lean positive
            sour = seed % 10 == 0
            moving = _soured(moving) if sour else moving
            clip = partial(_rendered, path, start, seconds, sounds, seed, sour)
            yield Example(clip, "vgmidi", path.name.split("_")[0], moving.mean(0), path=moving)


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
    for i in np.linspace(0, len(classical) - 1, CLASHES).astype(int):
        song = classical[i]
        for clash, point in ((False, song.point), (True, _soured(song.point))):
            yield Example(partial(_excerpt, song.path, 10, clash), "clash", song.artist, point)


def _first_window(example: Example, n: int) -> Clip:
    clip = example.clip().audible().changed("first-window", lambda samples, rate: samples[: WINDOW_SECONDS * rate])
    return through_microphone(clip, n) if n % 3 == 2 else narrowband(clip, 11_025 if n % 9 == 0 else 8000)


def degraded(examples: Sequence[Example]) -> dict[int, Callable[[], Clip]]:
    """For some training examples, by their place: the first window at a low sample rate, or through a microphone."""
    places = [place for place, example in enumerate(examples) if not example.test]
    chosen = places[:: max(len(places) // DEGRADED, 1)]
    return {place: partial(_first_window, examples[place], n) for n, place in enumerate(chosen)}
