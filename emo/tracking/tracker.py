"""A trained tracker, with a model for each method and genre; and its file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from emo import stored
from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.paths import CHECKPOINTS, home_dir
from emo.tracking import observing, version1
from emo.tracking.kernels import Features
from emo.tracking.model import CLASSES, Model, Readout

FILE = "full.safetensors"
_OWN_FILES = (FILE, "descriptors.safetensors")  # the best first; only format 1 has the second
_PARTS = {part.__name__: part for part in (*CLASSES.values(), Features, Model, Readout)}


def _pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """A part of a tracker as JSON. Its arrays go into `arrays`."""
    if isinstance(value, np.ndarray):
        arrays[key := str(len(arrays))] = value
        return {"array": key}
    if is_dataclass(value):
        return {"part": type(value).__name__, "of": [_pack(getattr(value, f.name), arrays) for f in fields(value)]}
    return value


def _unpack(value: Any, arrays: Mapping[str, np.ndarray], parts: Mapping[str, type]) -> Any:
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    return parts[value["part"]](*(_unpack(inner, arrays, parts) for inner in value["of"]))


@dataclass(frozen=True)
class Tracker:
    models: dict[str, Model]  # by method, and by "kbf/<genre>"
    tuning: dict[str, Any]  # what the search chose
    projections: dict[str, version1.Projection] = field(default_factory=dict)  # format 1 observes these, not the heads
    identities: dict[str, str] = field(default_factory=dict)  # of the encoders that they read

    def save(self, path: Path) -> None:
        arrays: dict[str, np.ndarray] = {}
        models = {name: _pack(model, arrays) for name, model in self.models.items()}
        stored.save(path, "tracker", arrays, {"models": models, "tuning": self.tuning})

    @classmethod
    def load(cls, path: Path) -> "Tracker":
        arrays, info = stored.load(path, "tracker")
        try:
            parts = _PARTS | version1.PARTS if "projections" in info else _PARTS
            models = {name: _unpack(model, arrays, parts) for name, model in info["models"].items()}
            projections = {kind: _unpack(each, arrays, parts) for kind, each in info.get("projections", {}).items()}
            return cls(models, info["tuning"], projections, info.get("identities", {}))
        except (KeyError, TypeError) as error:
            raise EmoError(f"{path.name} is not a whole tracker ({error})") from error


@lru_cache(4)
def _load(path: Path, _modified: int) -> Tracker:
    return Tracker.load(path)


def _own() -> list[Tracker]:
    paths = (home_dir() / "tracker" / name for name in _OWN_FILES)
    return [_load(path, path.stat().st_mtime_ns) for path in paths if path.exists()]


def installed() -> Tracker:
    """The user's own tracker if it observes the heads, or else the shipped one."""
    return next((own for own in _own() if not own.projections), None) or _load(CHECKPOINTS / "tracker" / FILE, 0)


def choose(
    registry: Registry, allowed: Collection[str] | None
) -> tuple[Tracker, observing.Observer | version1.Observer, list[str]]:
    """The best tracker that can run on the `allowed` encoders (None: any), its observer, and what was left out."""
    skipped: list[str] = []
    for own in _own():
        if not own.projections:
            break
        try:
            return own, version1.Observer(registry, allowed, own.identities, own.projections), skipped
        except EmoError as error:
            skipped.append(str(error))
    observer = observing.Observer(registry, allowed)
    return installed(), observer, skipped + observer.skipped
