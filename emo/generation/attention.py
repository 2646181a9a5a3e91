"""Causal attention that is relative in both the count of notes and seconds."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from emo.generation.controls import HEAD


def speeds() -> Tensor:
    """(2, HEAD / 2): how fast each pair of channels turns, in radians a note and in radians a second."""
    out = torch.zeros(2, HEAD // 2)
    out[0, :12] = torch.logspace(0, -2.5, 12)
    out[1, 12:26] = 2 * math.pi / torch.logspace(math.log10(0.25), math.log10(60), 14)
    return out


class Attention:
    """One pass over some notes. `clock` is (batch, notes, 2) of index and onset."""

    def __init__(self, clock: Tensor, speeds: Tensor) -> None:
        angle = (clock[..., None] * speeds).sum(-2)[:, None]
        self.shape = clock.shape[:2]
        cos, sin = angle.cos(), angle.sin()
        self.cos, self.sin = torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1)

    def __call__(self, qkv: Tensor) -> Tensor:
        """(batch, notes, 3 * width) to (batch, notes, width)."""
        heads = int(qkv.shape[2]) // (3 * HEAD)
        qk, v = qkv.reshape(*self.shape, 3 * heads, HEAD).transpose(1, 2).split([2 * heads, heads], 1)
        turned = qk * self.cos + torch.cat(qk.split(HEAD // 2, -1)[::-1], -1) * self.sin
        q, k = turned.to(v.dtype).split(heads, 1)
        return self.mix(q, k, v).transpose(1, 2).reshape(*self.shape, heads * HEAD)

    def mix(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(q, k, v, is_causal=True)


class Remembering(Attention):
    """A pass that also sees earlier notes. `past` and `new` hold the keys and then the values of each layer in turn."""

    def __init__(self, clock: Tensor, speeds: Tensor, past: Sequence[Tensor], mask: Tensor) -> None:
        """`mask` is added to the scores of the past's slots and then of the new notes."""
        super().__init__(clock, speeds)
        self.past, self.mask, self.sizes = past, mask, [past[0].shape[2], clock.shape[1]]
        self.new: list[Tensor] = []

    def mix(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """The past is never joined to the new, since copying it would cost more than attending to it."""
        keys, values = self.past[len(self.new) : len(self.new) + 2]
        self.new += [k, v]
        scores = torch.cat([q @ keys.transpose(2, 3), q @ k.transpose(2, 3)], -1) * HEAD**-0.5 + self.mask
        old, new = scores.softmax(-1).split(self.sizes, -1)
        return old @ values + new @ v
