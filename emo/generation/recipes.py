"""What each shipped generator is trained on and from, and training on a user's own files."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from emo.errors import EmoError, integer
from emo.generation import corpus, judge, training
from emo.generation.batches import Windows
from emo.generation.controls import Config
from emo.generation.library import model_file
from emo.generation.model import Model
from emo.generation.training import Schedule
from emo.paths import checkpoint, home_dir
from emo.progress import Progress, quiet


@dataclass(frozen=True)
class Recipe:
    config: Config
    base: str | None  # the generator whose weights it starts from
    shares: Mapping[str, float]
    schedule: Schedule
    timed: bool = False  # see `Windows`


_ALL = {"emopia": 5, "pop1k7": 42, "pop909": 25, "pianist8": 15, "vgmidi": 10, "vgmidi-rated": 3}
_TUNING = {"emopia": 55, "pop1k7": 22, "pop909": 5, "pianist8": 12, "vgmidi-rated": 6}
_TUNE = Schedule(350, 7e-4)
RECIPES = {
    "primer": Recipe(Config(), None, _ALL, Schedule(3400, 3e-3, floor=0.15, hold=0.3)),
    "backbone": Recipe(Config(), "primer", _ALL, Schedule(6000, 1.8e-3, floor=0.1, hold=0.2, batch=20)),
    "piano": Recipe(Config(), "backbone", _TUNING, _TUNE, timed=True),
    "midiemo": Recipe(Config("midiemo"), "backbone", _TUNING, _TUNE, timed=True),
    "emogen": Recipe(Config("emogen"), "backbone", _TUNING, _TUNE, timed=True),
    "band": Recipe(Config(band=True, context=384), "primer", {"lakh": 1}, Schedule(2600, 2.5e-3, hold=0.3)),
}


def _start(recipe: Recipe) -> Model:
    """The base's weights, but for a conditioning of another kind."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        model = Model(recipe.config)
    if recipe.base:
        base = Model.load(checkpoint(model_file(recipe.base)))
        if base.config.conditioning != recipe.config.conditioning:
            base.conditioning = model.conditioning
        model.load_state_dict(base.state_dict())
    return model


def train(
    name: str,
    device: torch.device,
    labels: Path | None = None,
    base: str = "piano",
    steps: int | None = None,
    progress: Progress = quiet,
) -> dict[str, Any]:
    """Train one of RECIPES, or tune `base` on the files in `labels`. Installs the model, and returns its card."""
    target = home_dir() / model_file(name)
    if target.exists():
        raise EmoError(f"{target} exists already; move it away or choose another name")
    if labels:
        config = Model.load(checkpoint(model_file(base))).config
        if config.conditioning == "emogen":
            raise EmoError("emogen takes no valence and arousal, so it cannot be tuned on them")
        data = corpus.own(labels, config.band)
        passes = sum(len(piece.notes) for piece in data.pieces) * 4 // (config.context * _TUNE.batch)
        recipe = Recipe(config, base, {data.pieces[0].style: 1}, replace(_TUNE, steps=max(passes, 30)))
    elif name in RECIPES:
        recipe = RECIPES[name]
        if recipe.base and not checkpoint(model_file(recipe.base)).exists():
            train(recipe.base, device, progress=progress)
        data = corpus.band(progress) if recipe.config.band else corpus.piano(progress)
    else:
        raise EmoError(f"{name} is none of {', '.join(RECIPES)}; to train a model of your own, give a CSV of labels")
    if steps is not None:
        recipe = replace(recipe, schedule=replace(recipe.schedule, steps=integer("steps", steps, 1, 10**8)))

    model = _start(recipe)
    if recipe.config.conditioning == "emogen":
        model.conditioning.typical = torch.tensor(data.typical, dtype=torch.float32)
    parts = [[piece for piece in data.pieces if piece.held_out == held] for held in (False, True)]
    run = hashlib.sha256(repr(recipe).encode() + (labels.read_bytes() if labels else b"")).hexdigest()[:12]
    state = home_dir() / "training" / f"{name}-{run}.safetensors"
    training.fit(
        model.to(device),
        Windows(parts[0], recipe.shares, recipe.config, recipe.timed),
        recipe.schedule,
        state,
        progress,
    )
    loss = training.held_out_loss(model, Windows(parts[1], recipe.shares, recipe.config)) if parts[1] else None
    card = {"base": recipe.base, "steps": recipe.schedule.steps, "shares": recipe.shares, "held_out_loss": loss}
    model.save(target, card)
    state.unlink(missing_ok=True)
    return card | {"file": str(target)}


def fit_judge(progress: Progress = quiet) -> None:
    """Fit the judge on EMOPIA's training clips, and install it."""
    clips = [(notes, clip.quadrant) for clip, notes in corpus.emopia_notes(progress) if clip.split == "train"]
    fitted = judge.Judge.fit([notes for notes, _ in clips], np.array([quadrant for _, quadrant in clips]))
    fitted.save(home_dir() / judge.FILE)
