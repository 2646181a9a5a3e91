"""Whatever people upload as sound. The files are written by the ffmpeg program, not by the library that reads them."""

import http.server
import os
import shlex
import subprocess
import threading

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from emo import audio
from emo.audio import Clip
from emo.errors import EmoError

SECONDS = 3
COVER = "-map 0 -map 2 -frames:v 1 -c:v png -disposition:v attached_pic"
FORMS = {
    "8-bit.wav": "-c:a pcm_u8",
    "24-bit-96k.wav": "-c:a pcm_s24le -ar 96000",
    "32-bit-192k.wav": "-c:a pcm_s32le -ar 192000",
    "float.wav": "-c:a pcm_f32le -ac 1",
    "double.wav": "-c:a pcm_f64le -ar 22050",
    "telephone.wav": "-c:a pcm_mulaw -ar 8000 -ac 1",
    "adpcm.wav": "-c:a adpcm_ms",
    "mp3-inside.wav": "-c:a libmp3lame",
    "rf64.wav": "-rf64 always",
    "left-only.wav": "-af pan=stereo|c0=c0",
    "quad.wav": "-af pan=quad|c0=c0|c1=c1|c2=c0|c3=c1",
    "5.1.flac": "-ac 6",
    "7.1.wav": "-ac 8",
    "a.aiff": "",
    "a.au": "",
    "a.caf": "",
    "a.w64": "",
    "a.wv": "",
    "a.mp3": "-b:a 96k",
    "a.mp2": "",
    "a.aac": "",
    "a.m4a": "",
    "alac.m4a": "-c:a alac",
    "a.ac3": "-ac 6",
    "a.wma": "",
    "a.ogg": "",
    "a.opus": "",
    "chrome-recording.webm": "-live 1",
    "safari-recording.mp4": "-movflags frag_keyframe+empty_moov",
    "cover.mp3": COVER,
    "cover.m4a": COVER,
    "cover.flac": COVER,
    **{f"video.{kind}": "-map 1 -map 0 -c:v mpeg4" for kind in ("mp4", "mov", "mkv", "avi")},
    **{f"video.{kind}": "-map 1 -map 0" for kind in ("ts", "mpg", "flv", "wmv")},
    "mute.mp4": "-map 1 -c:v mpeg4",
    "bare-stereo.mp3": "-write_xing 0 -id3v2_version 0",
    "bare-mono.mp3": "-write_xing 0 -id3v2_version 0 -ac 1 -ar 32000",
}
SONGS = [name for name in FORMS if name != "mute.mp4"]


def ffmpeg(folder, arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *shlex.split(arguments)], cwd=folder, check=True)


@pytest.fixture(scope="module")
def files(tmp_path_factory, tune):
    folder = tmp_path_factory.mktemp("forms")
    samples, rate = tune("bright", SECONDS).sound
    soundfile.write(folder / "song.wav", np.outer(samples / np.abs(samples).max(), [0.8, 0.6]), rate)
    pictures = f"-f lavfi -i color=s=32x32:d={SECONDS} -f lavfi -i color=s=32x32:d=0.04"
    outputs = " ".join(f"{how if '-map' in how else f'-map 0 {how}'} {name}" for name, how in FORMS.items())
    ffmpeg(folder, f"-i song.wav {pictures} {outputs}")
    return folder


def likeness(clip, song):
    """The correlation of the waveforms, after whatever delay the codec adds."""
    a, b = clip.at(44100), song.at(44100)
    return correlate(a, b).max() / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize("name", SONGS)
def test_one_song_sounds_the_same_in_every_form(files, name):
    clip = Clip.from_file(files / name)
    assert clip.seconds == pytest.approx(SECONDS, abs=0.1)
    assert likeness(clip, Clip.from_file(files / "song.wav")) > 0.97


def test_the_form_of_a_song_changes_its_embedding_far_less_than_another_song_does(files, registry, tune):
    encoder = registry.family("descriptors")
    clips = [Clip.from_file(files / name) for name in ("song.wav", "24-bit-96k.wav", "a.mp3", "5.1.flac", "video.mp4")]
    song, *forms, other = (
        encoder.embed(clip.at(encoder.rate))[encoder.name].mean(0, dtype=float) for clip in [*clips, tune("dark", 3)]
    )
    assert max(np.linalg.norm(form - song) for form in forms) < 0.15 * np.linalg.norm(other - song)


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 6, 9, 16])
def test_channels_without_a_stated_layout_are_averaged_at_their_own_level(tmp_path, channels):
    samples = np.random.default_rng(0).uniform(-0.01, 0.01, (9000, channels)).astype(np.float32)
    soundfile.write(tmp_path / "a.wav", samples, 8000, "FLOAT")
    np.testing.assert_allclose(Clip.from_file(tmp_path / "a.wav").sound[0], samples.mean(1), atol=1e-7)


