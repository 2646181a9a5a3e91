import csv
import io
import json
import shutil

import numpy as np
import pretty_midi
import pytest
import soundfile
import torch

from emo import fad
from emo.audio import Clip
from emo.encoders.descriptors import Descriptors
from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.fad import corpora
from emo.fad.distance import Gaussian, frechet
from emo.studies import tables12
from emo.tables import csv_text

QUICK = ["descriptors"]


@pytest.fixture
def compare(registry, tmp_path):
    return lambda *sources, encoders=QUICK: fad.compare(registry, fad.open_sets(sources, tmp_path / "s"), encoders)


@pytest.fixture
def passes(monkeypatch, tmp_path):
    """A cold cache, and a list that grows with each clip that is embedded."""
    monkeypatch.setenv("EMO_CACHE", str(tmp_path / "cache"))
    calls, embed = [], Descriptors.embed
    monkeypatch.setattr(Descriptors, "embed", lambda *arguments: calls.append(1) or embed(*arguments))
    return calls


def rows_of(registry, *files):
    encoder = registry.family("descriptors")
    return np.concatenate([encoder.embed(Clip.from_file(file).at(encoder.rate))[encoder.name] for file in files])


def test_every_form_of_a_set_gives_the_fad_of_the_pooled_rows(compare, folders, registry, tmp_path):
    bright, dark = folders
    expected = frechet(*(Gaussian.of(rows_of(registry, *folder.iterdir())) for folder in folders))
    shutil.make_archive(tmp_path / "both", "zip", bright.parent)
    fad.save_statistics(registry, fad.open_sets([dark], tmp_path)[0], tmp_path / "dark.npz", QUICK)
    (first,) = compare(bright, dark)
    assert first["distinguishable"]
    assert 0 < first["interval"][0] < first["average"]
    for sources in (
        [tmp_path / "both.zip"],
        [bright, tmp_path / "dark.npz"],
        [("x", list(bright.iterdir())), ("y", [Clip.from_file(file) for file in dark.iterdir()])],
    ):
        (found,) = compare(*sources)
        assert found["average"] == pytest.approx(expected, rel=1e-6)
        assert [found["p"], *found["interval"]] == pytest.approx([first["p"], *first["interval"]], rel=1e-4)


def test_the_same_clips_are_zero_apart(compare, folders):
    (found,) = compare(folders[0], ("again", sorted(folders[0].iterdir(), reverse=True)))
    assert (found["average"], found["interval"], found["distinguishable"]) == (0, [0, 0], False)
    assert "hold the same clips" in found["verdict"]


def test_one_song_saved_in_several_ways_is_one_clip_to_the_test(compare, folders, tmp_path):
    samples, rate = soundfile.read(folders[0] / "0.wav")
    copies = [tmp_path / name for name in ("a.wav", "b.flac", "c.aiff", "d.wav")]
    for gain, path in zip((1, 1, 0.8, 0.9), copies, strict=True):
        soundfile.write(path, samples * gain, rate)
    (found,) = compare(("copies", copies), folders[1])
    assert (found["counts"]["a"], found["distinct"]["a"], found["distinguishable"]) == (4, 1, False)


def test_bad_files_are_named_with_their_cause_and_the_others_count(compare, folders, tmp_path):
    mixed = shutil.copytree(folders[0], tmp_path / "mixed")
    (mixed / "empty.wav").touch()
    (mixed / "junk.mp3").write_bytes(b"no sound" * 99)
    (mixed / "junk.mid").write_bytes(b"MThd junk")
    soundfile.write(mixed / "short.wav", np.sin(np.arange(200)), 16000)
    soundfile.write(mixed / "hiss.wav", np.random.default_rng(0).normal(0, 0.003, 48000), 16000)
    for name in ("silent.wav", "still.wav"):
        soundfile.write(mixed / name, np.zeros(32000), 16000)
    (found,) = compare(mixed, folders[1])
    assert found["average"] == compare(*folders)[0]["average"]
    causes = ["empty.wav: the file is empty", "hiss.wav: silent", "junk.mid: ", "junk.mp3: cannot be decoded"]
    causes += ["short.wav: too short", "silent.wav: silent", "still.wav: silent"]
    for fault, cause in zip(found["skipped_files"]["a"], causes, strict=True):
        assert fault.startswith(cause)
    with pytest.raises(EmoError, match=r"only: none of its files can be used: junk\.mp3"):
        compare(("only", [mixed / "junk.mp3"]), folders[1])


