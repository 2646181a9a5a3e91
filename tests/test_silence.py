"""What is silence, and what is quiet music."""

import numpy as np
import pytest
import soundfile

from emo import notes, silence, synth
from emo.audio import Clip
from emo.errors import EmoError

RATE = silence.RATE


def noise(seconds, decibels, slope=0.0, seed=0):
    """Its power falls with frequency to this power: 0 is white, 1 pink and 2 brown."""
    size = int(seconds * RATE)
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=size))
    shaped = np.fft.irfft(spectrum / np.fft.rfftfreq(size, 1 / RATE).clip(20) ** (slope / 2), size)
    return at_level(shaped, decibels)


def hum(seconds, decibels):
    time = np.arange(int(seconds * RATE)) / RATE
    mains = sum(np.sin(2 * np.pi * 50 * partial * time) / partial for partial in (1, 2, 3, 5))
    return at_level(mains, decibels) + noise(seconds, decibels - 10, 1)


def at_level(samples, decibels):
    return (samples * 10 ** (decibels / 20) / samples.std()).astype(np.float32)


def seconds_kept(*parts):
    return np.count_nonzero(silence.levels(np.concatenate(parts))) / silence.FRAMES_PER_SECOND


@pytest.fixture(scope="module")
def music(tune):
    return at_level(tune("bright", 4).at(RATE)[: 4 * RATE], -16)


@pytest.mark.parametrize("decibels", [-90, -70, -55, -38])
@pytest.mark.parametrize("slope", [0, 1, 2])
def test_noise_of_any_colour_goes_from_a_lead_in_a_pause_and_a_tail(music, decibels, slope):
    room = noise(3.3, decibels, slope)
    assert seconds_kept(room, music, room, music, room) == pytest.approx(8, abs=0.25)


def test_hum_and_a_click_in_it_go_too(music):
    room = hum(6, -50)
    room[3 * RATE] = 0.05
    assert seconds_kept(room, music) == pytest.approx(4, abs=0.1)


def test_hiss_goes_from_an_mp3(music, tmp_path):
    soundfile.write(tmp_path / "a.mp3", np.r_[noise(8, -60), music], RATE)
    assert Clip.from_file(tmp_path / "a.mp3").audible().seconds == pytest.approx(4, abs=0.2)


PASSAGES = {
    "slow piano": notes.make(np.arange(6), 1, [45, 52, 57, 60, 57, 52], 40),
    "a held string chord": notes.make(0, 6, [48, 55, 64], 50, 48),
    "a held organ note": notes.make([0], 6, 69, 50, 19),
    "a walking bass": notes.make(np.arange(12) / 2, 0.5, [33, 36, 38, 40] * 3, 70, 32),
    "a hi-hat": notes.make(np.arange(24) / 4, 0.1, 42, 60, notes.DRUMS),
}


@pytest.mark.parametrize("passage", PASSAGES)
def test_a_quiet_passage_stays_even_under_hiss(music, passage):
    quiet = at_level(synth.notes_clip(PASSAGES[passage], passage, 6).at(RATE)[: 6 * RATE], -50)
    assert seconds_kept(music, quiet + noise(6, -65), music) == pytest.approx(14, abs=0.1)


def test_real_music_stays_when_it_is_35_db_down(music, sample):
    for file in sample.glob("Q?/*.mp3"):
        real = Clip.from_file(file).at(RATE)[5 * RATE : 15 * RATE]
        alone = seconds_kept(at_level(real, -16))
        assert seconds_kept(at_level(real, -51)) > alone - 0.6, file.name


def test_noise_that_is_as_loud_as_the_music_is_part_of_it(music):
    assert seconds_kept(music, noise(3, -18), music) == 11


def test_a_rest_stays(music):
    clip = Clip.from_samples(np.r_[music, noise(0.8, -70), music], RATE)
    assert clip.audible() is clip


@pytest.mark.parametrize("decibels", [-70, -45])
def test_a_recording_of_an_empty_room_is_refused(decibels):
    with pytest.raises(EmoError, match=r"^room\.wav: silent, or nothing but steady noise"):
        Clip.from_samples(noise(10, decibels, 1), RATE, "room.wav").audible()
