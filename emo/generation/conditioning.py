"""Three ways to put an emotion into the music: the paper's, and reimplementations of its two baselines.

Each `forward` takes the music's embeddings, and the emotion where `known` is 1.
"""

import torch
from torch import Tensor, nn

from emo.generation.attention import Attention

ATTRIBUTES = 17


class Paper(nn.Module):
    """Equations 2 and 3.

    `embd_q` is tied to `embd_va` at the quadrant centres. Both are linear, so Equation 2's weighted sum of the two is
    `embd_va` of the same weighted sum of the centre and the point, which `Generator.heard` gives.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embd_va = nn.Linear(2, width)
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)

    def forward(self, music: Tensor, emotion: Tensor, known: Tensor, attend: Attention) -> Tensor:
        embedded = self.embd_va(emotion) * known
        aligned = attend(torch.cat([self.query(embedded), self.key_value(music)], -1))
        return music + embedded + self.out(aligned)


class MidiEmo(nn.Module):
    """Sulun et al. (2022): a linear embedding of the point, concatenated to every note's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embd_va, self.join = nn.Linear(2, width // 4), nn.Linear(width + width // 4, width, bias=False)
        self.join.weight.data[:, :width] = torch.eye(width)

    def forward(self, music: Tensor, emotion: Tensor, known: Tensor, attend: Attention) -> Tensor:
        return self.join(torch.cat([music, self.embd_va(emotion) * known], -1))


class EmoGen(nn.Module):
    """Kang et al. (2023): trained on the music's own binary attributes, played from one fixed vector a quadrant."""

    typical: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embd_attributes = nn.Linear(ATTRIBUTES, width)
        self.register_buffer("typical", torch.zeros(4, ATTRIBUTES))

    def forward(self, music: Tensor, emotion: Tensor, known: Tensor, attend: Attention) -> Tensor:
        return music + self.embd_attributes(2 * emotion - 1) * known


CONDITIONINGS = {"paper": Paper, "midiemo": MidiEmo, "emogen": EmoGen}
