import json

import numpy as np
import pytest
import soundfile
from scipy.stats import pearsonr

from emo import notes
from emo.cli import main
from emo.errors import EmoError
from emo.results import path_csv
from emo.tracking import METHODS
from emo.tracking.ratings import read_ratings, score

TIME = np.arange(40) / 2
CURVE = np.column_stack([np.sin(TIME / 3) / 2, TIME / 25 - 0.4])


def tracked(silent=()):
    def named(curve):
        return {"valence": curve[:, 0].tolist(), "arousal": curve[:, 1].tolist()}

    about = {"method": "kbf", "time": TIME.tolist(), "silent": np.isin(np.arange(40), silent).tolist()}
    return named(CURVE) | about | {"baselines": {"svr": named(-CURVE)}}


def rated_times(ratings):
    return [row[0] for row in score(tracked(), ratings)["rows"]]


def test_scores_are_pearsons_r_and_the_rmse_over_the_rated_sounding_steps():
    ratings = CURVE + np.random.default_rng(0).normal(0, 0.1, CURVE.shape)
    result = score(tracked(silent=range(14, 20)), np.c_[TIME, ratings][10:][::-1])
    kept = np.r_[10:14, 20:40]
    assert result["steps"] == len(kept)
    for name, curve in (("kbf", CURVE), ("svr", -CURVE)):
        for axis, x, y in zip(("valence", "arousal"), ratings[kept].T, curve[kept].T, strict=True):
            expected = {"r": pearsonr(x, y).statistic, "rmse": np.sqrt(np.mean((x - y) ** 2))}
            assert result["scores"][name][axis] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("interval", [0.01, 1 / 3, 0.5, 1, 1.3, 6.5])
def test_a_ramp_rated_at_any_rate_lies_on_itself(interval):
    times = np.arange(0, 30, interval)
    result = score(tracked(), np.c_[times, 0 * times, times / 25 - 0.4])
    assert result["steps"] == 40
    assert result["scores"]["kbf"]["arousal"] == pytest.approx({"r": 1, "rmse": 0}, abs=1e-3)
    assert result["scores"]["kbf"]["valence"]["r"] is None


def test_a_hole_in_the_ratings_is_not_bridged_but_one_missed_row_is():
    assert rated_times([[t, 0, 0] for t in (2, 2.5, 3.5, 4, 15, 15.5)]) == [2, 2.5, 3, 3.5, 4, 15, 15.5]


def test_several_listeners_are_averaged():
    assert score(tracked(), [[1, 0.2, -1], [1, 0.6, 0]])["rows"] == [[1, 0.4, -0.5]]


def test_a_spreadsheets_file_is_read_with_its_clock_times_and_unrated_rows(tmp_path):
    text = "Mine\r\nArousal;Time;Valence;note\r\n0,5;1:02,5;−0,25;é\r\n;3;\r\nNA;4;0\r\n-1;0:00:07;1\r\n0;8;0\r\n"
    (tmp_path / "mine.csv").write_text(text, "utf-16")
    assert read_ratings(tmp_path / "mine.csv").tolist() == [[62.5, -0.25, 0.5], [7, 1, -1], [8, 0, 0]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,0,0\n2,7,0", "mine.csv, line 3: valence must be a number from -1 to 1, not 7"),
        ("15000,0,0", "line 2: time must be .* in seconds"),
        ("1,0.5,high", "line 2: arousal must be a number"),
        ("1,0.5,", "mine.csv: has no row with both"),
        ("30,0,0\n40,0,0", "from 30 to 40 s, but the song ends at 20 s"),
        ("0,0,0\n1,0,0", "from 0 to 1 s, but the song is silent there"),
    ],
)
def test_ratings_that_cannot_be_scored_say_why(tmp_path, rows, message):
    (tmp_path / "mine.csv").write_text(f"time,valence,arousal\n{rows}\n")
    with pytest.raises(EmoError, match=message):
        score(tracked(silent=range(4)), tmp_path / "mine.csv")


@pytest.fixture(scope="module")
def song(tmp_path_factory, tune):
    """Silence from 0 to 2 s and from 6 to 8 s, of 12."""
    (first, rate), (second, _) = tune("bright", 4).sound, tune("bright", 4, 1).sound
    pause = np.zeros(2 * rate)
    path = tmp_path_factory.mktemp("song") / "song.wav"
    soundfile.write(path, np.concatenate([pause, first[: 4 * rate], pause, second[: 4 * rate]]), rate)
    return path


def test_the_csv_leaves_out_silence_and_is_still_a_path(song, studio, tmp_path):
    result = studio.track(song)
    (tmp_path / "arc.csv").write_text(path_csv(result))
    rows = read_ratings(tmp_path / "arc.csv")
    assert rows[:, 0].tolist() == [*np.arange(2, 6, 0.5), *np.arange(8, 12, 0.5)]
    take = studio.generate(path=tmp_path / "arc.csv", seed=1)
    assert take.request.path[0].tolist() == [0, *rows[0, 1:]]
    assert notes.end(take.notes) == pytest.approx(11.5, abs=0.05)
    assert studio.score_ratings(result, tmp_path / "arc.csv")["scores"]["kbf"]["arousal"]["rmse"] == 0


def test_the_command_prints_silence_as_a_gap_and_scores_every_method(song, tmp_path, capsys):
    (tmp_path / "mine.csv").write_text("time,valence,arousal\n0,-0.5,0.2\n12,0.5,0.2\n")
    command = ["track", str(song), "--ratings", str(tmp_path / "mine.csv")]
    main([*command, "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (set(result["ratings"]["scores"]), result["ratings"]["steps"]) == (set(METHODS), 16)
    main(command)
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [line[0] for line in lines if line[1:] == ["s", "silence"]] == ["0", "6"]
    assert [
        "2",
        "s",
        f"{result['valence'][4]:+.2f}",
        f"{result['arousal'][4]:+.2f}",
        *result["mood"][4].split(),
    ] in lines
    valence, arousal = result["ratings"]["scores"]["kbf"].values()
    assert ["kbf", f"{valence['r']:+.2f}", f"{valence['rmse']:.2f}", "-", f"{arousal['rmse']:.2f}"] in lines


def test_recognize_prints_each_mood_in_words(song, studio, capsys):
    main(["recognize", str(song), "--encoders", "descriptors"])
    ensemble = capsys.readouterr().out.splitlines()[1]
    assert f"  {studio.recognize(song, ['descriptors'])['ensemble']['mood']}  Q" in ensemble
