"""Embeddings through the cache, which is keyed by the audio's content and the encoder's identity."""

from collections.abc import Iterator, Sequence

import numpy as np

from emo import audio, cache
from emo.audio import Clip
from emo.encoders.base import Encoder, Rows, joined


def _key(kind: str, encoder: Encoder, variant: str, clip: Clip) -> str:
    return f"{kind}/{variant}/{encoder.identity}/{audio.VERSION}/{clip.digest}"


def _cached(kind: str, encoder: Encoder, clip: Clip, variants: Sequence[str]) -> Rows:
    found = {name: cache.get(_key(kind, encoder, name, clip)) for name in variants}
    return {name: array for name, array in found.items() if array is not None}


def rows(encoder: Encoder, clip: Clip, variants: Sequence[str], keep: Sequence[str] | None = None) -> Rows:
    """The clip's rows for each variant, from one pass at most. Those in `keep` (default: all) are cached."""
    found = _cached("rows", encoder, clip, variants)
    if missing := [name for name in variants if name not in found]:
        for name, array in encoder.embed(encoder.samples(clip), missing).items():
            found[name] = array
            if keep is None or name in keep:
                cache.put(_key("rows", encoder, name, clip), array)
    return found


def stream(encoder: Encoder, clip: Clip, variant: str) -> Iterator[np.ndarray]:
    """The rows of one variant, in blocks as they are ready. Those of the main variant are cached with them."""
    if found := _cached("rows", encoder, clip, [variant]):
        yield found[variant]
        return
    blocks = []
    for block in encoder.stream(encoder.samples(clip), list({variant, encoder.name})):
        blocks.append(block)
        yield block[variant]
    for name, array in joined(blocks).items():
        cache.put(_key("rows", encoder, name, clip), array)


def summaries(encoder: Encoder, clip: Clip, variants: Sequence[str]) -> Rows:
    """The mean and the deviation of the rows, joined into one vector for each variant."""
    found = _cached("summary", encoder, clip, variants)
    missing = [name for name in variants if name not in found]
    for name, array in rows(encoder, clip, missing, keep=[encoder.name]).items():
        wide = array.astype(np.float32)
        found[name] = np.r_[wide.mean(0), wide.std(0)]
        cache.put(_key("summary", encoder, name, clip), found[name])
    return found