def test_midi_is_rendered_alike_on_both_sides_and_can_be_played(registry, tmp_path):
    score, piano = pretty_midi.PrettyMIDI(), pretty_midi.Instrument(0)
    piano.notes = [pretty_midi.Note(90, 60 + n, n / 4, n / 4 + 0.3) for n in range(8)]
    score.instruments.append(piano)
    score.write(str(tmp_path / "scale.mid"))
    shutil.copy(tmp_path / "scale.mid", tmp_path / "misnamed.wav")
    sets = fad.open_sets([tmp_path / "scale.mid", tmp_path / "misnamed.wav"], tmp_path)
    (found,) = fad.compare(registry, sets, QUICK)
    assert found["average"] == 0
    assert 2 < soundfile.info(sets[1].members[0].playable(tmp_path / "play")).duration < 4


@pytest.mark.parametrize("step", ["weights_file", "embed"])
def test_an_encoder_that_cannot_be_had_is_skipped_with_the_reason(folders, tmp_path, monkeypatch, passes, step):
    def fail(*_):
        raise EmoError("whisper-small-enc: out of reach")

    registry = Registry(torch.device("cpu"))
    whisper = registry.family("whisper-small-enc")
    monkeypatch.setattr(whisper, "weights_file", lambda: folders[0] / "0.wav")
    monkeypatch.setattr(whisper, step, fail)
    sets = fad.open_sets(folders, tmp_path)
    (found,) = fad.compare(registry, sets, [*QUICK, whisper.name])
    assert list(found["encoders"]) == QUICK
    assert "out of reach" in found["skipped_encoders"][whisper.name]
    assert found["counts"] == {"a": 5, "b": 5}
    with pytest.raises(EmoError, match=r"no encoder is left: .*out of reach"):
        fad.compare(registry, sets, [whisper.name])


def test_a_stopped_run_keeps_its_work_and_a_new_file_costs_one_pass(compare, folders, registry, tmp_path, passes):
    def stop(share, text):
        if len(passes) == 7:
            raise KeyboardInterrupt

    four = ("four", sorted(folders[1].iterdir())[:4])
    with pytest.raises(KeyboardInterrupt):
        fad.compare(registry, fad.open_sets([folders[0], four], tmp_path), QUICK, stop)
    compare(folders[0], four)
    assert len(passes) == 9
    compare(*folders)
    assert len(passes) == 10


def test_fadtks_statistics_load_and_admit_that_they_cannot_be_tested(compare, folders, registry, tmp_path):
    rows = rows_of(registry, *folders[1].iterdir()).astype(float)
    arrays = {"descriptors.mu": rows.mean(0), "descriptors.cov": np.cov(rows.T), "x.mu": [3, 0], "x.cov": np.eye(2)}
    np.savez(tmp_path / "theirs.npz", **arrays)
    (found,) = compare(folders[0], tmp_path / "theirs.npz", encoders=None)
    assert found["average"] == pytest.approx(compare(*folders)[0]["average"], rel=1e-6)
    assert "theirs hold no clips" in found["verdict"]
    assert "theirs has no statistics for" in found["skipped_encoders"]["whisper-small-enc"]
    np.savez(tmp_path / "other.npz", **{"x.mu": [0, 4], "x.cov": 4 * np.eye(2)})
    assert compare(tmp_path / "theirs.npz", tmp_path / "other.npz", encoders=None)[0]["average"] == pytest.approx(27)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x.mu": np.array([{}, {}]), "x.cov": np.eye(2)}, "allow_pickle"),
        ({"x.mu": [0, np.nan], "x.cov": np.eye(2)}, "not finite"),
        ({"x.mu": [0, 0], "x.cov": np.eye(3)}, "wrong shape"),
        ({"x.mu": [0, 0], "x.cov": [[1, 2], [2, 1]]}, "no covariance"),
        ({"x.mu": [0, 0]}, "x.cov"),
        ({"weights": [1]}, "holds no ENCODER.mu"),
        ({"emo": json.dumps({"version": 99})}, "needs a newer Emo"),
    ],
)
def test_bad_statistics_are_refused(tmp_path, arrays, cause):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(EmoError, match=rf"bad\.npz: cannot be read as statistics.*{cause}"):
        fad.open_sets([tmp_path / "bad.npz"], tmp_path)


