"""The encoder of the Descript Audio Codec (Kumar et al., 2023), before the quantiser."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from emo.encoders.contract import FadtkEncoder, filled, part, slid, without_weight_norm
from emo.encoders.weights import UrlFile, read_checkpoint

RATE = 44_100
WINDOW, LOUDNESS = 5 * RATE, -16


def _k_weighting() -> np.ndarray:
    """Two biquads, as pyloudnorm has them: a shelf of 4 dB above 1,500 Hz and a high pass at 38 Hz."""
    a, w = 10 ** (4 / 40), 2 * np.pi * 1500 / RATE
    ends = np.sqrt(2 * a) * np.sin(w) * np.array([1, 0, -1])
    even = np.array([a + 1, 2 * (a - 1), a + 1])
    odd = np.cos(w) * np.array([a - 1, 2 * (a + 1), a - 1])
    shelf = np.r_[a * ((even + odd) * [1, -1, 1] + ends), even - odd + ends]
    w = 2 * np.pi * 38 / RATE
    high_pass = np.r_[(1 + np.cos(w)) / 2 * np.array([1, -2, 1]), 1 + np.sin(w), -2 * np.cos(w), 1 - np.sin(w)]
    return np.array([shelf / shelf[3], high_pass / high_pass[3]], np.float32)


def loudness(samples: np.ndarray) -> float:
    """In LUFS, after ITU-R BS.1770: the mean power of blocks of 400 ms, leaving out the quiet ones."""
    from scipy.signal import sosfilt

    step = RATE // 10
    steps = np.pad(sosfilt(_k_weighting(), samples), (0, -len(samples) % step)).reshape(-1, step)
    power = np.convolve(np.einsum("ij,ij->i", steps, steps), np.full(4, 10**-0.0691 / 4 / step), "valid")
    heard = power[power > 1e-7]
    return float(10 * np.log10(heard[heard > heard.mean() / 10].mean())) if len(heard) else -70.0


class _Snake(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.alpha = nn.Parameter(torch.empty(1, width, 1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.alpha * x).sin_().square_().div_(self.alpha + 1e-9).add_(x)


class _Block(nn.Module):
    def __init__(self, *layers: nn.Module, residual: bool = False) -> None:
        super().__init__()
        self.block, self.residual = nn.Sequential(*layers), residual

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.block(x).add_(x) if self.residual else self.block(x)


def _unit(width: int, dilation: int) -> _Block:
    wide = nn.Conv1d(width, width, 7, dilation=dilation, padding=3 * dilation)
    return _Block(_Snake(width), wide, _Snake(width), nn.Conv1d(width, width, 1), residual=True)


def _network() -> _Block:
    stages = []
    for width, stride in ((64, 2), (128, 4), (256, 8), (512, 8)):
        shorten = nn.Conv1d(width, 2 * width, 2 * stride, stride, stride // 2)
        stages.append(_Block(*(_unit(width, dilation) for dilation in (1, 3, 9)), _Snake(width), shorten))
    return _Block(nn.Conv1d(1, 64, 7, padding=3), *stages, _Snake(1024), nn.Conv1d(1024, 1024, 3, padding=1))


class Dac(FadtkEncoder):
    name = "dac-44kHz"
    rate = RATE
    licence = "MIT"
    cost = 1.6
    weights = UrlFile(
        "weights.pth",
        "https://github.com/descriptinc/descript-audio-codec/releases/download/0.0.1",
        "a88eed82a7024ccc1facdb1e605c4c2f99281c8118c22c9895ffa846d8fb61aa",
    )
    megabytes = 307
    listens = 5.0
    cpu_batch = 2
    proof = "random weights, against fadtk with descript-audio-codec"

    def build(self, path: Path) -> None:
        state = without_weight_norm(part(read_checkpoint(path)["state_dict"], "encoder."))
        self.network = filled(_network, state).to(self.device)

    def windows(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        """Half-overlapping, from half a window before the clip to half a window after its last whole or part one."""
        gain = 10 ** ((LOUDNESS - loudness(samples)) / 20)
        gain /= max(1.0, gain * float(np.abs(samples).max()))
        return slid(np.pad(samples * gain, (WINDOW // 2, 0)), WINDOW, WINDOW // 2, 2 * -(-len(samples) // WINDOW) + 1)

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        return {self.name: self.network(batch[:, None]).mT}
