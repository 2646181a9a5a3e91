"""The statistics of a comparison, on made-up embeddings whose truth is known."""

import json

import numpy as np
import pytest

from emo.fad import chance
from emo.fad.comparison import judge
from emo.fad.statistics import Accumulator, Measured


def songs(rng, count, shift=0.0, variety=1.0, size=6):
    """As in music, the rows of one clip are far more alike than those of two."""
    return [rng.normal(shift, variety, size) + rng.normal(0, 0.6, (30, size)) for _ in range(count)]


def measured(**encoders):
    statistics = {}
    for name, clips in encoders.items():
        sums = Accumulator()
        for rows in clips:
            sums.add(rows)
        statistics[name] = sums.finish()
    return Measured(statistics, [str(n) for n in range(len(clips))], list(range(len(clips))))


def result(a, b):
    return judge(("a", "b"), (measured(x=a), measured(x=b)), ["x"])


@pytest.mark.parametrize(
    ("in_a", "in_b"),
    [(range(5), range(5, 10)), (range(4), range(4, 24)), (range(10), range(5, 15)), ([*range(4)] * 4, range(4, 12))],
    ids=["five a side", "unequal", "overlapping", "repeated"],
)
def test_samples_of_one_kind_are_called_different_about_one_time_in_twenty(in_a, in_b):
    rng = np.random.default_rng(0)
    pools = (songs(rng, 24) for _ in range(200))
    found = [result([pool[n] for n in in_a], [pool[n] for n in in_b]) for pool in pools]
    assert 0.015 <= np.mean([each["distinguishable"] for each in found]) <= 0.09
    assert np.mean([each["p"] for each in found]) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(("short", "long"), [(5, 55), (20, 20), (55, 5)])
def test_short_clips_against_long_ones_are_called_different_about_one_time_in_twenty(short, long):
    """A song drifts from window to window, so the sketch of one window is noisier than that of nine."""
    rng = np.random.default_rng(8)

    def clips(count, windows, size=16):
        drift = rng.normal(0, 0.8, (count, windows, size)).repeat(10, axis=1)
        return list(rng.normal(0, 1, (count, 1, size)) + drift + rng.normal(0, 0.6, drift.shape))

    alarms = []
    for _ in range(200):
        pairs = [(measured(x=clips(short, 1)).statistics["x"], measured(x=clips(long, 9)).statistics["x"])]
        pool = chance.Pool.of(pairs)
        assert len(pool.first) == short + long
        alarms.append(chance.permutation_test(pairs, pool)[0] <= chance.LEVEL)
    assert 0.015 <= np.mean(alarms) <= 0.09


@pytest.mark.parametrize(("in_a", "in_b"), [(6, 6), (24, 24), (6, 40)])
def test_chance_is_the_mean_fad_of_such_samples_and_the_interval_holds_it(in_a, in_b):
    rng = np.random.default_rng(1)
    sides = [(measured(x=songs(rng, in_a)), measured(x=songs(rng, in_b))) for _ in range(50)]
    found = [judge(("a", "b"), pair, ["x"]) for pair in sides]
    mean = np.mean([each["average"] for each in found])
    pairs = [(a.statistics["x"], b.statistics["x"]) for a, b in sides]
    levels = [chance.chance_level(*pair, chance.Pool.of([pair])) for pair in pairs]
    assert np.mean(levels) == pytest.approx(mean, rel=0.3)
    assert np.mean([each["interval"][0] <= mean <= each["interval"][1] for each in found]) >= 0.9


@pytest.mark.parametrize(("key", "least"), [("chance", chance.CHANCE_CLIPS), ("fad_inf", chance.FAD_INF_CLIPS)])
def test_a_figure_is_withheld_while_either_side_has_too_few_distinct_clips_for_it(key, least):
    rng = np.random.default_rng(7)
    enough, many = songs(rng, least), songs(rng, 60, 1)
    assert result(enough, many)[key] > 0
    for found in (result(enough[1:], many), result(many, enough[1:] * 2)):
        assert (found[key], found["encoders"]["x"][key]) == (None, None)
        assert ("chance alone gives" in found["verdict"]) == (found["chance"] is not None)


def test_fad_inf_removes_the_bias_of_small_sets():
    rng = np.random.default_rng(2)
    found = [result(songs(rng, 40, size=16), songs(rng, 40, 0.5, size=16)) for _ in range(40)]
    assert np.mean([each["average"] for each in found]) > 1.4 * 4
    assert np.mean([each["fad_inf"] for each in found]) == pytest.approx(16 * 0.5**2, rel=0.12)


@pytest.mark.parametrize("change", [{"shift": 1.5}, {"variety": 0.2}], ids=["moved", "monotonous"])
def test_a_real_difference_is_found_in_either_order(change):
    rng = np.random.default_rng(3)
    a, b = songs(rng, 20), songs(rng, 20, **change)
    there, back = result(a, b), result(b[::-1], a)
    assert there["distinguishable"]
    assert "differ by more than chance" in there["verdict"]
    assert there["p"] == back["p"]
    assert there["average"] == pytest.approx(back["average"])


@pytest.mark.parametrize(("in_a", "in_b", "copies"), [(1, 1, 1), (3, 3, 1), (2, 50, 1), (2, 2, 10)])
def test_too_few_clips_are_said_to_be_so_however_far_apart(in_a, in_b, copies):
    rng = np.random.default_rng(4)
    a = [rows + rng.normal(0, 0.01, rows.shape) for rows in songs(rng, in_a) * copies]
    found = result(a, songs(rng, in_b, 50) * copies)
    assert not found["distinguishable"]
    assert found["distinct"] == {"a": in_a, "b": in_b}
    assert found["verdict"].startswith("Too few clips to tell")


@pytest.mark.parametrize(
    ("a", "b", "fad"),
    [
        ([np.ones((1, 4))], [np.zeros((1, 4))], 4),
        ([np.ones((9, 4))] * 5, [np.ones((9, 4))] * 5, 0),
        ([np.zeros((9, 1))] * 5, [np.full((9, 1), 2.0)] * 5, 4),
    ],
)
def test_constant_embeddings_give_finite_numbers(a, b, fad):
    found = result(a, b)
    json.dumps(found, allow_nan=False)
    assert found["average"] == fad
    assert not found["distinguishable"]


def test_scale_moves_the_plain_mean_but_not_the_scale_free_mean_or_the_test():
    rng = np.random.default_rng(5)
    sides = songs(rng, 8), songs(rng, 8, 0.5)
    plain = result(*sides)
    both = judge(("a", "b"), [measured(x=side, y=[rows * 10 for rows in side]) for side in sides], ["x", "y"])
    assert both["average"] == pytest.approx(plain["average"] * 101 / 2)
    assert both["encoders"]["y"]["share"] == pytest.approx(100 / 101)
    assert (both["scale_free"], both["p"]) == pytest.approx((plain["scale_free"], plain["p"]))


def test_a_stranger_adds_most_and_lies_apart_on_the_map():
    rng = np.random.default_rng(6)
    first, *others = result(songs(rng, 12), songs(rng, 11) + songs(rng, 1, 6))["clips"]
    assert (first["set"], first["member"]) == ("b", 11)
    assert first["score"] > 3 * max(clip["score"] for clip in others)
    assert abs(first["x"]) > 2 * max(abs(clip["x"]) for clip in others)
