"""VGGish (Hershey et al., 2017), from Harri Taylor's port, without the last ReLU and the PCA."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from emo.encoders.contract import FadtkEncoder, filled, slid
from emo.encoders.weights import UrlFile, read_checkpoint

FRAME, HOP, FFT, FRAMES, BANDS = 400, 160, 512, 96, 64


def _network() -> nn.ModuleDict:
    features: list[nn.Module] = []
    channels = 1
    for stage in ([64], [128], [256, 256], [512, 512]):
        for width in stage:
            features += [nn.Conv2d(channels, width, 3, padding=1), nn.ReLU()]
            channels = width
        features.append(nn.MaxPool2d(2))
    dense = [nn.Linear(512 * 6 * 4, 4096), nn.ReLU(), nn.Linear(4096, 4096), nn.ReLU(), nn.Linear(4096, 128)]
    return nn.ModuleDict({"features": nn.Sequential(*features), "embeddings": nn.Sequential(*dense)})


def _filters(rate: int) -> torch.Tensor:
    """(bins, bands): triangles of height one, with sides that are straight on HTK's mel scale."""
    bins = np.log1p(np.fft.rfftfreq(FFT, 1 / rate) / 700)
    edges = np.linspace(np.log1p(125 / 700), np.log1p(7500 / 700), BANDS + 2)
    return torch.tensor(np.array([np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(BANDS)]).T).float()


class Vggish(FadtkEncoder):
    name = "vggish"
    rate = 16_000
    licence = "Apache-2.0"
    cost = 0.03
    weights = UrlFile(
        "vggish-10086976.pth",
        "https://github.com/harritaylor/torchvggish/releases/download/v0.1",
        "10086976245803799d9194e9a73d9b6c1549c71d1b80106f5cade5608a561f4b",
    )
    megabytes = 289
    proof = "random weights, against fadtk with torchvggish"

    def build(self, path: Path) -> None:
        self.network = filled(_network, read_checkpoint(path)).to(self.device)
        self.filters = _filters(self.rate).to(self.device)

    def windows(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        size, hop = (FRAMES - 1) * HOP + FRAME, FRAMES * HOP
        return slid(samples, size, hop, max(1, (len(samples) - size) // hop + 1))

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        frames = batch.unfold(1, FRAME, HOP) * torch.hann_window(FRAME, device=self.device)
        mel = (torch.fft.rfft(frames, FFT).abs() @ self.filters + 0.01).log()
        maps = self.network["features"](mel[:, None])
        return {self.name: self.network["embeddings"](maps.movedim(1, 3).flatten(1))[:, None]}
