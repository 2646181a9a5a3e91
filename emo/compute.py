"""The device, the precision that is fastest on it, and the care that it needs."""

import threading
from contextlib import AbstractContextManager, nullcontext

import torch

from emo.errors import EmoError

FRAGILE = ("mps",)  # two threads at once abort the process there, and long convolutions can come out wrong
_turn = threading.RLock()


def pick_device(name: str | None = None) -> torch.device:
    """The named device, or else CUDA, MPS or the CPU, whichever is there."""
    there = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [kind for kind, present in there.items() if present]
    kind, _, index = (name or usable[0]).partition(":")
    if kind not in usable or not (index or "0").isdigit():
        raise EmoError(f"there is no device {name!r} here; choose from {', '.join(usable)}")
    return torch.device(name or kind)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware computes in it, else float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def alone(device: torch.device) -> AbstractContextManager:
    """The context for all work on the device."""
    return _turn if device.type in FRAGILE else nullcontext()


def without_tf32() -> None:
    """CUDA convolves float32 with 10 bits by default, which is too few for the quiet bins of a spectrogram."""
    torch.backends.cudnn.allow_tf32 = False
