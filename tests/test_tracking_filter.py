import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.svm import SVR

from emo.tracking.baselines import Kalman, SupportVectors
from emo.tracking.kbf import KernelBayes
from emo.tracking.kernels import KERNELS
from emo.tracking.method import triples
from emo.tracking.metrics import halfway_seconds, song_scores
from emo.tracking.model import CLASSES, COVERAGE, Model
from emo.tracking.search import simplex
from emo.tracking.suites import Passage, crossfades, suites
from emo.tracking.tracker import installed

KEEP, MOVE, ERROR = 0.9, 0.1, 0.2


def linear_gaussian(songs, steps, seed=0, keep=KEEP, move=MOVE):
    rng = np.random.default_rng(seed)
    states = np.empty((songs, steps, 2))
    state = rng.normal(0, move / np.sqrt(1 - keep**2), (songs, 2))
    for t in range(steps):
        states[:, t] = state = keep * state + rng.normal(0, move, state.shape)
    return states + rng.normal(0, ERROR, states.shape), states


def true_kalman(seen):
    mean, variance, means = np.zeros((len(seen), 2)), MOVE**2 / (1 - KEEP**2), []
    for observed in seen.swapaxes(0, 1):
        predicted = KEEP**2 * variance + MOVE**2
        gain = predicted / (predicted + ERROR**2)
        mean, variance = KEEP * mean + gain * (observed - KEEP * mean), (1 - gain) * predicted
        means.append(mean)
    return np.stack(means, 1), variance


def rms(difference):
    return np.sqrt(np.mean(difference**2))


@pytest.mark.parametrize("kernel", KERNELS)
def test_low_rank_filter_equals_the_dense_equations(kernel):
    seen, ratings = linear_gaussian(6, 11)
    previous, states, observed = triples(seen, ratings)
    n, lam, beta = len(states), 0.01, 0.001
    model = KernelBayes.fit(
        seen, ratings, kernel=kernel, width=1, state_width=1, lam=lam, beta=beta, rank=n, state_rank=n
    )

    def g(a, b):
        return rbf_kernel(a / states.std(0), b / states.std(0), gamma=0.5)

    def k(a, b):
        a, b = a / observed.std(0), b / observed.std(0)
        return rbf_kernel(a, b, 0.5) if kernel == "rbf" else polynomial_kernel(a, b, 1 + (kernel != "linear"), 1, 1)

    alpha, expected, new = np.full(n, 1 / n), [], linear_gaussian(1, 5, seed=1)[0]
    for x in new[0]:
        d = np.diag(np.linalg.solve(g(previous, previous) + n * lam * np.eye(n), g(previous, states) @ alpha))
        dk = d @ k(observed, observed)
        alpha = dk @ np.linalg.solve(dk @ dk + beta * np.eye(n), d @ k(observed, x[None])[:, 0])
        alpha /= alpha.sum()
        expected.append(alpha @ states)
    np.testing.assert_allclose(model.run(new).mean[0], expected, atol=1e-4)


def test_filter_matches_kalman_on_linear_gaussian_data():
    model = KernelBayes.fit(*linear_gaussian(400, 50), width=1.2, lam=1e-3, beta=1e-4, rank=24, state_rank=24)
    seen, states = linear_gaussian(30, 60, seed=1)
    best, run = true_kalman(seen)[0], model.run(seen)
    assert rms(run.mean - best) < 0.04
    assert rms(run.mean - states) < 1.05 * rms(best - states) < 0.7 * rms(seen - states)


def test_kalman_baseline_recovers_the_true_filter():
    seen = linear_gaussian(5, 60, seed=1)[0]
    run, (means, variance) = Kalman.fit(*linear_gaussian(400, 50)).run(seen), true_kalman(seen)
    assert rms(run.mean - means) < 0.006
    assert run.variance[0, -1] == pytest.approx([variance] * 2, rel=0.05)


def test_svr_equals_scikit_learn():
    seen, ratings = linear_gaussian(5, 21)
    _, states, observed = triples(seen, ratings)
    theirs = SVR(gamma=1 / 8, C=0.3).fit(observed / observed.std(0), states[:, 1]).predict(seen[0] / observed.std(0))
    np.testing.assert_allclose(SupportVectors.fit(seen, ratings).run(seen).mean[0, :, 1], theirs, atol=2e-3)


