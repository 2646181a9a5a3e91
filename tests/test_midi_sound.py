"""MIDI files sound as the fluidsynth program plays them, and as their notes do."""

import subprocess
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
from midi_bytes import (
    GS_DRUMS_ON_10,
    GS_RESET,
    XG_ON,
    control,
    delta,
    midi,
    note,
    off,
    on,
    pedal,
    port,
    program,
    sysex,
    tempo,
)
from scipy.signal import stft

from emo import notes, synth
from emo.errors import EmoError
from emo.generation import exports, tokens

SCALE = note(72) + note(74) + note(76) + note(77)
STRINGS = program(48) + note(60, 1920)
ALIKE = 0.005
BEAT = 640_000  # microseconds: 441 of FluidSynth's blocks, so that no time is rounded
A_TICK = b"\1\xff\1\0"  # an empty text


def beat(channel):
    return (note(36, channel=channel) + note(38, channel=channel)) * 2


def bend(value, wait):
    return delta(wait) + bytes([0xE0, value & 127, value >> 7])


@pytest.fixture
def clip(tmp_path):
    def written(content):
        (tmp_path / "a.mid").write_bytes(content)
        return synth.midi_clip(tmp_path / "a.mid")

    return written


@pytest.fixture
def sound(clip):
    return lambda *tracks, **header: clip(midi(*tracks, **header)).sound[0]


def distance(samples, reference):
    """Between magnitude spectrograms, relative to the reference's: 0 is alike, and silence is 1."""
    size = min(len(samples), len(reference))
    ours, theirs = (np.abs(stft(both[:size], nperseg=4096)[2]) for both in (samples, reference))
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


def decibels(samples, start, stop):
    return 20 * np.log10(samples[int(start * synth.RATE) : int(stop * synth.RATE)].std())


def fluidsynth(path, options):
    settings = ["synth.dynamic-sample-loading=1", "synth.device-id=16", "synth.chorus.active=0", *options]
    command = ["fluidsynth", "-ni", "-g", str(synth.GAIN), "-r", str(synth.RATE), "-O", "float"]
    command += [part for setting in settings for part in ("-o", setting)]
    wav = path.with_suffix(".wav")
    subprocess.run([*command, "-F", wav, synth.soundfont(), path], check=True, capture_output=True, timeout=60)
    return soundfile.read(wav)[0].mean(1)


PLAYED = {  # the messages under test, the music, and the settings that the program needs
    "a pedal in the other track": (pedal(127) + pedal(0, 1920), SCALE),
    "a program in the other track": (program(19), SCALE),
    "sostenuto": (control(66, 127, 960) + control(66, 0, 960), note(60, 1440) + note(72)),
    "volume": (control(7, 50), SCALE),
    "expression": (control(11, 90, 480) + control(11, 40, 480), STRINGS),
    "muted drums": (control(7, 0, 0, 9), program(48) + on() + beat(9) + off()),
    "pan": (control(10, 0), SCALE),
    "pitch bend and its range": (control(101, 0) + control(100, 0) + control(6, 12) + bend(12288, 480), STRINGS),
    "modulation": (control(1, 127), program(73) + note(84, 1920)),
    "channel pressure": (b"\0\xd0\x7f", program(73) + note(84, 1920)),
    "its own reverb": (control(91, 127), SCALE),
    "chorus": (control(93, 127), SCALE, "synth.chorus.active=1"),
    "all notes off": (control(123, 0, 480), STRINGS + note(62)),
    "all sound off": (control(120, 0, 480), STRINGS + note(62)),
    "two tempos at one tick": (tempo(500_000) + tempo(1_280_000), SCALE),
    "a GS variation": (control(0, 8), program(4) + SCALE),
    "a drum kit": (program(25, 0, 9), beat(9)),
    "XG's drum bank": (XG_ON + control(0, 127, 0, 8) + program(0, 0, 8), beat(8), "synth.midi-bank-select=xg"),
    "GS's rhythm part": (GS_RESET + GS_DRUMS_ON_10 + program(0, 0, 10), beat(10)),
}


@pytest.mark.parametrize("case", PLAYED)
def test_a_file_sounds_as_the_fluidsynth_program_plays_it(sound, tmp_path, case):
    tested, music, *options = PLAYED[case]
    room = b"" if case == "its own reverb" else b"".join(control(91, 50, 0, channel) for channel in range(16))
    (tmp_path / "b.mid").write_bytes(midi(tempo(BEAT), tested, room + music))
    theirs = fluidsynth(tmp_path / "b.mid", options)
    late = tempo(round(64 / synth.RATE * 480e6)) + tempo(BEAT, 1)  # the program starts one block late
    ours = sound(late, A_TICK + tested, A_TICK + music)
    without = sound(late, A_TICK + music)
    assert distance(ours, theirs) < ALIKE < distance(without, theirs)


def test_muted_drums_leave_calm_strings_as_they_are(sound):
    assert distance(sound(STRINGS, control(7, 0, 0, 9) + beat(9)), sound(STRINGS)) < 0.001


