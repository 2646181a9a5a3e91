"""HTS-AT (Chen et al., 2022), the audio network of every CLAP: a Swin transformer on a folded spectrogram.

The modules carry the names that they have in the checkpoints, which also hold the filter banks and the attention masks.
"""

import torch
from torch import nn
from torch.nn import functional as F

FFT, BANDS, SIDE, WINDOW = 1024, 64, 256, 8
CELLS = WINDOW * WINDOW
UNUSED = ("tscam_conv.", "head.")  # the AudioSet classifier


class _Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.qkv, self.proj = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.relative_position_bias_table = nn.Parameter(torch.empty((2 * WINDOW - 1) ** 2, heads))
        self.relative_position_index = nn.Buffer(torch.empty(CELLS, CELLS, dtype=torch.long))

    def forward(self, x: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
        """On (batch, windows, cells, width)."""
        bias = self.relative_position_bias_table[self.relative_position_index].movedim(2, 0)
        q, k, v = self.qkv(x).unflatten(-1, (3, len(bias), -1)).permute(3, 0, 1, 4, 2, 5)
        scores = q * q.shape[-1] ** -0.5 @ k.mT + (bias if mask is None else bias + mask[:, None])
        return self.proj((scores.softmax(-1) @ v).transpose(2, 3).flatten(3))


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, side: int, shifted: bool) -> None:
        super().__init__()
        self.count, self.shift = side // WINDOW, WINDOW // 2 if shifted and side > WINDOW else 0
        self.norm1, self.attn, self.norm2 = nn.LayerNorm(width), _Attention(width, heads), nn.LayerNorm(width)
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)})
        self.attn_mask = nn.Buffer(torch.empty(self.count**2, CELLS, CELLS)) if self.shift else None

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """On (batch, side, side, width)."""
        rolled = self.norm1(x).roll((-self.shift, -self.shift), (1, 2))
        tiles = rolled.reshape(len(x), self.count, WINDOW, self.count, WINDOW, -1).transpose(2, 3)
        attended = self.attn(tiles.flatten(3, 4).flatten(1, 2), self.attn_mask)
        x = x + attended.view(tiles.shape).transpose(2, 3).reshape(x.shape).roll((self.shift, self.shift), (1, 2))
        return x + self.mlp["fc2"](F.gelu(self.mlp["fc1"](self.norm2(x))))


class _Merge(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.reduction = nn.LayerNorm(4 * width), nn.Linear(4 * width, 2 * width, bias=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        corners = [x[:, row::2, column::2] for column in (0, 1) for row in (0, 1)]
        return self.reduction(self.norm(torch.cat(corners, -1)))


def _stage(index: int, width: int, depth: int) -> nn.Sequential:
    blocks = (_Block(width << index, 4 << index, SIDE // 4 >> index, bool(i % 2)) for i in range(depth))
    stage = nn.Sequential()
    stage.add_module("blocks", nn.Sequential(*blocks))
    if index < 3:
        stage.add_module("downsample", _Merge(width << index))
    return stage


class Htsat(nn.Module):
    """Gives `8 * width` numbers for a window of at most 1,024 frames."""

    def __init__(self, width: int, depths: tuple[int, ...], hop: int) -> None:
        super().__init__()
        bins = FFT // 2 + 1
        stft = {f"conv_{part}": nn.Conv1d(1, bins, FFT, hop, bias=False) for part in ("real", "imag")}
        self.spectrogram_extractor = nn.ModuleDict({"stft": nn.ModuleDict(stft)})
        self.logmel_extractor = nn.ParameterDict({"melW": torch.empty(bins, BANDS)})
        self.bn0 = nn.BatchNorm1d(BANDS)
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(1, width, 4, 4), "norm": nn.LayerNorm(width)})
        self.layers = nn.Sequential(*(_stage(index, width, depth) for index, depth in enumerate(depths)))
        self.norm = nn.LayerNorm(8 * width)

    def picture(self, batch: torch.Tensor) -> torch.Tensor:
        """The log-mel spectrogram, stretched to 1,024 frames, with its four quarters stacked into a square."""
        padded = F.pad(batch[:, None], (FFT // 2, FFT // 2), "reflect")
        real, imaginary = (conv(padded) for conv in self.spectrogram_extractor["stft"].children())
        mel = self.logmel_extractor["melW"].T @ (real.square() + imaginary.square())
        mel = self.bn0(10 * mel.clamp(min=1e-10).log10())
        mel = F.interpolate(mel[:, None], (BANDS, 4 * SIDE), mode="bicubic", align_corners=True)
        return torch.cat(mel.chunk(4, 3), 2)

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        x = self.patch_embed["norm"](self.patch_embed["proj"](self.picture(batch)).movedim(1, 3))
        return self.norm(self.layers(x)).mean((1, 2))