def test_statistics_of_another_version_of_an_encoder_are_not_used(folders, registry, tmp_path, monkeypatch):
    fad.save_statistics(registry, fad.open_sets(folders, tmp_path)[1], tmp_path / "old.npz", QUICK)
    monkeypatch.setattr(Descriptors, "version", 99)
    with pytest.raises(EmoError, match="old was saved with other weights or another version"):
        fad.compare(Registry(torch.device("cpu")), fad.open_sets([folders[0], tmp_path / "old.npz"], tmp_path), QUICK)


def test_per_song_fad_is_that_of_the_songs_rows(folders, registry, tmp_path):
    found = fad.clip_fads(registry, *fad.open_sets(folders, tmp_path), QUICK)
    dark, song = rows_of(registry, *folders[1].iterdir()), rows_of(registry, folders[0] / "3.wav")
    expected = frechet(Gaussian.of(dark), Gaussian.of(song))
    assert found[3] == {"file": "3.wav", "descriptors": pytest.approx(expected, rel=1e-6)}


def test_three_sets_export_as_json_and_csv(compare, folders):
    results = compare(*folders, ("=one", [folders[0] / "0.wav"]))
    assert json.loads(json.dumps(results, allow_nan=False)) == results
    rows = list(csv.DictReader(io.StringIO(csv_text(fad.table(results)))))
    assert [(row["a"], row["b"]) for row in rows[::2]] == [("bright", "dark"), ("bright", "'=one"), ("dark", "'=one")]
    assert [float(row["fad"]) for row in rows[::2]] == [result["average"] for result in results]
    assert len(fad.clip_table(results)) == 10 + 6 + 6


def test_the_references_match_todays_encoders_and_name_the_nearest_emotion(compare, folders, registry, tmp_path):
    for music in fad.open_sets(fad.REFERENCES, tmp_path):
        assert list(music.saved.statistics) == registry.default
        for name, statistics in music.saved.statistics.items():
            assert statistics.identity.startswith(f"v{registry.family(name).version}-")
    results = compare(*folders, "emopia")
    assert len(results) == 1 + 2 * 4
    nearest = fad.nearest(results)
    assert nearest["bright"][0] in ("emopia-Q1", "emopia-Q2")
    assert nearest["dark"][0] in ("emopia-Q3", "emopia-Q4")


def test_real_clips_are_found_inside_their_reference(compare, sample):
    results = compare(sample / "Q1", "emomusic", encoders=None)
    assert [result["shared"] for result in results] == [5, 0, 0, 0]
    assert fad.nearest(results)["Q1"][0] == "emomusic-Q1"
    assert results[2]["distinguishable"]


def test_the_papers_tables_bear_out_its_findings_and_their_reverse_does_not():
    for table in tables12.PAPER.values():
        assert all(tables12.findings(table).values())
        assert not any(tables12.findings({pair: -value for pair, value in table.items()}).values())


def test_the_references_are_not_replaced_by_incomplete_ones(registry, tune, tmp_path, monkeypatch):
    groups = {name: [tune("bright", 2)] for name in ("Q1", "Q2", "Q3", "Q4")}
    monkeypatch.setattr(corpora, "emomusic_quadrants", lambda progress: groups)
    monkeypatch.setattr(corpora, "emopia_quadrants", lambda progress: groups)
    corpora.build_references(registry, tmp_path, QUICK)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.npz")}
    whole = fad.save_statistics(registry, corpora.as_sets(groups)[0], tmp_path / "whole.npz", QUICK)
    found = fad.compare(registry, fad.open_sets([next(iter(before)), tmp_path / "whole.npz"], tmp_path))
    assert (len(before), whole["count"], found[0]["scale_free"]) == (8, 1, pytest.approx(0, abs=1e-5))
    groups["Q1"] = [tune("dark", 2)]
    groups["Q4"].append(Clip.from_samples(np.zeros(16000), 16000, "gap"))
    with pytest.raises(EmoError, match="left as they are: gap: silent"):
        corpora.build_references(registry, tmp_path, QUICK)
    assert all(file.read_bytes() == content for file, content in before.items())


def test_a_callers_clips_are_not_left_holding_their_samples(registry, tune, passes):
    groups = {kind: [tune(kind, 2)] for kind in ("bright", "dark")}
    fad.compare(registry, corpora.as_sets(groups), QUICK)
    assert len(passes) == 2
    assert all(clip._sound is None for (clip,) in groups.values())
