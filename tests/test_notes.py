"""MIDI files as they are found, written byte by byte and checked against pretty_midi."""

import struct

import numpy as np
import pretty_midi
import pytest
from midi_bytes import GM_ON, chunk, control, midi, note, pedal, program, tempo

from emo import notes
from emo.errors import EmoError


def read(content):
    return notes.parse_midi(content, "a.mid")


TUNE = note(60) + note(64) + note(67)


def test_notes_are_those_that_pretty_midi_reads(tmp_path):
    conductor = tempo(400_000) + tempo(900_000, 700)
    (tmp_path / "a.mid").write_bytes(midi(conductor, program(40) + TUNE, note(36, 100, 900, 111, channel=9)))
    expected = sorted(
        (n.start, n.end - n.start, n.pitch, n.velocity, notes.DRUMS if part.is_drum else part.program)
        for part in pretty_midi.PrettyMIDI(str(tmp_path / "a.mid")).instruments
        for n in part.notes
    )
    np.testing.assert_allclose(notes.read_midi(tmp_path / "a.mid").tolist(), expected, atol=1e-5)


def rmid(content):
    body = b"RMIDdata" + struct.pack("<I", len(content)) + content + b"LIST\4\0\0\0INFO"
    return b"RIFF" + struct.pack("<I", len(body)) + body


FORMS = {
    "format 0": midi(TUNE, kind=0),
    "running status": midi(b"\0\x90\x3c\x50\x83\x60\x3c\0\0\x40\x50\x83\x60\x40\0\0\x43\x50\x83\x60\x43\0"),
    "empty tracks": midi(b"", b"\0\xc1\x05", TUNE),
    "a name in Shift JIS": midi(b"\0\xff\3\4" + "春海".encode("shift_jis") + TUNE),
    "system exclusive": midi(GM_ON + TUNE),
    "a data byte over 127": midi(b"\0\xb0\7\xff" + TUNE),
    "an impossible key and metre": midi(b"\0\xff\x59\2\x14\xff\0\xff\x58\4\0\0\0\0" + TUNE),
    "padding after the end": midi(TUNE) + b"\x1a" * 57,
    "a chunk of another kind": midi(TUNE)[:14] + chunk(b"XFIH", b"text") + midi(TUNE)[14:],
    "no end of track": midi(TUNE)[:14] + chunk(b"MTrk", TUNE),
    "a longer header": chunk(b"MThd", midi(TUNE)[8:14] + bytes(2)) + midi(TUNE)[14:],
    "more tracks promised than there are": midi(TUNE, b"")[:-12],
    "junk after the end of a track": midi(TUNE + b"\0\xff\x2f\0\x90"),
    "clock and song position left in": midi(b"\0\xf8\0\xf2\1\2" + TUNE),
    "system exclusive in two packets": midi(b"\0\xf0\2\x43\x10\0\xf7\2\0\xf7" + TUNE),
    "a tempo of zero": midi(tempo(0) + TUNE),
    "200 tracks": midi(*[b""] * 199, TUNE),
    "SMPTE time, which has no tempo": midi(tempo(250_000) + TUNE, division=0xE828),  # 24 frames of 40 ticks
    "a RIFF wrapper": rmid(midi(TUNE)),
}


@pytest.mark.parametrize("form", FORMS)
def test_one_tune_is_read_alike_in_every_form(tmp_path, form):
    (tmp_path / "曲.WAV").write_bytes(FORMS[form])
    assert notes.is_midi(tmp_path / "曲.WAV")
    expected = [(n / 2, 0.5, pitch, 80, 0) for n, pitch in enumerate((60, 64, 67))]
    np.testing.assert_allclose(notes.read_midi(tmp_path / "曲.WAV").tolist(), expected, atol=1e-6)


def test_a_velocity_over_127_is_the_loudest():
    assert read(midi(note(velocity=200)))["velocity"].tolist() == [127]


