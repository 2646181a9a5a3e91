import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from emo import notes
from emo.cli import main
from emo.studies import STUDIES


@pytest.fixture
def emo(capsys):
    def run(*args):
        main([str(arg) for arg in args])
        return capsys.readouterr().out

    return run


def test_help_imports_no_heavy_library():
    code = "import sys, emo.cli; emo.cli.parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "emo.cli" in loaded
    assert not {"torch", "numpy", "gradio"} & set(loaded)


def test_generate_counts_seeds_up_and_overwrites_nothing(emo, tmp_path, studio):
    args = ("generate", "--valence", -0.5, "--arousal", -0.5, "--seconds", 5, "--seed", 3, "--out", tmp_path / "new")
    emo(*args, "--count", 2, "--audio")
    emo(*args, "--wgt-q", 0)
    names = {file.name for file in (tmp_path / "new").iterdir()}
    assert names == {"sad-3.mid", "sad-3.wav", "sad-4.mid", "sad-4.wav", "sad-3(2).mid"}
    assert (tmp_path / "new/sad-4.mid").read_bytes() == studio.generate(-0.5, -0.5, seconds=5, seed=4).midi()
    sound, rate = soundfile.read(tmp_path / "new/sad-3.wav")
    assert 5 <= len(sound) / rate < 7
    assert 0.005 < np.abs(sound).max() < 0.8


def test_generate_follows_what_track_prints(emo, tune, tmp_path):
    soundfile.write(song := tmp_path / "song.wav", *tune("bright", 6).sound)
    tracked = json.loads(emo("track", song, "--json"))
    (tmp_path / "path.csv").write_text(emo("track", song, "--csv"))
    assert np.diff(tracked["time"]).tolist() == [0.5] * (len(tracked["valence"]) - 1)
    emo("generate", "--path", tmp_path / "path.csv", "--out", tmp_path)
    assert notes.end(notes.read_midi(next(tmp_path.glob("*.mid")))) == pytest.approx(tracked["time"][-1], abs=0.05)


def test_recognize_goes_on_past_a_bad_file_and_then_fails(folders, tmp_path, capsys):
    (tmp_path / "empty.mp3").touch()
    files = [folders[0] / "0.wav", tmp_path / "empty.mp3", folders[1] / "0.wav"]
    with pytest.raises(SystemExit, match="1"):
        main(["recognize", *map(str, files), "--encoders", "descriptors", "--json"])
    out, err = capsys.readouterr()
    bright, dark = json.loads(out)
    assert "empty.mp3: the file is empty" in err
    assert bright["ensemble"]["arousal"] > dark["ensemble"]["arousal"]
    assert {"valence", "arousal", "quadrant"} <= set(bright["encoders"]["descriptors"])


def test_fad_is_the_same_from_a_folder_a_zip_and_saved_statistics(emo, folders, tmp_path):
    zipped = shutil.make_archive(tmp_path / "bright", "zip", folders[0])
    emo("fad", folders[0], "--save", tmp_path / "bright.npz", "--encoders", "descriptors")
    found = [
        json.loads(emo("fad", each, folders[1], "--encoders", "descriptors", "--json"))[0]
        for each in (folders[0], zipped, tmp_path / "bright.npz")
    ]
    assert [pair["average"] for pair in found] == pytest.approx([found[0]["encoders"]["descriptors"]["fad"]] * 3)
    assert all(pair["distinguishable"] for pair in found)
    assert "differ by more than chance" in emo("fad", folders[0].parent, "--encoders", "descriptors")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("generate --valence 0 --out x", "--arousal"),
        ("generate --valence nan --arousal 0 --out x", "valence must be"),
        ("track missing.wav", "missing.wav: no such file"),
        ("recognize a.wav --encoders ears", "no encoder 'ears'"),
        ("recognize a.wav --device tpu", "no device"),
        ("fad here there", "no such file or folder"),
        ("data music", "no data set music"),
        ("train ../x", "name has only"),
    ],
)
def test_a_failure_is_a_message(args, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=message):
        main(args.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_is_shipped_and_can_be_shown(emo, name):
    assert "| --- |" in emo("study", name, "--stored").replace("|---|", "| --- |")


def test_encoders_lists_what_the_paper_uses(emo):
    rows = {row["name"]: row for row in json.loads(emo("encoders", "--json"))}
    assert {"vggish", "MERT-v1-95M", "dac-44kHz", "encodec-emb"} <= set(rows)
    assert all(row["head"] for row in rows.values() if row["default"])
