"""The tunes behind statistics-0.2.0.npz. They use no synthesiser, so every release reads the same samples.

python tests/released/sine_tunes.py tunes
emo fad tunes --encoders descriptors --save statistics-0.2.0.npz  # with Emo 0.2.0
"""

import sys
from pathlib import Path

import numpy as np
import soundfile

RATE = 16_000
LENGTHS = (4, 7.5, 12, 16, 21)  # seconds


def write_tunes(folder: Path) -> Path:
    """Plucked notes that grow louder, so that it matters where a clip is cut and levelled."""
    folder.mkdir()
    for number, seconds in enumerate(LENGTHS):
        time = np.arange(round(seconds * RATE)) / RATE
        note, age = np.divmod(time, 0.2 + 0.05 * number)
        hz = 220 * 2 ** ((note * (number + 3) % 17) / 12)
        tone = sum(np.sin(2 * np.pi * partial * hz * age) / partial for partial in (1, 2, 3))
        soundfile.write(folder / f"{number}.wav", tone * np.exp(-6 * age) * (0.1 + 0.3 * time / seconds), RATE)
    return folder


if __name__ == "__main__":
    write_tunes(Path(sys.argv[1]))
