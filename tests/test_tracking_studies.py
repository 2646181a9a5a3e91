import json
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile

from emo.affect import CENTRES
from emo.audio import Clip
from emo.datasets import deam, emomusic
from emo.errors import EmoError
from emo.recognition import corpus
from emo.recognition import fit as fit_head
from emo.studies import mediaeval, mediaeval_figure, stored
from emo.studies import tracking as study
from emo.tracking import GENRES, fit, track
from emo.tracking.genres import CLUSTERS, cluster
from emo.tracking.tracker import installed

RATE = 16_000


@pytest.fixture
def deam_folder(tmp_path, monkeypatch):
    """Every feature of a row is the row's number."""
    monkeypatch.setenv("EMO_DATA", str(tmp_path))
    folder = tmp_path / "deam"
    dynamic = "annotations/annotations averaged per song/dynamic (per second annotations)"
    files = {
        "metadata/metadata_2013.csv": 'header\n2,f,a,t,"\t1.3\t",2.15,"\tBlues\t"\n5,f,a,t,0.1,0.55,Pop\n',
        "metadata/metadata_2014.csv": "header\n1005,a,b,t,SoulRB-Rock,12.5,57.5,tag,tag\n",
        "metadata/metadata_2015.csv": "header\n2001,f,t,a,b,World/Folk,\n",
    }
    for axis, value in (("valence", "0.25"), ("arousal", "-0.5")):
        rows = [[str(id_), *[value] * count] for id_, count in ((2, 60), (5, 60), (1005, 60), (2001, 80))]
        files[f"{dynamic}/{axis}.csv"] = "\n".join(map(",".join, [["song_id", *map(str, range(80))], *rows]))
    for id_, count in ((2, 300), (1005, 89), (2001, 109)):
        files[f"features/{id_}.csv"] = "header\n" + "\n".join(";".join([str(i)] * 261) for i in range(count))
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_deam_lines_features_up_with_ratings(deam_folder):
    songs = deam.load()
    assert [(s.id, s.split, cluster(s.genre), s.features[0, 0], len(s.features)) for s in songs] == [
        (2, "other", "Jazz-Blues", 180, 88),
        (1005, "development", "HipHop-SoulRB", 0, 88),
        (2001, "test", "International-Folk", 0, 109),
    ]
    assert all(np.isnan(s.ratings[:30]).all() and (s.ratings[30:] == [0.25, -0.5]).all() for s in songs)


def test_deam_names_a_damaged_file(deam_folder):
    (deam_folder / "features/1005.csv").write_text("header\n1;2;x\n")
    with pytest.raises(EmoError, match=r"1005\.csv: is not a table"):
        deam.load()


def test_mediaeval_finds_the_axis_that_the_features_carry_and_not_the_other(registry, monkeypatch):
    rng, songs = np.random.default_rng(0), []
    for i in range(80):
        ratings = rng.normal(0, 0.2, 2) + rng.normal(0, 0.03, (50, 2)).cumsum(0)
        features = (ratings[:, 1:] + rng.normal(0, 0.03, (50, 4))).astype(np.float32)
        ratings[:10] = np.nan
        split = "development" if i < 48 else "other" if i < 60 else "test"
        songs.append(deam.Song(i, list(CLUSTERS)[i % 2], split, features, ratings))
    monkeypatch.setattr("emo.studies.mediaeval_runs.SUITES", 20)
    monkeypatch.setattr(deam, "load", lambda progress: songs)
    result = json.loads(json.dumps(mediaeval.run(registry, starts=1, trials=3)))
    assert result["songs"] == {"clips": 60, "development": 48, "test": 20}
    for scores in (result["published"]["kbf"], result["published"]["svr"], result["ours"]["linear"]):
        assert (scores["development"]["songs"], scores["test"]["songs"]) == (48, 20)
        for valence, arousal in (scores["development"]["r"], scores["test"]["r"]):
            assert abs(valence) < 0.3 < 0.7 < arousal
    assert len(ElementTree.fromstring(mediaeval_figure.svg(result["figure_1"])).findall("{*}circle")) == 48
    assert "-0.035 / 0.419" in mediaeval.report(result)


@pytest.fixture
def beeps(tmp_path, monkeypatch):
    """In place of Emomusic: clips of 20 s in which arousal is the speed of the beeps, and valence their pitch."""
    rng, time, songs = np.random.default_rng(0), np.arange(20 * RATE) / RATE, []
    for i in range(34):
        point = CENTRES[i % 4] + rng.uniform(-0.45, 0.1, 2) * np.sign(CENTRES[i % 4])
        sound = np.sin(2 * np.pi * 600 * 3 ** point[0] * time) * np.exp(-6 * (time * 3 * 4 ** point[1] % 1))
        soundfile.write(path := tmp_path / f"{i}.wav", sound / 2 + rng.normal(0, 0.003, len(time)), RATE)
        ratings = point + rng.normal(0, 0.02, (10, 2))
        songs.append(emomusic.Song(i, path, f"{i}", GENRES[i % 5], "train" if i < 30 else "test", point, ratings))
    monkeypatch.setattr("emo.tracking.training.STEPS", 40)
    monkeypatch.setenv("EMO_HOME", str(tmp_path))
    monkeypatch.setattr("emo.tracking.training.SUITES", 24)
    monkeypatch.setattr(corpus, "public", lambda progress: [corpus._emomusic(song) for song in songs])
    for module in ("tracking.training", "tracking.observing", "encoders.registry"):
        monkeypatch.setattr(f"emo.{module}.DEFAULT", ["descriptors"])
    return songs


def test_a_fitted_tracker_is_used_and_measured_on_clips_that_it_never_heard(registry, beeps, tmp_path):
    fit_head(registry, "descriptors")
    fit(registry, tmp_path / "tracker", starts=1, trials=4)
    assert installed().tuning["clips"] == 30
    results = [list(track(registry, Clip.from_file(song.path), encoders=["descriptors"]))[-1] for song in beeps[30:]]
    errors = np.abs([[r["valence"][-5], r["arousal"][-5]] - s.point for r, s in zip(results, beeps[30:], strict=True)])
    assert errors.mean() < 0.12
    result = study.run(registry, pairs=2, live_pairs=1, paths=1)
    scores = result["over_time"]["kbf, backward pass"]
    assert scores["songs"] == 4
    assert scores["rmse"] == pytest.approx(errors.mean(0), abs=0.03)
    assert min(result["suites"]["kbf, backward pass"]["r"]) > 0.9
    assert result["cuts"]["kbf, backward pass"]["rightly"] == [1, 1]
    assert "Kernel Bayes' Filter, live" in study.report(result)


def test_the_shipped_results_can_be_reported():
    assert "259 of the 431" in mediaeval.report(stored("mediaeval"))
    assert "125 test clips" in study.report(stored("tracking"))
