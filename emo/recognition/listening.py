"""Recognising one clip: each encoder in turn, and the ensemble of those heard so far."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from emo.audio import Clip
from emo.encoders.base import Encoder
from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.recognition import hearing
from emo.recognition.ensemble import ensemble_of
from emo.recognition.head import Head, installed


def _listen(family: Encoder, names: Sequence[str], clip: Clip, skipped: dict[str, str]) -> dict[Head, np.ndarray]:
    """The outputs of that family's heads, from one pass. Those that give none are entered in `skipped`."""
    readers: dict[Encoder, list[Head]] = {}
    for name in names:
        try:
            head = installed(name)  # first, so that no weights are downloaded for nothing
            readers.setdefault(head.encoder(family), []).append(head)
        except EmoError as error:
            skipped[name] = str(error)
    outputs: dict[Head, np.ndarray] = {}
    for encoder, heads in readers.items():
        try:
            heard = hearing.hear(encoder, clip, [head.variant for head in heads])
            outputs |= {head: head.regressor(*heard[head.variant]).mean(0, keepdims=True) for head in heads}
        except Exception as error:  # whatever one network does, the others still have their say
            reason = str(error) if isinstance(error, EmoError) else f"{encoder.name}: failed ({error!r:.200})"
            skipped |= {head.name: reason for head in heads}
    return outputs


def _result(registry: Registry, clip: Clip, heard: dict[Head, np.ndarray], skipped: dict[str, str]) -> dict[str, Any]:
    outputs = {head.name: output for head, output in heard.items()}
    each = {head.name: ensemble_of((head,)).verdict(outputs) for head in heard}
    for name, verdict in each.items():
        verdict["hears"] = registry.family(name).listens
    points = np.array([[verdict["valence"], verdict["arousal"]] for verdict in each.values()])
    ensemble = ensemble_of(tuple(heard))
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
    clip.audible()  # a bad clip is refused here, and not blamed on each encoder
    heard: dict[Head, np.ndarray] = {}
    skipped: dict[str, str] = {}
    for encoder, names in chosen:
        heard |= _listen(encoder, names, clip, skipped)
        if heard:
            yield _result(registry, clip, heard, skipped)
    if not heard:
        raise EmoError(f"{clip.name}: no encoder could be used. {'. '.join(dict.fromkeys(skipped.values()))}")
