"""The server's side of the Track tab."""

import shutil

import httpx
import numpy as np
import pytest
import soundfile

from emo import audio
from emo.datasets import emomusic
from emo.errors import EmoError
from emo.ui import files, microphones, rated, track


def test_the_waveform_needs_no_second_decoding_and_is_flat_in_silence(tune, tmp_path, monkeypatch):
    samples, rate = tune("bright", 3).sound
    soundfile.write(path := tmp_path / "song.wav", np.r_[np.zeros(2 * rate), samples[: 3 * rate]], rate)
    assert len(audio.Clip.from_file(path).levels) == 100
    monkeypatch.delattr(audio, "decode")
    peaks = track.waveform(path)
    assert (len(peaks), max(peaks[:38]), max(peaks)) == (100, 0, 1)


def test_without_emomusic_no_clip_is_offered_and_nothing_is_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("EMO_DATA", str(tmp_path))
    assert rated.clips() == []
    assert not list(tmp_path.iterdir())
    (tmp_path / "emomusic/clips_45seconds").mkdir(parents=True)
    (tmp_path / "emomusic/clips_45seconds/2.mp3").touch()
    with pytest.warns(UserWarning, match="ratings cannot be read"):
        assert rated.clips() == []


def test_a_test_clip_is_known_by_its_content_and_rated_from_15_s(tmp_path):
    songs = []
    for number in (2, 3):
        (path := tmp_path / f"{number}.mp3").write_bytes(bytes([number]) * 9)
        songs.append(emomusic.Song(number, path, "A", "Folk", "test", np.zeros(2), np.full((61, 2), number / 10)))
    found = rated.ratings_of(shutil.copy(songs[1].path, tmp_path / "renamed.mp3"), songs)
    assert (found["rows"][0], found["rows"][-1]) == ([15, 0.3, 0.3], [45, 0.3, 0.3])
    assert "Soleymani" in found["source"]
    assert rated.ratings_of(songs[0].path, songs[1:]) is None


def test_microphones_are_bounded_and_an_abandoned_one_makes_room():
    now = [0.0]
    pool = microphones.Microphones(object, lambda: now[0])
    keys = [pool.open() for _ in range(microphones.MOST_OPEN)]
    with pytest.raises(EmoError, match="already follows"):
        pool.open()
    pool.close(keys[0])
    assert pool.open() not in keys
    now[0] += microphones.IDLE_SECONDS + 1
    pool.open()
    with pytest.raises(EmoError, match="no longer follows"):
        pool.feed(keys[1], b"", 16_000)


def test_a_recording_must_be_among_the_uploads(tmp_path):
    (tmp_path / "private.wav").touch()
    own = files.write("recording.wav", b"sound")
    assert files.uploaded(own).endswith("recording.wav")
    for given in (tmp_path / "private.wav", f"{own}.gone", None):
        with pytest.raises(EmoError, match="did not arrive"):
            files.uploaded(given)


def test_the_routes_name_what_is_wrong(server):
    def refusal(route, **request):
        reply = httpx.post(f"{server}emo/{route}", timeout=60, **request)
        assert reply.status_code == 400
        return reply.json()["error"]

    key = httpx.post(f"{server}emo/microphone_open", json={}, timeout=60).json()
    feed = f"microphone_feed?key={key}&rate="
    assert "limit of 1 MB" in refusal(f"{feed}48000", content=bytes(microphones.MOST_CHUNK_BYTES + 2))
    assert "whole 16-bit samples" in refusal(f"{feed}48000", content=b"abc")
    assert "sample rate" in refusal(f"{feed}fast", content=b"ab")
    httpx.post(f"{server}emo/microphone_close", json={"key": key})
    assert "no longer follows" in refusal(f"{feed}48000", content=b"ab")
    assert "mine.csv: needs a header" in refusal("ratings?name=mine.csv", content=b"a,b\n1,2\n")
    asked = {"curves": {"kbf": [[0, 0]]}, "silent": [False], "ratings": [[0, 0, 0]]}
    assert "one point for each step" in refusal("score", json=asked | {"silent": []})
    assert "rows of numbers" in refusal("score", json=asked | {"ratings": "ratings.csv"})
