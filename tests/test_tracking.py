import copy
import json
import tracemalloc

import numpy as np
import pytest
import soxr
import torch

from emo import stored
from emo.audio import Clip
from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.tracking import GENRES, METHODS, Live, track
from emo.tracking.curves import turning_points
from emo.tracking.live import HISTORY
from emo.tracking.metrics import halfway_seconds
from emo.tracking.tracker import Tracker

RATE = 16_000
COLUMNS = ("valence", "arousal", "valence_band", "arousal_band")


@pytest.fixture(scope="module")
def parts(tune):
    return {kind: tune(kind, 20).at(RATE)[: 20 * RATE] for kind in ("dark", "bright")}


@pytest.fixture(scope="module")
def final(registry):
    def result(*pieces, **options):
        clip = Clip.from_samples(np.concatenate(pieces), RATE)
        return list(track(registry, clip, **options))[-1]

    return result


def assert_on_plane(result):
    table = np.array([result[key] for key in COLUMNS])
    assert (np.abs(table) <= 1).all()
    assert (table[2:] > 0).all()


def seconds_to_halfway(arousal, cut=40):
    curve = np.array([arousal])
    return halfway_seconds(curve, cut, curve[:, cut - 20 : cut - 10].mean(1), curve[:, -10:].mean(1))[0]


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize(("first", "second", "word"), [("dark", "bright", "livelier"), ("bright", "dark", "calmer")])
def test_a_cut_is_followed_and_marked(final, parts, first, second, word, smooth):
    result = final(parts[first], parts[second], smooth=smooth)
    assert result["time"] == [step / 2 for step in range(80)]
    assert (result["arousal"][-1] - result["arousal"][30]) * (1 if word == "livelier" else -1) > 0.25
    assert seconds_to_halfway(result["arousal"]) <= (4 if smooth else 5)
    assert [(turn["change"], abs(turn["time"] - 21) <= 3) for turn in result["turning_points"]] == [(word, True)]


def test_cuts_between_real_clips(final, sample):
    order = ("Q3", "Q1")
    clips = [[Clip.from_file(f).at(RATE)[: 20 * RATE] for f in sorted((sample / q).iterdir())] for q in order]
    assert np.median([seconds_to_halfway(final(*pair)["arousal"]) for pair in zip(*clips, strict=True)]) <= 4


def test_results_grow_and_end_as_the_cached_one(registry, parts, tmp_path, monkeypatch):
    monkeypatch.setenv("EMO_CACHE", str(tmp_path))
    clip = Clip.from_samples(np.tile(parts["bright"], 3), RATE)
    results = list(track(registry, clip, baselines=True, encoders=["descriptors"]))
    assert [(len(r["time"]), r["done"]) for r in results] == [
        (30, False),
        (50, False),
        (70, False),
        (90, False),
        (120, True),
    ]
    assert results[0]["arousal"][:10] == pytest.approx(results[-1]["arousal"][:10], abs=0.002)
    *_, again = json.loads(json.dumps(list(track(registry, clip, baselines=True, encoders=["descriptors"]))))
    assert again["arousal"] == pytest.approx(results[-1]["arousal"], abs=2e-4)
    assert set(again["baselines"]) == set(METHODS) - {"kbf"}


@pytest.mark.parametrize("options", [{"method": m} for m in METHODS] + [{"genre": g} for g in GENRES], ids=str)
def test_every_model_hears_which_part_is_livelier(final, parts, options):
    result = final(parts["dark"], parts["bright"], **options)
    assert_on_plane(result)
    assert np.mean(result["arousal"][60:]) > np.mean(result["arousal"][20:36]) + 0.08


@pytest.mark.parametrize("gain", [1, 1 / 8])
def test_the_mean_curve_lies_at_the_recognised_point(studio, parts, gain):
    clip = Clip.from_samples(gain * np.r_[parts["dark"], parts["bright"][: 10 * RATE]], RATE)
    point, curves = studio.recognize(clip)["ensemble"], studio.track(clip)
    assert np.hypot(*(np.mean(curves[axis]) - point[axis] for axis in ("valence", "arousal"))) < 0.1


def test_real_clips_are_tracked_where_they_are_recognised(studio, sample):
    for file in sample.glob("Q?/*.mp3"):
        point, curves = studio.recognize(file)["ensemble"], studio.track(file)
        assert np.hypot(*(np.mean(curves[axis]) - point[axis] for axis in ("valence", "arousal"))) < 0.1, file.name


@pytest.mark.parametrize("hiss", [0, 0.03])
def test_silence_holds_the_curve_and_opens_the_band(final, parts, hiss):
    gap = np.random.default_rng(0).normal(0, hiss * parts["dark"].std(), 3 * RATE)
    result, plain = final(gap, parts["dark"], gap, parts["bright"], gap), final(parts["dark"], parts["bright"])
    silent, arousal = np.array(result["silent"]), np.array(result["arousal"])
    assert np.flatnonzero(silent).tolist() == [*range(6), *range(46, 52), *range(92, 98)]
    assert arousal[~silent] == pytest.approx(plain["arousal"], abs=2e-4)
    assert [mood == "silence" for mood in result["mood"]] == result["silent"]
    assert (arousal[46:52] == arousal[45]).all()
    assert (np.array(result["arousal_band"])[silent] == 1).all()


