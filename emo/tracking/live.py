"""The causal filter on a microphone."""

from typing import Any

import numpy as np
import soxr

from emo import affect
from emo.encoders.registry import Registry
from emo.encoders.timed import TimedEncoder
from emo.errors import EmoError, integer
from emo.tracking.kbf import KernelBayes
from emo.tracking.listening import pooled
from emo.tracking.method import STEP
from emo.tracking.model import OBSERVES
from emo.tracking.projection import observations
from emo.tracking.tracker import shipped

TRACKER = "descriptors"  # the others are too slow to hear their 15 s again at every step
HISTORY = 240  # steps that a result holds
MAX_CHUNK = 30  # seconds
QUIET = 2e-3  # -54 dB of full scale: a microphone is never wholly silent
_CONTEXT = 30  # steps that the encoders hear, as in a file
_ESTIMATES = 1200  # steps kept for the anchor; older ones would weigh under 1%
_WARM_UP = 4  # steps of sound before the first point
_COLUMNS = ("time", "valence", "arousal", "valence_band", "arousal_band")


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
    return (scaled.mean(1) if scaled.ndim == 2 else scaled).astype(np.float32)


class Live:
    """One listener's state: the last 15 s of sound and 2 minutes of points. Copies share the models."""

    def __init__(self, registry: Registry) -> None:
        self._tracker = shipped(TRACKER)
        self._encoders = self._tracker.encoders(registry)
        self._model = self._tracker.models["kbf"]
        assert isinstance(self._model.method, KernelBayes)
        self._filter = self._model.method
        self._state = self._filter.start()
        self._projection = self._tracker.projections[OBSERVES["kbf"]]
        self._estimates = self._projection.slopes[:0]
        self._pending, self._rate = np.zeros(0, np.float32), 0
        self._context: list[np.ndarray] = []  # steps at the microphone's rate, since resampling each alone adds clicks
        self._points = np.zeros((0, len(_COLUMNS)))
        self._steps, self._heard, self._silent = 0, 0, True

    def __deepcopy__(self, memo: dict) -> "Live":
        """No array or list is ever changed in place, so a shallow copy is independent."""
        copy = object.__new__(Live)
        vars(copy).update(vars(self))
        return copy

    def feed(self, samples: np.ndarray, rate: int) -> dict[str, Any]:
        """Take the next chunk and return the recent points. Silent half-seconds give no point."""
        rate = integer("the sample rate", rate, 4000, 384_000)
        mono = _mono(samples, rate)
        if self._rate not in (0, rate):
            self._pending, *self._context = (
                soxr.resample(x, self._rate, rate) for x in [self._pending, *self._context]
            )
        self._pending, self._rate = np.concatenate([self._pending, mono]), rate
        while len(self._pending) >= (size := (rate + self._steps % 2) // 2):
            step, self._pending = np.split(self._pending, [size])
            self._silent = bool(step.std() < QUIET)
            if not self._silent:
                self._hear(step)
            self._steps += 1
        result: dict[str, Any] = dict(zip(_COLUMNS, self._points.round(4).T.tolist(), strict=True))
        result["mood"] = [affect.mood(row[1:3], row[3:] / 1.645) for row in self._points]
        about = {"encoders": list(self._tracker.identities), "method": "kbf"}
        return result | about | {"seconds": self._steps * STEP, "silent": self._silent}

    def _hear(self, step: np.ndarray) -> None:
        self._context = [*self._context, step][-_CONTEXT:]
        self._heard += 1
        if self._heard < _WARM_UP:
            return
        heard = np.concatenate(self._context)
        samples = soxr.resample(heard, len(heard), len(self._context) * STEP * TimedEncoder.rate)
        rows = [pooled(e, e.embed(samples)[e.name]) for e in self._encoders]
        latest = np.hstack(rows)[-2:-1]  # the last row hears the window's edge
        self._estimates = np.vstack([self._estimates, self._projection.estimates(latest)])[-_ESTIMATES:]
        seen = observations(self._estimates[None])[:, -1:]
        run, self._state = self._filter.resume(seen, self._state)
        point, band = (array[0, 0] for array in self._model.causal(run, self._heard - 2))
        self._points = np.vstack([self._points, np.r_[self._steps * STEP, point, band]])[-HISTORY:]
