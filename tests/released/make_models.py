"""Makes the head and the results in this folder. Run it with Emo 0.2.0: python make_models.py OUT

tracker-0.2.0.safetensors is that release's own checkpoints/tracker/descriptors.safetensors.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from sine_tunes import RATE, write_tunes

from emo import Studio
from emo.audio import Clip
from emo.recognition import fit
from emo.tracking import METHODS, track

out, home = Path(sys.argv[1]), Path(tempfile.mkdtemp())
os.environ["EMO_HOME"] = str(home)
studio, tunes, lines = Studio("cpu"), write_tunes(home / "tunes"), ["file,valence,arousal"]
for number in range(5):
    for part, samples in enumerate(np.array_split(soundfile.read(tunes / f"{number}.wav")[0], 4)):
        soundfile.write(home / f"{number}-{part}.wav", samples, RATE)
        lines.append(f"{number}-{part}.wav,{0.3 * number - 0.6},{0.4 * part - 0.6}")
(home / "labels.csv").write_text("\n".join(lines))
head = Path(fit(studio.registry, "descriptors", labels=home / "labels.csv")["path"])
(out / "head-0.2.0.safetensors").write_bytes(head.read_bytes())

points = [studio.recognize(tunes / f"{number}.wav", ["descriptors"])["ensemble"] for number in range(5)]
clip, curves = Clip.from_file(tunes / "4.wav"), {}
for method in METHODS:
    *_, result = track(studio.registry, clip, method, encoders=["descriptors"])
    curves[method] = [result[key][::6] for key in ("valence", "arousal", "valence_band")]
results = {"points": [[point["valence"], point["arousal"]] for point in points], "curves": curves}
(out / "results-0.2.0.json").write_text(json.dumps(results) + "\n")
