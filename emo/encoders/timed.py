"""Encoders whose rows keep time, and do not depend on the length or the level of a clip."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from emo import silence
from emo.audio import Clip, levelled
from emo.encoders.base import Encoder

STEP = 0.5  # seconds
WINDOW_SECONDS = 5
WINDOW_STEPS = round(WINDOW_SECONDS / STEP)


class TimedEncoder(Encoder):
    """All of them hear a clip without its silences, in whole steps, and cut it at the same places.

    A network's rows depend on their position in its window. So every window has the same length and all of its rows
    are kept: any clip then holds each position equally often.
    """

    rate = silence.RATE
    version = 2
    level_blind = True
    rows_per_second = 2
    head_variant: str | None = None  # what its head reads, if not the main variant

    @property
    def rows_per_step(self) -> int:
        return round(self.rows_per_second * STEP)

    def samples(self, clip: Clip) -> np.ndarray:
        return silence.removed(clip.at(self.rate), self.rate, clip.levels > 0)

    def whole_steps(self, samples: np.ndarray) -> np.ndarray:
        """(steps, samples of a step)"""
        size = round(self.rate * STEP)
        return samples[: len(samples) // size * size].reshape(-1, size)

    def windows(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        steps = self.whole_steps(samples)
        return [levelled(steps[window].ravel()) for window in window_steps(len(steps))]

    def matching(self, identity: str) -> Encoder | None:
        return next((each for each in (self, self._version1) if each.identity == identity), None)

    @cached_property
    def _version1(self) -> Version1:
        return Version1(self)


def window_steps(count: int) -> np.ndarray:
    """(windows, WINDOW_STEPS): the steps in each window. The last overlaps the one before; a short clip is repeated."""
    starts = np.minimum(np.arange(0, count, WINDOW_STEPS), max(count - WINDOW_STEPS, 0))
    return (starts[:, None] + np.arange(WINDOW_STEPS)) % count


class Version1(TimedEncoder):
    """The same network on the windows that heads, trackers and statistics of version 1 were made from.

    They are at most 15 s and of nearly equal length, silences included, and the clip is levelled as a whole.
    """

    version = 1

    def __init__(self, current: TimedEncoder) -> None:
        super().__init__(current.device)
        self.current = current
        for fact in ("name", "extra_variants", "weights", "cost", "rows_per_second"):
            setattr(self, fact, getattr(current, fact))

    def build(self, path: Path) -> None:
        """It has no network of its own."""

    def load(self) -> None:
        self.current.load()
        self.device = self.current.device

    def samples(self, clip: Clip) -> np.ndarray:
        return clip.at(self.rate)

    def windows(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        steps = self.whole_steps(levelled(samples))
        return [window.ravel() for window in np.array_split(steps, -(-len(steps) // 30))]

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        return self.current.forward(batch, variants)
