"""The notes of a MIDI file are those that a General MIDI player sounds."""

import numpy as np
import pytest
from midi_bytes import (
    GM2_ON,
    GM_ON,
    GS_DRUMS_ON_10,
    GS_RESET,
    XG_ON,
    control,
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

from emo.notes import DRUMS, end, parse_midi

SCALE = note(72) + note(74) + note(76) + note(77)


def read(*tracks, **header):
    return parse_midi(midi(*tracks, **header), "a.mid")


def test_the_left_hands_pedal_holds_the_right_hand():
    found = read(SCALE, pedal(127) + note(48, 1920) + pedal(0))
    assert found["length"][found["pitch"] > 60].tolist() == [2, 1.5, 1, 0.5]


LENGTHS = {  # the tracks, and the seconds of their notes in order of onset
    "another channel's pedal": ([note(), control(64, 127, 0, 1) + note(70, 960, channel=1)], [0.5, 1]),
    "another port's pedal": ([note(), port(1) + pedal(127) + note(70, 960)], [0.5, 1]),
    "a pedal across a program change": ([pedal(127) + note() + program(1) + note(62) + pedal(0, 480)], [1.5, 1]),
    "a pedal changed as the key rises": ([pedal(127) + note() + pedal(0) + pedal(127) + pedal(0, 960)], [0.5]),
    "a pedal pressed for the next chord": ([note() + pedal(127) + note(62) + pedal(0, 480)], [0.5, 1]),
    "a pedal that catches a rising key": ([note() + pedal(127) + pedal(0, 480)], [1]),
    "a pedal never lifted, until all end": ([pedal(127) + note(), note(70, 1920, channel=1)], [2, 2]),
    "sostenuto": ([on() + control(66, 127, 240) + off(60, 240) + note(62) + control(66, 0, 960)], [2, 0.5]),
    "sostenuto, then sustain": (
        [on() + control(66, 127, 9) + off(60, 471) + pedal(127, 9) + control(66, 0, 471) + pedal(0, 960)],
        [2],
    ),
    "reset all controllers": ([pedal(127) + note() + control(121, 0, 480) + note(62) + note(64)], [1, 0.5, 0.5]),
    "all notes off": ([on() + control(123, 0, 480) + note(62, 1920)], [0.5, 2]),
    "all notes off, last of all": ([on() + control(123, 0, 1920)], [2]),
    "all notes off under the pedal": ([pedal(127) + on() + control(123, 0, 480) + pedal(0, 480)], [1]),
    "a change of mode": ([on() + control(127, 0, 480) + note(62, 1920)], [0.5, 2]),
    "all sound off under the pedal": ([pedal(127) + note() + control(120, 0, 480) + pedal(0, 480)], [1]),
    "a system reset": ([pedal(127) + note() + sysex("7e 7f 09 01", 480) + note(62) + note(64)], [1, 0.5, 0.5]),
    "a release in another track": ([on(), off(60, 1920)], [2]),
    "a key never released": ([on(48) + SCALE], [2, 0.5, 0.5, 0.5, 0.5]),
    "a last key never released": ([note() + on(62)], [0.5, 1]),
    "one release missing": ([on() + note(wait=480) + note(wait=480) + note(wait=480)], [0.5] * 4),
    "a release too many": ([off() + note() + off() + note()], [0.5, 0.5]),
    "hands that overlap on a key": ([note(ticks=1920), note(wait=480)], [0.5, 1.5]),
    "two channels on one pitch": ([note(ticks=1920), note(wait=480, channel=1)], [2, 0.5]),
}


@pytest.mark.parametrize("case", LENGTHS)
def test_a_note_lasts_as_long_as_its_channel_holds_it(case):
    tracks, lengths = LENGTHS[case]
    assert read(*tracks)["length"].tolist() == pytest.approx(lengths)


def banked(bank, channel):
    return control(0, bank, 0, channel) + program(8, 0, channel) + note(38, channel=channel)


PROGRAMS = {
    "an organ on two staves": ([program(19) + note(72), note(48)], [19, 19]),
    "a change in a track of its own": ([program(19, 240) + program(40, 480), note() * 3], [0, 19, 40]),
    "two ports": ([program(19) + note(), port(1) + program(40) + note(62), port(1) + note(64)], [19, 40, 40]),
    "the drums of a second port": ([note(), port(1) + note(61) + note(62, channel=9)], [0, 0, DRUMS]),
    "a set-up on a port without notes": ([program(19), port(1) + note()], [19]),
    "a reset between notes": ([program(19) + note() + GM_ON + note()], [19, 0]),
    "a reset of another port": ([program(19) + note(wait=480) * 2, port(1) + note() + note() + GM_ON], [0, 0, 19, 19]),
    "a reset after the set-up": ([program(19) + note(), GS_RESET], [19]),
    "XG's drum bank": ([XG_ON + banked(127, 8)], [DRUMS]),
    "XG's drum bank, unannounced": ([banked(127, 8)], [DRUMS]),
    "XG's drum bank after all three resets": ([GM_ON + XG_ON + GS_RESET + banked(127, 8)], [DRUMS]),
    "XG's drum bank, left again": ([XG_ON + banked(127, 8) + banked(0, 8)], [DRUMS, 8]),
    "a bank without a program change": ([XG_ON + control(0, 127) + note()], [0]),
    "XG's part mode": ([XG_ON + sysex("43 10 4c 08 03 07 02") + note(channel=3)], [DRUMS]),
    "GS's rhythm part": ([GS_RESET + GS_DRUMS_ON_10, note(channel=10)], [DRUMS]),
    "GS's first part": ([sysex("41 10 42 12 40 11 15 01 19") + note()], [DRUMS]),
    "GS's drums turned off": ([GS_RESET + sysex("41 10 42 12 40 10 15 00 1b") + banked(0, 9)], [8]),
    "GS's bank 127, which is melodic": ([GS_RESET + banked(127, 8)], [8]),
    "bank 127, unannounced, with no kit": ([banked(127, 8) + program(50, 0, 8) + note(channel=8)], [8, 50]),
    "GM2's two banks": ([GM2_ON + banked(120, 10) + banked(121, 9)], [DRUMS, 8]),
    "bank 0 on the drum channel": ([banked(0, 9)], [DRUMS]),
}


@pytest.mark.parametrize("case", PROGRAMS)
def test_a_note_has_the_instrument_of_its_channel(case):
    tracks, programs = PROGRAMS[case]
    assert read(*tracks)["program"].tolist() == programs


@pytest.mark.parametrize(
    ("controls", "pitches"),
    [
        (control(7, 0), []),
        (control(11, 0), []),
        (control(7, 1), [72, 74, 76, 77]),
        (control(7, 0) + control(7, 90, 720), [74, 76, 77]),
        (control(11, 0, 960), [72, 74]),
        (control(11, 0) + control(121, 0, 960), [76, 77]),
        (control(7, 0) + control(121, 0, 960), []),
    ],
    ids=["volume", "expression", "faint", "fades in", "falls silent", "expression is reset", "volume is not"],
)
def test_a_muted_channel_gives_no_notes(controls, pitches):
    assert read(SCALE, controls, note(40, channel=1))["pitch"].tolist() == [40, *pitches]


def test_the_last_tempo_of_a_tick_counts():
    later = tempo(1_000_000, 16 * 480) + tempo(900_000, 480) * 40
    assert read(tempo(500_000) + tempo(1_000_000) + later, note() * 17)["start"][16] == 16


def test_tempos_of_all_tracks_count_in_order_of_time():
    assert read(tempo(250_000, 960) + SCALE, tempo(1_000_000, 480))["start"].tolist() == [1.5, 1.75, 2, 2.25]


def test_the_tracks_of_format_2_follow_each_other_at_their_own_tempo():
    assert end(read(SCALE, SCALE, kind=2)) == 4
    assert end(read(tempo(1_000_000) + SCALE, SCALE, kind=2)) == 6


def test_drop_frame_time_runs_slow():
    assert end(read(note(ticks=30 * 80 * 100), division=0xE350)) == pytest.approx(100.1)  # 29.97 frames of 80 ticks


@pytest.mark.parametrize("between", [sysex("7e 7f 06 01"), b"\0\xff\1\2hi"], ids=["system exclusive", "text"])
def test_running_status_outlasts_other_events(between):
    keys = [bytes([0, pitch, 80, 0x83, 0x60, pitch, 0]) for pitch in range(60, 68)]
    found = read(b"\0\x90" + b"".join(keys[:4])[1:] + between + b"".join(keys[4:]))
    assert found["pitch"].tolist() == list(range(60, 68))
    np.testing.assert_allclose(found["start"], np.arange(8) / 2)
