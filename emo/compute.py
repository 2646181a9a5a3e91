"""The device, and the precision that is fastest on it."""

import torch

from emo.errors import EmoError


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
