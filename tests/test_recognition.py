"""Recognition with the shipped heads, and fitting on a user's labels."""

import json

import numpy as np
import pytest
import soundfile
import torch

from emo.audio import Clip
from emo.encoders.registry import DEFAULT, Registry
from emo.errors import EmoError
from emo.paths import CHECKPOINTS, home_dir
from emo.recognition import fit, has_head, hearing, recognize
from emo.recognition.head import installed
from emo.studies.changed_files import changes

CHEAP = ["descriptors"]


def last(registry, clip, encoders=None):
    return list(recognize(registry, clip, encoders))[-1]


def point(result):
    return np.array([result["ensemble"]["valence"], result["ensemble"]["arousal"]])


def test_results_come_cheapest_first_as_json(registry, tune):
    results = list(recognize(registry, tune("bright"), DEFAULT[::-1]))
    assert [list(result["encoders"]) for result in results] == [list(DEFAULT[:n]) for n in (1, 2, 3)]
    assert json.loads(json.dumps(results, allow_nan=False)) == results
    assert results[0]["ensemble"]["disagreement"] == 0 < results[-1]["ensemble"]["disagreement"]
    assert sum(results[-1]["ensemble"]["clusters"].values()) == pytest.approx(1)


def test_fast_major_piano_is_joyful_and_slow_minor_piano_is_sad(registry, tune):
    assert [last(registry, tune(kind, 8))["ensemble"]["quadrant"] for kind in ("bright", "dark")] == ["Q1", "Q3"]


def test_most_sample_clips_land_in_their_quadrant(registry, sample):
    files = sorted(sample.glob("Q?/*.mp3"))
    assert sum(last(registry, Clip.from_file(f))["ensemble"]["quadrant"] == f.parent.name for f in files) >= 15


def test_shipped_heads_kept_emomusics_test_split_out():
    for name in {*DEFAULT, *(file.stem for file in CHECKPOINTS.glob("heads/*.safetensors"))}:
        head = installed(name)
        heard = head.labels[np.isfinite(head.out_of_fold[:, 0])]
        assert (heard.rated & heard.test).sum() == 125
        assert not heard.test[~heard.of("emomusic", "emopia")].any()


def test_level_format_channels_silence_and_noise_hardly_move_the_point(registry, tune, tmp_path):
    clip = tune("bright", 6)
    for name, changed in changes(clip, tmp_path).items():
        assert np.linalg.norm(point(last(registry, changed)) - point(last(registry, clip))) < 0.1, name


@pytest.fixture(scope="module")
def band(studio):
    samples, rate = studio.generate(0.6, 0.6, seconds=15, seed=1, model="band").clip().sound
    return samples[: 8 * rate], rate


@pytest.mark.parametrize("seconds", [3, 8, 20])
def test_a_lead_in_of_hiss_does_not_move_the_band(registry, band, seconds):
    samples, rate = band
    hiss = np.random.default_rng(0).normal(0, 10 ** (-70 / 20), seconds * rate)
    plain, late = (point(last(registry, Clip.from_samples(x, rate))) for x in (samples, np.r_[hiss, samples]))
    assert np.linalg.norm(late - plain) < 0.1


def test_the_band_hardly_moves_in_other_files(registry, band, tmp_path):
    clip = Clip.from_samples(*band)
    for name, changed in changes(clip, tmp_path).items():
        assert np.linalg.norm(point(last(registry, changed)) - point(last(registry, clip))) < 0.1, name


def test_a_quieter_copy_is_a_little_calmer_and_no_sadder(registry, tune):
    samples, rate = tune("bright", 4).sound
    loud, soft = (point(last(registry, Clip.from_samples(samples * gain, rate), CHEAP)) for gain in (1, 0.25))
    assert loud - soft == pytest.approx([0, 0.072], abs=0.003)