def test_no_transition_spans_two_songs_or_an_unrated_step():
    ratings = np.arange(3.0)[:, None, None] * np.ones((3, 6, 2))
    ratings[:, :2] = np.nan
    previous, states, _ = triples(ratings, ratings)
    assert len(states) == 9
    np.testing.assert_array_equal(previous, states)


@pytest.mark.parametrize("name", CLASSES)
def test_methods_are_causal_and_their_bands_hold(name):
    model = Model.fit(name, *linear_gaussian(150, 40), {})
    seen, states = linear_gaussian(150, 40, seed=1)
    points, bands = model(seen, smooth=False)
    np.testing.assert_allclose(model(seen[:, :20], smooth=False)[0], points[:, :20])
    assert np.mean(np.abs(points - states) <= bands) == pytest.approx(COVERAGE, abs=0.03)


def test_backward_pass_lowers_the_error():
    model = Model.fit("kbf", *linear_gaussian(150, 60, keep=0.99, move=0.035), {})
    seen, states = linear_gaussian(50, 60, 1, keep=0.99, move=0.035)
    assert rms(model(seen, smooth=True)[0] - states) < 0.93 * rms(model(seen, smooth=False)[0] - states)


def test_shares_rise_through_a_fade_and_jump_at_a_cut():
    shares = crossfades(np.array([3, 7]), np.array([4, 0]), 9)
    np.testing.assert_allclose(shares[1], [0, 0.125, 0.375, 0.625, 0.875, 1, 1, 0, 0])
    np.testing.assert_allclose(shares.sum(0), 1)


def test_a_filter_that_learnt_from_suites_follows_a_cut_and_still_averages_out_noise():
    rng = np.random.default_rng(0)
    ratings = rng.uniform(-0.6, 0.6, (300, 1, 2)) + rng.normal(0, 0.002, (300, 60, 2))
    observations = ratings + rng.normal(0, ERROR, ratings.shape)
    model = KernelBayes.fit(*suites([*map(Passage, observations, ratings)], np.ones(300), 100, 0), lam=1e-5)
    cut = np.repeat([[[-0.4, -0.4], [0.4, 0.4]]], 40, axis=1)
    assert halfway_seconds(model.run(cut).mean[0].T, 40, cut[0, 0], cut[0, -1]).max() <= 4
    assert rms((model.run(observations[:30]).mean - ratings[:30])[:, 20:]) < ERROR / 2**0.5  # the mean of two steps


@pytest.mark.parametrize("name", ["kbf", "kbf/Classical"])
def test_an_hour_of_wild_observations_stays_on_the_plane_and_is_then_forgotten(name):
    model, rng = installed().models[name], np.random.default_rng(0)
    wild = np.stack([rng.standard_cauchy((7200, 2)), np.repeat(rng.normal(0, 2, (72, 2)), 100, 0), np.zeros((7200, 2))])
    wild[:, -900:] = 0.1
    run = model.method.run(wild)
    assert np.abs(run.mean).max() < 1.5  # before the readout, which scales it down and clips
    assert np.ptp(run.mean[:, -1], axis=0).max() < 0.02  # the filter can settle at neighbouring fixed points


def test_scores_follow_their_definitions():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(50, 2))
    estimate = truth / 2 + rng.normal(0.3, 0.5, truth.shape)
    truth[:10] = np.nan
    x, y = truth[10:, 1], estimate[10:, 1]
    ccc = 2 * np.cov(x, y, bias=True)[0, 1] / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)
    assert song_scores(truth, estimate)[:, 1] == pytest.approx([pearsonr(x, y)[0], rms(x - y), ccc])
    assert song_scores(truth, np.zeros_like(truth))[0] == pytest.approx([0, 0])


def test_halfway_counts_to_the_end_of_the_step():
    curves = np.array([[0, 0, 0.2, 0.6, 1], [1, 1, 0.1, 0, 0], [0, 0, 0, 0, 0]])
    assert halfway_seconds(curves, 2, np.array([0, 1, 0]), np.array([1, 0, 1])).tolist() == [1, 0.5, 2]


def test_more_starts_leave_a_local_minimum():
    def loss(values):
        x = np.log10(values["x"])
        return min(x**2 + 0.1, 8 * (x + 2.3) ** 2)

    assert simplex(loss, {"x": (1e-5, 1e5)}, 1, 40)[0]["x"] == pytest.approx(1, abs=0.2)
    assert simplex(loss, {"x": (1e-5, 1e5)}, 3, 40)[0]["x"] == pytest.approx(10**-2.3, rel=0.2)