def test_the_highest_resolution_is_no_obstacle():
    found = read(midi(note(ticks=32767) * 320, division=32767))
    assert (len(found), notes.end(found)) == (320, pytest.approx(160))


def test_the_pedal_holds_notes_until_it_lifts_or_the_key_is_struck_again():
    found = read(midi(pedal(127) + note(60) + note(64) + note(60) + pedal(0, 480) + note(67)))
    assert found["length"].tolist() == pytest.approx([1, 1.5, 1, 0.5])


def test_a_pedal_that_never_lifts_ends_with_the_last_note():
    assert read(midi(pedal(127) + TUNE))["length"].tolist() == pytest.approx([1.5, 1, 0.5])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"no MIDI" * 9, "cannot be read as MIDI"),
        (b"MThd", "cannot be read as MIDI"),
        (rmid(b"junk"), "cannot be read as MIDI"),
        (midi(TUNE, division=0), "cannot be read as MIDI"),
        (midi(TUNE, division=0xE800), "cannot be read as MIDI"),
        (midi(b"\0\x3c\x50" + TUNE), "cannot be read as MIDI"),
        (midi(TUNE)[:-9], "cannot be read as MIDI"),
        (midi(), "has no notes"),
        (midi(b"\0\xc0\x05"), "has no notes"),
        (midi(control(7, 0) + TUNE), "has no notes that can be heard"),
        (midi(TUNE + program(1) * (notes.MAX_CHANGES + 1)), "has more than the limit of 200,000 program"),
        (midi(TUNE + GM_ON * (notes.MAX_RESETS + 1)), "has more than the limit of 1,000 system resets"),
        (midi(note() + note(wait=2**28 - 1)), "longer than the limit of 30 minutes"),
        (midi(note() + note(wait=2**28 - 1) * 9), "longer than the limit of 30 minutes"),
        (midi(note(ticks=2**28 - 1)), "longer than the limit of 30 minutes"),
        (midi(note(ticks=1) * (notes.MAX_NOTES + 1)), "has more than the limit of 200,000 notes"),
        (midi(TUNE) + bytes(notes.MAX_BYTES), "larger than the limit of 10 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_played_is_refused_by_name_and_cause(tmp_path, content, cause):
    (tmp_path / "upload").write_bytes(content)
    with pytest.raises(EmoError, match=rf"^mine\.mid: {cause}"):
        notes.read_midi(tmp_path / "upload", "mine.mid")


def test_a_damaged_file_gives_sound_notes_or_a_message():
    rng, whole, outcomes = np.random.default_rng(0), midi(tempo(500_000), pedal(127) + TUNE * 3 + GM_ON), set()
    for _ in range(1000):
        content = np.frombuffer(whole, np.uint8).copy()
        content[rng.integers(len(whole), size=2)] = rng.integers(256, size=2)
        try:
            found = read(content.tobytes()[: rng.integers(4 * len(whole))])
        except EmoError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            np.testing.assert_array_equal(notes.from_rows(found.tolist())["start"], found["start"])
    assert outcomes == {"read", "refused"}


def test_an_excerpt_counts_from_its_start_and_leaves_the_piece_alone():
    piece = notes.make([2, 0, 1, 3], 0.5, [62, 60, 61, 63], 80)
    assert notes.excerpt(piece, 1, 2)[["start", "pitch"]].tolist() == [(0, 61), (1, 62)]
    assert piece["start"].tolist() == [0, 1, 2, 3]


def test_a_key_is_released_before_it_is_struck_again():
    piece = notes.make([0, 1, 1], 3, 60, 80, [0, 0, 40])
    assert notes.released(piece)["length"].tolist() == [1, 3, 3]


@pytest.mark.parametrize("rows", [[[0, 1, 128, 80, 0]], [[0, np.nan, 60, 80, 0]], [[0, 1, 60]], "notes", [[0], [1, 2]]])
def test_rows_from_a_page_are_checked(rows):
    with pytest.raises(EmoError, match="notes must be"):
        notes.from_rows(rows)