def test_excerpts_are_spread_over_the_clip():
    heard = hearing.excerpts(np.arange(600), 10, 6).reshape(3, 20)
    assert heard[:, 0].tolist() == [90, 290, 490]
    assert (np.diff(heard) == 1).all()


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(32000), "silent"),
        (np.ones(99), "too short"),
        (np.r_[np.zeros(32000), np.sin(np.arange(9600))], "1 s of sound"),
    ],
)
def test_a_bad_clip_is_named_every_time(registry, samples, cause):
    for _ in range(2):
        with pytest.raises(EmoError, match=rf"^bad\.wav: [a-z ]*{cause}"):
            last(registry, Clip.from_samples(samples, 16000, "bad.wav"))


def test_an_encoder_without_a_head_is_skipped_with_the_command(registry, tune):
    assert not has_head("musicnn-tags")
    result = last(registry, tune(), ["descriptors", "musicnn-tags"])
    assert list(result["encoders"]) == CHEAP
    assert "emo fit musicnn-tags" in result["skipped"]["musicnn-tags"]


def test_a_head_refuses_other_weights(tune):
    other = Registry(torch.device("cpu"))
    other.family("descriptors").version = 99
    with pytest.raises(EmoError, match="fitted on other weights"):
        last(other, tune(), CHEAP)


def test_an_encoder_that_fails_leaves_the_others(registry, tune, monkeypatch):
    monkeypatch.setattr(registry.family("musicnn"), "forward", lambda *_: 1 / 0)
    result = last(registry, tune("dark", 2, 77), ["descriptors", "musicnn"])
    assert list(result["encoders"]) == CHEAP
    assert "ZeroDivisionError" in result["skipped"]["musicnn"]


@pytest.fixture(scope="module")
def own(tmp_path_factory, tune):
    """Lines of a CSV, whose labels are the opposite of the usual ones, and the folder of its files."""
    folder, lines = tmp_path_factory.mktemp("own"), ["File;Valence;Arousal"]
    for seed in range(10):
        for kind, value in (("bright", "-0,6"), ("dark", "0,6")):
            soundfile.write(folder / f"{kind} {seed}.wav", *tune(kind, 3, seed).sound)
            lines.append(f"{kind} {seed}.wav;{value};{value}")
    return folder, lines


def fit_lines(registry, folder, lines, **options):
    (folder / "labels.csv").write_text("\r\n".join(lines), "utf-8-sig")
    return fit(registry, "descriptors", labels=folder / "labels.csv", **options)


def test_own_labels_make_the_head_and_bad_rows_never_cost_it(registry, tune, own, tmp_path, monkeypatch):
    monkeypatch.setenv("EMO_HOME", str(tmp_path))
    folder, lines = own
    assert fit_lines(registry, folder, lines)["accuracy"]["valence_r2"] > 0.8
    result = last(registry, tune("bright", 3, 50), ["descriptors", "musicnn"])
    assert result["encoders"]["descriptors"]["quadrant"] == "Q3"
    assert result["ensemble"]["accuracy"] is None

    head = (home_dir() / "heads/descriptors.safetensors").read_bytes()
    with pytest.raises(EmoError) as error:
        fit_lines(registry, folder, [*lines, "gone.wav;0;0", "dark 1.wav;7;0", "labels.csv;0;0", ";0;0"])
    for fault in ("22: gone.wav: no such file", "23: valence", "24: labels.csv: cannot be decoded", "25: names no"):
        assert f"line {fault}" in str(error.value)
    with pytest.raises(EmoError, match="2 different recordings"):
        fit_lines(registry, folder, lines[:1] + lines[1:3] * 10)
    assert (home_dir() / "heads/descriptors.safetensors").read_bytes() == head


def test_a_head_written_elsewhere_is_not_installed(registry, own, tmp_path):
    assert fit_lines(registry, *own, out=tmp_path)["path"] == str(tmp_path / "descriptors.safetensors")
    assert installed("descriptors").labels.test.any()
