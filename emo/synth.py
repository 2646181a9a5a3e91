"""Notes and MIDI files to sound, on a FluidSynth that stays loaded.

The level is never normalised, since it carries emotion.
"""

import hashlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from ctypes import c_int, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from emo.audio import Clip
from emo.errors import EmoError
from emo.midi import smf
from emo.midi.programs import CHORUS, DRUM_BANK, DRUM_CHANNEL, REVERB, ROOM, is_control
from emo.notes import DRUMS, end, read_performance
from emo.paths import home_dir

RATE = 44_100
GAIN = 1.0
TAIL = 1.0  # seconds of release and reverberation after the last note
VERSION = 1  # raise it when the same notes or messages and SoundFont give other samples
_BLOCK = 64  # FluidSynth starts notes on multiples of this
_SOUNDFONT = "FluidR3_GM.sf2"
_lock = threading.Lock()  # FluidSynth's cache of samples is shared, and has a lock of its own
if hasattr(os, "register_at_fork"):  # ZeroGPU forks, and a child could never take a lock that another thread held
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def soundfont() -> Path:
    """The file that EMO_SOUNDFONT names, or else FluidR3."""
    named = os.environ.get("EMO_SOUNDFONT")
    folders = (home_dir(), Path("/usr/share/sounds/sf2"), Path("/usr/share/soundfonts"))
    for path in [Path(named)] if named else [folder / _SOUNDFONT for folder in folders]:
        if path.is_file():
            return path
    raise EmoError(f"there is no SoundFont {named or _SOUNDFONT}: use ./run, or name an .sf2 file in EMO_SOUNDFONT")


def _new_synth(font: Path, channels: int = 16, chorus: bool = False) -> tuple[Any, int]:
    try:
        with redirect_stdout(sys.stderr):  # it prints where it found its library whenever CI is set
            from fluidsynth import Synth
    except ImportError as error:
        raise EmoError("FluidSynth is not installed: use ./run, or install the system package fluidsynth") from error
    synth = Synth(GAIN, RATE, channels, **{"synth.chorus.active": int(chorus), "synth.lock-memory": 0})
    font_id = synth.sfload(str(font))
    if font_id < 0:
        synth.delete()
        raise EmoError(f"{font.name} is not a SoundFont")
    return synth, font_id


@cache
def _resident(font: Path) -> Any:
    """A synthesiser that keeps the samples in memory for all later ones."""
    return _new_synth(font)[0]


@cache
def _function(name: str, *types: type) -> Any:
    """A C function on a synthesiser that pyfluidsynth does not wrap."""
    from fluidsynth import cfunc

    return cfunc(f"fluid_synth_{name}", c_int, *(("", kind, 1) for kind in (c_void_p, *types)))


@contextmanager
def _fresh_synth(channels: int, chorus: bool = False) -> Iterator[tuple[Any, int]]:
    """A reset does not clear the reverberation's phase, so only a new synthesiser renders the same samples again."""
    with _lock:
        _resident(soundfont())
        synth, font_id = _new_synth(soundfont(), channels, chorus)
    try:
        yield synth, font_id
    finally:
        with _lock:
            synth.delete()


def _blocks(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds.astype(float) * RATE / _BLOCK).astype(int)


def _record(synth: Any, seconds: float, blocks: np.ndarray, send: Callable[[int], None]) -> np.ndarray:
    """That many seconds of sound, with `send(i)` called at the start of `blocks[i]`."""
    write = _function("write_float", c_int, c_void_p, c_int, c_int, c_void_p, c_int, c_int)
    size = int(np.ceil(seconds * RATE / _BLOCK)) * _BLOCK
    out = np.zeros((size, 2), np.float32)
    times, done = blocks * _BLOCK, 0
    for event in [*(i for i in np.argsort(times, kind="stable").tolist() if times[i] < size), None]:
        until = size if event is None else int(times[event])
        if until > done:
            address = out[done:].ctypes.data
            write(synth.synth, until - done, address, 0, 2, address, 1, 2)
            done = until
        if event is not None:
            send(event)
    loud = np.abs(out) > 0.8  # bend the rare peaks that would clip
    out[loud] = np.sign(out[loud]) * (0.8 + 0.2 * np.tanh((np.abs(out[loud]) - 0.8) / 0.2))
    return out


