"""Whole pieces: sampled notes and a closing chord."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from emo import affect
from emo.audio import Clip
from emo.errors import number
from emo.generation import exports, tokens
from emo.generation.generator import Generator
from emo.generation.sampling import Request, sample
from emo.notes import DRUMS, make, released
from emo.progress import Progress, quiet
from emo.synth import notes_clip

LAST_CHORD = (4.0, 1.5)  # the closing chord is struck between these many seconds before the end
KICK, CRASH = 36, 49
_KEYS = "C Db D Eb E F F# G Ab A Bb B C C# D Eb E F F# G G# A Bb B".split()  # noqa: SIM905


@dataclass(frozen=True)
class Take:
    notes: np.ndarray
    request: Request
    minor: bool  # at the end

    @property
    def seed(self) -> int:
        return self.request.seed

    @property
    def signature(self) -> int:
        return self.request.tonic % 12 + 12 * self.minor

    @property
    def key(self) -> str:
        return f"{_KEYS[self.signature]} {'minor' if self.minor else 'major'}"

    @property
    def name(self) -> str:
        moods = dict.fromkeys(affect.MOODS[q] for q in affect.quadrant_index(self.request.path[[0, -1], 1:]))
        return f"{'-to-'.join(moods)}-{self.seed}"

    @property
    def unfinished(self) -> np.ndarray:
        """The notes without the closing chord."""
        return self.notes[self.notes["start"] < self.notes["start"][-1]]

    def midi(self) -> bytes:
        return exports.midi(self.notes, self.signature)

    def wav(self) -> bytes:
        return exports.wav(self.notes)

    def clip(self) -> Clip:
        return notes_clip(self.notes, self.name)


def _closing_time(notes: np.ndarray, tonic: int, earliest: float, latest: float) -> float:
    """The onset with the deepest bass, better still if that is the tonic: most likely a downbeat."""
    late = notes[(notes["start"] >= earliest) & (notes["program"] != DRUMS)]
    return (
        float(late["start"][(late["pitch"] - 7 * (late["pitch"] % 12 == tonic % 12)).argmin()]) if len(late) else latest
    )


def _closed(notes: np.ndarray, request: Request, minor: bool) -> np.ndarray:
    """The notes up to a downbeat near the end, and there the tonic chord, under the melody's nearest chord tone."""
    tonic, end = request.tonic, request.seconds
    earliest = max(end - LAST_CHORD[0], end / 2, request.opening["start"].max(initial=0) + 0.1)
    when = _closing_time(notes, tonic, earliest, end - LAST_CHORD[1])
    body = notes[notes["start"] < when]
    body["length"] = np.minimum(body["length"], when - body["start"] + 0.03)
    recent = body[-40:]
    pitched = recent["pitch"][recent["program"] != DRUMS]
    tones = np.flatnonzero(np.isin((np.arange(109) - tonic) % 12, (0, 3 if minor else 4, 7)))
    top = int(np.abs(tones - pitched[-8:].max(initial=62)).argmin())
    root = 36 + tonic % 12
    voicings = {DRUMS: [KICK, CRASH], tokens.PROGRAMS[1]: [root - 12 * (root > 40)]}
    chord = sorted({root, root + 7, root + 12, *tones[top - 2 : top + 1]})
    loud = round(recent["velocity"].mean() * 0.95)
    chords = [make(when, end - when, voicings.get(p, chord), loud, p) for p in np.unique(recent["program"])]
    return np.concatenate([body, *chords])


def _minor(model: Generator, request: Request, time: float) -> bool:
    return bool(request.minor(model.heard(request.points(np.array([time])), request.wgt_q))[0])


def compose(model: Generator, requests: Sequence[Request], progress: Progress = quiet) -> list[Take]:
    takes = []
    sampled = sample(model, requests, [request.seconds - LAST_CHORD[1] for request in requests], progress)
    for request, new in zip(requests, sampled, strict=True):
        minor = _minor(model, request, request.seconds)
        notes = _closed(np.concatenate([request.opening, new]), request, minor)
        takes.append(Take(released(tokens.tidy(notes, model.config.band)), request, minor))
    return takes


def stretch(model: Generator, request: Request, seconds: float, progress: Progress) -> Take:
    """Only the new notes of the next `seconds`, with no ending. They are those that `compose` would make."""
    until = max(request.resume[0], request.path[0, 0]) + number("the seconds to make", seconds, 0.1, 60)
    return Take(released(sample(model, [request], [until], progress)[0]), request, _minor(model, request, until))


def beginning(model: Generator, request: Request, seconds: float, progress: Progress) -> Take:
    """The opening, and the stretch after it."""
    take = stretch(model, request, seconds, progress)
    return replace(take, notes=released(np.concatenate([request.opening, take.notes])))
