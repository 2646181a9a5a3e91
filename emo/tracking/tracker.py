"""A trained tracker: its encoders, their projections and a model for each method and genre; and its file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from emo import stored
from emo.encoders.registry import Registry
from emo.encoders.timed import TimedEncoder
from emo.errors import EmoError
from emo.paths import checkpoint
from emo.tracking.kernels import Features
from emo.tracking.listening import timed
from emo.tracking.model import CLASSES, Model, Readout
from emo.tracking.projection import Projection, Scaler

SHIPPED = {"full": ("descriptors", "musicnn"), "descriptors": ("descriptors",)}  # the best first
_PARTS = {part.__name__: part for part in (*CLASSES.values(), Features, Model, Projection, Readout, Scaler)}


def _pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """A part of a tracker as JSON. Its arrays go into `arrays`."""
    if isinstance(value, np.ndarray):
        arrays[key := str(len(arrays))] = value
        return {"array": key}
    if is_dataclass(value):
        return {"part": type(value).__name__, "of": [_pack(getattr(value, f.name), arrays) for f in fields(value)]}
    return value


def _unpack(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    return _PARTS[value["part"]](*(_unpack(inner, arrays) for inner in value["of"]))


@dataclass(frozen=True)
class Tracker:
    identities: dict[str, str]  # of its encoders, in the order of their features
    projections: dict[str, Projection]  # by the names in `OBSERVES`
    models: dict[str, Model]  # by method, and by "kbf/<genre>"
    tuning: dict[str, Any]  # what the search chose

    def save(self, path: Path) -> None:
        arrays: dict[str, np.ndarray] = {}
        info = {
            "identities": self.identities,
            "projections": {kind: _pack(projection, arrays) for kind, projection in self.projections.items()},
            "models": {name: _pack(model, arrays) for name, model in self.models.items()},
        }
        stored.save(path, "tracker", arrays, info | {"tuning": self.tuning})

    @classmethod
    def load(cls, path: Path) -> "Tracker":
        arrays, info = stored.load(path, "tracker")
        try:
            projections, models = (
                {k: _unpack(v, arrays) for k, v in info[key].items()} for key in ("projections", "models")
            )
            return cls(info["identities"], projections, models, info["tuning"])
        except (KeyError, TypeError) as error:
            raise EmoError(f"{path.name} is not a whole tracker ({error})") from error

    def encoders(self, registry: Registry) -> list[TimedEncoder]:
        """Its encoders, loaded. Any whose weights or version differ from those in training are refused."""
        encoders = []
        for family in timed(registry, list(self.identities)):
            encoder = family.matching(fitted := self.identities[family.name])
            if not isinstance(encoder, TimedEncoder):
                raise EmoError(f"the tracker was fitted on {family.name} {fitted}, but this is {family.identity}")
            encoder.load()
            encoders.append(encoder)
        return encoders


def shipped(name: str) -> Tracker:
    return Tracker.load(checkpoint(f"tracker/{name}.safetensors"))


def choose(registry: Registry, allowed: Collection[str] | None) -> tuple[Tracker, list[TimedEncoder], list[str]]:
    """The best tracker that can run on the `allowed` encoders (None: any), its encoders, and why no better one can."""
    reasons: list[str] = []
    families = None if allowed is None else {registry.family(name).name for name in allowed}
    for name in SHIPPED:
        tracker = shipped(name)
        if families is None or set(tracker.identities) <= families:
            try:
                return tracker, tracker.encoders(registry), reasons
            except EmoError as error:
                reasons.append(str(error))
    raise EmoError(reasons[-1] if reasons else "every tracker needs the encoder `descriptors`")
