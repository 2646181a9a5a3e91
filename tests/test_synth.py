import os
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from emo import notes, synth
from emo.errors import EmoError

A4 = notes.make([0.5], 0.5, 69, 90)


def test_a_note_sounds_at_its_time_and_pitch():
    samples = synth.render(A4).mean(1)
    assert len(samples) / synth.RATE == pytest.approx(1 + synth.TAIL, abs=0.01)
    assert np.argmax(np.abs(samples) > 1e-3) / synth.RATE == pytest.approx(0.5, abs=0.01)
    assert np.abs(np.fft.rfft(samples)).argmax() * synth.RATE / len(samples) == pytest.approx(440, abs=3)


def test_soft_stays_soft_and_loud_does_not_clip():
    soft, loud = (np.abs(synth.render(notes.make([0], 0.5, 60, velocity))).max() for velocity in (20, 120))
    assert loud > 10 * soft
    assert 0.8 < np.abs(synth.render(notes.make(0, 0.5, np.arange(30, 90), 127))).max() <= 1


def test_each_program_has_its_own_sound_and_none_is_left_on_the_drum_channel():
    sounds = [synth.render(notes.make([0], 0.3, 60, 90, program), 0.4)[:, 0] for program in (0, 9, 40, 127, 128)]
    assert np.abs(np.corrcoef(sounds) - np.eye(len(sounds))).max() < 0.8


def test_the_same_notes_give_the_same_samples_on_any_thread():
    first, other = synth.render(A4), notes.make([0], 1, 40, 127, 48)
    with ThreadPoolExecutor(3) as pool:
        for again in list(pool.map(synth.render, [other, A4] * 3))[1::2]:
            np.testing.assert_array_equal(again, first)


def test_a_held_organ_note_ends():
    samples = synth.render(notes.make([0], 1, 60, 100, 16))
    assert np.abs(samples[-1000:]).max() < 0.01 * np.abs(samples).max()


@pytest.mark.parametrize("piece", [A4[:0], notes.make([0], 1, 1, 100, notes.DRUMS)], ids=["no notes", "out of range"])
def test_silence_is_not_amplified_and_reaches_no_encoder(piece):
    assert np.abs(synth.render(piece)).max() < 1e-4
    with pytest.raises(EmoError, match="piece: silent"):
        synth.notes_clip(piece, "piece").at(16000)


@pytest.mark.parametrize(("content", "cause"), [(None, "there is no SoundFont"), (b"RIFF junk", "is not a SoundFont")])
def test_a_missing_or_junk_soundfont_is_an_error(tmp_path, monkeypatch, content, cause):
    if content:
        (tmp_path / "a.sf2").write_bytes(content)
    monkeypatch.setenv("EMO_SOUNDFONT", str(tmp_path / "a.sf2"))
    with pytest.raises(EmoError, match=cause):
        synth.render(A4)


@pytest.mark.parametrize("module", [None, types.ModuleType("fluidsynth")], ids=["absent", "PyPI's other fluidsynth"])
def test_without_fluidsynth_rendering_says_what_to_install(monkeypatch, module):
    monkeypatch.setitem(sys.modules, "fluidsynth", module)
    with pytest.raises(EmoError, match="FluidSynth is not installed"):
        synth.render(A4)


def test_fluidsynth_is_loaded_on_first_use_and_prints_nothing_among_json():
    script = "import sys; from emo import notes, synth; assert 'fluidsynth' not in sys.modules; "
    script += "synth.render(notes.make([0], 0.1, 60, 80))"
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | {"CI": "1"}, capture_output=True, check=True)
    assert done.stdout == b""
