"""A Music Transformer with one position for each note, whose five fields small heads predict one after another."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from emo import stored
from emo.generation import attention
from emo.generation.attention import Attention
from emo.generation.conditioning import CONDITIONINGS
from emo.generation.controls import BLOCK, LAST_SECONDS, Config
from emo.generation.tokens import GAP, GAPS, LENGTH, LENGTHS, PITCH, SIZES, VELOCITY

MAX_STYLES = 8
_SCALES = "/scales"
_OFFSETS = [sum(SIZES[:field]) + field for field in range(len(SIZES) + 1)]  # each field has one more row, for START


class Inputs(NamedTuple):
    """Each is (batch, notes, ...)."""

    tokens: Tensor
    clock: Tensor  # the note's index and onset
    emotion: Tensor
    known: Tensor  # 0 where the emotion is withheld
    settings: Tensor  # see `controls.settings`


def _norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, [int(x.shape[-1])])


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv, self.out = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width, bias=False)
        self.up, self.down = nn.Linear(width, 3 * width, bias=False), nn.Linear(3 * width, width, bias=False)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor, attend: Attention) -> Tensor:
        x = x + self.out(attend(self.qkv(_norm(x))))
        return x + self.down(self.up(_norm(x)).relu().square())


def _note_table(width: int) -> Tensor:
    """Random embeddings in which near values, and pitches an octave apart, start out alike."""
    table = torch.randn(_OFFSETS[-1], width) * 0.2
    pitch = np.arange(SIZES[PITCH])
    scales = {GAP: np.log(GAPS + 0.01) * 6, PITCH: pitch / 6, LENGTH: np.log(LENGTHS) * 2, VELOCITY: np.arange(32) / 3}
    for field, scale in scales.items():
        waves = torch.tensor(scale, dtype=torch.float32)[:, None] * torch.randn(width) + 6.3 * torch.rand(width)
        table[_OFFSETS[field] :][: SIZES[field]] += 0.5 * waves.cos()
    table[_OFFSETS[PITCH] :][: len(pitch)] += 0.4 * torch.randn(12, width)[pitch % 12]
    return table


class Model(nn.Module):
    offsets: Tensor
    speeds: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.notes, self.chosen = nn.Parameter(_note_table(width)), nn.Parameter(_note_table(width))
        self.settings = nn.Parameter(torch.randn(3 + len(LAST_SECONDS) + MAX_STYLES, width) * 0.2)
        self.conditioning = CONDITIONINGS[config.conditioning](width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(config.layers))
        self.mixers = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in SIZES)
        self.heads = nn.ModuleList(nn.Linear(width, size) for size in SIZES)
        self.register_buffer("offsets", torch.tensor(_OFFSETS[:-1]), persistent=False)
        self.register_buffer("speeds", attention.speeds(), persistent=False)

    def forward(self, inputs: Inputs, attend: Attention | None = None) -> Tensor:
        """The state at each position, from which `logits` predicts the next note."""
        attend = attend or Attention(inputs.clock, self.speeds)
        music = F.embedding(inputs.tokens + self.offsets, self.notes).sum(-2)
        x = self.conditioning(music, inputs.emotion, inputs.known, attend)
        x = x + F.embedding(inputs.settings, self.settings).sum(-2)
        for block in self.blocks:
            x = block(x, attend)
        return _norm(x)

    def logits(self, state: Tensor, field: int) -> Tensor:
        return self.heads[field](state + self.mixers[field](state).relu().square())

    def after(self, state: Tensor, field: int, choice: Tensor) -> Tensor:
        """The state once a field of the next note is known."""
        return state + F.embedding(choice + _OFFSETS[field], self.chosen)

    def losses(self, inputs: Inputs, targets: Tensor) -> Tensor:
        """Nats a note, for each field."""
        state, losses = self(inputs).flatten(0, 1), []
        for field, target in enumerate(targets.flatten(0, 1).T):
            losses.append(F.cross_entropy(self.logits(state, field).float(), target))
            state = self.after(state, field, target)
        return torch.stack(losses)

    def save(self, path: Path, card: dict[str, Any]) -> None:
        """The large matrices are rounded to 8 bits, as they are in play, and kept beside their blocks' scales."""
        tensors = {name: tensor.cpu().half() for name, tensor in self.state_dict().items()}
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Linear) and layer.in_features % BLOCK == 0:
                blocks = layer.weight.detach().cpu().reshape(-1, BLOCK)
                scales = blocks.gather(1, blocks.abs().argmax(1, keepdim=True)) / -128
                rounded = (blocks / scales).nan_to_num().round().clamp(max=127).to(torch.int8)
                tensors |= {f"{name}.weight": rounded.view_as(layer.weight), f"{name}.weight{_SCALES}": scales}
        arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
        stored.save(path, "generator", arrays, {"config": asdict(self.config), **card})

    @classmethod
    def load(cls, path: Path) -> "Model":
        arrays, info = stored.load(path, "generator")
        with torch.random.fork_rng([]):
            model = cls(Config(**info["config"]))
        for name in [name.removesuffix(_SCALES) for name in arrays if name.endswith(_SCALES)]:
            arrays[name] = (arrays[name].reshape(-1, BLOCK) * arrays.pop(name + _SCALES)).reshape(arrays[name].shape)
        model.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return model