def test_a_channel_holds_its_note_when_another_lets_go_of_the_same_pitch(sound):
    held = program(48) + note(60, 3840)
    both = sound(held, program(48, 0, 1) + note(60, wait=480, channel=1))
    assert decibels(both, 3, 4) == pytest.approx(decibels(sound(held), 3, 4), abs=0.1)
    assert decibels(both, 3, 4) > -40


SAME = {  # what the program cannot play, and the same music as it can
    "format 2": (midi(SCALE, SCALE, kind=2), midi(SCALE * 2)),
    "SMPTE time": (midi(SCALE, division=0xE828), midi(SCALE)),
    "two ports": (midi(SCALE, port(1) + STRINGS), midi(SCALE, program(48, 0, 1) + note(60, 1920, channel=1))),
    "a data byte over 127": (midi(control(7, 255) + SCALE), midi(control(7, 127) + SCALE)),
    "XG's drum bank, unannounced": (midi(control(0, 127, 0, 8) + program(0, 0, 8) + beat(8)), midi(beat(9))),
    "a bank that the SoundFont lacks": (midi(control(0, 77) + STRINGS), midi(STRINGS)),
    "a kit that the SoundFont lacks": (midi(program(77, 0, 9) + beat(9)), midi(beat(9))),
    "mono mode on another channel": (midi(control(126, 1) + note() + beat(9)), midi(note() + beat(9))),
    "hands that overlap on a key": (midi(STRINGS, note(wait=480)), midi(program(48) + note() + note(ticks=1440))),
}


@pytest.mark.parametrize("case", SAME)
def test_the_same_music_sounds_the_same_however_it_is_written(clip, case):
    unusual, plain = (clip(content).sound[0] for content in SAME[case])
    np.testing.assert_allclose(unusual, plain, atol=1e-5)


def test_a_reset_restores_instrument_volume_bend_and_room(sound):
    changed = program(19) + control(7, 30) + control(91, 0) + bend(0, 0) + note(ticks=10)
    after = sound(changed + sysex("7e 7f 09 01", 470) + SCALE)
    assert distance(after[synth.RATE // 2 :], sound(off(0, 480) + SCALE)[synth.RATE // 2 :]) < ALIKE


@pytest.mark.parametrize(
    "ending",
    [on(), pedal(127) + note(ticks=960), on() + control(66, 127) + off(60, 960), note(ticks=960) + pedal(0, 2**28 - 1)],
    ids=["a key never released", "a pedal never lifted", "sostenuto never lifted", "a message days later"],
)
def test_an_organ_always_ends(sound, ending):
    samples = sound(program(16) + ending)
    assert len(samples) / synth.RATE == pytest.approx(1 + synth.TAIL, abs=0.01)
    assert decibels(samples, 1.9, 2) < decibels(samples, 0.8, 0.9) - 40


def test_an_exported_take_sounds_as_its_notes_do(clip):
    rng = np.random.default_rng(0)
    starts, lengths = rng.integers(0, 40, 60) / 8, rng.uniform(0.05, 1.5, 60)
    take = notes.make(
        starts, lengths, rng.integers(36, 80, 60), rng.integers(30, 110, 60), rng.choice(tokens.PROGRAMS, 60)
    )
    played = clip(exports.midi(take, 0)).sound[0]
    reference = synth.notes_clip(notes.released(take), "take").sound[0]
    assert len(played) == pytest.approx(len(reference), abs=0.005 * synth.RATE)
    assert decibels(played, 0, 9) == pytest.approx(decibels(reference, 0, 9), abs=0.1)
    assert distance(played, reference) < ALIKE


def test_a_pedalled_piano_sounds_as_its_notes_do(clip):
    content = midi(SCALE * 2, (pedal(127, 20) + note(48, 400) + note(48, 400) + pedal(0, 460)) * 3)
    reference = synth.notes_clip(notes.parse_midi(content, "a.mid"), "notes").sound[0]
    assert distance(clip(content).sound[0], reference) < 0.001


def test_a_file_always_gives_the_same_samples(sound):
    chorused = control(93, 90) + STRINGS
    first = sound(chorused)
    sound(control(91, 127) + pedal(127) + SCALE)
    np.testing.assert_array_equal(sound(chorused), first)


def test_a_clip_is_known_by_what_is_heard_and_rendered_only_on_demand(clip, monkeypatch):
    perform = Mock(wraps=synth.perform)
    monkeypatch.setattr(synth, "perform", perform)
    plain, named, soft = (clip(midi(first + SCALE)) for first in (b"", b"\0\xff\3\2hi", control(7, 50)))
    assert plain.digest == named.digest != soft.digest
    with pytest.raises(EmoError, match=r"a\.mid: longer than the limit"):
        clip(midi(note(ticks=2**28 - 1)))
    assert perform.call_count == 0
    assert plain.sound[1] == synth.RATE
    assert perform.call_count == 1
