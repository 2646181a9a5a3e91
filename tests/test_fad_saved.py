"""Saved statistics give the answer that their music gives, or no figure."""

import json
from pathlib import Path

import numpy as np
import pytest
from released.sine_tunes import write_tunes
from test_fad_chance import measured, songs

from emo import fad
from emo.commands.jobs import _print_pairs
from emo.errors import EmoError
from emo.fad import chance, saved
from emo.fad.comparison import judge
from emo.tables import csv_text

QUICK = ["descriptors"]
RELEASED = Path(__file__).parent / "released/statistics-0.2.0.npz"


@pytest.fixture(scope="module")
def tunes(tmp_path_factory):
    return write_tunes(tmp_path_factory.mktemp("released") / "tunes")


def reloaded(side, path, compact=False):
    saved.save(path, side, compact)
    return saved.load(path)


@pytest.mark.parametrize(("clips", "size"), [(2, 6), (5, 200), (chance.FAD_INF_CLIPS, 6), (chance.FAD_INF_CLIPS, 200)])
def test_a_saved_side_gives_the_figures_of_its_clips(tmp_path, clips, size):
    """With 200 dimensions, a fold has fewer rows than dimensions."""
    rng = np.random.default_rng(0)
    a, b = measured(x=songs(rng, clips, size=size)), measured(x=songs(rng, clips + 3, 0.5, size=size))
    live = judge(("a", "b"), (a, b), ["x"])
    assert (live["fad_inf"] is not None) == (clips >= chance.FAD_INF_CLIPS)
    from_a, from_b = reloaded(a, tmp_path / "a.npz"), reloaded(b, tmp_path / "b.npz")
    for sides in ((a, from_b), (from_a, from_b), (reloaded(from_a, tmp_path / "again.npz"), b)):
        found = judge(("a", "b"), sides, ["x"])
        for key in ("average", "interval", "fad_inf", "chance", "p"):
            assert found[key] == (live[key] and pytest.approx(live[key], rel=1e-4))


def test_a_saved_folder_with_a_copy_in_it_gives_its_folders_interval(studio, folders, tmp_path):
    dark = ("dark", [*sorted(folders[1].iterdir()), folders[1] / "0.wav"])
    assert studio.save_statistics(dark, tmp_path / "dark.npz", QUICK)["notes"] == []
    (live,), (found,) = (studio.fad([folders[0], each], QUICK) for each in (dark, tmp_path / "dark.npz"))
    assert found["interval"] == pytest.approx(live["interval"], rel=1e-4)
    assert found["verdict"] == live["verdict"]


def test_statistics_without_folds_give_no_interval_and_read_well(studio, folders, tmp_path, capsys):
    rng = np.random.default_rng(1)
    a, b = (measured(x=songs(rng, chance.FAD_INF_CLIPS)) for _ in "ab")
    found = judge(("a", "b"), (a, reloaded(b, tmp_path / "b.npz", compact=True)), ["x"])
    assert [own[key] for own in (found, found["encoders"]["x"]) for key in ("interval", "fad_inf")] == [None] * 4
    assert found["chance"] > 0
    results = studio.fad([folders[0], RELEASED], QUICK)
    _print_pairs(results)
    for text in (capsys.readouterr().out, csv_text(fad.table(results))):
        assert "differ by more than chance" in text
        assert not any(word in text for word in ("None", "nan", "interval"))


def test_folds_that_could_not_be_read_again_are_left_out_and_that_is_said(studio, folders, tmp_path, monkeypatch):
    studio.save_statistics(folders[0], tmp_path / "whole.npz", QUICK)
    monkeypatch.setattr(saved, "MAX_BYTES", 100_000)
    with pytest.raises(EmoError, match="more than the limit"):
        saved.load(tmp_path / "whole.npz")
    (note,) = studio.save_statistics(folders[0], tmp_path / "less.npz", QUICK)["notes"]
    assert "no interval" in note
    assert saved.load(tmp_path / "less.npz").statistics["descriptors"].folds is None


@pytest.mark.parametrize(
    ("key", "damage", "cause"),
    [
        ("x.folds", lambda array: array[1:], "wrong shape"),
        ("x.folds", np.zeros_like, "a fold without rows"),
        ("x.weights", lambda array: np.tile(array, 2), "wrong shape"),
        ("x.origin", lambda array: array * np.nan, "not finite"),
    ],
)
def test_damaged_folds_are_refused(tmp_path, key, damage, cause):
    saved.save(tmp_path / "good.npz", measured(x=songs(np.random.default_rng(2), 5)))
    with np.load(tmp_path / "good.npz") as file:
        np.savez(tmp_path / "bad.npz", **dict(file) | {key: damage(file[key])})
    with pytest.raises(EmoError, match=cause):
        saved.load(tmp_path / "bad.npz")


def test_a_folder_is_no_distance_from_the_statistics_that_0_2_0_saved_of_it(studio, tunes, folders):
    with np.load(RELEASED) as file:
        assert json.loads(file["emo"].item())["version"] == 1
    (other,) = studio.fad([tunes, folders[0]], QUICK)  # which also puts today's rows in the cache
    (found,) = studio.fad([tunes, RELEASED], QUICK)
    assert found["average"] < 1e-4 * other["average"]
    assert "hold the same clips" in found["verdict"]
    assert "statistics-0.2.0 predates the fix for clip length" in found["verdict"]
    assert other["notes"] == []
    assert "Save it again" in studio.clip_fads(tunes, RELEASED, QUICK)[-1]["note"]


def test_old_statistics_are_compared_with_old_ones_but_not_with_new_ones(studio, tunes, tmp_path):
    assert "predates" in studio.save_statistics(RELEASED, tmp_path / "copy.npz")["notes"][0]
    (found,) = studio.fad([RELEASED, tmp_path / "copy.npz"])
    assert (found["average"], len(found["notes"])) == (0, 2)
    studio.save_statistics(tunes, tmp_path / "new.npz", QUICK)
    for sets in ([RELEASED, tmp_path / "new.npz"], [tmp_path / "new.npz", tunes, RELEASED]):
        with pytest.raises(EmoError, match=r"0\.2\.0 predates the fix for clip length and new does not.* Save stat"):
            studio.fad(sets, QUICK)
