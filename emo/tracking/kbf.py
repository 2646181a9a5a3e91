"""The Kernel Bayes' Filter in low-rank form.

With n training triples (previous state, state, observation), G the Gram matrix of previous states, G~ that of previous
states against states and K that of observations, one step is (Song, Fukumizu and Gretton, 2013)

    D = diag((G + n lambda I)^-1 G~ alpha)        alpha' = D K ((D K)^2 + beta I)^-1 D k(x)

With features, G = P P', G~ = P Q' and K = F F'. Then D = diag(P w) for w = (P'P + n lambda I)^-1 Q' alpha, and

    alpha' = D F (C^2 + beta I)^-1 C f(x)         C = F' D F

Both C and all that is needed of alpha' are sums over w of stored matrices, so no step touches the training set.
A *belief* is that summary of alpha: its embedding Q' alpha, then the mean and the mean square of valence and arousal.
"""

from dataclasses import dataclass

import numpy as np

from emo.tracking.kernels import Features
from emo.tracking.method import Method, Run, triples

MOMENTS = 4


@dataclass(frozen=True)
class KernelBayes(Method):
    features: Features
    transition: np.ndarray  # (s, s): (P'P + n lambda I)^-1
    operators: np.ndarray  # (s, r + 1 + s + 4, r): for each column of P, [F, 1, Q, moments]' diag(column) F
    prior: np.ndarray  # a belief
    reach: float  # the longest embedding of a training state
    beta: float

    @classmethod
    def fit(
        cls,
        observations: np.ndarray,
        ratings: np.ndarray,
        *,
        kernel: str = "rbf",
        state_kernel: str = "rbf",
        width: float = 1.5,
        state_width: float = 1.5,
        lam: float = 3e-3,
        beta: float = 3e-4,
        rank: int = 24,
        state_rank: int = 24,
        stride: int = 1,
    ) -> "KernelBayes":
        """`kernel`, `width` and `rank` belong to the observations. Every `stride`th triple is used."""
        previous, states, observed = triples(observations, ratings, stride)
        embed = Features.fit(states, state_kernel, state_width, state_rank)
        features = Features.fit(observed, kernel, width, rank)
        p, q, f = embed(previous), embed(states), features(observed)
        beliefs = np.hstack([q, states, states**2])
        left = np.hstack([f, np.ones((len(f), 1)), beliefs]).T
        transition = np.linalg.inv(p.T @ p + len(p) * lam * np.eye(p.shape[1]))
        operators = np.stack([left @ (column[:, None] * f) for column in p.T])
        reach = float(np.linalg.norm(q, axis=1).max())
        return cls(features, transition, operators, beliefs.mean(0), reach, beta)

    def update(self, beliefs: np.ndarray, f: np.ndarray) -> np.ndarray:
        """The paper's Equation 1 for each row of `beliefs` and of observation features `f`, normalised."""
        rank = f.shape[1]
        weights = beliefs[:, :-MOMENTS] @ self.transition
        summed = (weights @ self.operators.reshape(len(self.operators), -1)).reshape(len(f), -1, rank)
        c = summed[:, :rank]
        posterior = (summed[:, rank:] @ np.linalg.solve(c @ c + self.beta * np.eye(rank), c @ f[..., None]))[..., 0]
        return posterior[:, 1:] / np.maximum(posterior[:, :1], 1e-30)

    def _lost(self, beliefs: np.ndarray) -> np.ndarray:
        """Weights can be negative, so an update can give what no distribution on the plane would."""
        length = np.square(beliefs[:, :-MOMENTS]).sum(1) / self.reach**2
        return ~((length > 1e-6) & (length < 2) & (np.abs(beliefs[:, -MOMENTS:]).max(1) < 1.5))

    def start(self, songs: int = 1) -> np.ndarray:
        return np.tile(self.prior, (songs, 1))

    def step(self, beliefs: np.ndarray, f: np.ndarray) -> np.ndarray:
        """A belief that is lost starts again from the prior."""
        updated = self.update(beliefs, f)
        if (lost := self._lost(updated)).any():
            fresh = self.update(self.start(lost.sum()), f[lost])
            updated[lost] = np.where(self._lost(fresh)[:, None], self.prior, fresh)
        return updated

    def resume(self, observations: np.ndarray, beliefs: np.ndarray) -> tuple[Run, np.ndarray]:
        """`run`, going on from `beliefs`; and the last beliefs."""
        moments = np.empty((*observations.shape[:2], MOMENTS))
        for t, f in enumerate(self.features(observations).swapaxes(0, 1)):
            beliefs = self.step(beliefs, f)
            moments[:, t] = beliefs[:, -MOMENTS:]
        mean, square = np.split(moments, 2, axis=-1)
        return Run(mean, np.maximum(square - mean**2, 0), np.ones_like(mean)), beliefs

    def run(self, observations: np.ndarray) -> Run:
        return self.resume(observations, self.start(len(observations)))[0]