@pytest.mark.parametrize("source", ["a.mp3", "a.m4a", "song.wav", "a.aac"])
def test_the_name_does_not_matter(files, tmp_path, monkeypatch, source):
    names = ["A.MP3", "a.wav", "a.ogg", "a", "a.png", "a.txt", "a.m3u8", "a.mid", "春の海 🎹.flac", "أغنية.wav"]
    names += ["100% %d.jpg", "-i.wav", "pipe:0", "concat:a|b", "a?b#c.wav", "a\nb.wav", os.fsdecode(b"caf\xe9.wav")]
    monkeypatch.chdir(tmp_path)
    expected = Clip.from_file(files / source)
    for name in names:
        (tmp_path / name).write_bytes((files / source).read_bytes())
        clip = Clip.from_file(name)
        assert clip.digest == expected.digest
        np.testing.assert_array_equal(clip.sound[0], expected.sound[0], name)


def test_tags_in_an_old_code_page_do_no_harm(files, tmp_path):
    ffmpeg(tmp_path, f"-i {shlex.quote(str(files / 'song.wav'))} -metadata title=Cafe-Cafe a.wav")
    (tmp_path / "b.wav").write_bytes((tmp_path / "a.wav").read_bytes().replace(b"Cafe-", "Café ".encode("cp1252")))
    assert Clip.from_file(tmp_path / "b.wav").seconds == pytest.approx(SECONDS, abs=0.01)


@pytest.mark.parametrize("parts", [("bare-stereo.mp3", "bare-mono.mp3"), ("cover.mp3", "a.mp3"), ("a.ogg", "a.ogg")])
def test_files_joined_end_to_end_are_heard_whole(files, tmp_path, parts):
    (tmp_path / "joined").write_bytes(b"".join((files / part).read_bytes() for part in parts))
    assert Clip.from_file(tmp_path / "joined").seconds == pytest.approx(2 * SECONDS, abs=0.2)


@pytest.mark.parametrize("name", ["song.wav", "a.mp3", "5.1.flac", "a.aac", "a.wma", "a.wv", "chrome-recording.webm"])
def test_a_file_that_was_cut_off_or_scratched_gives_what_is_left(files, tmp_path, name):
    content = (files / name).read_bytes()
    at = len(content) * 4 // 5
    (tmp_path / "cut").write_bytes(content[:at])
    (tmp_path / "scratched").write_bytes(content[:at] + bytes(400) + content[at + 400 :])
    assert 0.5 * SECONDS < Clip.from_file(tmp_path / "cut").seconds < 0.95 * SECONDS
    assert 0.5 * SECONDS < Clip.from_file(tmp_path / "scratched").seconds < 1.05 * SECONDS


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros(0), 16000, "too short|cannot be decoded"),
        (np.sin(np.arange(200)), 16000, r"too short \(0\.01 s"),
        (np.zeros(32000), 16000, "silent"),
        (np.full(32000, 0.5), 16000, "silent"),
        (np.resize([3e-5, -3e-5], 32000), 16000, "silent"),
        (np.resize([0.5, np.nan], 32000), 16000, "not finite"),
        (np.resize([0.5, np.inf], 32000), 16000, "not finite"),
        (np.sin(np.arange(3000)), 2, "sample rate"),
    ],
)
def test_sound_with_nothing_to_hear_is_refused_by_name_and_cause(tmp_path, samples, rate, cause):
    soundfile.write(tmp_path / "upload", samples, rate, "FLOAT", format="WAV")
    for clip in (Clip.from_file(tmp_path / "upload", "mine.wav"), Clip.from_samples(samples, rate, "mine.wav")):
        with pytest.raises(EmoError, match=rf"^mine\.wav: .*({cause})"):
            clip.audible()


def test_files_that_hold_no_sound_are_refused_by_name_and_cause(files, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "page.mp3").write_text("<html>Not found</html>" * 99)
    (tmp_path / "header.m4a").write_bytes((files / "a.m4a").read_bytes()[:2000])
    for path, cause in {
        tmp_path / "empty.wav": "the file is empty",
        tmp_path / "page.mp3": "cannot be decoded",
        tmp_path / "header.m4a": "cannot be decoded",
        tmp_path / "gone.wav": "no such file",
        tmp_path / ("x" * 300): "cannot be read",
        tmp_path: "is a folder",
        files / "mute.mp4": "the file has no sound track",
    }.items():
        with pytest.raises(EmoError, match=f"^{path.name}: {cause}"):
            Clip.from_file(path).at(16000)


def test_samples_must_be_one_channel():
    with pytest.raises(EmoError, match="one channel"):
        Clip.from_samples(np.random.default_rng(0).normal(size=(16000, 2)), 16000).at(8000)


