"""The audio towers of Microsoft's CLAP (Elizalde et al., 2023) and LAION's (Wu et al., 2023).

They read the original checkpoints, since the conversion of the music model for transformers gives other numbers.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from emo.encoders.contract import FadtkEncoder, filled, part, slid
from emo.encoders.htsat import UNUSED, Htsat
from emo.encoders.weights import HubFile, read_checkpoint

_LAION = "lukewys/laion_clap", "b3708341862f581175dba5c356a4ebf74a9b6651"


class _Clap(FadtkEncoder):
    seconds: int  # of a window; one starts at every second of the clip
    hop: int
    width = 96
    depths = (2, 2, 6, 2)
    listens = 20.0

    def fill_tower(self, state: Mapping[str, torch.Tensor]) -> None:
        used = {key: value for key, value in state.items() if not key.startswith(UNUSED)}
        self.tower = filled(lambda: Htsat(self.width, self.depths, self.hop), used).to(self.device)

    def windows(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        return slid(samples, self.seconds * self.rate, self.rate, -(-len(samples) // self.rate))


def _ms_projection() -> nn.ModuleDict:
    linear1, linear2 = nn.Linear(768, 1024, bias=False), nn.Linear(1024, 1024, bias=False)
    return nn.ModuleDict({"linear1": linear1, "linear2": linear2, "layer_norm": nn.LayerNorm(1024)})


class MsClap(_Clap):
    name = "clap-2023"
    rate, seconds, hop = 44_100, 7, 320
    licence = "MS-PL"
    cost = 0.2
    weights = HubFile("CLAP_weights_2023.pth", "microsoft/msclap", "c47d441165daa21986ead0850660917636a81775")
    megabytes = 690
    proof = "random weights, against fadtk with msclap"

    def build(self, path: Path) -> None:
        state = part(read_checkpoint(path)["model"], "audio_encoder.")
        self.fill_tower(part(state, "base.htsat."))
        self.projection = filled(_ms_projection, part(state, "projection.")).to(self.device)

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        first, second, norm = self.projection.values()
        x = first(self.tower(batch)[:, None])
        return {self.name: norm(x + second(F.gelu(x)))}


class LaionAudio(_Clap):
    name = "clap-laion-audio"
    rate, seconds, hop = 48_000, 10, 480
    licence = "CC0"
    cost = 0.2
    weights = HubFile("630k-audioset-best.pt", *_LAION)
    megabytes = 1864
    proof = "random weights, against fadtk with laion-clap"

    def build(self, path: Path) -> None:
        state = {key.removeprefix("module."): value for key, value in read_checkpoint(path)["state_dict"].items()}
        self.fill_tower(part(state, "audio_branch."))
        self.projection = filled(
            lambda: nn.Sequential(nn.Linear(8 * self.width, 512), nn.ReLU(), nn.Linear(512, 512)),
            part(state, "audio_projection."),
        ).to(self.device)

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        # fadtk quantises the 16-bit samples again, to 32,767 steps and towards zero, so each loses one step.
        requantised = (batch * 32768 - batch.sign()) / 32767
        return {self.name: F.normalize(self.projection(self.tower(requantised)[:, None]), dim=-1)}


class LaionMusic(LaionAudio):
    name = "clap-laion-music"
    width, depths = 128, (2, 2, 12, 2)
    cost = 0.45
    weights = HubFile("music_audioset_epoch_15_esc_90.14.pt", *_LAION)
    megabytes = 2352
