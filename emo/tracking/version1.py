"""Trackers of format 1, which users fitted and stored. They can be run, but no longer made.

They observe ridge regressions of each half-second's rows. Their filter averages Equation 1's updates, and their readout
holds the raters' drift. The order of each class's fields is that of the file.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from emo.audio import Clip
from emo.encoders import embeddings
from emo.encoders.registry import Registry
from emo.encoders.timed import STEP, TimedEncoder
from emo.errors import EmoError
from emo.tracking.baselines import running_mean
from emo.tracking.kbf import MOMENTS, KernelBayes
from emo.tracking.kernels import gram
from emo.tracking.method import Run
from emo.tracking.model import Readout

OBSERVES = {"kbf": "anchored", "smoothed": "plain", "linear": "plain", "svr": "anchored", "kalman": "plain"}
_LIMIT = 4.0  # standard deviations
_ANCHOR = 120.0  # seconds over which an anchored estimate takes its level from the first
_FIRST_RATING, _SETTLING = 15.0, 12.0  # seconds
_MOST_PULL, _TAKEOVER = 2.5, 4  # in jumps, and in patiences
_MEAN = slice(-MOMENTS, -2)


@dataclass(frozen=True)
class Scaler:
    centre: np.ndarray
    scale: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.clip((values - self.centre) / self.scale, -_LIMIT, _LIMIT)


@dataclass(frozen=True)
class Projection:
    features: Scaler
    landmarks: np.ndarray | None  # standardised frames in int8
    kernel: Scaler
    slopes: np.ndarray  # for a level, and in an anchored projection also for the changes

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """(steps, features) to (steps, 2)."""
        x = self.features(features)
        if self.landmarks is not None:
            width = (0.25 * x.shape[1]) ** 0.5
            landmarks = self.landmarks.astype(np.float32) * (_LIMIT / 127 / width)
            x = np.hstack([x, self.kernel(gram("rbf", x / width, landmarks))])
        estimates = x @ self.slopes
        level, changes = estimates[:, :2], estimates[:, -2:]
        return changes + running_mean((level - changes)[None], _ANCHOR)[0][0]


class _Average(NamedTuple):
    beliefs: np.ndarray
    steps: np.ndarray  # (songs, 1): how many steps each belief stands for

    def added(self, beliefs: np.ndarray, memory: np.ndarray | float) -> "_Average":
        steps = np.minimum(self.steps, memory) + 1
        return _Average(self.beliefs + (beliefs - self.beliefs) / steps, steps)

    def towards(self, other: "_Average", share: np.ndarray) -> "_Average":
        return _Average(*(mine + share * (theirs - mine) for mine, theirs in zip(self, other, strict=True)))


@dataclass(frozen=True)
class AveragedFilter(KernelBayes):
    """Updates are averaged into a settled belief. Page's cumulative sum hands over to a rival one after a cut."""

    restart: float  # the prior's share in each prediction
    memory: float  # steps that an average stands for, at most
    jump: float  # how far an update must land to count for the rival
    patience: float  # the sum at which the rival has half the say

    def run(self, observations: np.ndarray) -> Run:
        songs = len(observations)
        now = settled = rival = _Average(self.start(songs), np.ones((songs, 1)))
        score, out = np.zeros((songs, 1)), np.empty((*observations.shape[:2], MOMENTS + 1))
        for t, f in enumerate(self.features(observations).swapaxes(0, 1)):
            updated = self.step(now.beliefs + self.restart * (self.prior - now.beliefs), f)
            rival = rival.added(updated, self.memory * (score > 0))
            away, moved = (beliefs[:, _MEAN] - settled.beliefs[:, _MEAN] for beliefs in (rival.beliefs, updated))
            pull = np.vecdot(moved, away) / (self.jump * np.hypot(*away.T) + 1e-12)
            score = np.maximum(score + np.minimum(pull, _MOST_PULL)[:, None] - 1, 0)
            settled = settled.added(updated, self.memory)
            now = settled.towards(rival, 1 - 1 / (1 + (score / self.patience) ** 4))
            won = score > _TAKEOVER * self.patience
            settled, score = settled.towards(rival, won), score * ~won
            out[:, t] = np.hstack([now.beliefs[:, -MOMENTS:], now.steps])
        mean = out[..., :2]
        return Run(mean, np.maximum(out[..., 2:4] - mean**2, 0), out[..., 4:])


class DriftReadout(Readout):
    def terms(self, mean: np.ndarray) -> np.ndarray:
        plain = super().terms(mean)
        rated_for = np.maximum(np.arange(mean.shape[1]) * STEP - _FIRST_RATING, 0)
        return np.concatenate([plain, plain * np.exp(-rated_for / _SETTLING)[:, None, None]], axis=-1)


PARTS = {"KernelBayes": AveragedFilter, "Readout": DriftReadout, "Projection": Projection, "Scaler": Scaler}


class Observer:
    """Raises EmoError if an encoder is not `allowed`, cannot be had, or has other weights than in training."""

    def __init__(
        self,
        registry: Registry,
        allowed: Collection[str] | None,
        identities: dict[str, str],
        projections: dict[str, Projection],
    ) -> None:
        self.encoders, self._projections = list(identities), projections
        self._loaded: list[TimedEncoder] = []
        for name, identity in identities.items():
            if allowed is not None and name not in allowed:
                raise EmoError(f"your tracker needs the encoder {name}")
            encoder = registry.family(name).matching(identity)
            if not isinstance(encoder, TimedEncoder):
                raise EmoError(f"your tracker was fitted on other weights of {name}; run `emo fit tracker`")
            encoder.load()
            self._loaded.append(encoder)

    def stream(self, clip: Clip) -> Iterator[tuple[dict[str, np.ndarray], bool]]:
        audible, steps = clip.audible(), []
        for encoder in self._loaded:
            rows = embeddings.rows(encoder, audible, [encoder.name])[encoder.name]
            steps.append(rows.reshape(-1, encoder.rows_per_step, rows.shape[1]).mean(1, dtype=np.float32))
        projected = {kind: projection(np.hstack(steps)) for kind, projection in self._projections.items()}
        yield {method: projected[kind] for method, kind in OBSERVES.items()}, True
