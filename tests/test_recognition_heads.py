"""Heads and ensembles on made-up features, where the truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2
from sklearn.metrics import pairwise

from emo import affect
from emo.encoders.timed import window_steps
from emo.errors import EmoError
from emo.recognition import regression, scores, windows
from emo.recognition.ensemble import Ensemble, Stack
from emo.recognition.head import USUAL_DB, Head, rbf_kernel
from emo.recognition.hearing import Heard
from emo.recognition.labels import Labels, source_index
from emo.studies import figure1


def rated(point, test_from):
    rows = np.arange(len(point))
    return Labels(point, np.full(len(point), -1), np.zeros(len(point), int), rows, rows >= test_from)


def heard(x):
    """One clip, from its windows' features."""
    return Heard(np.atleast_2d(x).astype(np.float32), np.full(len(np.atleast_2d(x)), USUAL_DB))


def fit(clips, labels, degraded=()):
    degraded = {place: heard(x) for place, x in enumerate(degraded)}
    return regression.fit(regression.Design.of([heard(x) for x in clips], degraded, labels), labels)


def answering(name, labels, answers):
    return Head(name, name, "", None, labels, answers)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_head_learns_a_curve_and_survives_its_file(rng, tmp_path):
    x = rng.normal(size=(400, 3))
    labels = rated(np.column_stack([np.cos(x[:, 0]) - 0.5, x[:, 1] / 4]), 300)
    fitted = fit(x, labels)
    regressor = fitted.regressors[-1]
    assert min(scores.r2(labels.point[300:], regressor(*heard(x[300:]))).values()) > 0.85
    np.testing.assert_allclose(regressor(*heard(x[300:])), fitted.out_of_fold[300:], atol=1e-3)
    Head("a", "a", "v1", regressor, labels, fitted.out_of_fold).save(tmp_path / "a", {})
    assert np.array_equal(Head.read(tmp_path / "a").regressor(*heard(x)), regressor(*heard(x)))


def test_a_clip_lies_at_the_mean_of_its_windows_and_a_window_near_its_clip(rng):
    labels = rated(rng.uniform(-0.5, 0.5, (200, 2)), 150)
    mixing = rng.normal(size=(2, 6))
    clips = labels.point[:, None] @ mixing + rng.normal(0, 0.1, (200, 8, 6))
    fitted = fit(clips, labels)
    points = np.array([fitted.regressors[-1](*heard(clip)) for clip in clips[150:]])
    np.testing.assert_allclose(points.mean(1), fitted.out_of_fold[150:], atol=1e-3)
    error, unmixed = (
        np.abs(p - labels.point[150:, None]).mean() for p in (points, clips[150:] @ np.linalg.pinv(mixing))
    )
    assert error < 1.3 * unmixed


def test_a_head_learns_to_ignore_what_degrading_changes(rng):
    labels = rated(rng.uniform(-0.5, 0.5, (300, 2)), 300)
    x = np.hstack([labels.point, labels.point]) + rng.normal(0, 0.03, (300, 4))
    dull = x * [1, 1, 0, 0]
    naive, taught = (fit(x, labels, copies).regressors[-1] for copies in ((), dull[:150]))
    moves = [np.abs(regressor(*heard(dull[150:])) - regressor(*heard(x[150:]))).mean() for regressor in (naive, taught)]
    assert moves[1] < 0.03 < 0.1 < moves[0]


def test_a_quadrant_does_not_pull_in_a_clip_that_lies_far_inside_it(rng):
    truth = rng.choice([-1, 1], (400, 2)) * rng.uniform(0.3, 0.9, (400, 2))
    quadrants = np.arange(400) >= 100
    source = np.where(quadrants, source_index("four_quadrants"), 0)
    labels = replace(rated(np.where(quadrants[:, None], 0.3 * np.sign(truth), truth), 400), source=source)
    assert np.abs(fit(truth, labels).out_of_fold - truth).mean() < 0.05


def test_the_kernel_is_scikit_learns(rng):
    a, b = rng.normal(size=(2, 30, 4)) / 2
    assert rbf_kernel(a, b) == pytest.approx(pairwise.rbf_kernel(a, b, gamma=1), abs=1e-5)


def test_test_labels_change_nothing_in_a_head(rng):
    x, point = rng.normal(size=(100, 5)), rng.uniform(-1, 1, (100, 2))
    turned = np.r_[point[:70], -point[70:]]
    assert np.array_equal(*(fit(x, rated(each, 70)).out_of_fold for each in (point, turned)))


def test_copies_of_a_clip_do_not_validate_each_other(rng):
    x, point = rng.normal(size=(60, 200)).repeat(3, 0), rng.uniform(-1, 1, (60, 2)).repeat(3, 0)
    labels = replace(rated(point, 180), group=np.arange(60).repeat(3))
    assert max(scores.r2(point, fit(x, labels).out_of_fold).values()) < 0.1


@pytest.mark.parametrize("steps", [4, 10, 23, 30])
def test_a_sliding_window_sums_up_the_rows_round_its_step(rng, steps):
    in_time = rng.normal(size=(steps, 5, 3)).astype(np.float32)
    found = windows.features(in_time[window_steps(steps)].reshape(-1, 3), steps)
    for step in range(steps):
        start = max(min(step - 5, steps - 10), 0)
        rows = in_time[start : start + 10].reshape(-1, 3)
        np.testing.assert_allclose(found[step], np.r_[rows.mean(0), rows.std(0)], atol=1e-5)


