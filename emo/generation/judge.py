"""The judge of generated emotion: small convolutional networks on the raw piano roll, fitted on real EMOPIA.

It shares neither features nor weights with the labeller of the training data.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from emo import stored
from emo.affect import CENTRES

FPS, CROP, MEMBERS = 4, 48, 3
FILE = "judge/emopia.safetensors"


def roll(notes: np.ndarray) -> Tensor:
    """(2, frames, 96 pitches from C0): the velocity of onsets, and what sounds."""
    first = (notes["start"] * FPS).astype(int)
    last = ((notes["start"] + np.minimum(notes["length"], 1.5)) * FPS).astype(int) + 1
    image, pitch = np.zeros((2, last.max() + 1, 96), np.float32), np.clip(notes["pitch"] - 12, 0, 95)
    np.add.at(image[0], (first, pitch), (notes["velocity"] / 64) ** 2)
    np.add.at(image[1], (first, pitch), 1)
    np.add.at(image[1], (last, pitch), -1)
    image[1] = image[1].cumsum(0) > 0
    return torch.from_numpy(image[:, : max(first.max() + 1, 8)])


class _Network(nn.Module):
    """One branch sees octaves over time. The other sees pitch classes, in every transposition alike."""

    def __init__(self) -> None:
        super().__init__()
        self.texture, self.harmony = nn.Conv1d(16, 24, 5), nn.Linear(24, 24)
        self.out = nn.Sequential(nn.BatchNorm1d(72), nn.Dropout(0.2), nn.Linear(72, 2))

    def forward(self, rolls: Tensor) -> Tensor:
        octaves = rolls.unflatten(-1, (8, 12))
        texture = self.texture(octaves.sum(-1).log1p().mT.flatten(1, 2)).relu().mean(-1)
        registers = torch.stack([octaves[:, 1, :, :4].sum(-2), octaves[:, 1, :, 4:].sum(-2)], -2)
        classes = F.normalize(registers.unfold(1, 4, 2).sum(-1), dim=-1)
        turned = torch.stack([classes.roll(step, -1).flatten(-2) for step in range(12)], 1)
        harmony = self.harmony(turned).relu().mean(2)
        return self.out(torch.cat([texture, harmony.amax(1), harmony.mean(1)], -1))


class Judge(nn.ModuleList):
    def __init__(self) -> None:
        super().__init__(_Network() for _ in range(MEMBERS))

    @torch.no_grad()
    def points(self, pieces: Sequence[np.ndarray]) -> np.ndarray:
        """The log-odds of positive valence and of high arousal, for each piece."""
        self.eval()
        return np.array([np.mean([net(image[None])[0].numpy() for net in self], 0) for image in map(roll, pieces)])

    @classmethod
    def fit(cls, pieces: Sequence[np.ndarray], quadrants: np.ndarray, steps: int = 500) -> "Judge":
        rolls = [image.repeat(1, -(-CROP // image.shape[1]), 1) for image in map(roll, pieces)]
        targets, rng = torch.tensor(CENTRES[quadrants] > 0).float(), np.random.default_rng(0)
        odds = 1 / np.bincount(quadrants)[quadrants]
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            judge = cls()
            optimiser = torch.optim.AdamW(judge.parameters(), weight_decay=0.1)
            for step in range(steps):
                chosen = rng.choice(len(rolls), 48, p=odds / odds.sum())
                starts = [rng.integers(rolls[i].shape[1] - CROP + 1) for i in chosen]
                batch = torch.stack([rolls[i][:, s : s + CROP] for i, s in zip(chosen, starts, strict=True)])
                optimiser.param_groups[0]["lr"] = 0.01 * (1 - step / steps)
                optimiser.zero_grad()
                torch.stack(
                    [F.binary_cross_entropy_with_logits(n(batch), targets[chosen]) for n in judge]
                ).sum().backward()
                optimiser.step()
        return judge

    def save(self, path: Path) -> None:
        stored.save(path, "judge", {name: tensor.numpy() for name, tensor in self.state_dict().items()}, {})

    @classmethod
    def load(cls, path: Path) -> "Judge":
        judge = cls()
        judge.load_state_dict({name: torch.tensor(array) for name, array in stored.load(path, "judge")[0].items()})
        return judge
