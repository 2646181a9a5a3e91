"""Random training windows: quadrants balanced, and some spliced so that the emotion changes inside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from emo.affect import quadrant_index
from emo.generation import controls, tokens
from emo.generation.controls import STYLES, Config
from emo.generation.model import Inputs

WHOLE = ("pop1k7", "pop909", "pianist8", "lakh")  # the styles whose pieces have real endings
SPLICED, UNLABELLED, OPENINGS, ENDINGS = 0.35, 0.12, 0.08, 0.07
STRIDE = 16  # notes between the places where a window can start


@dataclass(frozen=True)
class Piece:
    notes: np.ndarray
    points: np.ndarray  # (seconds, 2)
    style: str
    held_out: bool
    bits: np.ndarray | None = None  # (seconds, attributes)


class Windows:
    def __init__(
        self, pieces: Sequence[Piece], shares: Mapping[str, float], config: Config, timed: bool = False
    ) -> None:
        """`shares` gives each style's part of the windows.

        Every note is as likely as another to start one, which favours dense music. With `timed`, every second is.
        """
        self.pieces, self.config = [piece for piece in pieces if piece.style in shares], config
        places = [np.arange(0, max(len(piece.notes) - config.context // 3, 1), STRIDE) for piece in self.pieces]
        self.owner = np.repeat(np.arange(len(places)), [len(starts) for starts in places])
        self.first = np.concatenate(places)
        style = np.array([STYLES.index(piece.style) for piece in self.pieces])[self.owner]
        points = [p.points[p.notes["start"][s].astype(int)] for p, s in zip(self.pieces, places, strict=True)]
        quadrant = quadrant_index(np.concatenate(points))
        paces = [(np.ptp(piece.notes["start"]) + 1) / len(piece.notes) if timed else 1 for piece in self.pieces]
        weight = np.array(paces)[self.owner]
        weight = weight * np.array([shares.get(name, 0) for name in STYLES])[style] / np.bincount(style, weight)[style]
        self.odds = np.cumsum(weight / np.bincount(quadrant, weight)[quadrant])

    def _stretch(self, rng: np.random.Generator, size: int, opening: bool) -> dict[str, np.ndarray]:
        """At most `size` notes in a row from one piece, beginning with a whole chord."""
        place = np.searchsorted(self.odds, rng.random() * self.odds[-1])
        piece, first = self.pieces[self.owner[place]], int(self.first[place] + rng.integers(STRIDE))
        starts, whole = piece.notes["start"], piece.style in WHOLE
        first = max(len(starts) - size, 0) if whole and rng.random() < ENDINGS else min(first, len(starts) - 1)
        first = 0 if opening and not whole else int(np.searchsorted(starts, starts[first]))
        notes = piece.notes[first : first + size].copy()
        seconds = notes["start"].astype(int)
        left = starts[-1] - notes["start"] if whole else np.full(len(notes), np.inf)
        pace = rng.uniform(0.95, 1.05)
        notes["start"] *= pace
        notes["length"] *= pace
        tonic, minor = tokens.key(piece.notes[first : first + max(size, 128)])
        emotion = piece.bits if self.config.conditioning == "emogen" else piece.points
        assert emotion is not None
        return {
            "tokens": tokens.encode(notes, tonic),
            "emotion": emotion[seconds].astype(np.float32),
            "settings": controls.settings(int(minor), controls.countdown(left), STYLES.index(piece.style)),
        }

    def _window(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Stretches joined until the context is full, each after a gap of its own pace."""
        size = self.config.context + 1
        opening = rng.random() < OPENINGS
        cut = int(rng.integers(size // 8, size * 3 // 4)) if rng.random() < SPLICED else size
        stretches = [self._stretch(rng, cut, opening)]
        while (room := size - sum(len(s["tokens"]) for s in stretches)) > 0:
            stretches.append(self._stretch(rng, room, False))
            gaps = stretches[-1]["tokens"][:, tokens.GAP]
            gaps[0] = gaps[(gaps > 0).argmax()]
        window = {name: np.concatenate([s[name] for s in stretches]) for name in stretches[0]}
        if opening:
            window = {name: np.roll(values, 1, 0) for name, values in window.items()}
            window["tokens"][0] = tokens.START
        window["known"] = np.full((size, 1), rng.random() >= UNLABELLED, np.float32)
        if rng.random() < UNLABELLED:  # as when a user's opening is continued
            window["known"][: min(cut, rng.integers(size))] = 0
        return window

    def batch(self, rng: np.random.Generator, count: int, device: torch.device) -> tuple[Inputs, torch.Tensor]:
        """The inputs, and the notes that follow them. A position carries the controls of the note that it predicts."""
        windows = [self._window(rng) for _ in range(count)]
        fields = {name: np.stack([window[name] for window in windows]) for name in windows[0]}
        notes = fields.pop("tokens")
        arrays = {"tokens": notes[:, :-1], "clock": controls.clock(notes[:, :-1])}
        arrays |= {name: values[:, 1:] for name, values in fields.items()}
        inputs = Inputs(**{name: torch.as_tensor(array, device=device) for name, array in arrays.items()})
        return inputs, torch.as_tensor(notes[:, 1:], device=device)
