"""Three ways to put an emotion into the music: the paper's, and reimplementations of its two baselines."""

import numpy as np
import torch
from torch import Tensor, nn

from emo.affect import CENTRES, in_effect, quadrant_index
from emo.generation.attention import Cache, attend

ATTRIBUTES = 17


class Conditioning(nn.Module):
    """`forward` takes the music's embeddings, and the emotion where `known` is 1."""

    def heard(self, points: np.ndarray, wgt_q: float) -> np.ndarray:
        """The points that the music will sound like."""
        return points

    def control(self, points: np.ndarray, wgt_q: float) -> np.ndarray:
        """The `emotion` input for these points."""
        return self.heard(points, wgt_q)


class Paper(Conditioning):
    """Equations 2 and 3.

    `embd_q` is tied to `embd_va` at the quadrant centres. Both are linear, so Equation 2's weighted sum of the two is
    `embd_va` of the same weighted sum of the centre and the point, which `heard` gives.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embd_va = nn.Linear(2, width)
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)

    def heard(self, points: np.ndarray, wgt_q: float) -> np.ndarray:
        return in_effect(points, wgt_q)

    def forward(self, music: Tensor, emotion: Tensor, known: Tensor, turn: Tensor, cache: Cache | None) -> Tensor:
        embedded = self.embd_va(emotion) * known
        aligned = attend(torch.cat([self.query(embedded), self.key_value(music)], -1), turn, cache, 0)
        return music + embedded + self.out(aligned)


class MidiEmo(Conditioning):
    """Sulun et al. (2022): a linear embedding of the point, concatenated to every note's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embd_va, self.join = nn.Linear(2, width // 4), nn.Linear(width + width // 4, width, bias=False)
        self.join.weight.data[:, :width] = torch.eye(width)

    def forward(self, music: Tensor, emotion: Tensor, known: Tensor, turn: Tensor, cache: Cache | None) -> Tensor:
        return self.join(torch.cat([music, self.embd_va(emotion) * known], -1))


class EmoGen(Conditioning):
    """Kang et al. (2023): trained on the music's own binary attributes, played from one fixed vector a quadrant."""

    typical: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embd_attributes = nn.Linear(ATTRIBUTES, width)
        self.register_buffer("typical", torch.zeros(4, ATTRIBUTES))

    def heard(self, points: np.ndarray, wgt_q: float) -> np.ndarray:
        return CENTRES[quadrant_index(points)]

    def control(self, points: np.ndarray, wgt_q: float) -> np.ndarray:
        return self.typical.numpy()[quadrant_index(points)]

    def forward(self, music: Tensor, emotion: Tensor, known: Tensor, turn: Tensor, cache: Cache | None) -> Tensor:
        return music + self.embd_attributes(2 * emotion - 1) * known


CONDITIONINGS = {"paper": Paper, "midiemo": MidiEmo, "emogen": EmoGen}
