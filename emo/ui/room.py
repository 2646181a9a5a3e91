"""Who is playing live. The room takes as many as the generator can keep supplied, and tells the rest so."""

import time
from collections.abc import Callable
from typing import NamedTuple

from emo.errors import EmoError

PLACES = 32  # for two cores
BAND_PLACES = 6  # the band plays that many times the notes of the piano
CROWDED = 8
IDLE_SECONDS = 12


class Stretch(NamedTuple):
    seconds: float  # of new music in a reply
    context: int  # notes that the model is shown


# Reading the context costs as much as 2 s of lively music. In a crowd it is read less often, and is shorter.
USUAL, THRIFTY = Stretch(2.0, 240), Stretch(5.0, 96)


class Room:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._listeners: dict[str, tuple[int, float]] = {}  # the places that each takes, and when it last asked

    def enter(self, listener: str, band: bool) -> Stretch:
        """Takes or keeps that listener's places. Those who have stopped asking lose theirs."""
        now, wanted = self._clock(), BAND_PLACES if band else 1
        self._listeners = {key: own for key, own in self._listeners.items() if now - own[1] < IDLE_SECONDS}
        taken = sum(places for key, (places, _) in self._listeners.items() if key != listener)
        if taken + wanted > PLACES:
            instead = "The piano still has room" if taken < PLACES else "Drag the point for a whole piece"
            raise EmoError(f"Live play is full just now. {instead}, or try again in a minute.")
        self._listeners[listener] = wanted, now
        return THRIFTY if taken + wanted > CROWDED else USUAL
