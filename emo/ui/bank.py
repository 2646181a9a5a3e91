"""Single notes from the synthesiser, which the page plays back at other pitches and levels."""

import io
from functools import cache

import numpy as np
import soundfile

from emo import notes, synth

BASS, GUITAR, STRINGS = 33, 27, 48
_TAIL = 0.6  # seconds in which a note dies away before the next
LAYOUTS = {
    0: {"pitches": list(range(22, 109, 3)), "velocities": [50, 100], "seconds": 4.0},
    BASS: {"pitches": list(range(23, 70, 4)), "velocities": [100], "seconds": 3.0},
    GUITAR: {"pitches": list(range(38, 92, 4)), "velocities": [90], "seconds": 3.0},
    STRINGS: {"pitches": list(range(30, 98, 4)), "velocities": [90], "seconds": 5.0},
    notes.DRUMS: {"pitches": list(range(27, 88)), "velocities": [100], "seconds": 1.5},
}


@cache
def flac(program: int) -> bytes:
    """Each pitch at each velocity, one after another in slots of the layout's seconds."""
    pitches, velocities, seconds = (np.array(value) for value in LAYOUTS[program].values())
    pitch, velocity = (grid.ravel() for grid in np.meshgrid(pitches, velocities, indexing="ij"))
    played = notes.make(np.arange(len(pitch)) * seconds, seconds - _TAIL, pitch, velocity, program)
    out = io.BytesIO()
    soundfile.write(out, synth.render(played, float(len(pitch) * seconds)).mean(1), synth.RATE, format="FLAC")
    return out.getvalue()
