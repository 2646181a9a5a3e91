"""Causal attention that is relative in both the count of notes and seconds, with a key/value cache."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

HEAD = 64


def speeds() -> Tensor:
    """(2, HEAD / 2): how fast each pair of channels turns, in radians a note and in radians a second."""
    out = torch.zeros(2, HEAD // 2)
    out[0, :12] = torch.logspace(0, -2.5, 12)
    out[1, 12:26] = 2 * math.pi / torch.logspace(math.log10(0.25), math.log10(60), 14)
    return out


def turns(clock: Tensor, speeds: Tensor) -> Tensor:
    """From (batch, notes, 2) of index and onset: the factors of the rotation, (2, batch, 1, notes, HEAD)."""
    angle = (clock[..., None] * speeds).sum(-2)[:, None]
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1)])


class Cache:
    """The keys and values so far. It takes any number of notes while it is empty, and one at a time after that."""

    def __init__(self, layers: int, batch: int, width: int, context: int) -> None:
        self.layers = list(torch.empty(layers, batch, 2 * width // HEAD, context, HEAD))
        self.length = 0

    def keep(self, rows: Tensor) -> None:
        self.layers = [layer[rows] for layer in self.layers]

    def extended(self, layer: int, new: Tensor) -> Tensor:
        so_far = self.layers[layer][:, :, : self.length + new.shape[2]]
        so_far[:, :, self.length :] = new
        return so_far


def attend(qkv: Tensor, turn: Tensor, cache: Cache | None, layer: int) -> Tensor:
    """(batch, notes, 3 * width) to (batch, notes, width)."""
    batch, notes, channels = qkv.shape
    heads = channels // (3 * HEAD)
    qk, v = qkv.view(batch, notes, -1, HEAD).transpose(1, 2).split([2 * heads, heads], 1)
    q, k = torch.addcmul(qk * turn[0], qk.roll(HEAD // 2, -1), turn[1]).to(v.dtype).chunk(2, 1)
    if cache is not None:
        k, v = cache.extended(layer, torch.cat([k, v], 1)).chunk(2, 1)
    return F.scaled_dot_product_attention(q, k, v, is_causal=notes > 1).transpose(1, 2).reshape(batch, notes, -1)