def render(notes: np.ndarray, seconds: float | None = None) -> np.ndarray:
    """(samples, 2) in float32 at RATE: all of the notes and their tail, or the first `seconds`."""
    program = notes["program"]
    channels = np.where(program == DRUMS, DRUM_CHANNEL, program + 16).tolist()
    on = _blocks(notes["start"])
    off = np.maximum(_blocks(notes["start"] + notes["length"]), on + 1)
    pitches, count = notes["pitch"].tolist(), len(notes)
    velocities = [0] * count + notes["velocity"].tolist()
    with _fresh_synth(16 + DRUMS) as (synth, font_id):
        for channel, preset in set(zip(channels, program.tolist(), strict=True)):
            synth.program_select(channel, font_id, *((DRUM_BANK, 0) if preset == DRUMS else (0, preset)))
            synth.cc(channel, REVERB, ROOM)

        def send(event: int) -> None:
            synth.noteon(channels[event % count], pitches[event % count], velocities[event])

        return _record(synth, seconds or end(notes) + TAIL, np.r_[off, on], send)


def _select(synth: Any, font_id: int, channel: int, program: int, bank: int) -> None:
    """A variation or drum kit that the SoundFont lacks gives way to the General MIDI one."""
    plain = (DRUM_BANK, 0) if bank == DRUM_BANK else (0, program)
    for preset in ((bank, program), plain):
        if synth.sfpreset_name(font_id, *preset) is not None:
            synth.program_select(channel, font_id, *preset)
            return
    synth.program_unset(channel)


def _send(synth: Any, font_id: int, channel: int, kind: int, number: int, value: int) -> None:
    match kind:
        case smf.NOTE_ON:
            synth.noteon(channel, number, value)
        case smf.NOTE_OFF:
            synth.noteoff(channel, number)
        case smf.CONTROL:
            synth.cc(channel, number, value)
        case smf.PROGRAM:
            _select(synth, font_id, channel, number, value)
        case smf.PITCH_BEND:
            synth.pitch_bend(channel, 128 * value + number - 8192)
        case smf.CHANNEL_PRESSURE:
            _function("channel_pressure", c_int, c_int)(synth.synth, channel, number)
        case smf.KEY_PRESSURE:
            _function("key_pressure", c_int, c_int, c_int)(synth.synth, channel, number, value)


def perform(timeline: np.ndarray) -> np.ndarray:
    """(samples, 2) as from `render`, of the timeline of a MIDI file's performance.

    FluidSynth acts on the messages. Its file player is not used: that knows no ports, format 2 or SMPTE time, and lets
    a key that is struck again under the pedal sound twice, so that a piano is louder than its notes are in `render`.
    """
    seconds = float(timeline["time"][timeline["kind"] == smf.NOTE_OFF].max()) + TAIL
    messages = timeline[timeline["time"] < seconds]
    chorus = bool(messages["value"][is_control(messages, CHORUS)].any())
    with _fresh_synth(16 * smf.PORTS, chorus) as (synth, font_id):
        for channel in np.unique(messages["channel"]).tolist():
            synth.cc(channel, REVERB, ROOM)

        def send(event: int) -> None:
            _send(synth, font_id, *messages[event].item()[1:])

        return _record(synth, seconds, _blocks(messages["time"]), send)


def _clip(name: str, events: np.ndarray, variant: object, stereo: Callable[[], np.ndarray]) -> Clip:
    """A clip that is rendered only if its embeddings are not cached."""
    font = soundfont()
    digest = f"{hashlib.sha256(events.tobytes()).hexdigest()}/{variant}/{font.name}/{font.stat().st_size}/{VERSION}"
    return Clip(name, digest, lambda: (stereo() @ np.full(2, 0.5, np.float32), RATE))


def notes_clip(notes: np.ndarray, name: str, seconds: float | None = None) -> Clip:
    return _clip(name, notes, seconds, lambda: render(notes, seconds))


def midi_clip(path: Path, name: str | None = None) -> Clip:
    """The file as a General MIDI player plays it. One that cannot be played is refused before any rendering."""
    timeline = read_performance(path, name or path.name).timeline()
    return _clip(name or path.name, timeline, "midi", lambda: perform(timeline))
