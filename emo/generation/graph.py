"""A model's sampling step as an ONNX graph with 8-bit weights, which are few enough to stay in a CPU's cache."""

import io
import sys
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import matmul_nbits_quantizer

from emo.generation.conditioning import ATTRIBUTES
from emo.generation.controls import BLOCK, HEAD
from emo.generation.model import Model
from emo.generation.step import Step
from emo.generation.tokens import GAP, PART, PITCH, SIZES

_EXAMPLE = {"pieces": 2, "rows": 4, "notes": 3, "slots": 5, "keys": 8}  # the sizes that vary
_WHOLE_NUMBERS = ("tokens", "settings")


def export(path: Path) -> bytes:
    model = Model.load(path)
    config = model.config
    shapes: dict[str, tuple] = {
        "tokens": ("rows", "notes", len(SIZES)),
        "clock": ("rows", "notes", 2),
        "emotion": ("rows", "notes", ATTRIBUTES if config.conditioning == "emogen" else 2),
        "known": ("rows", "notes", 1),
        "settings": ("rows", "notes", 3),
        "gap_costs": ("pieces", SIZES[GAP]),
        "key_costs": ("pieces", SIZES[PART], SIZES[PITCH]),
        **dict.fromkeys(("guidance", "temperature", "dice"), (len(SIZES), "pieces", 1)),
        "least": (1,),
        "mask": ("notes", "keys"),
        **{f"past{n}": ("rows", config.width // HEAD, "slots", HEAD) for n in range(2 * config.attentions)},
    }
    example = tuple(
        torch.full(
            [_EXAMPLE.get(size, size) for size in shape], 0.5, dtype=torch.long if name in _WHOLE_NUMBERS else None
        )
        for name, shape in shapes.items()
    )
    axes = {name: {n: size for n, size in enumerate(shape) if size in _EXAMPLE} for name, shape in shapes.items()}
    file = io.BytesIO()
    torch.onnx.export(
        Step(model),
        example,
        file,  # type: ignore[arg-type]
        input_names=list(shapes),
        dynamic_axes=axes,
        opset_version=18,
        dynamo=False,  # tracing takes 1 s, where the newer exporter takes 15
    )
    quantiser = matmul_nbits_quantizer.MatMulNBitsQuantizer(
        onnx.load_from_string(file.getvalue()), bits=8, block_size=BLOCK, is_symmetric=True, accuracy_level=4
    )
    quantiser.process()
    return quantiser.model.model.SerializeToString()


if __name__ == "__main__":
    sys.stdout.buffer.write(export(Path(sys.argv[1])))
