"""Whole pieces: sampled notes, a closing chord, and a MIDI file that notation programs open."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emo.generation import measures, tokens
from emo.generation.model import Model
from emo.generation.sampling import TASTE, Request, Taste, sample
from emo.notes import DRUMS, make, released

LAST_CHORD = (4.0, 1.5)  # the closing chord is struck between these many seconds before the end
KICK, CRASH = 36, 49
_KEYS = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


@dataclass(frozen=True)
class Take:
    notes: np.ndarray
    request: Request
    minor: bool  # at the end

    @property
    def key(self) -> str:
        return f"{_KEYS[self.request.tonic]} {'minor' if self.minor else 'major'}"

    def midi(self) -> bytes:
        return midi_bytes(self.notes, self.request.tonic % 12 + 12 * self.minor)


def midi_bytes(notes: np.ndarray, key: int) -> bytes:
    """A named track for each part, at the tempo that the onsets suggest. Keys are 0-11 major and 12-23 minor."""
    import pretty_midi

    score = pretty_midi.PrettyMIDI(resolution=480, initial_tempo=round(60 / measures.pulse(notes)[0], 1))
    score.key_signature_changes.append(pretty_midi.KeySignature(key, 0))
    score.time_signature_changes.append(pretty_midi.TimeSignature(4, 4, 0))
    for name, program in reversed(list(zip(tokens.PARTS, tokens.PROGRAMS.tolist(), strict=True))):
        track = pretty_midi.Instrument(program % DRUMS, program == DRUMS, name)
        rows = notes[notes["program"] == program].tolist()
        track.notes = [pretty_midi.Note(loud, pitch, start, start + length) for start, length, pitch, loud, _ in rows]
        score.instruments += [track] if rows else []
    out = io.BytesIO()
    score.write(out)
    return out.getvalue()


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


def compose(model: Model, requests: Sequence[Request], taste: Taste = TASTE) -> list[Take]:
    takes = []
    sampled = sample(model, requests, [request.seconds - LAST_CHORD[1] for request in requests], taste)
    for request, new in zip(requests, sampled, strict=True):
        minor = bool(
            request.minor(model.conditioning.heard(request.points(np.array([request.seconds])), request.wgt_q))[0]
        )
        notes = _closed(np.concatenate([request.opening, new]), request, minor)
        takes.append(Take(released(tokens.tidy(notes, model.config.band)), request, minor))
    return takes
