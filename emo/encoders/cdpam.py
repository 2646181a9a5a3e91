"""CDPAM (Manocha et al., 2021): sixteen wide convolutions on the waveform, a second at a time.

The convolutions are done in the Fourier domain, where they take a sixth of the multiplications.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from emo.encoders.contract import FadtkEncoder, cut, filled, part
from emo.encoders.weights import WheelFile, check_hash

WIDTHS = [1, *(64 << (layer // 4) for layer in range(1, 17))]
TAPS, BLOCK = 15, 32
STEP = BLOCK - TAPS + 1  # the outputs of a block
SHA256 = "453c8b6edee1a94f0120236156436ff28fe4d8d884485e4a67695c8e8570bdfe"


def _transforms() -> list[torch.Tensor]:
    """Real A, B and C such that C @ ((A @ block) * (B @ kernel)) is the block's correlation with the kernel.

    They are Fourier transforms, with each complex product written as Gauss's three real ones.
    """
    bins = np.arange(BLOCK // 2 + 1)[:, None]
    angle = 2 * np.pi * bins * np.arange(BLOCK) / BLOCK
    cos, sin = np.cos(angle), np.sin(angle)
    a = np.vstack([cos[[0, -1]], *(m[1:-1] for m in (cos - sin, cos, -sin))])
    b = np.vstack([cos[[0, -1]] / 2, *(m[1:-1] for m in (cos, sin - cos, cos + sin))]) * 2 / BLOCK
    c = np.vstack([cos[[0, -1]], *(m[1:-1] for m in (cos - sin, -sin, -cos))])
    return [torch.tensor(m, dtype=torch.float32) for m in (a, b[:, :TAPS], c[:, :STEP].T)]


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(nn.Conv1d(WIDTHS[i], WIDTHS[i + 1], TAPS) for i in range(16))
        self.ebatch = nn.ModuleList(nn.BatchNorm1d(width) for width in WIDTHS[1:])


class Cdpam(FadtkEncoder):
    name = "cdpam-acoustic"
    extra_variants = ("cdpam-content",)
    rate = 22_050
    licence = "MIT"
    cost = 0.36
    weights = WheelFile(
        "scratchJNDdefault_best_model.pth",
        "cdpam==0.0.6",
        "cdpam/CDPAM_trained/scratchJNDdefault_best_model.pth",
        "abd860166a55ada94cb653997deed481b518e3a593e9b417a969f99522009eba",
    )
    megabytes = 98
    listens = 1.0
    cpu_batch = 1
    proof = "real weights, against fadtk"

    def build(self, path: Path) -> None:
        check_hash(path, SHA256)  # its pickle is too old for weights_only, so no file but the authors' is opened
        state = torch.load(path, map_location="cpu", weights_only=False)["state"]
        network = filled(_Network, part(state, "base_encoder."))
        pairs: list[Any] = list(zip(network.encoder, network.ebatch, strict=True))
        layers = [nn.utils.fuse_conv_bn_eval(conv, norm) for conv, norm in pairs]
        a, b, c = _transforms()
        self.analysis, self.synthesis, self.first = a.to(self.device), c.to(self.device), layers[0].to(self.device)
        self.layers = []
        for conv in layers[1:]:
            dtype = self.dtype if conv.in_channels > 128 else torch.float32  # the narrow layers are cheap but sensitive
            kernel = torch.einsum("rt,oit->rio", b, conv.weight).to(dtype).contiguous()
            self.layers.append((kernel.to(self.device), conv.bias.to(self.device)))

    def windows(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        return cut(samples, self.rate)

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        frames = F.pad(batch * 32768, (TAPS // 2, TAPS // 2)).unfold(1, TAPS, 1)
        x = F.leaky_relu_(F.linear(frames, self.first.weight[:, 0], self.first.bias), 0.1)
        for kernel, bias in self.layers:
            x = F.leaky_relu_(self._convolve(x.to(kernel.dtype), kernel).add_(bias), 0.1)
        halves = x.mean(1, keepdim=True, dtype=torch.float32).chunk(2, -1)
        return {name: F.normalize(half, dim=-1) for name, half in zip(self.variants, halves, strict=True)}

    def _convolve(self, x: torch.Tensor, kernel: torch.Tensor) -> torch.Tensor:
        """On (windows, time, channels). A layer that doubles the channels keeps every second output."""
        (windows, length, channels), (products, _, width) = x.shape, kernel.shape
        stride = width // channels
        blocks = F.pad(x, (0, 0, TAPS // 2, TAPS // 2 + -length % STEP)).unfold(1, BLOCK, STEP)
        spectra = (self.analysis.to(x.dtype) @ blocks.movedim(3, 0).flatten(1)).view(products, -1, channels)
        out = self.synthesis[::stride].to(x.dtype).contiguous() @ (spectra @ kernel).flatten(1)
        return out.view(len(out), windows, -1, width).movedim(0, 2).flatten(1, 2)[:, : -(-length // stride)]