@pytest.mark.parametrize("kind", ["noise", "square", "clicks", "offset", "shortest"])
def test_sounds_that_are_not_music_stay_on_the_plane(final, kind):
    n, noise = np.arange(10 * RATE), np.random.default_rng(0).normal(0, 1, 10 * RATE)
    sounds = {"noise": noise, "square": n // 8 % 2, "clicks": n % 9000 == 0, "offset": 0.9 + noise / 30}
    assert_on_plane(final(sounds.get(kind, noise[:RATE])))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lstm"}, "no method 'lstm'"),
        ({"genre": "Polka"}, "no genre model 'Polka'"),
        ({"genre": GENRES[0], "method": "svr"}, "only the method kbf"),
        ({"encoders": ["vggish"]}, "needs one of the encoders"),
        ({"encoders": ["ears"]}, "no encoder 'ears'"),
    ],
)
def test_bad_options_are_refused(registry, parts, options, message):
    with pytest.raises(EmoError, match=message):
        next(track(registry, Clip.from_samples(parts["dark"], RATE), **options))


def test_a_clip_with_next_to_no_sound_is_refused(final, parts):
    with pytest.raises(EmoError, match="silent"):
        final(np.zeros(5 * RATE))
    with pytest.raises(EmoError, match="less than 1 s of sound"):
        final(parts["bright"][: RATE // 2], np.zeros(5 * RATE))


def test_tracking_goes_on_without_the_encoders_that_cannot_be_had(parts, monkeypatch):
    registry = Registry(torch.device("cpu"))

    def missing():
        raise EmoError("its weights could not be downloaded")

    for name in ("musicnn", "whisper-small-enc"):
        monkeypatch.setattr(registry.family(name), "weights_file", missing)
    result = list(track(registry, Clip.from_samples(parts["dark"], RATE)))[-1]
    assert (result["encoders"], result["skipped"]) == (["descriptors"], ["its weights could not be downloaded"] * 2)


def test_a_broken_tracker_is_refused(tmp_path):
    stored.save(tmp_path / "t", "tracker", {}, {"models": {}})
    with pytest.raises(EmoError, match="not a whole tracker"):
        Tracker.load(tmp_path / "t")


def test_turning_points_are_large_moves_only():
    points = np.repeat([[0, 0], [0, 0.1], [-0.4, 0.1]], 40, axis=0)
    assert turning_points(points, np.arange(120)) == [{"time": 40, "valence": -0.4, "arousal": 0.1, "change": "darker"}]


def test_live_follows_a_cut_whatever_the_chunks_and_format(registry, parts):
    sound = np.r_[parts["dark"], parts["bright"][: 10 * RATE]]
    whole = Live(registry).feed(sound, RATE)
    assert seconds_to_halfway(np.interp(np.arange(60) / 2, whole["time"], whole["arousal"])) <= 5
    assert_on_plane(whole)
    around, lives = sound[17 * RATE : 23 * RATE], [Live(registry), Live(registry)]
    stereo = (np.c_[[soxr.resample(around, RATE, 44_100)] * 2].T * 32767).astype(np.int16)
    *_, even = (lives[0].feed(chunk, RATE) for chunk in np.split(around, 12))
    *_, uneven = (lives[1].feed(chunk, 44_100) for chunk in np.array_split(stereo, 37))
    assert even["time"] == uneven["time"] == whole["time"][:9]
    assert np.mean(np.abs(np.subtract(even["arousal"], uneven["arousal"]))) < 0.02


def test_live_skips_silence_and_survives_bad_chunks_and_a_new_rate(registry, parts):
    live = Live(registry)
    quiet = live.feed(np.zeros(2 * RATE), RATE)
    assert (quiet["time"], quiet["silent"]) == ([], True)
    live.feed(parts["bright"][: 3 * RATE], RATE)
    twin = copy.deepcopy(live)
    for chunk, message in [([np.nan], "not finite"), (np.zeros(31 * RATE), "limit"), (["a"], "signed numbers")]:
        with pytest.raises(EmoError, match=message):
            live.feed(chunk, RATE)
    more = soxr.resample(parts["bright"][3 * RATE : 5 * RATE], RATE, 11_025)
    result = live.feed(more, 11_025)
    assert result == twin.feed(more, 11_025)
    assert (result["time"][0], result["seconds"], result["silent"]) == (3.5, 7, False)


def test_live_hears_no_music_in_the_room_after_a_song_nor_silence_in_an_inverted_channel(registry, parts):
    live, song = Live(registry), parts["bright"][: 4 * RATE]
    played = live.feed(np.outer(song / song.std() / 8, [1, -1]), RATE)
    after = live.feed(np.random.default_rng(0).normal(0, 0.012, 10 * RATE), RATE)
    assert (played["silent"], after["silent"]) == (False, True)
    assert after["time"] == played["time"] == [1.5, 2, 2.5, 3, 3.5]


def test_live_memory_stops_growing(registry, monkeypatch):
    monkeypatch.setattr("emo.tracking.observing.DEFAULT", ["descriptors"])
    live, noise = Live(registry), np.random.default_rng(0).normal(0, 0.1, 25 * 4000)
    for _ in range(4):
        live.feed(noise, 4000)
    tracemalloc.start()
    result = live.feed(noise, 4000)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert (len(result["time"]), result["time"][-1]) == (HISTORY, 124.5)
    assert kept < 2 * noise.nbytes
