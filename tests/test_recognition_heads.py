"""Heads and ensembles on made-up features, where the truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from emo import affect
from emo.errors import EmoError
from emo.recognition import regression, scores
from emo.recognition.ensemble import Ensemble, Panel
from emo.recognition.head import USUAL_DB, Head, nearness
from emo.recognition.labels import Labels
from emo.studies import figure1


def rated(point, test_from):
    rows = np.arange(len(point))
    return Labels(point, np.full(len(point), -1), np.zeros(len(point), int), rows, rows >= test_from)


def usual(x):
    return np.full(len(x), USUAL_DB)


def fit(x, labels):
    return regression.fit(x, usual(x), labels, np.ones(len(x), bool))


def answering(name, labels, unseen):
    return Head(name, name, "", None, labels, unseen)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_head_learns_a_curve_and_survives_its_file(rng, tmp_path):
    x = rng.normal(size=(400, 3)).astype(np.float32)
    labels = rated(np.column_stack([np.cos(x[:, 0]) - 0.5, x[:, 1] / 4]), 300)
    regressor, unseen = fit(x, labels)
    assert min(scores.r2(labels.point[300:], regressor(x[300:], usual(x[300:]))).values()) > 0.85
    Head("a", "a", "v1", regressor, labels, unseen).save(tmp_path / "a", {})
    assert np.array_equal(Head.read(tmp_path / "a").regressor(x, usual(x)), regressor(x, usual(x)))


def test_the_kernel_is_scikit_learns(rng):
    x, y = rng.normal(size=(30, 4)) / 2, rng.normal(size=30)
    model = KernelRidge(kernel="rbf", gamma=1).fit(x[:20], y[:20])
    assert nearness(x[20:], x[:20]) @ model.dual_coef_ == pytest.approx(model.predict(x[20:]), abs=1e-5)


def test_test_labels_change_nothing_in_a_head(rng):
    x, point = rng.normal(size=(100, 5)).astype(np.float32), rng.uniform(-1, 1, (100, 2))
    turned = np.r_[point[:70], -point[70:]]
    assert np.array_equal(*(fit(x, rated(each, 70))[1] for each in (point, turned)))


def test_copies_of_a_clip_do_not_validate_each_other(rng):
    x, point = rng.normal(size=(60, 200)).astype(np.float32).repeat(3, 0), rng.uniform(-1, 1, (60, 2)).repeat(3, 0)
    labels = replace(rated(point, 180), group=np.arange(60).repeat(3))
    assert max(scores.r2(point, fit(x, labels)[1]).values()) < 0.1


def test_weights_follow_precision_and_the_region_holds_four_fifths(rng):
    labels = rated(rng.uniform(-0.6, 0.6, (8000, 2)), 4000)
    noise = {"sharp": 0.05, "blunt": 0.1}
    heads = [answering(name, labels, rng.normal(labels.point, size)) for name, size in noise.items()]
    ensemble = Ensemble([*heads, answering("deaf", labels, rng.normal(0, 0.3, (8000, 2)))])
    assert [each["valence"] for each in ensemble.weights.values()] == pytest.approx([0.8, 0.2, 0], abs=0.03)
    assert ensemble.accuracy["coverage"] == pytest.approx(0.8, abs=0.02)
    assert ensemble.accuracy["valence_r2"] > Panel(heads[:1]).accuracy["valence_r2"]


def test_the_region_is_the_gaussian_ellipse_and_the_likeliest_quadrant_is_the_points(rng):
    labels = rated(rng.uniform(-0.3, 0.3, (20000, 2)), 20000)
    errors = rng.normal(0, [0.2, 0.05], (20000, 2)) @ np.array([[3**0.5, 1], [-1, 3**0.5]]) / 2
    ensemble = Ensemble([answering("a", labels, labels.point + errors)])
    radius = np.sqrt(-2 * np.log(0.2))
    for point in rng.normal(0, 0.1, (50, 1, 2)):
        verdict = ensemble.verdict({"a": point})
        chances = verdict["probabilities"]
        assert max(chances, key=chances.get) == verdict["quadrant"] == affect.quadrant(point[0])
        assert sum(chances.values()) == pytest.approx(1)
    expected = {"share": 0.8, "major": 0.2 * radius, "minor": 0.05 * radius, "angle": 30}
    assert verdict["region"] == pytest.approx(expected, rel=0.03)


def test_heads_of_different_labels_are_averaged_and_claim_no_accuracy(rng):
    sets = [rated(rng.uniform(-0.5, 0.5, (count, 2)), count) for count in (3000, 4000)]
    heads = [answering(n, s, rng.normal(s.point, size)) for n, s, size in zip("ab", sets, (0.05, 0.1), strict=True)]
    verdict = Ensemble(heads).verdict({"a": np.ones((1, 2)), "b": np.zeros((1, 2))})
    assert verdict["valence"] == pytest.approx(0.8, abs=0.02)
    assert verdict["accuracy"] is None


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
