"""Heads and their ensemble on made-up features, where the right answer is known."""

import numpy as np
import pytest
from scipy.stats import chi2

from emo.recognition import regression
from emo.recognition.ensemble import Ensemble, Panel
from emo.recognition.head import Head
from emo.recognition.labels import SOURCES, Labels
from emo.studies import figure1

LEVELS = np.full(200, -18.0)


def corpus(count, sources=("emomusic",)):
    """The last fifth is the test split. A MIREX-like clip's cluster is its band of valence."""
    point = np.random.default_rng(0).uniform(-0.5, 0.5, (count, 2))
    source = np.resize([SOURCES.index(name) for name in sources], count)
    mirex, rows = source == SOURCES.index("mirex"), np.arange(count)
    cluster = np.where(mirex, np.floor((point[:, 0] + 0.5) * 5), -1).astype(int)
    return Labels(point, cluster, source, rows // 4, (rows >= count * 0.8) & ~mirex)


def noisy_head(name, labels, deviations):
    noise = np.random.default_rng(list(name.encode())).normal(0, deviations, labels.point.shape)
    return Head(name, name, "", None, labels, labels.point + noise)


def test_heads_are_weighted_by_their_precision_on_each_axis():
    labels = corpus(20_000)
    weights = Panel([noisy_head("a", labels, [0.05, 0.1]), noisy_head("b", labels, [0.1, 0.05])]).weights
    assert weights / weights.sum(0) == pytest.approx(np.array([[0.8, 0.2], [0.2, 0.8]]), abs=0.02)


def test_the_region_is_the_gaussians_and_holds_its_share_of_test_clips():
    verdict = Ensemble([noisy_head("a", corpus(20_000), [0.05, 0.1])]).verdict({"a": np.array([[0.05, 0.0]])})
    region, reach = verdict["region"], np.sqrt(chi2.ppf(0.8, 2))
    assert [region["minor"], region["major"], region["angle"]] == pytest.approx([0.05 * reach, 0.1 * reach, 90], 0.03)
    assert verdict["accuracy"]["coverage"] == pytest.approx(0.8, abs=0.02)
    assert list(verdict["probabilities"].values()) == pytest.approx([0.4207, 0.0793, 0.0793, 0.4207], abs=0.005)


def test_heads_are_weighted_on_the_clips_that_all_of_them_heard():
    labels = corpus(4000)
    whole, brief = noisy_head("a", labels, 0.05), noisy_head("b", labels, 0.05)
    brief.unseen[::2] = np.nan
    panel = Panel([whole, brief])
    assert panel.accuracy["clips"] == 400
    assert panel.weights == pytest.approx(np.full((2, 2), 0.5), abs=0.05)


def test_a_head_learns_a_curve_and_test_labels_never_reach_it():
    labels, heard = corpus(200), np.ones(200, bool)
    features = np.exp(2 * labels.point) @ np.random.default_rng(1).normal(size=(2, 8))
    _, unseen = regression.fit(features, LEVELS, labels, heard)
    assert np.abs(unseen - labels.point).mean() < 0.03
    labels.point[labels.test] *= -1
    assert np.array_equal(regression.fit(features, LEVELS, labels, heard)[1], unseen)


def test_knowing_the_artist_earns_nothing_out_of_fold():
    labels = corpus(200)
    labels.point[:] = labels.point[labels.group]
    _, unseen = regression.fit(np.eye(50)[labels.group], LEVELS, labels, np.ones(200, bool))
    assert ((unseen - labels.point) ** 2).mean() > 0.95 * labels.point.var()


def test_figure1_tells_the_labels_from_noise():
    labels = corpus(400, ("emomusic", "mirex"))
    signal = figure1.measure(labels.point @ np.random.default_rng(1).normal(size=(2, 8)), labels)
    noise = figure1.measure(np.random.default_rng(2).normal(size=(400, 8)), labels)
    for model in figure1.MODELS:
        assert all(noise[model][key] < 0.45 < signal[model][key] for key in figure1.METRICS), (signal, noise)
