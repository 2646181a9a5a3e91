"""One instance of each encoder on one device, found by name."""

from collections.abc import Sequence
from typing import Any

import torch

from emo.encoders import FAMILIES
from emo.encoders.base import Encoder
from emo.errors import EmoError
from emo.paths import CHECKPOINTS

DEFAULT = ("descriptors", "musicnn", "whisper-small-enc")


class Registry:
    """Making one loads nothing: an encoder loads when it is first used."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.families = {family.name: family(device) for family in FAMILIES}
        self._owners = {name: encoder for encoder in self.families.values() for name in encoder.variants}

    @property
    def default(self) -> list[str]:
        """What is quick on a CPU; on CUDA, also every other encoder that has a shipped head."""
        shipped = {file.stem for file in CHECKPOINTS.glob("heads/*.safetensors")} if self.device.type == "cuda" else ()
        return [name for name in self.families if name in DEFAULT or name in shipped]

    def describe(self) -> list[dict[str, Any]]:
        """One entry for each encoder. `cost` is in core-seconds for a second of audio. Uses no network."""
        facts = ("state", "megabytes", "licence", "cost", "proof")
        return [
            {"name": name, "variants": list(encoder.variants), "hears": encoder.listens}
            | {fact: getattr(encoder, fact) for fact in facts}
            for name, encoder in self.families.items()
        ]

    def family(self, variant: str) -> Encoder:
        if not isinstance(variant, str) or variant not in self._owners:
            raise EmoError(f"there is no encoder {variant!r:.60}; choose from {', '.join(self.families)}")
        return self._owners[variant]

    def select(self, names: Sequence[str] | None = None) -> list[tuple[Encoder, list[str]]]:
        """The named variants (by default, the default set), grouped by the pass that gives them, cheapest first."""
        chosen: dict[Encoder, list[str]] = {}
        for name in self.default if names is None else names:
            variants = chosen.setdefault(self.family(name), [])
            if name not in variants:
                variants.append(name)
        if not chosen:
            raise EmoError("choose at least one encoder")
        return sorted(chosen.items(), key=lambda pair: pair[0].cost)