@pytest.mark.parametrize("suffix", [".m3u8", ".mp3", ".wav", ".mpd"])
def test_a_playlist_cannot_make_us_read_another_file_or_address(files, tmp_path, suffix):
    asked = []

    class Listener(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    (tmp_path / "other.mp3").write_bytes((files / "a.mp3").read_bytes())
    with http.server.HTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for target in ("other.mp3", tmp_path / "other.mp3", f"http://127.0.0.1:{server.server_port}/other.mp3"):
            for playlist in (
                f"ffconcat version 1.0\nfile '{target}'\n",
                f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{target}\n#EXT-X-ENDLIST\n",
                f"[playlist]\nFile1={target}\n",
            ):
                (tmp_path / f"list{suffix}").write_text(playlist)
                with pytest.raises(EmoError, match="cannot be decoded"):
                    Clip.from_file(tmp_path / f"list{suffix}").at(16000)
        server.shutdown()
    assert not asked


def test_a_huge_file_is_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "huge.wav").open("wb") as file:
        file.truncate(audio.MAX_BYTES + 1)
    monkeypatch.delattr(audio, "file_digest")
    with pytest.raises(EmoError, match=r"huge\.wav: larger than the limit of 500 MB"):
        Clip.from_file(tmp_path / "huge.wav")


@pytest.mark.parametrize("name", ["song.wav", "a.mp3", "bare-mono.mp3", "a.aac", "a.opus", "chrome-recording.webm"])
def test_a_long_file_is_refused_before_it_is_decoded_even_if_its_header_does_not_say(files, monkeypatch, name):
    monkeypatch.setattr(audio, "MAX_SECONDS", SECONDS + 0.2)
    assert Clip.from_file(files / name).seconds > SECONDS - 0.1
    monkeypatch.setattr(audio, "MAX_SECONDS", SECONDS - 0.5)
    monkeypatch.delattr(audio._Mixdown, "blocks")
    with pytest.raises(EmoError, match="longer than the limit"):
        Clip.from_file(files / name).at(16000)


def test_a_header_that_understates_the_length_does_not_lift_the_limit(files, tmp_path, monkeypatch):
    content = bytearray((files / "5.1.flac").read_bytes())
    content[22:26] = (44100).to_bytes(4)  # STREAMINFO's count of samples
    (tmp_path / "a.flac").write_bytes(content)
    monkeypatch.setattr(audio, "MAX_SECONDS", 2)
    with pytest.raises(EmoError, match="longer than the limit"):
        Clip.from_file(tmp_path / "a.flac").at(16000)


def test_long_silences_are_dropped_and_short_ones_kept():
    tone, second = np.sin(np.arange(16000)) / 2, np.zeros(16000)
    padded = Clip.from_samples(np.r_[second, second, tone, second, tone, second], 16000)
    np.testing.assert_allclose(padded.audible().sound[0], np.r_[tone, tone], atol=1e-6)
    assert padded.audible().digest != padded.digest
    rest = Clip.from_samples(np.r_[tone, second[:8000], tone], 16000)
    assert rest.audible() is rest


@pytest.mark.parametrize("gain", [-1, -0.95])
@pytest.mark.parametrize("suffix", [".wav", ".mp3"])
def test_a_channel_of_inverted_polarity_is_heard_as_if_in_phase(tmp_path, tune, gain, suffix):
    samples, rate = tune("bright", 2).sound
    for name, own in (("plain", -gain), ("inverted", gain)):
        soundfile.write(tmp_path / f"{name}{suffix}", np.outer(samples, [1, own]), rate)
    plain, inverted = (Clip.from_file(tmp_path / f"{name}{suffix}").sound[0] for name in ("plain", "inverted"))
    assert min(np.std(plain - inverted), np.std(plain + inverted)) < 0.05 * plain.std()


def test_wide_stereo_stays_the_mean_of_its_channels(tmp_path, tune):
    (left, rate), (right, _) = tune("bright", 2).sound, tune("dark", 2).sound
    soundfile.write(tmp_path / "a.wav", np.c_[left, right], rate, "FLOAT")
    np.testing.assert_allclose(Clip.from_file(tmp_path / "a.wav").sound[0], (left + right) / 2, atol=1e-7)


@pytest.mark.parametrize("damage", ["random bytes", "zeros", "scrambled frames"])
@pytest.mark.parametrize("name", ["a.mp3", "5.1.flac", "a.ogg", "a.aac"])
def test_a_damaged_file_is_called_damaged(files, tmp_path, name, damage):
    content, rng = (files / name).read_bytes(), np.random.default_rng(0)
    head, frames = np.split(np.frombuffer(content, np.uint8), [len(content) // 25])
    forms = {
        "random bytes": rng.bytes(len(content)),
        "zeros": bytes(len(content)),
        "scrambled frames": np.r_[head, rng.permutation(frames)].tobytes(),
    }
    (tmp_path / name).write_bytes(forms[damage])
    with pytest.raises(EmoError, match="damaged"):
        Clip.from_file(tmp_path / name).at(16000)
