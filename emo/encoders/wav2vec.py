"""wav2vec 2.0 and MERT, which share one network: seven convolutions and twelve transformer layers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional as F

from emo.encoders.contract import FadtkEncoder, cut, filled, part, without_weight_norm
from emo.encoders.weights import HubFile, read_checkpoint

CHANNELS, WIDTH, HEADS, LAYERS = 512, 768, 12, 12
HOP, SPAN = 320, 400  # of one row, in samples
PIECE = 100 * HOP  # what the convolutions take at a time


def _group(**modules: nn.Module) -> nn.ModuleDict:
    return nn.ModuleDict(modules)


def _for(module: nn.Module, x: torch.Tensor) -> torch.Tensor:
    return x.to(next(module.parameters()).dtype)


def _attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    if q.device.type != "cpu" or q.dtype == torch.float32:
        return F.scaled_dot_product_attention(q, k, v)
    # On the CPU torch's fused attention gains nothing from bfloat16, while plain products do.
    heads = zip(*(x.flatten(0, 1).contiguous() for x in (q * q.shape[-1] ** -0.5, k, v)), strict=True)
    return torch.cat([(rows @ k.T).softmax(-1) @ v for q, k, v in heads for rows in q.split(512)]).view(q.shape)


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = _group(**{f"{name}_proj": nn.Linear(WIDTH, WIDTH) for name in ("q", "k", "v", "out")})
        self.feed_forward = _group(
            intermediate_dense=nn.Linear(WIDTH, 4 * WIDTH), output_dense=nn.Linear(4 * WIDTH, WIDTH)
        )
        self.layer_norm, self.final_layer_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Products run in the precision of their weights; the residual sums and the norms stay in float32."""
        *projections, mix = self.attention.values()
        widen, narrow = self.feed_forward.values()
        heard = _for(mix, x)
        q, k, v = (project(heard).unflatten(-1, (HEADS, -1)).transpose(1, 2) for project in projections)
        x = self.layer_norm(x + mix(_attend(q, k, v).transpose(1, 2).flatten(2)))
        return self.final_layer_norm(x + narrow(F.gelu(widen(_for(widen, x)))))


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.first_norm = nn.Conv1d(1, CHANNELS, 10, 5, bias=False), nn.GroupNorm(CHANNELS, CHANNELS)
        self.convs = nn.ModuleList(nn.Conv1d(CHANNELS, CHANNELS, size, 2, bias=False) for size in (3, 3, 3, 3, 2, 2))
        self.feature_projection = _group(layer_norm=nn.LayerNorm(CHANNELS), projection=nn.Linear(CHANNELS, WIDTH))
        self.positions = nn.Conv1d(WIDTH, WIDTH, 128, padding=64, groups=16)
        self.layer_norm = nn.LayerNorm(WIDTH)
        self.layers = nn.ModuleList(_Layer() for _ in range(LAYERS))

    def reduce(self, dtype: torch.dtype) -> None:
        """Layers 1 to 11. In bfloat16 the last layer would move a distance by 6%, and the convolutions by 1 to 2%."""
        for weight in self.convs.parameters():
            weight.data = weight.data.mT.contiguous().mT  # the order in which `features` multiplies them
        for name, module in self.named_modules():
            if name.endswith(("attention", "feed_forward")) and "layers.11." not in name:
                module.to(dtype)

    def features(self, samples: torch.Tensor) -> torch.Tensor:
        """(rows, CHANNELS) for one window. The first norm spans all of it, so it is measured beforehand and folded
        into the first kernel. The convolutions can then take short pieces, which gives the same in little memory."""
        kernel, frames = self.first.weight[:, 0], samples.unfold(0, 10, 5)
        centre = frames.mean(0)
        root = torch.linalg.qr((frames - centre).cpu(), mode="r").R.to(kernel.device)  # of the frames' scatter matrix
        mean, variance = kernel @ centre, (root @ kernel.T).square().sum(0) / len(frames)
        gain = self.first_norm.weight / (variance + self.first_norm.eps).sqrt()
        kernel, bias = kernel * gain[:, None], self.first_norm.bias - mean * gain
        pieces = []
        for start in range(0, len(samples) - SPAN + 1, PIECE):
            frames = samples[start : start + PIECE + SPAN - HOP].unfold(0, 10, 5)
            x = F.gelu(F.linear(frames, kernel, bias))[None, None].movedim(3, 1)  # channels last is the fastest layout
            for weight in self.convs.parameters():
                x = F.gelu(F.conv2d(x, weight.mT[:, None].movedim(3, 1), stride=(1, 2)))
            pieces.append(x[0, :, 0].T)
        return torch.cat(pieces)

    def states(self, features: torch.Tensor) -> Iterator[torch.Tensor]:
        norm, project = self.feature_projection.values()
        x = project(norm(features))
        x = self.layer_norm(x + F.gelu(self.positions(x.mT)[..., :-1]).mT)
        for layer in self.layers:
            x = layer(x)
            yield x


