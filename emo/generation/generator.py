"""A trained model in play. It runs on ONNX Runtime, whose graph is cached, so that playing needs no torch."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from emo import cache, stored
from emo.affect import CENTRES, in_effect, quadrant_index
from emo.errors import EmoError
from emo.generation.controls import HEAD, Config

_SOURCES = ("attention", "conditioning", "controls", "graph", "model", "step", "tokens")  # what the graph is made from
_GROWTH = 32  # slots added to a full memory. Empty ones cost as much to attend to as used ones.


def _graph(path: Path, runtime: str) -> bytes:
    """Another process exports it, since the exporter takes over the logging and the warnings of its own."""
    files = (path, *(Path(__file__).with_stem(name) for name in _SOURCES))
    key = f"graph/{runtime}/{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()}"
    if (graph := cache.get(key)) is None:
        command = [sys.executable, "-m", "emo.generation.graph", str(path.resolve())]
        export = subprocess.run(command, capture_output=True, cwd=Path(__file__).parents[2])
        if export.returncode:
            cause = export.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise EmoError(f"{path.name} cannot be made ready to play: {cause}")
        graph = np.frombuffer(export.stdout, np.uint8)
        cache.put(key, graph)
    return graph.tobytes()


class Memory:
    """The keys and values of the notes so far."""

    def __init__(self, config: Config, rows: int) -> None:
        shape = (2 * config.attentions, rows, config.width // HEAD, 1, HEAD)
        self.slots: np.ndarray = np.zeros(shape, np.float32)
        self.length = 0

    def keep(self, rows: np.ndarray) -> None:
        self.slots = self.slots.compress(rows, 1)

    def mask(self, notes: int) -> np.ndarray:
        """What each of these new notes may not see: the empty slots, and the notes after it."""
        mask = np.zeros((notes, self.slots.shape[3] + notes), np.float32)
        mask[:, self.length : -notes] = -np.inf
        mask[:, -notes:][np.arange(notes) > np.arange(notes)[:, None]] = -np.inf
        return mask

    def extend(self, new: np.ndarray) -> None:
        length = self.length + new.shape[3]
        if length > self.slots.shape[3]:
            larger = np.zeros((*new.shape[:3], length + _GROWTH, HEAD), np.float32)
            larger[:, :, :, : self.length] = self.slots[:, :, :, : self.length]
            self.slots = larger
        self.slots[:, :, :, self.length : length] = new
        self.length = length


class Generator:
    def __init__(self, path: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports to its makers from the moment it is imported
        import onnxruntime

        arrays, info = stored.load(path, "generator")
        self.config, self._typical = Config(**info["config"]), arrays.get("conditioning.typical")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a step is too short to share out
        graph = _graph(path, onnxruntime.__version__)
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def heard(self, points: np.ndarray, wgt_q: float) -> np.ndarray:
        """The points that the music will sound like. `wgt_q` belongs to the paper's conditioning alone."""
        if self.config.conditioning == "emogen":
            return CENTRES[quadrant_index(points)]
        return in_effect(points, wgt_q) if self.config.conditioning == "paper" else points

    def emotion(self, heard: np.ndarray) -> np.ndarray:
        """The model's input for these points."""
        return (heard if self._typical is None else self._typical[quadrant_index(heard)]).astype(np.float32)

    def step(self, inputs: Mapping[str, np.ndarray], memory: Memory) -> np.ndarray:
        """Each piece's next note. `inputs` are those of `Step` but for the past and the mask, which `memory` gives."""
        past = {f"past{number}": slots for number, slots in enumerate(memory.slots)}
        note, new = self._session.run(None, {**inputs, **past, "mask": memory.mask(inputs["tokens"].shape[1])})
        memory.extend(new)
        return note
