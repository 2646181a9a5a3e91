"""Recognising one clip: each encoder in turn, and the ensemble of those heard so far."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from emo.audio import Clip
from emo.encoders.base import Encoder
from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.recognition import hearing
from emo.recognition.ensemble import Ensemble
from emo.recognition.head import Head, installed

_ensemble = lru_cache(64)(Ensemble)


def _listen(encoder: Encoder, names: Sequence[str], clip: Clip, skipped: dict[str, str]) -> dict[Head, np.ndarray]:
    """The outputs of that family's heads, from one pass. Those that give none are entered in `skipped`."""
    heads = []
    for name in names:
        try:
            head = installed(name)  # first, so that no weights are downloaded for nothing
            head.encoder(encoder)
            heads.append(head)
        except EmoError as error:
            skipped[name] = str(error)
    if not heads:
        return {}
    try:
        features = {}
        for head in heads:
            features |= hearing.features(head.encoder(encoder), clip, [head.variant])
        level = np.array([hearing.level(clip)])
        return {head: head.regressor(features[head.variant][None], level) for head in heads}
    except Exception as error:  # whatever one network does, the others still have their say
        reason = str(error) if isinstance(error, EmoError) else f"{encoder.name}: failed ({error!r:.200})"
        skipped |= {head.name: reason for head in heads}
        return {}


def _result(registry: Registry, clip: Clip, heard: dict[Head, np.ndarray], skipped: dict[str, str]) -> dict[str, Any]:
    outputs = {head.name: output for head, output in heard.items()}
    each = {head.name: _ensemble((head,)).verdict(outputs) for head in heard}
    for name, verdict in each.items():
        verdict["hears"] = registry.family(name).listens
    points = np.array([[verdict["valence"], verdict["arousal"]] for verdict in each.values()])
    ensemble = _ensemble(tuple(heard))
    spread = {"disagreement": float(np.sqrt(points.var(0).sum())), "weights": ensemble.weights}
    return {
        "file": clip.name,
        "ensemble": ensemble.verdict(outputs) | spread,
        "encoders": each,
        "skipped": dict(skipped),
    }


def recognize(registry: Registry, clip: Clip, encoders: Sequence[str] | None = None) -> Iterator[dict[str, Any]]:
    """The result so far after each encoder, cheapest first; the last is the whole result.

    An encoder that cannot take part is skipped with the reason. Raises EmoError if the clip is bad or none can.
    """
    chosen = registry.select(encoders)
    clip = hearing.audible(clip)
    heard: dict[Head, np.ndarray] = {}
    skipped: dict[str, str] = {}
    for encoder, names in chosen:
        heard |= _listen(encoder, names, clip, skipped)
        if heard:
            yield _result(registry, clip, heard, skipped)
    if not heard:
        raise EmoError(f"{clip.name}: no encoder could be used. {'. '.join(dict.fromkeys(skipped.values()))}")
