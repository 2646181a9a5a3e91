"""Writes musicnn_rows.json: what musicnn's own code gives in TensorFlow for one patch of a test signal.

TensorFlow is too large to install for each test run, so the answer is stored. To make it again:

    pip install tensorflow-cpu==2.15.1 librosa==0.10.2.post1 && pip install --no-deps musicnn==0.1.0
    python tests/reference/musicnn_rows.py
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import soundfile
from musicnn.extractor import extractor

librosa.feature.melspectrogram = partial(librosa.feature.melspectrogram, pad_mode="reflect")  # the default of its day

t = np.arange(186 * 256) / 16_000
samples = 0.2 * np.sin(2 * np.pi * 220 * t * (1 + t)) * np.exp(-9 * (t % 0.4)) + 0.03 * np.sin(4e4 * t * t)
with tempfile.NamedTemporaryFile(suffix=".wav") as file:
    soundfile.write(file.name, samples, 16_000, "FLOAT")
    tags, _, features = extractor(file.name, model="MSD_musicnn")
rows = {"musicnn": features["penultimate"][0], "musicnn-tags": np.log(tags[0] / (1 - tags[0]))}
answer = {name: row.astype(float).round(4).tolist() for name, row in rows.items()}
Path(__file__).with_suffix(".json").write_text(json.dumps(answer) + "\n")
