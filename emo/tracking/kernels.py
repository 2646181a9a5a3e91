"""The paper's three kernels, and finite feature maps whose inner products approximate them."""

from dataclasses import dataclass

import numpy as np

KERNELS = ("linear", "rbf", "polynomial")
LANDMARKS = 64


def gram(kernel: str, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The kernel between the rows of `a` and of `b`, which are already divided by its width."""
    if kernel == "rbf":
        return np.exp(a @ b.T - np.square(a).sum(1)[:, None] / 2 - np.square(b).sum(1) / 2)
    return (1 + a @ b.T) ** {"linear": 1, "polynomial": 2}[kernel]


def scaled_width(points: np.ndarray, width: float) -> np.ndarray:
    """Per dimension. On a plane `width` is in standard deviations; it grows as distances do with more dimensions."""
    return width * np.sqrt(points.shape[1] / 2) * (points.std(0) + 1e-9)


@dataclass(frozen=True)
class Features:
    """Nystrom features: the leading eigenfunctions of a kernel on some landmarks."""

    kernel: str
    width: np.ndarray  # (dimensions,)
    landmarks: np.ndarray  # (landmarks, dimensions), divided by the width
    basis: np.ndarray  # (landmarks, rank)

    @classmethod
    def fit(cls, points: np.ndarray, kernel: str, width: float, rank: int) -> "Features":
        """A kernel of lower rank than `rank` is kept exactly."""
        widths = scaled_width(points, width)
        landmarks = np.random.default_rng(0).permutation(points)[: max(LANDMARKS, rank)] / widths
        values, vectors = np.linalg.eigh(gram(kernel, landmarks, landmarks))
        kept = np.flatnonzero(values > 1e-11 * values[-1])[-rank:]
        return cls(kernel, widths, landmarks, vectors[:, kept] / np.sqrt(values[kept]))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        flat = points.reshape(-1, points.shape[-1]) / self.width
        return (gram(self.kernel, flat, self.landmarks) @ self.basis).reshape(*points.shape[:-1], -1)
