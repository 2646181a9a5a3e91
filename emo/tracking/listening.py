"""From sound to the features of each half-second, leaving out silence."""

from collections.abc import Iterator, Sequence

import numpy as np

from emo.audio import Clip
from emo.encoders import embeddings
from emo.encoders.registry import Registry
from emo.encoders.timed import TimedEncoder
from emo.errors import EmoError


def timed(registry: Registry, names: Sequence[str]) -> list[TimedEncoder]:
    encoders = [registry.family(name) for name in names]
    if untimed := [encoder.name for encoder in encoders if not isinstance(encoder, TimedEncoder)]:
        raise EmoError(f"{untimed[0]} does not keep time, so it cannot be used for tracking")
    return [encoder for encoder in encoders if isinstance(encoder, TimedEncoder)]


def half_seconds(samples: np.ndarray) -> np.ndarray:
    """Samples at the encoders' rate, a whole half-second in each row."""
    size = TimedEncoder.rate // 2
    return samples[: len(samples) // size * size].reshape(-1, size)


def sounding(clip: Clip) -> tuple[Clip, np.ndarray]:
    """The clip without its silences (a second or more, 60 dB below its loudest), and a mask of the steps kept."""
    frames = clip.levels > 0
    kept = frames[: len(frames) // 10 * 10].reshape(-1, 10).mean(1) > 0.5
    if kept.sum() < 2:
        raise EmoError(f"{clip.name}: has less than a second of sound")
    if kept.all():
        return clip, kept

    def read() -> tuple[np.ndarray, int]:
        return half_seconds(clip.at(TimedEncoder.rate))[kept].ravel(), TimedEncoder.rate

    return Clip(clip.name, f"{clip.digest}/sounding2", read), kept


def pooled(encoder: TimedEncoder, rows: np.ndarray) -> np.ndarray:
    return rows.reshape(-1, encoder.rows_per_second // 2, rows.shape[1]).mean(1, dtype=np.float32)


def stream(encoders: Sequence[TimedEncoder], clip: Clip) -> Iterator[np.ndarray]:
    """Blocks of (steps, the features of all the encoders), as soon as every encoder has got that far."""
    streams = [embeddings.stream(encoder, clip) for encoder in encoders]
    waiting = [pooled(encoder, next(rows)) for encoder, rows in zip(encoders, streams, strict=True)]
    while ready := min(map(len, waiting)):
        yield np.hstack([block[:ready] for block in waiting])
        waiting = [block[ready:] for block in waiting]
        for i, encoder in enumerate(encoders):
            if not len(waiting[i]) and (rows := next(streams[i], None)) is not None:
                waiting[i] = pooled(encoder, rows)


def features(encoders: Sequence[TimedEncoder], clip: Clip) -> np.ndarray:
    return np.concatenate(list(stream(encoders, clip)))