def _own_key(key: str) -> str:
    key = key.replace("parametrizations.weight.original0", "weight_g")
    key = key.replace("parametrizations.weight.original1", "weight_v")
    names = {f"feature_extractor.conv_layers.{i + 1}.conv": f"convs.{i}" for i in range(6)}
    names |= {
        "feature_extractor.conv_layers.0.conv": "first",
        "feature_extractor.conv_layers.0.layer_norm": "first_norm",
        "encoder.pos_conv_embed.conv": "positions",
    }
    module, _, leaf = key.rpartition(".")
    return f"{names.get(module, module.removeprefix('encoder.'))}.{leaf}"


def _layer_names(name: str) -> tuple[str, ...]:
    return tuple(f"{name}-{layer}" for layer in range(1, LAYERS))


class _Layered(FadtkEncoder):
    """`name` is the last layer, and `name-1` to `name-11` are the others."""

    def fill(self, state: Mapping[str, torch.Tensor], dtype: torch.dtype) -> None:
        used = {_own_key(key): value for key, value in state.items() if key != "masked_spec_embed"}  # for training
        self.network = filled(_Network, without_weight_norm(used))
        self.network.reduce(dtype)
        self.network.to(self.device)

    def windows(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        return cut(samples, 6 * 60 * self.rate, least=self.rate // 2)

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        variance, mean = torch.var_mean(batch, 1, correction=0, keepdim=True)
        features = torch.stack([self.network.features(x) for x in (batch - mean) / (variance + 1e-7).sqrt()])
        names = (*self.extra_variants, self.name)
        states = islice(self.network.states(features), max(map(names.index, variants)) + 1)
        return {name: state.half() for name, state in zip(names, states, strict=False) if name in variants}


class Wav2Vec(_Layered):
    name = "w2v2-base"
    extra_variants = _layer_names(name)
    rate = 16_000
    licence = "Apache-2.0"
    cost = 0.12
    weights = HubFile("model.safetensors", "facebook/wav2vec2-base-960h", "22aad52d435eb6dbaf354bdad9b0da84ce7d6156")
    megabytes = 378
    listens = 3.0
    proof = "real weights, against fadtk"

    def build(self, path: Path) -> None:
        self.fill(part(load_file(path), "wav2vec2."), self.dtype)


class Mert(_Layered):
    """The options that MERT's own code adds to this network are all off in this model, so that code is not needed."""

    name = "MERT-v1-95M"
    extra_variants = _layer_names(name)
    rate = 24_000
    licence = "CC BY-NC 4.0"
    cost = 0.3
    weights = HubFile("pytorch_model.bin", "m-a-p/MERT-v1-95M", "12af15fef9d0ac838c3f475bfbbf26d2060dd4f5")
    megabytes = 378
    listens = 15.0
    proof = "random weights, against fadtk with the HuBERT of transformers"

    def build(self, path: Path) -> None:
        self.fill(read_checkpoint(path), torch.float32)
