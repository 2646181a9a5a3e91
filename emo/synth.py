"""Notes to sound, on a FluidSynth that stays loaded. The level is never normalised, since it carries emotion."""

import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from ctypes import c_int, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from emo.audio import Clip
from emo.errors import EmoError
from emo.notes import DRUMS, end, read_midi
from emo.paths import home_dir

RATE = 44_100
GAIN = 1.0
TAIL = 1.0  # seconds of release and reverberation after the last note
VERSION = 1  # raise it when the same notes and SoundFont give other samples
_BLOCK = 64  # FluidSynth starts notes on multiples of this
_SOUNDFONT = "FluidR3_GM.sf2"
_DRUM_CHANNEL, _DRUM_BANK = 9, 128
_lock = threading.Lock()


def soundfont() -> Path:
    """The file that EMO_SOUNDFONT names, or else FluidR3."""
    named = os.environ.get("EMO_SOUNDFONT")
    folders = (home_dir(), Path("/usr/share/sounds/sf2"), Path("/usr/share/soundfonts"))
    for path in [Path(named)] if named else [folder / _SOUNDFONT for folder in folders]:
        if path.is_file():
            return path
    raise EmoError(f"there is no SoundFont {named or _SOUNDFONT}: use ./run, or name an .sf2 file in EMO_SOUNDFONT")


def _new_synth(font: Path) -> tuple[Any, int]:
    try:
        with redirect_stdout(sys.stderr):  # it prints where it found its library whenever CI is set
            from fluidsynth import Synth
    except ImportError as error:
        raise EmoError("FluidSynth is not installed: use ./run, or install the system package fluidsynth") from error
    synth = Synth(GAIN, RATE, 144, **{"synth.chorus.active": 0, "synth.lock-memory": 0})
    font_id = synth.sfload(str(font))
    if font_id < 0:
        synth.delete()
        raise EmoError(f"{font.name} is not a SoundFont")
    return synth, font_id


@cache
def _resident(font: Path) -> tuple[Any, Any]:
    """A synthesiser that keeps the samples in memory for all later ones, and the C function that renders floats."""
    synth, _ = _new_synth(font)
    from fluidsynth import cfunc

    side = [("", c_void_p, 1), ("", c_int, 1), ("", c_int, 1)]
    return synth, cfunc("fluid_synth_write_float", c_int, ("", c_void_p, 1), ("", c_int, 1), *side, *side)


@contextmanager
def _fresh_synth() -> Iterator[tuple[Any, int, Any]]:
    """A reset does not clear the reverberation's phase, so only a new synthesiser renders the same samples again."""
    with _lock:
        _, write = _resident(soundfont())
        synth, font_id = _new_synth(soundfont())
    try:
        yield synth, font_id, write
    finally:
        synth.delete()


def render(notes: np.ndarray, seconds: float | None = None) -> np.ndarray:
    """(samples, 2) in float32 at RATE: all of the notes and their tail, or the first `seconds`."""
    size = int(np.ceil((seconds or end(notes) + TAIL) * RATE / _BLOCK)) * _BLOCK
    out = np.zeros((size, 2), np.float32)
    program = notes["program"]
    channels = np.where(program == DRUMS, _DRUM_CHANNEL, program + 16).tolist()
    on = np.round(notes["start"].astype(float) * RATE / _BLOCK).astype(int)
    off = np.maximum(np.round((notes["start"] + notes["length"]).astype(float) * RATE / _BLOCK).astype(int), on + 1)
    pitches, count = notes["pitch"].tolist(), len(notes)
    times = np.r_[off, on] * _BLOCK
    velocities = [0] * count + notes["velocity"].tolist()
    with _fresh_synth() as (synth, font_id, write):
        for channel, preset in set(zip(channels, program.tolist(), strict=True)):
            synth.program_select(channel, font_id, *((_DRUM_BANK, 0) if preset == DRUMS else (0, preset)))
            synth.cc(channel, 91, 50)  # a small room
        done = 0
        for event in [*(i for i in np.argsort(times, kind="stable").tolist() if times[i] < size), None]:
            until = size if event is None else int(times[event])
            if until > done:
                address = out[done:].ctypes.data
                write(synth.synth, until - done, address, 0, 2, address, 1, 2)
                done = until
            if event is not None:
                synth.noteon(channels[event % count], pitches[event % count], velocities[event])
    loud = np.abs(out) > 0.8  # bend the rare peaks that would clip
    out[loud] = np.sign(out[loud]) * (0.8 + 0.2 * np.tanh((np.abs(out[loud]) - 0.8) / 0.2))
    return out


def notes_clip(notes: np.ndarray, name: str, seconds: float | None = None) -> Clip:
    """The notes as a clip, which is rendered only if its embeddings are not cached."""
    font = soundfont()
    digest = f"{hashlib.sha256(notes.tobytes()).hexdigest()}/{seconds}/{font.name}/{font.stat().st_size}/{VERSION}"
    return Clip(name, digest, lambda: (render(notes, seconds) @ np.full(2, 0.5, np.float32), RATE))


def midi_clip(path: Path, name: str | None = None) -> Clip:
    return notes_clip(read_midi(path, name), name or path.name)
