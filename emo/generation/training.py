"""The training loop, which can be stopped at any time and goes on from its last save."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from emo import stored
from emo.compute import fast_dtype
from emo.generation.batches import Windows
from emo.generation.model import Model
from emo.progress import Progress

SAVE_SECONDS = 60
WARM_UP = 20


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float  # the peak learning rate
    floor: float = 0.0  # the share of it that is left at the end
    hold: float = 0.0  # the share of the steps before it starts to fall
    batch: int = 12

    def at(self, step: int) -> float:
        falling = min(1, (1 - step / self.steps) / (1 - self.hold))
        return self.rate * min(1, (step + 1) / WARM_UP) * (self.floor + (1 - self.floor) * falling)


def _optimisers(model: Model) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, and Adam for the embeddings and the outputs."""
    hidden = [p for name, p in model.named_parameters() if name.startswith(("blocks", "mixers"))]
    rest = [p for name, p in model.named_parameters() if not name.startswith(("blocks", "mixers"))]
    return [
        torch.optim.Muon(hidden, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]


def _save(path: Path, model: Model, optimisers: list[torch.optim.Optimizer], step: int) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
    stored.save(path, "training", {name: t.detach().cpu().numpy() for name, t in tensors.items()}, {"step": step})


def _restore(path: Path, model: Model, optimisers: list[torch.optim.Optimizer]) -> int:
    arrays, info = stored.load(path, "training")

    def under(prefix: str) -> Mapping[str, torch.Tensor]:
        return {name.removeprefix(prefix): torch.tensor(a) for name, a in arrays.items() if name.startswith(prefix)}

    model.load_state_dict(under("model/"))
    for number, optimiser in enumerate(optimisers):
        state = {index: under(f"{number}/{index}/") for index in range(len(optimiser.param_groups[0]["params"]))}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return info["step"]


@contextmanager
def _precision(device: torch.device) -> Iterator[None]:
    """In bfloat16 on a CPU, plain attention is three times as fast as the fused kernel."""
    reduced = fast_dtype(device) == torch.bfloat16
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
    kernel = sdpa_kernel(SDPBackend.MATH) if reduced and device.type == "cpu" else nullcontext()
    with torch.autocast(device.type, torch.bfloat16, enabled=reduced), kernel:
        yield


def fit(model: Model, windows: Windows, schedule: Schedule, state: Path, progress: Progress) -> None:
    """Train in place, on the model's device. Each step's batch depends on the step's number alone."""
    device, optimisers = model.notes.device, _optimisers(model)
    first = _restore(state, model, optimisers) if state.exists() else 0
    saved = time.monotonic()
    for step in range(first, schedule.steps):
        batch = windows.batch(np.random.default_rng([schedule.steps, step]), schedule.batch, device)
        with _precision(device):
            loss = model.losses(*batch).sum()
        model.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.at(step)
            optimiser.step()
        if time.monotonic() - saved > SAVE_SECONDS:
            _save(state, model, optimisers, step + 1)
            saved = time.monotonic()
        progress((step + 1) / schedule.steps, f"Step {step + 1}: {loss.item():.2f} nats a note")


def held_out_loss(model: Model, windows: Windows, batches: int = 8) -> float:
    rng, device = np.random.default_rng(0), model.notes.device
    with torch.no_grad(), _precision(device):
        return float(np.mean([model.losses(*windows.batch(rng, 12, device)).sum().item() for _ in range(batches)]))
