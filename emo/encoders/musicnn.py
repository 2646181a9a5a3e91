"""musicnn (Pons and Serra, 2019), trained to tag the Million Song Dataset.

A row sums up the 3 s around its half second. The convolutions run once over a window; only the pooling is per row.
"""

from collections.abc import Sequence
from math import prod
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from emo.encoders.spectra import magnitudes, mel_filters
from emo.encoders.timed import TimedEncoder
from emo.encoders.weights import WheelFile

BANDS, HOP, PATCH = 96, 256, 187
# The shapes in TensorFlow's order of layers. A kernel is (time, frequency, 1, filters).
_KERNELS = [(7, 38, 1, 204), (7, 67, 1, 204), (128, 1, 1, 51), (64, 1, 1, 51), (32, 1, 1, 51)]
_KERNELS += [(7, 561, 1, 64), (7, 64, 1, 64), (7, 64, 1, 64)]
_DENSE = [(1506, 200), (200, 50)]
_NORMS = [1, *(kernel[-1] for kernel in _KERNELS), 1506, 200]


def _layer(kind: str, index: int) -> str:
    return f"{kind}_{index}" if index else kind


def _read(path: Path) -> dict[str, torch.Tensor]:
    """A TensorFlow checkpoint's data file holds its float32 variables, and Adam's, end to end in order of name."""
    shapes: dict[str, tuple[int, ...]] = {}
    for kind, kernels in (("conv2d", _KERNELS), ("dense", _DENSE)):
        for i, kernel in enumerate(kernels):
            shapes |= {f"{_layer(kind, i)}/kernel": kernel, f"{_layer(kind, i)}/bias": kernel[-1:]}
    for i, width in enumerate(_NORMS):
        parts = ("beta", "gamma", "moving_mean", "moving_variance")
        shapes |= {f"{_layer('batch_normalization', i)}/{part}": (width,) for part in parts}
    shapes |= {f"{n}/{slot}": shape for n, shape in shapes.items() if "moving" not in n for slot in ("Adam", "Adam_1")}
    shapes |= {"beta1_power": (), "beta2_power": ()}
    names = sorted(shapes)
    values = torch.from_numpy(np.fromfile(path, "<f4")).split([prod(shapes[name]) for name in names])
    return {name: value.view(shapes[name]) for name, value in zip(names, values, strict=True) if "Adam" not in name}


class Musicnn(TimedEncoder):
    name = "musicnn"  # the penultimate layer
    extra_variants = ("musicnn-pooled", "musicnn-tags")  # that layer's input, and the logits of the 50 tags
    head_variant = "musicnn-pooled"
    licence = "ISC"
    cost = 0.01
    weights = WheelFile(
        "MSD_musicnn.data-00000-of-00001",
        "musicnn==0.1.0",
        "musicnn/MSD_musicnn/.data-00000-of-00001",
        "f38a4890c648c1ddbb141c5d96d2b0a8cfcd36746002d896989f7b88beb65cfa",
    )
    megabytes = 29
    proof = "real weights, against stored output of musicnn in TensorFlow"

    def build(self, path: Path) -> None:
        self.tensors = {name: value.to(self.device, copy=True) for name, value in _read(path).items()}
        self.filters = mel_filters(self.rate, 512, BANDS, 0, 8000).to(self.device)

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        mel = (1 + 10_000 * self.filters @ magnitudes(batch, 512, HOP).square()).log10().mT
        features = self._features(self._norm(mel[..., None], 0)[..., 0])
        frames, step = features.shape[1], self.rate // self.rows_per_second
        centres = range(step // 2, batch.shape[1], step)
        starts = [max(0, min(centre // HOP - PATCH // 2, frames - PATCH)) for centre in centres]
        patches = [features[:, start : start + PATCH] for start in starts]
        pooled = torch.stack([torch.stack([patch.amax(1), patch.mean(1)], -1).flatten(1) for patch in patches], 1)
        pooled = self._norm(pooled, 9)
        embedding = self._norm(self._dense(pooled, 0).relu(), 10)
        return dict(zip(self.variants, (embedding, pooled, self._dense(embedding, 1)), strict=True))

    def _features(self, mel: torch.Tensor) -> torch.Tensor:
        """(windows, frames, 753): the timbral and temporal filters, then three residual layers."""
        front = torch.cat([self._convolve(mel, i) for i in range(5)], -1)
        first = self._convolve(front, 5)
        second = first + self._convolve(first, 6)
        return torch.cat([front, first, second, second + self._convolve(second, 7)], -1)

    def _convolve(self, x: torch.Tensor, index: int) -> torch.Tensor:
        """Convolution, ReLU, batch norm and the maximum over frequency, on (windows, frames, bands).

        The middle two are monotonic, so the maximum is taken first: the minimum for filters whose norm turns them over.
        """
        layer = _layer("conv2d", index)
        kernel, sign = self.tensors[f"{layer}/kernel"], self.tensors[f"batch_normalization_{index + 1}/gamma"].sign()
        frames, bands = kernel.shape[:2]
        weight = (kernel * sign).transpose(0, 1).flatten(0, 2).to(self.dtype)
        spans = F.pad(x.to(self.dtype), (0, 0, (frames - 1) // 2, frames // 2)).unfold(1, frames, 1)
        pieces = spans.split(64 if self.device.type == "cpu" else 1024, 1)  # small enough for the processor's cache
        maps = (piece.flatten(2).unfold(2, bands * frames, frames).contiguous() @ weight for piece in pieces)
        peaks = torch.cat([F.max_pool2d(m.movedim(3, 1), (1, m.shape[2]))[..., 0].mT for m in maps], 1)
        return self._norm((peaks * sign + self.tensors[f"{layer}/bias"]).relu(), index + 1)

    def _norm(self, x: torch.Tensor, index: int) -> torch.Tensor:
        parts = ("moving_mean", "moving_variance", "gamma", "beta")
        mean, variance, gamma, beta = (self.tensors[f"{_layer('batch_normalization', index)}/{part}"] for part in parts)
        return (x - mean) * (gamma / (variance + 1e-3).sqrt()) + beta

    def _dense(self, x: torch.Tensor, index: int) -> torch.Tensor:
        return x @ self.tensors[f"{_layer('dense', index)}/kernel"] + self.tensors[f"{_layer('dense', index)}/bias"]
