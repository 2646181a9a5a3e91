"""The Fréchet distance between two Gaussians: Equation 1 of the FAD paper."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigvalsh, lapack


def pivoted_cholesky(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """(L, order, rank) with tril(L) @ tril(L).T = matrix[order][:, order]. Pivoting lets it stop at the rank."""
    lower, pivots, rank, _ = lapack.dpstrf(matrix.T, lower=1)
    lower[:, rank:] = 0
    return lower, pivots - 1, rank


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: np.ndarray  # (dimensions,), float64
    cov: np.ndarray  # (dimensions, dimensions), float64

    @classmethod
    def of(cls, rows: np.ndarray) -> Gaussian:
        """The mean and covariance (over n - 1) of (rows, dimensions). One row has no spread."""
        mean = rows.mean(0, dtype=np.float64)
        centred = rows - mean
        return cls(mean, centred.T @ centred / max(len(rows) - 1, 1))

    @cached_property
    def cholesky(self) -> tuple[np.ndarray, np.ndarray, int]:
        return pivoted_cholesky(self.cov)

    @property
    def spread(self) -> float:
        return float(np.trace(self.cov))


def unrelated(a: Gaussian, b: Gaussian) -> float:
    """The mean squared distance between a row of `a` and a row of `b`, which FAD cannot exceed."""
    return float(np.square(a.mean - b.mean).sum()) + a.spread + b.spread


def frechet(a: Gaussian, b: Gaussian) -> float:
    """|mean_a - mean_b|² + tr(cov_a + cov_b - 2 sqrt(cov_a cov_b)), real and at least 0 for any rank.

    With cov_a = L L', the product cov_a cov_b has the eigenvalues of the symmetric L' cov_b L. So one Cholesky
    factor and one symmetric eigenvalue problem replace the matrix square root.
    """
    if np.array_equal(a.cov, b.cov):
        return float(np.square(a.mean - b.mean).sum())
    lower, order, rank = a.cholesky
    product, _ = lapack.dsygst(b.cov.take(order, 0).take(order, 1).T, lower, itype=2, lower=1, overwrite_a=1)
    squares = eigvalsh(product[:rank, :rank], overwrite_a=True, check_finite=False, driver="ev")
    real = squares > squares.max(initial=0) * np.finfo(float).eps  # the root would magnify rounding errors
    return max(unrelated(a, b) - 2 * float(np.sqrt(squares[real]).sum()), 0.0)
