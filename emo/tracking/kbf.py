"""The Kernel Bayes' Filter in low-rank form.

With n training triples (previous state, state, observation), G the Gram matrix of previous states, G~ that of previous
states against states and K that of observations, one step is (Song, Fukumizu and Gretton, 2013)

    D = diag((G + n lambda I)^-1 G~ alpha)        alpha' = D K ((D K)^2 + beta I)^-1 D k(x)

With features, G = P P', G~ = P Q' and K = F F'. Then D = diag(P w) for w = (P'P + n lambda I)^-1 Q' alpha, and

    alpha' = D F (C^2 + beta I)^-1 C f(x)         C = F' D F

Both C and all that is needed of alpha' are sums over w of stored matrices, so no step touches the training set.
A *belief* is that summary of alpha: its embedding Q' alpha, then the mean and the mean square of valence and arousal.

That step takes each observation as fresh evidence, but the errors of neighbouring half-seconds are nearly the same.
So `step` adds three things, which `PAPER` turns off. The prediction is mixed with the prior (`restart`). The update is
averaged into a settled belief, which stands for up to `memory` earlier steps. And a rival belief averages only the
updates since they began to land more than `jump` away; Page's cumulative sum scores it, and as that passes `patience`
the rival takes over. So a cut is followed in seconds, while a short break in the music leaves the memory whole.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from emo.tracking.kernels import Features
from emo.tracking.method import Method, Run, triples

PAPER = {"restart": 0.0, "memory": 0.0}
_MOMENTS = 4
_MEAN = slice(-4, -2)
_MOST_PULL = 2.5  # in jumps, so that one wild half-second proves little
_TAKEOVER = 4  # in patiences; by then the rival is all but the whole belief


class Average(NamedTuple):
    beliefs: np.ndarray  # (songs, s + 4)
    steps: np.ndarray  # (songs, 1): how many steps each belief stands for

    def added(self, beliefs: np.ndarray, memory: np.ndarray | float) -> "Average":
        steps = np.minimum(self.steps, memory) + 1
        return Average(self.beliefs + (beliefs - self.beliefs) / steps, steps)

    def towards(self, other: "Average", share: np.ndarray) -> "Average":
        return Average(*(mine + share * (theirs - mine) for mine, theirs in zip(self, other, strict=True)))


class State(NamedTuple):
    now: Average
    settled: Average
    rival: Average
    score: np.ndarray  # (songs, 1)


@dataclass(frozen=True)
class KernelBayes(Method):
    features: Features
    transition: np.ndarray  # (s, s): (P'P + n lambda I)^-1
    operators: np.ndarray  # (s, r + 1 + s + 4, r): for each column of P, [F, 1, Q, moments]' diag(column) F
    prior: np.ndarray  # a belief
    reach: float  # the longest embedding of a training state
    beta: float
    restart: float
    memory: float
    jump: float
    patience: float

    @classmethod
    def fit(
        cls,
        seen: np.ndarray,
        ratings: np.ndarray,
        *,
        kernel: str = "rbf",
        state_kernel: str = "rbf",
        width: float = 1.5,
        state_width: float = 1.5,
        lam: float = 3e-3,
        beta: float = 3e-4,
        restart: float = 0.6,
        memory: float = 24.0,
        jump: float = 0.2,
        patience: float = 5.0,
        rank: int = 12,
        state_rank: int = 12,
        stride: int = 1,
    ) -> "KernelBayes":
        """`kernel`, `width` and `rank` belong to the observations. Every `stride`th triple is used."""
        previous, states, observed = triples(seen, ratings, stride)
        embed = Features.fit(states, state_kernel, state_width, state_rank)
        features = Features.fit(observed, kernel, width, rank)
        p, q, f = embed(previous), embed(states), features(observed)
        beliefs = np.hstack([q, states, states**2])
        left = np.hstack([f, np.ones((len(f), 1)), beliefs]).T
        transition = np.linalg.inv(p.T @ p + len(p) * lam * np.eye(p.shape[1]))
        operators = np.stack([left @ (column[:, None] * f) for column in p.T])
        reach = float(np.linalg.norm(q, axis=1).max())
        return cls(features, transition, operators, beliefs.mean(0), reach, beta, restart, memory, jump, patience)

    def update(self, beliefs: np.ndarray, f: np.ndarray) -> np.ndarray:
        """The paper's Equation 1 for each row of `beliefs` and of observation features `f`, normalised."""
        rank = f.shape[1]
        weights = beliefs[:, :-_MOMENTS] @ self.transition
        summed = (weights @ self.operators.reshape(len(self.operators), -1)).reshape(len(f), -1, rank)
        c = summed[:, :rank]
        posterior = (summed[:, rank:] @ np.linalg.solve(c @ c + self.beta * np.eye(rank), c @ f[..., None]))[..., 0]
        return posterior[:, 1:] / np.maximum(posterior[:, :1], 1e-30)

    def _lost(self, beliefs: np.ndarray) -> np.ndarray:
        """Weights can be negative, so an update can give what no distribution on the plane would."""
        length = np.square(beliefs[:, :-_MOMENTS]).sum(1) / self.reach**2
        return ~((length > 1e-6) & (length < 2) & (np.abs(beliefs[:, -_MOMENTS:]).max(1) < 1.5))

    def start(self, songs: int = 1) -> State:
        prior = Average(np.tile(self.prior, (songs, 1)), np.ones((songs, 1)))
        return State(prior, prior, prior, np.zeros((songs, 1)))

    def step(self, state: State, f: np.ndarray) -> State:
        now, settled, rival, score = state
        updated = self.update(now.beliefs + self.restart * (self.prior - now.beliefs), f)
        if (lost := self._lost(updated)).any():
            fresh = self.update(self.start(lost.sum()).now.beliefs, f[lost])
            updated[lost] = np.where(self._lost(fresh)[:, None], self.prior, fresh)
        rival = rival.added(updated, self.memory * (score > 0))
        away, moved = (beliefs[:, _MEAN] - settled.beliefs[:, _MEAN] for beliefs in (rival.beliefs, updated))
        pull = np.vecdot(moved, away) / (self.jump * np.hypot(*away.T) + 1e-12)
        score = np.maximum(score + np.minimum(pull, _MOST_PULL)[:, None] - 1, 0)
        settled = settled.added(updated, self.memory)
        now = settled.towards(rival, 1 - 1 / (1 + (score / self.patience) ** 4))
        if (won := score > _TAKEOVER * self.patience).any():
            settled, score = settled.towards(rival, won), score * ~won
        return State(now, settled, rival, score)

    def resume(self, seen: np.ndarray, state: State) -> tuple[Run, State]:
        """`run`, going on from `state`."""
        out = np.empty((*seen.shape[:2], _MOMENTS + 1))
        for t, f in enumerate(self.features(seen).swapaxes(0, 1)):
            state = self.step(state, f)
            out[:, t, :-1], out[:, t, -1:] = state.now.beliefs[:, -_MOMENTS:], state.now.steps
        mean = out[..., :2]
        return Run(mean, np.maximum(out[..., 2:4] - mean**2, 0), out[..., 4:]), state

    def run(self, seen: np.ndarray) -> Run:
        return self.resume(seen, self.start(len(seen)))[0]
