"""What the encoders that carry fadtk's names share: its way from a file to samples, and loading a network."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from math import gcd
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from emo.audio import Clip
from emo.encoders.base import Encoder

CROSSINGS, ROLLOFF, BETA = 64, 0.9475937167399596, 14.769656459379492  # fadtk's Kaiser-windowed sinc
Network = TypeVar("Network", bound=nn.Module)


@lru_cache(8)
def _low_pass(factor: int) -> np.ndarray:
    cutoff = ROLLOFF / factor
    half = int(CROSSINGS / cutoff)
    t = np.arange(-half, half + 1) * cutoff
    return (cutoff * np.sinc(t) * np.i0(BETA * np.sqrt(1 - (t / CROSSINGS) ** 2)) / np.i0(BETA)).astype(np.float32)


def converted(samples: np.ndarray, rate: int, target: int) -> np.ndarray:
    """The samples as fadtk reads them back from the 16-bit file that it writes at the encoder's rate."""
    from scipy.signal import resample_poly

    up, down = target // gcd(rate, target), rate // gcd(rate, target)
    result = resample_poly(samples, up, down, window=_low_pass(max(up, down)))
    result *= 32768
    np.floor(result, out=result).clip(-32768, 32767, out=result)
    result /= 32768
    return result


def cut(samples: np.ndarray, size: int, least: int = 1) -> list[np.ndarray]:
    """Consecutive windows. The last may be short, and is dropped if it has fewer than `least` samples."""
    return [samples[start : start + size] for start in range(0, len(samples) - least + 1, size)]


def slid(samples: np.ndarray, size: int, hop: int, count: int) -> list[np.ndarray]:
    """`count` overlapping windows, with silence after the clip's end. They are views of one array."""
    padded = np.pad(samples, (0, max(0, (count - 1) * hop + size - len(samples))))
    return [padded[i * hop : i * hop + size] for i in range(count)]


def part(state: Mapping[str, torch.Tensor], prefix: str) -> dict[str, torch.Tensor]:
    return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}


def without_weight_norm(state: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Each pair of `weight_g` and `weight_v` as the one weight that it stands for."""
    merged = {key: value for key, value in state.items() if not key.endswith(("weight_g", "weight_v"))}
    for key in (key[:-2] for key in state if key.endswith(("weight_g", "weight_v"))):
        length, direction = state[f"{key}_g"], state[f"{key}_v"]
        merged[key] = direction * (length / direction.square().sum_to_size(length.shape).sqrt())
    return merged


def filled(make: Callable[[], Network], state: Mapping[str, torch.Tensor]) -> Network:
    """The network on the CPU, with exactly these weights. It is made without any, so none can stay random."""
    with torch.device("meta"):
        network = make()
    network.load_state_dict({key: value.clone() for key, value in state.items()}, assign=True)  # off the mapped file
    return network.eval().requires_grad_(False)


class FadtkEncoder(Encoder):
    """An encoder whose rows are those of fadtk's model of the same name."""

    def samples(self, clip: Clip) -> np.ndarray:
        return converted(*clip.sound, self.rate)
