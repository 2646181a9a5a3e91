"""Notes as the files that people take away."""

import io

import numpy as np
import soundfile

from emo import synth
from emo.generation import measures, tokens
from emo.notes import DRUMS, released


def midi(notes: np.ndarray, signature: int) -> bytes:
    """A named track for each part, at the tempo that the onsets suggest. Signatures are 0-11 major and 12-23 minor."""
    import pretty_midi

    score = pretty_midi.PrettyMIDI(resolution=480, initial_tempo=round(60 / measures.pulse(notes)[0], 1))
    score.key_signature_changes.append(pretty_midi.KeySignature(signature, 0))
    score.time_signature_changes.append(pretty_midi.TimeSignature(4, 4, 0))
    playable = released(notes)
    for name, program in reversed(list(zip(tokens.PARTS, tokens.PROGRAMS.tolist(), strict=True))):
        track = pretty_midi.Instrument(program % DRUMS, program == DRUMS, name)
        rows = playable[playable["program"] == program].tolist()
        track.notes = [pretty_midi.Note(loud, pitch, start, start + length) for start, length, pitch, loud, _ in rows]
        score.instruments += [track] if rows else []
    out = io.BytesIO()
    score.write(out)
    return out.getvalue()


def wav(notes: np.ndarray) -> bytes:
    out = io.BytesIO()
    soundfile.write(out, synth.render(released(notes)), synth.RATE, "PCM_16", format="WAV")
    return out.getvalue()
