"""Held-out loss for equal training time, by the generator's size and by how it writes pitch. It takes half an hour."""

import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import torch
from rig import timed

from emo.generation import corpus, tokens, training
from emo.generation.batches import Windows
from emo.generation.controls import Config
from emo.generation.model import Model
from emo.generation.recipes import RECIPES
from emo.progress import quiet
from emo.studies.markdown import table

SECONDS, TRIAL = 420, 8
CANDIDATES = [(128, 3, True), (256, 4, True), (384, 6, True), (256, 4, False)]  # width, layers, pitch relative to key
ENCODE = tokens.encode


def fitted(config: Config, windows: Windows, steps: int) -> Model:
    torch.manual_seed(0)
    model = Model(config)
    with tempfile.TemporaryDirectory() as scratch:
        training.fit(model, windows, training.Schedule(steps, 3e-3, hold=0.3), Path(scratch, "state"), quiet)
    return model


def main() -> None:
    torch.set_num_threads(1)
    pieces, shares, rows = corpus.piano().pieces, RECIPES["primer"].shares, []
    train, held = (Windows([p for p in pieces if p.held_out == out], shares, Config()) for out in (False, True))
    configs = [Config(width=width, layers=layers) for width, layers, _ in CANDIDATES]
    fitted(configs[0], train, 2)
    steps = {config: int(SECONDS * TRIAL / timed(fitted, config, train, TRIAL)) for config in dict.fromkeys(configs)}
    for config, (*size, relative) in zip(configs, CANDIDATES, strict=True):
        with nullcontext() if relative else patch.object(tokens, "encode", lambda notes, _: ENCODE(notes, 0)):
            model = fitted(config, train, steps[config])
            loss = training.held_out_loss(model, held, 30)
        weights = sum(tensor.numel() for tensor in model.parameters()) / 1e6
        rows.append([*size, "key" if relative else "absolute", weights, steps[config], loss])
    print(table(["Width", "Layers", "Pitch", "Million parameters", "Steps", "Held-out nats a note"], rows))


if __name__ == "__main__":
    main()
