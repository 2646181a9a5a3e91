import numpy as np
import pytest
from scipy.linalg import svdvals
from scipy.stats import ortho_group

from emo.fad.distance import Gaussian, frechet
from emo.fad.statistics import FOLDS, Accumulator


def test_commuting_covariances_give_the_closed_form():
    rng = np.random.default_rng(0)
    turn = ortho_group.rvs(40, random_state=0)
    means, deviations = rng.normal(size=(2, 40)), rng.uniform(0.01, 3, (2, 40))
    a, b = (Gaussian(m, turn * d**2 @ turn.T) for m, d in zip(means, deviations, strict=True))
    expected = np.square(means[0] - means[1]).sum() + np.square(deviations[0] - deviations[1]).sum()
    assert frechet(a, b) == pytest.approx(expected, rel=1e-10)


def test_two_dimensions_give_the_closed_form():
    a, b = np.array([[2.0, 1.2], [1.2, 1.0]]), np.array([[0.5, -0.6], [-0.6, 3.0]])
    root = np.sqrt(np.trace(a @ b) + 2 * np.sqrt(np.linalg.det(a) * np.linalg.det(b)))
    found = frechet(Gaussian(np.array([0.0, 3.0]), a), Gaussian(np.array([4.0, 0.0]), b))
    assert found == pytest.approx(25 + 3 + 3.5 - 2 * root, rel=1e-12)


@pytest.mark.parametrize("scale", [1e-4, 1, 1e3])
@pytest.mark.parametrize(("in_a", "in_b", "size"), [(1, 1, 64), (1, 9, 64), (2, 2, 64), (5, 300, 200), (9, 9, 1)])
def test_fewer_rows_than_dimensions_match_the_singular_values_of_the_samples(in_a, in_b, size, scale):
    rng = np.random.default_rng(1)
    a, b = ((rng.normal(size=(rows, size)) / np.arange(1, size + 1) + 5) * scale for rows in (in_a, in_b))
    x, y = ((rows - rows.mean(0)) / np.sqrt(max(len(rows) - 1, 1)) for rows in (a, b))
    expected = np.square(a.mean(0) - b.mean(0)).sum() + (x**2).sum() + (y**2).sum() - 2 * svdvals(x @ y.T).sum()
    assert frechet(Gaussian.of(a), Gaussian.of(b)) == pytest.approx(expected, rel=1e-6)
    assert frechet(Gaussian.of(b), Gaussian.of(a)) == pytest.approx(expected, rel=1e-6)


def test_equal_and_constant_rows():
    rows = np.random.default_rng(2).normal(size=(8, 384))
    assert frechet(Gaussian.of(rows), Gaussian.of(rows)) == 0
    assert 0 <= frechet(Gaussian.of(rows), Gaussian.of(rows[::-1])) < 1e-9
    low, high = (Gaussian.of(np.full((5, 3), value, np.float16)) for value in (-300, 300))
    assert frechet(low, high) == 3 * 600**2  # overflows in float16


def test_clip_by_clip_sums_equal_the_pooled_rows_and_do_not_grow():
    rng = np.random.default_rng(3)
    clips = [(rng.normal(size=(rows, 6)) + 900).astype(np.float16) for rows in [1, 5000, *range(2, 40)]]
    sums = Accumulator()
    for n, rows in enumerate(clips):
        sums.add(rows, copies=2 if n == 7 else 1)
    found, pooled = sums.finish(), np.concatenate([*clips, clips[7]]).astype(float)
    np.testing.assert_allclose(found.gaussian.mean, pooled.mean(0), rtol=1e-13)
    np.testing.assert_allclose(found.gaussian.cov, np.cov(pooled.T), atol=1e-11)
    assert len(found.folds) == FOLDS
