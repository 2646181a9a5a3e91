"""Sets that hold folders: each folder gets a row, or the result says that they were pooled."""

import shutil

import pytest

from emo import fad
from emo.commands.jobs import _print_pairs
from emo.errors import EmoError
from emo.fad.sets import MAX_SETS
from emo.results import left_out

QUICK = ["descriptors"]


@pytest.fixture
def moods(folders, tmp_path):
    return shutil.copytree(folders[0].parent, tmp_path / "moods")


def names(results):
    return [(result["a"], result["b"]) for result in results]


@pytest.mark.parametrize("zipped", [False, True])
def test_each_mood_folder_gets_its_own_row_against_a_reference(studio, moods, tmp_path, capsys, zipped):
    given = shutil.make_archive(moods, "zip", tmp_path, "moods") if zipped else moods
    results = studio.fad([given, "emopia"], QUICK, scratch=tmp_path / "scratch")
    assert names(results) == [(f"moods/{kind}", f"emopia-Q{n}") for kind in ("bright", "dark") for n in (1, 2, 3, 4)]
    alone = studio.fad([moods / "dark", "emopia"], QUICK)
    assert [result["average"] for result in results[4:]] == [result["average"] for result in alone]
    nearest = fad.nearest(results)
    assert nearest["moods/bright"][0] in ("emopia-Q1", "emopia-Q2")
    assert nearest["moods/dark"][0] in ("emopia-Q3", "emopia-Q4")
    first = results[fad.first_shown(results)]
    assert first["b"] == nearest[first["a"]][0]
    assert all(clip["member"].name == clip["name"] for clip in results[-1]["clips"] if clip["set"] == "a")
    _print_pairs(results)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 1 + 8 + 2
    assert lines[-1] == f"moods/dark is nearest to {nearest['moods/dark'][0]}."


def test_a_reference_may_come_first(studio, moods):
    assert names(studio.fad(["emopia-Q1", moods], QUICK)) == [("emopia-Q1", f"moods/{k}") for k in ("bright", "dark")]


def test_two_folders_of_folders_give_the_wholes_and_then_the_namesakes(studio, moods, tmp_path):
    other = shutil.copytree(moods, tmp_path / "other")
    (other / "dark").rename(other / "Dark")
    (other / "bright").rename(other / "album")
    results = studio.fad([moods, other], QUICK)
    assert names(results) == [("moods", "other"), ("moods/dark", "other/Dark")]
    assert "moods pools 2 folders as one set (bright, dark)." in results[0]["verdict"]
    assert (results[1]["notes"], results[1]["folder_of"]) == ([], {"a": "moods", "b": "other"})
    assert fad.first_shown(results) == 0


def test_folders_are_each_compared_with_saved_statistics_after_their_whole(studio, moods, tmp_path):
    assert "pools 2 folders" in studio.save_statistics(moods, tmp_path / "all.npz", QUICK)["notes"][0]
    whole, *rows = studio.fad([moods, tmp_path / "all.npz"], QUICK)
    assert (whole["average"], names(rows)) == (0, [("moods/bright", "all"), ("moods/dark", "all")])
    assert "all pools 2 folders" in rows[0]["verdict"]


def test_a_library_of_many_albums_stays_whole_and_says_so(studio, moods, tmp_path):
    for album in range(MAX_SETS + 1):
        (tmp_path / f"library/{album}").mkdir(parents=True)
        shutil.copy(moods / f"dark/{album % 5}.wav", tmp_path / f"library/{album}")
    results = studio.fad([tmp_path / "library", moods, "emopia-Q3"], QUICK)
    assert [a for a, b in names(results) if b == "emopia-Q3"] == ["library", "moods/bright", "moods/dark"]
    assert all("library pools 17 folders" in result["verdict"] for result in results if result["a"] == "library")


def test_a_folder_without_music_is_left_out_with_its_faults(studio, moods, tmp_path):
    for folder in (moods / "scans", tmp_path / "junk/front", tmp_path / "junk/back"):
        folder.mkdir(parents=True)
        (folder / "cover.tiff").write_bytes(b"no sound" * 99)
    shutil.copy(moods / "dark/0.wav", moods)
    results = studio.fad([moods, "emopia-Q1"], QUICK)
    assert [a for a, _ in names(results)] == ["moods (loose files)", "moods/bright", "moods/dark"]
    for found in (results, studio.fad([moods, moods / "dark"], QUICK)):
        (fault,) = left_out(found)
        assert "scans/cover.tiff: cannot be decoded" in fault
    with pytest.raises(EmoError, match="junk: none of its files can be used"):
        studio.fad([tmp_path / "junk", "emopia"], QUICK)


def test_a_folder_with_no_usable_file_does_not_end_the_others_run(studio, folders, tmp_path):
    moods = shutil.copytree(folders[0].parent, tmp_path / "moods")
    (moods / "broken").mkdir()
    (moods / "broken/0.mp3").write_text("junk")
    (pair,) = studio.fad([moods], ["descriptors"])
    assert (pair["a"], pair["b"], pair["counts"]) == ("bright", "dark", {"a": 5, "b": 5})
    assert ["broken/0.mp3" in reason for reason in left_out([pair])] == [True]
    with pytest.raises(EmoError, match="broken: none of its files can be used"):
        studio.fad([moods / "broken", moods / "dark"], ["descriptors"])
