"""The live trackers of the visitors whose microphones are on. They are bounded in number, and expire."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from emo.errors import EmoError
from emo.studio import Result
from emo.tracking import Live

MOST_OPEN = 4  # each takes about a third of a core
IDLE_SECONDS = 30
MOST_CHUNK_BYTES = 2**20  # 10.9 s at 48 kHz


@dataclass
class _Open:
    live: Live
    used: float
    feeding: threading.Lock = field(default_factory=threading.Lock)


class Microphones:
    def __init__(self, new_tracker: Callable[[], Live], clock: Callable[[], float] = time.monotonic) -> None:
        self._new_tracker, self._clock = new_tracker, clock
        self._open: dict[str, _Open] = {}
        self._opening = threading.Lock()

    def open(self) -> str:
        """The key to a new tracker. It takes the place of any whose page left without closing it."""
        with self._opening:
            for key, own in self._open.copy().items():
                if self._clock() - own.used > IDLE_SECONDS:
                    self.close(key)
            if len(self._open) >= MOST_OPEN:
                raise EmoError(f"The server already follows {MOST_OPEN} microphones. Please try again later.")
            key = secrets.token_hex(16)
            self._open[key] = _Open(self._new_tracker(), self._clock())
            return key

    def feed(self, key: str, content: bytes, rate: int) -> Result:
        """The recent points after this chunk of mono 16-bit little-endian samples."""
        if (own := self._open.get(key)) is None:
            raise EmoError("The server no longer follows this microphone. Please start again.")
        if len(content) % 2:
            raise EmoError("microphone: a chunk must hold whole 16-bit samples")
        if not own.feeding.acquire(blocking=False):
            raise EmoError("microphone: the chunk before this one is still being heard")
        try:
            own.used = self._clock()
            return own.live.feed(np.frombuffer(content, "<i2"), rate)
        finally:
            own.feeding.release()

    def close(self, key: str) -> None:
        self._open.pop(key, None)
