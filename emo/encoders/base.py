"""What every encoder shares: loading once, cutting audio into windows, and batching them without padding."""

from __future__ import annotations

import os
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import torch

from emo import compute
from emo.audio import MIN_SECONDS, Clip
from emo.encoders.weights import Weights, fingerprint, offline
from emo.errors import EmoError

Rows = dict[str, np.ndarray]  # variant -> (rows, dimensions), float16
RETRY_SECONDS = 300  # for this long after a failed download, the same error comes at once
GPU_FACTOR = 15  # how many times larger a batch is than on the CPU
PROBE_SECONDS = 3  # more than 65,536 samples at 24 kHz, which is where MPS has gone wrong
AGREEMENT = 0.1  # of the rows' norm; bfloat16 on the CPU alone moves them by up to 5% of their variation
_instances: weakref.WeakSet[Encoder] = weakref.WeakSet()


class Encoder(ABC):
    """One pretrained model. One pass of it gives all of its variants, such as its layers."""

    name: str
    extra_variants: tuple[str, ...] = ()  # those beside `name`
    rate: int
    licence: str
    cost: float  # rough core-seconds for a second of audio
    weights: Weights | None = None
    megabytes = 0
    proof = "none"  # what its numbers were compared with
    version = 1  # raise it when the same audio and weights give other numbers
    level_blind = False  # whether the recording's level makes no difference to the rows
    listens: float | None = None  # how many seconds of a clip recognition may spend; None for all
    cpu_batch = 8  # the seconds of audio in a batch on the CPU

    def __init__(self, device: torch.device) -> None:
        self.device, self.dtype = device, compute.fast_dtype(device)
        self.loaded = False
        self._identity = ""
        self._failure, self._retry_at = "", 0.0
        self._lock = threading.RLock()
        _instances.add(self)

    @property
    def variants(self) -> tuple[str, ...]:
        return (self.name, *self.extra_variants)

    @property
    def state(self) -> str:
        """Uses no network, and does not wait for a download or a load that is under way."""
        if self.loaded:
            return "loaded"
        return "downloaded" if self.weights is None or self.weights.find(self.name) else "not downloaded"

    @abstractmethod
    def build(self, path: Path) -> None:
        """Make the network from the weights file, and move it to `self.device` last: only `forward` may compute there.

        A missing or unexpected key must raise.
        """

    @abstractmethod
    def windows(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        """The whole clip, at `self.rate`, as the pieces that the network sees."""

    @abstractmethod
    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        """(windows, samples) in float32 to (windows, rows, dimensions), for at least the variants asked."""

    def samples(self, clip: Clip) -> np.ndarray:
        """The clip at `self.rate`, as `embed` and `stream` take it."""
        return clip.at(self.rate)

    def weights_file(self) -> Path:
        """The weights, downloaded if need be."""
        if self.weights is None:
            return Path()
        with self._lock:
            if path := self.weights.find(self.name):
                return path
            if not offline() and time.monotonic() >= self._retry_at:
                try:
                    return self.weights.download()
                except Exception as error:  # each publisher's client has errors of its own
                    self._failure = str(error).strip().split("\n")[0][:160] or type(error).__name__
                    self._retry_at = time.monotonic() + RETRY_SECONDS
        reason = "HF_HUB_OFFLINE is set" if offline() else self._failure
        raise EmoError(
            f"{self.name}: its weights could not be downloaded ({reason}). "
            f"A copy can go in $EMO_WEIGHTS/{self.name}/{self.weights.file}"
        )

    @property
    def identity(self) -> str:
        """The version and the weights, which together decide the numbers."""
        with self._lock:
            if not self._identity:
                self._identity = f"v{self.version}-{fingerprint(self.weights_file())[:16] if self.weights else 'none'}"
        return self._identity

    def matching(self, identity: str) -> Encoder | None:
        """The encoder whose rows a head, a tracker or statistics of that identity were made from, if it can be had."""
        return self if identity == self.identity else None

    def load(self) -> None:
        with self._lock:
            if self.loaded:
                return
            path = self.weights_file()
            self._identity = ""  # the file may have been replaced since it was last asked for
            self._build(path)
            if self.device.type in compute.FRAGILE and not self._agrees_with_cpu():
                self.device = torch.device("cpu")
                self.dtype = compute.fast_dtype(self.device)
                self._build(path)
            self._identity, self.loaded = self.identity, True

    def _build(self, path: Path) -> None:
        if self.device.type == "cuda":
            compute.without_tf32()
        try:
            with compute.alone(self.device):
                self.build(path)
        except Exception as error:
            if _out_of_memory(error):
                raise EmoError(f"{self.name}: ran out of memory") from error
            raise EmoError(f"{self.name}: {path} does not hold its weights ({error!s:.300})") from error

    def _agrees_with_cpu(self) -> bool:
        """Whether the network, as built on its device, gives the CPU's rows for a sweep in noise."""
        seconds = np.arange(PROBE_SECONDS * self.rate) / self.rate
        sweep = 0.1 * np.sin(2 * np.pi * 400 * seconds**2) + np.random.default_rng(0).normal(0, 0.01, len(seconds))
        batch = self.windows(sweep.astype(np.float32))[0][None]
        on_cpu = type(self)(torch.device("cpu"))
        on_cpu.build(self.weights_file())
        expected = on_cpu._run(batch, [self.name])[self.name].astype(np.float32)
        try:
            found = self._run(batch, [self.name])[self.name]
        except (EmoError, RuntimeError):
            return False
        return bool(np.linalg.norm(found - expected) <= AGREEMENT * np.linalg.norm(expected))

    def stream(self, samples: np.ndarray, variants: Sequence[str]) -> Iterator[Rows]:
        """The rows of a clip in order, a batch of windows at a time."""
        if len(samples) < MIN_SECONDS * self.rate:
            raise EmoError(f"{self.name}: needs at least {MIN_SECONDS:g} s of sound")
        self.load()
        budget = self.rate * self.cpu_batch * (1 if self.device.type == "cpu" else GPU_FACTOR)
        for length, group in groupby(self.windows(samples), len):
            equal, size = list(group), max(1, budget // length)
            for start in range(0, len(equal), size):
                yield self._run(np.stack(equal[start : start + size]), variants)

    def embed(self, samples: np.ndarray, variants: Sequence[str] | None = None) -> Rows:
        return joined(list(self.stream(samples, variants or [self.name])))

    def _run(self, batch: np.ndarray, variants: Sequence[str]) -> Rows:
        """The only place where the device computes: arrays in, arrays out, on a loaded encoder."""
        try:
            with compute.alone(self.device), torch.inference_mode():
                out = self.forward(torch.as_tensor(batch, dtype=torch.float32, device=self.device), variants)
                rows = {name: out[name].flatten(0, 1).half().cpu() for name in variants}
        except (MemoryError, RuntimeError) as error:
            if not _out_of_memory(error):
                raise
            raise EmoError(f"{self.name}: ran out of memory") from error
        if not all(block.isfinite().all() for block in rows.values()):
            raise EmoError(f"{self.name}: gave numbers that are not finite")
        return {name: block.numpy() for name, block in rows.items()}


def _renew_locks() -> None:
    """ZeroGPU forks, perhaps while another thread holds a lock for a download. That thread is not in the child."""
    for encoder in _instances:
        encoder._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)


def _out_of_memory(error: Exception) -> bool:
    phrases = ("out of memory", "allocate memory", "not enough memory")  # off CUDA, torch raises a plain RuntimeError
    return isinstance(error, MemoryError) or any(phrase in str(error) for phrase in phrases)


def joined(blocks: Sequence[Rows]) -> Rows:
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
