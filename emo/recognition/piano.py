"""EMOPIA as sound, which teaches the heads that mode and harmony carry valence where there is no band or voice.

Training clips come on the piano, and on orchestral instruments. Some unhappy orchestral ones also have half of their
notes moved by a semitone, since no data set here has the atonal music that films use for fear.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from emo import affect, notes, synth
from emo.audio import Clip
from emo.datasets.emopia import Piece

SECONDS = 10.0
PER_QUADRANT = 48
# General MIDI programs, for the notes below and above middle C.
_ENSEMBLES = ((48, 48), (49, 73), (48, 60), (46, 68), (44, 44), (42, 40), (57, 56), (52, 49), (45, 71))
_SOUR = -0.65  # the valence given to a clip with moved notes


@dataclass(frozen=True)
class Rendering:
    piece: Piece
    orchestral: bool = False
    sour: bool = False
    seed: int = 0

    @property
    def point(self) -> np.ndarray:
        """The centre of the piece's quadrant, lowered in arousal, since a lone piano is calmer than a band."""
        valence, arousal = affect.CENTRES[self.piece.quadrant]
        return np.array([_SOUR if self.sour else valence * 0.8, 0.3 if arousal > 0 else -0.45])

    def clip(self) -> Clip:
        whole = notes.read_midi(self.piece.path)
        part = notes.excerpt(whole, max(float(whole["start"][-1]) - SECONDS, 0) / 2, SECONDS)
        rng = np.random.default_rng(self.seed)
        if self.sour:
            part["pitch"] += rng.choice(np.int16([-1, 0, 0, 1]), len(part))
        if self.orchestral:
            part["program"] = np.where(part["pitch"] < 60, *rng.choice(_ENSEMBLES))
            part["length"] = part["length"].clip(max=1.2)  # these do not fade under the pedal as a piano does
        return synth.notes_clip(part, self.piece.path.name, SECONDS)


def renderings(pieces: list[Piece]) -> Iterator[Rendering]:
    """Training clips from as many different songs as there are, then the whole test split on the piano."""
    for quadrant in range(4):
        own = [piece for piece in pieces if piece.quadrant == quadrant and piece.split != "test"]
        turn = [sum(other.song == piece.song for other in own[:i]) for i, piece in enumerate(own)]
        for n, i in enumerate(np.argsort(turn, kind="stable")[:PER_QUADRANT]):
            unhappy = affect.CENTRES[quadrant, 0] < 0
            yield Rendering(own[i], n % 2 == 1, bool(unhappy and n % 4 == 3), quadrant * PER_QUADRANT + n)
    yield from (Rendering(piece) for piece in pieces if piece.split == "test")
