"""The encoders of EnCodec (Défossez et al., 2022), before the quantiser. Modules are numbered as in the checkpoints."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from emo.encoders.contract import FadtkEncoder, cut, filled, part, without_weight_norm
from emo.encoders.weights import UrlFile, read_checkpoint

HOP = 320
PIECE, CONTEXT = 150 * HOP, 2 * HOP  # before the LSTM, a row of the causal model looks back 478 samples
_URL = "https://dl.fbaipublicfiles.com/encodec/v0"


class _Conv(nn.Module):
    """Padded by reflection to a whole number of strides. The model that is not causal has a norm after each."""

    def __init__(self, causal: bool, channels: int, width: int, size: int, stride: int = 1) -> None:
        super().__init__()
        self.stride, self.right = stride, 0 if causal else (size - stride) // 2
        self.left = size - stride - self.right
        norm = nn.Identity() if causal else nn.GroupNorm(1, width)
        self.conv = nn.ModuleDict({"conv": nn.Conv1d(channels, width, size, stride), "norm": norm})

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        right = self.right + -x.shape[2] % self.stride
        if lack := max(0, max(self.left, right) + 1 - x.shape[2]):  # too short to reflect
            x = F.pad(F.pad(x, (0, lack)), (self.left, right), "reflect")[..., :-lack]
        elif self.left or right:
            x = F.pad(x, (self.left, right), "reflect")
        return self.conv["norm"](self.conv["conv"](x))


class _Residual(nn.Module):
    def __init__(self, causal: bool, width: int) -> None:
        super().__init__()
        narrow, widen = _Conv(causal, width, width // 2, 3), _Conv(causal, width // 2, width, 1)
        self.block, self.shortcut = nn.Sequential(nn.ELU(), narrow, nn.ELU(), widen), _Conv(causal, width, width, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.shortcut(x) + self.block(x)


class _Memory(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(512, 512, 2, batch_first=True)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.lstm(x.mT)[0].mT


def _network(causal: bool, channels: int) -> nn.Sequential:
    layers: list[nn.Module] = [_Conv(causal, channels, 32, 7)]
    for width, stride in ((32, 2), (64, 4), (128, 5), (256, 8)):
        layers += [_Residual(causal, width), nn.ELU(), _Conv(causal, width, 2 * width, 2 * stride, stride)]
    return nn.Sequential(*layers, _Memory(), nn.ELU(), _Conv(causal, 512, 128, 7))


class _Encodec(FadtkEncoder):
    causal: bool
    channels: int
    licence = "CC BY-NC 4.0"
    listens = 15.0
    proof = "random weights, against fadtk with encodec"

    def build(self, path: Path) -> None:
        state = without_weight_norm(part(read_checkpoint(path), "encoder.model."))
        self.network = filled(lambda: _network(self.causal, self.channels), state).to(self.device)


class Encodec24(_Encodec):
    name = "encodec-emb"
    rate, causal, channels = 24_000, True, 1
    cost = 0.04
    weights = UrlFile(
        "encodec_24khz-d7cc33bc.th", _URL, "d7cc33bcf1aad7f2dad9836f36431530744abeace3ca033005e3290ed4fa47bf"
    )
    megabytes = 93

    def windows(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        return cut(samples, 3 * 60 * self.rate)

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        """The convolutions take short pieces with the samples before them, which gives the same in little memory."""
        convolutions, rest, pieces = self.network[:-3], self.network[-3:], []
        for start in range(0, batch.shape[1], PIECE):
            before = min(start, CONTEXT)
            pieces.append(convolutions(batch[:, None, start - before : start + PIECE])[..., before // HOP :])
        return {self.name: rest(torch.cat(pieces, 2)).mT}


class Encodec48(_Encodec):
    name = "encodec-emb-48k"
    rate, causal, channels = 48_000, False, 2
    cost = 0.08
    weights = UrlFile("encodec_48khz-7e698e3e.th", _URL, "7e698e3e")
    megabytes = 76

    def windows(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        return cut(samples, self.rate)

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        return {self.name: self.network(torch.stack([batch, batch], 1)).mT}
