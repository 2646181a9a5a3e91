"""The causal filter on a microphone, which observes the last window of sound."""

from typing import Any

import numpy as np
import soxr

from emo import silence
from emo.audio import polarity
from emo.encoders.registry import Registry
from emo.encoders.timed import STEP, WINDOW_STEPS
from emo.errors import EmoError, integer
from emo.recognition.windows import FRAMES_PER_STEP
from emo.tracking.curves import COLUMNS, moods
from emo.tracking.kbf import KernelBayes
from emo.tracking.observing import Observer
from emo.tracking.tracker import installed

HISTORY = 240  # steps that a result holds
MAX_CHUNK = 30  # seconds
_WARM_UP = 4  # steps of sound before the first point
_HOP = WINDOW_STEPS // 2  # steps from one window to the next within a long chunk
_SILENCE_CONTEXT = 6  # steps among which the last is judged


def _mono(samples: np.ndarray, rate: int) -> np.ndarray:
    """Floats on [-1, 1] or integers at full scale, as (samples,) or (samples, channels)."""
    samples = np.asarray(samples)
    if samples.dtype.kind not in "if" or samples.ndim not in (1, 2) or 0 in samples.shape[1:]:
        raise EmoError("microphone: samples must be signed numbers, as (samples,) or (samples, channels)")
    if len(samples) > MAX_CHUNK * rate:
        raise EmoError(f"microphone: a chunk is longer than the limit of {MAX_CHUNK} s")
    scaled = samples / (np.iinfo(samples.dtype).max if samples.dtype.kind == "i" else 1)
    if not (np.abs(scaled) < 1e6).all():
        raise EmoError("microphone: holds samples that are not finite or far out of range")
    if scaled.ndim == 2:
        scaled = scaled @ polarity(scaled.T @ scaled) / scaled.shape[1]
    return scaled.astype(np.float32)


def _resampled(steps: list[np.ndarray]) -> np.ndarray:
    """Steps are kept at the microphone's rate and resampled together, since resampling each alone adds clicks."""
    joined, size = np.concatenate(steps), round(len(steps) * STEP * silence.RATE)
    return np.resize(soxr.resample(joined, len(joined), size), size)


class Live:
    """One listener's state: the last window of sound and 2 minutes of points. Copies share the models."""

    def __init__(self, registry: Registry) -> None:
        self._observer = Observer(registry)
        self._model = installed().models["kbf"]
        assert isinstance(self._model.method, KernelBayes)
        self._filter = self._model.method
        self._beliefs = self._filter.start()
        self._pending, self._rate = np.zeros(0, np.float32), 0
        self._recent: list[np.ndarray] = []  # the last steps, silent or not
        self._window: list[np.ndarray] = []  # the last steps of sound
        self._observation: np.ndarray | None = None
        self._points = np.zeros((0, 1 + len(COLUMNS)))
        self._steps, self._loudest, self._silent = 0, 0.0, True

    def __deepcopy__(self, memo: dict) -> "Live":
        """No array or list is ever changed in place, so a shallow copy is independent."""
        copy = object.__new__(Live)
        vars(copy).update(vars(self))
        return copy

    def feed(self, samples: np.ndarray, rate: int) -> dict[str, Any]:
        """Take the next chunk and return the recent points. Silent half-seconds give no point.

        A chunk of up to 2.5 s costs one window of the encoders, so a caller that has fallen behind catches up.
        """
        rate = integer("the sample rate", rate, 4000, 384_000)
        mono = _mono(samples, rate)
        if self._rate not in (0, rate):
            self._change_rate(rate)
        self._pending, self._rate = np.concatenate([self._pending, mono]), rate
        times = []
        while len(self._pending) >= (size := (rate + self._steps % 2) // 2):
            step, self._pending = np.split(self._pending, [size])
            self._take(step.copy())
            if not self._silent and len(self._window) >= _WARM_UP:
                times.append(self._steps * STEP)
            self._steps += 1
            if len(times) == _HOP:
                self._observe(times)
                times = []
        if times:
            self._observe(times)
        result: dict[str, Any] = dict(zip(("time", *COLUMNS), self._points.round(4).T.tolist(), strict=True))
        about = {"encoders": self._observer.encoders, "skipped": self._observer.skipped, "method": "kbf"}
        now = {"mood": moods(self._points[:, 1:]), "seconds": self._steps * STEP, "silent": self._silent}
        return result | about | now

    def _change_rate(self, rate: int) -> None:
        self._pending = soxr.resample(self._pending, self._rate, rate)
        self._recent = [soxr.resample(step, self._rate, rate) for step in self._recent]
        self._window = [soxr.resample(step, self._rate, rate) for step in self._window]

    def _take(self, step: np.ndarray) -> None:
        self._recent = [*self._recent, step][-_SILENCE_CONTEXT:]
        levels = silence.levels(_resampled(self._recent), self._loudest)
        self._loudest = max(self._loudest, float(levels.max()))
        self._silent = bool((levels[-FRAMES_PER_STEP:] > 0).mean() < 0.5)
        if not self._silent:
            self._window = [*self._window, step][-WINDOW_STEPS:]

    def _observe(self, times: list[float]) -> None:
        """A point at each of these times. The observations before the last are interpolated."""
        observation = self._observer.window(_resampled(self._window))
        previous = observation if self._observation is None else self._observation
        observations, self._observation = np.linspace(previous, observation, len(times) + 1)[1:], observation
        run, self._beliefs = self._filter.resume(observations[None], self._beliefs)
        points, bands = self._model.causal(run)
        self._points = np.vstack([self._points, np.column_stack([times, points[0], bands[0]])])[-HISTORY:]