def test_weights_follow_precision_on_each_axis_and_the_region_holds_four_fifths(rng):
    labels = rated(rng.uniform(-0.6, 0.6, (8000, 2)), 4000)
    noise = {"a": [0.05, 0.1], "b": [0.1, 0.05]}
    heads = [answering(name, labels, rng.normal(labels.point, size)) for name, size in noise.items()]
    ensemble = Ensemble([*heads, answering("deaf", labels, rng.normal(0, 0.3, (8000, 2)))])
    sharp, dull = np.array([400, 100]) / (400 + 100 + 1 / 0.12)  # the precisions, over theirs and the labels' own
    assert [each["valence"] for each in ensemble.weights.values()] == pytest.approx([sharp, dull, 0], abs=0.03)
    assert [each["arousal"] for each in ensemble.weights.values()] == pytest.approx([dull, sharp, 0], abs=0.03)
    assert ensemble.accuracy["coverage"] == pytest.approx(0.8, abs=0.02)
    assert ensemble.accuracy["valence_r2"] > Stack(heads[:1]).accuracy["valence_r2"]


def test_heads_are_weighted_on_the_clips_that_all_of_them_heard(rng):
    labels = rated(rng.uniform(-0.5, 0.5, (4000, 2)), 3200)
    whole, brief = (answering(name, labels, rng.normal(labels.point, 0.05)) for name in "ab")
    brief.out_of_fold[::2] = np.nan
    stack = Stack([whole, brief])
    assert stack.accuracy["clips"] == 400
    assert stack.weights == pytest.approx(np.full((2, 2), 0.5), abs=0.05)


def test_the_region_is_the_gaussian_ellipse_and_the_likeliest_quadrant_is_the_points(rng):
    labels = rated(rng.uniform(-0.3, 0.3, (20000, 2)), 20000)
    errors = rng.normal(0, [0.2, 0.05], (20000, 2)) @ np.array([[3**0.5, 1], [-1, 3**0.5]]) / 2
    ensemble = Ensemble([answering("a", labels, labels.point + errors)])
    radius = np.sqrt(chi2.ppf(0.8, 2))
    for point in rng.normal(0, 0.1, (50, 1, 2)):
        verdict = ensemble.verdict({"a": point})
        chances = verdict["probabilities"]
        assert max(chances, key=chances.get) == verdict["quadrant"] == affect.quadrant(point[0])
        assert sum(chances.values()) == pytest.approx(1)
    expected = {"share": 0.8, "major": 0.2 * radius, "minor": 0.05 * radius, "angle": 30}
    assert verdict["region"] == pytest.approx(expected, rel=0.03)


def test_probabilities_and_words_follow_the_error(rng):
    labels = rated(rng.uniform(-0.5, 0.5, (20_000, 2)), 16_000)
    ensemble = Ensemble([answering("a", labels, rng.normal(labels.point, [0.05, 0.1]))])
    chances = ensemble.verdict({"a": np.array([[0.05, 0.0]])})["probabilities"]
    assert list(chances.values()) == pytest.approx([0.4207, 0.0793, 0.0793, 0.4207], abs=0.005)
    for point, words in {
        (-0.07, -0.3): "sad",
        (0.03, -0.3): "between calm and sad",
        (-0.03, -0.3): "between sad and calm",
        (0.07, 0.07): "between joyful and calm",
        (0.03, -0.07): "near the centre",
    }.items():
        assert ensemble.verdict({"a": np.array([point])})["mood"] == words


def test_heads_of_different_labels_are_averaged_and_claim_no_accuracy(rng):
    sets = [rated(rng.uniform(-0.5, 0.5, (count, 2)), count) for count in (3000, 4000)]
    heads = [answering(n, s, rng.normal(s.point, size)) for n, s, size in zip("ab", sets, (0.05, 0.1), strict=True)]
    verdict = Ensemble(heads).verdict({"a": np.ones((1, 2)), "b": np.zeros((1, 2))})
    assert verdict["valence"] == pytest.approx(0.8, abs=0.02)
    assert verdict["accuracy"] is None


def test_a_head_of_an_earlier_corpus_that_only_adds_noise_gets_no_share(rng):
    labels = rated(rng.uniform(-0.4, 0.4, (3000, 2)), 3000)
    answers = rng.normal(labels.point, 0.1)
    earlier = answering("b", replace(labels, group=labels.group + 1), rng.normal(answers, 0.1))
    assert Ensemble([answering("a", labels, answers), earlier]).shares == pytest.approx([1, 0], abs=0.05)


def test_weighted_accuracy_counts_clips_and_unweighted_classes():
    found = scores.hits(np.array([0, 0, 0, 1]), np.zeros(4))
    assert found == {"weighted_accuracy": 0.75, "unweighted_accuracy": 0.5}


def test_a_damaged_head_is_named(tmp_path):
    (tmp_path / "x.safetensors").write_bytes(b"junk")
    with pytest.raises(EmoError, match=r"x\.safetensors cannot be read"):
        Head.read(tmp_path / "x.safetensors")


def test_figure1_tells_features_that_hold_the_labels_from_noise(rng):
    rows = np.arange(500)
    cluster = np.where(rows < 300, -1, rows % 5)
    labels = Labels(rng.uniform(-1, 1, (500, 2)), cluster, (rows >= 300) * 1, rows, (rows >= 220) & (rows < 300))
    telling = figure1.measure(np.hstack([labels.point, cluster[:, None] == np.arange(5)]), labels)
    noise = figure1.measure(rng.normal(size=(500, 7)), labels)
    for model in figure1.MODELS:
        assert telling[model].keys() == figure1.METRICS.keys()
        assert min(telling[model].values()) > 0.8
        assert max(noise[model].values()) < 0.4
