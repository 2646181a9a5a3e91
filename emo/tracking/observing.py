"""What the filter observes: where the recogniser's ensemble hears the window round each step."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from emo.audio import Clip
from emo.encoders import embeddings
from emo.encoders.base import Encoder
from emo.encoders.registry import DEFAULT, Registry
from emo.encoders.timed import WINDOW_STEPS, TimedEncoder
from emo.errors import EmoError
from emo.recognition import hearing, windows
from emo.recognition.ensemble import ensemble_of
from emo.recognition.head import USUAL_DB, Head, installed, shipped
from emo.tracking.model import CLASSES

_MOST_UNSHOWN = 600  # steps


def milestones(steps: int) -> Iterator[int]:
    """The counts of steps at which to show a result. Each is filtered from the start, so they grow further apart."""
    count = 3 * WINDOW_STEPS
    while count + WINDOW_STEPS < steps:
        yield count
        count += WINDOW_STEPS * int(np.clip(count / 4, 2 * WINDOW_STEPS, _MOST_UNSHOWN) // WINDOW_STEPS)
    yield steps


class Rows:
    """An encoder's rows for a clip, embedded only as far as they are asked for."""

    def __init__(self, encoder: Encoder, clip: Clip, variant: str) -> None:
        self._stream = embeddings.stream(encoder, clip, variant)
        self._blocks: list[np.ndarray] = []

    def first(self, count: int | None) -> np.ndarray:
        """That many rows, or with None all of them."""
        while count is None or sum(map(len, self._blocks)) < count:
            if (block := next(self._stream, None)) is None:
                break
            self._blocks.append(block)
        self._blocks = [np.concatenate(self._blocks)]
        return self._blocks[0][:count]


def _head(encoder: Encoder) -> Head:
    """The installed head, unless that is one of version 1, which knows only whole clips."""
    head = installed(encoder.name)
    head = head if hearing.slides(head.encoder(encoder)) else shipped(encoder.name)
    head.encoder(encoder).load()
    return head


class Observer:
    """The heads of the default encoders, or of those among them that are `allowed` and can be had."""

    def __init__(self, registry: Registry, allowed: Collection[str] | None = None) -> None:
        families = DEFAULT if allowed is None else {registry.family(name).name for name in allowed}
        self.heads: dict[Head, TimedEncoder] = {}
        self.skipped: list[str] = []
        for encoder in (registry.family(name) for name in DEFAULT if name in families):
            assert isinstance(encoder, TimedEncoder)
            try:
                self.heads[_head(encoder)] = encoder
            except EmoError as error:
                self.skipped.append(str(error))
        if not self.heads:
            raise EmoError(". ".join(self.skipped) or f"tracking needs one of the encoders {', '.join(DEFAULT)}")
        self.encoders = [head.name for head in self.heads]

    def _points(self, rows: Sequence[np.ndarray], decibels: np.ndarray) -> np.ndarray:
        outputs = {
            head.name: head.regressor(windows.features(own, len(decibels)), decibels)
            for head, own in zip(self.heads, rows, strict=True)
        }
        return ensemble_of(tuple(self.heads)).points(outputs)

    def stream(self, clip: Clip) -> Iterator[tuple[dict[str, np.ndarray], bool]]:
        """Each method's (steps, 2), for more and more of the clip without its silences; and whether that is all."""
        decibels = windows.decibels(clip.levels)
        streams = [(Rows(encoder, clip, head.variant), encoder.rows_per_step) for head, encoder in self.heads.items()]
        for count in milestones(len(decibels)):
            done = count == len(decibels)
            rows = [stream.first(None if done else count * per_step) for stream, per_step in streams]
            yield dict.fromkeys(CLASSES, self._points(rows, decibels[:count])), done

    def window(self, samples: np.ndarray) -> np.ndarray:
        """The point of at most one window of samples at the encoders' rate. Its level is not heard."""
        rows = [encoder.embed(samples, [head.variant])[head.variant] for head, encoder in self.heads.items()]
        return self._points(rows, np.full(WINDOW_STEPS, USUAL_DB))[0]
