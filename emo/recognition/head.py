"""A fitted head: kernel ridge regression from one encoder's features to a point and five cluster scores."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

import numpy as np

from emo import stored
from emo.encoders.base import Encoder
from emo.errors import EmoError
from emo.paths import CHECKPOINTS, checkpoint
from emo.recognition.labels import Labels

CLIPPED = 5.0  # deviations; a feature that is further out, in music unlike any in training, counts as this far
# Encoders hear every clip at one level, and the level itself adds to arousal at a fixed rate. A fitted rate would be
# steeper, and turning a song down by 12 dB would then move it by more than 0.1.
AROUSAL_PER_DB, USUAL_DB, QUIETEST_DB = 0.006, -18.0, -45.0


def lift(levels: np.ndarray) -> np.ndarray:
    return AROUSAL_PER_DB * (levels.clip(QUIETEST_DB, 0) - USUAL_DB)


def rbf_kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The Gaussian kernel between two sets of rows."""
    a, b = a.astype(np.float32), b.astype(np.float32)
    return np.exp(2 * a @ b.T - (a * a).sum(1)[:, None] - (b * b).sum(1))


@dataclass(frozen=True)
class Regressor:
    """A linear map of all the features, plus a Gaussian kernel on their principal components."""

    mean: np.ndarray  # (features,)
    scale: np.ndarray  # (features,)
    basis: np.ndarray  # (features, components), divided by the kernel's width
    anchors: np.ndarray  # (anchors, components)
    linear: np.ndarray  # (features, outputs)
    dual: np.ndarray  # (anchors, outputs)
    bias: np.ndarray  # (outputs,)

    def __call__(self, features: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """(windows, outputs): valence and arousal, then the clusters' scores if it learnt them."""
        x = ((features - self.mean) / self.scale).clip(-CLIPPED, CLIPPED)
        outputs = x @ self.linear + rbf_kernel(x @ self.basis, self.anchors) @ self.dual + self.bias
        outputs[:, 1] += lift(levels)
        return outputs


@dataclass(frozen=True, eq=False)
class Head:
    """With its answers for clips that it had not seen, from which any ensemble is weighted and measured."""

    name: str
    variant: str  # what it reads: `name` itself, or the layer or variant of it that validated best
    identity: str  # the encoder's version and weights
    regressor: Regressor
    labels: Labels
    out_of_fold: np.ndarray  # (clips, outputs): for test clips its own answers, and NaN for clips that it did not hear

    def encoder(self, family: Encoder) -> Encoder:
        """That encoder as it was when this head was fitted."""
        if found := family.matching(self.identity):
            return found
        raise EmoError(
            f"{self.name}: its head was fitted on other weights ({self.identity}, not {family.identity}); "
            f"run `emo fit {self.name}`"
        )

    def save(self, path: Path, accuracy: dict) -> None:
        arrays = vars(self.regressor) | self.labels.arrays() | {"unseen": self.out_of_fold}
        info = {"name": self.name, "variant": self.variant, "identity": self.identity, "accuracy": accuracy}
        stored.save(path, "head", arrays, info)

    @classmethod
    def read(cls, path: Path) -> Head:
        arrays, info = stored.load(path, "head")
        try:
            regressor, labels = (kind(**{f.name: arrays[f.name] for f in fields(kind)}) for kind in (Regressor, Labels))
            return cls(info["name"], info["variant"], info["identity"], regressor, labels, arrays["unseen"])  # type: ignore[arg-type]
        except KeyError as error:
            raise EmoError(f"{path.name} is not a whole head: it lacks {error}") from error


def file_name(name: str) -> str:
    return f"heads/{name}.safetensors"


def has_head(name: str) -> bool:
    return checkpoint(file_name(name)).is_file()


@lru_cache(32)
def _read(path: Path, _modified: int) -> Head:
    return Head.read(path)


def shipped(name: str) -> Head:
    return _read(CHECKPOINTS / file_name(name), 0)


def installed(name: str) -> Head:
    """The user's own head for that encoder, or else the shipped one."""
    if not has_head(name):
        raise EmoError(f"{name}: has no head yet; run `emo fit {name}`")
    path = checkpoint(file_name(name))
    return _read(path, path.stat().st_mtime_ns)
