"""The hidden states of Whisper's audio encoder, on unpadded windows.

fadtk's `whisper-small` is two rows of the decoder for the first 30 s, hence another name.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from torch import nn
from torch.nn import functional as F

from emo.encoders.spectra import magnitudes, mel_filters
from emo.encoders.timed import TimedEncoder
from emo.encoders.weights import HubFile

WIDTH, HEADS, LAYERS = 768, 12, 12
AVERAGED = range(5, 11)  # the layers of the main variant


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn = nn.ModuleDict(
            {f"{part}_proj": nn.Linear(WIDTH, WIDTH, bias=part != "k") for part in ("q", "k", "v", "out")}
        )
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.fc1, self.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        normed = self.self_attn_layer_norm(x)
        q, k, v = (self.self_attn[f"{p}_proj"](normed).unflatten(-1, (HEADS, -1)).transpose(1, 2) for p in "qkv")
        x = x + self.self_attn["out_proj"](F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))
        return x + self.fc2(F.gelu(self.fc1(self.final_layer_norm(x))))


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.conv2 = nn.Conv1d(80, WIDTH, 3, padding=1), nn.Conv1d(WIDTH, WIDTH, 3, 2, padding=1)
        self.embed_positions = nn.ParameterDict({"weight": torch.empty(1500, WIDTH)})
        self.layers = nn.ModuleList(_Layer() for _ in range(LAYERS))
        self.layer_norm = nn.LayerNorm(WIDTH)

    def forward(self, mel: torch.Tensor, depth: int) -> list[torch.Tensor]:
        x = F.gelu(self.conv2(F.gelu(self.conv1(mel)))).mT.contiguous()
        states = [x + self.embed_positions["weight"][: x.shape[1]]]
        for layer in list(self.layers)[:depth]:
            states.append(layer(states[-1]))
        return states


class Whisper(TimedEncoder):
    name = "whisper-small-enc"
    extra_variants = tuple(f"whisper-small-enc-{layer}" for layer in range(1, LAYERS + 1))
    licence = "Apache-2.0"
    cost = 0.02
    weights = HubFile("model.safetensors", "openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d")
    megabytes = 967
    proof = "real weights, against transformers"
    rows_per_second = 10

    def build(self, path: Path) -> None:
        with torch.device("meta"):
            self.network = _Network()
        prefix = "model.encoder."
        with safe_open(path, "pt") as file:
            keys = [key for key in file.keys() if key.startswith(prefix)]  # noqa: SIM118
            state = {key.removeprefix(prefix): file.get_tensor(key).to(self.device, self.dtype) for key in keys}
        self.network.load_state_dict(state, assign=True)
        self.filters = mel_filters(self.rate, 400, 80, 0, 8000).to(self.device)

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        layers = {name: AVERAGED if name == self.name else [self.variants.index(name)] for name in variants}
        mel = (self.filters @ magnitudes(batch, 400, 160)[..., :-1].square()).clamp(min=1e-10).log10()
        mel = (torch.maximum(mel, mel.amax((1, 2), keepdim=True) - 8) + 4) / 4
        states = self.network(mel.to(self.dtype), max(max(wanted) for wanted in layers.values()))
        pooled = {i: self._pool(states[i]) for i in set().union(*layers.values())}
        return {name: torch.stack([pooled[i] for i in wanted]).mean(0) for name, wanted in layers.items()}

    def _pool(self, state: torch.Tensor) -> torch.Tensor:
        """Frames are normalised first, since a few of them carry activations that would drown the others."""
        return F.layer_norm(state.float(), (WIDTH,)).unflatten(1, (-1, 50 // self.rows_per_second)).mean(2)
