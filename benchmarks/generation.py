"""The sampler against transformers' `generate` on a decoder of equal size, whose weights do not affect its time."""

import numpy as np
import torch
from rig import timed
from transformers import GPT2Config, GPT2LMHeadModel

from emo import Studio
from emo.affect import CENTRES
from emo.generation import library
from emo.generation.model import Model
from emo.paths import checkpoint
from emo.studies.markdown import table

TOKENS_A_NOTE = 4  # position, pitch, length and velocity, as event models write them
TOKENS = 1024


def peer() -> tuple[int, float]:
    """Its parameters, and its tokens a second without guidance at its best number of threads."""
    config = GPT2Config(vocab_size=400, n_positions=TOKENS + 1, n_embd=256, n_layer=4, n_head=4, eos_token_id=None)
    config.bos_token_id = None
    model, start = GPT2LMHeadModel(config).eval(), torch.zeros(1, 1, dtype=torch.long)
    times = []
    for threads in (1, 1, 2, 2):
        torch.set_num_threads(threads)
        times.append(timed(model.generate, start, do_sample=True, max_new_tokens=TOKENS, pad_token_id=1))
    return model.num_parameters(), TOKENS / min(times)


def main() -> None:
    studio, rows = Studio(), []
    for name in ("piano", "band"):
        settings = [{"valence": v, "arousal": a, "seed": n, "model": name} for n, (v, a) in enumerate([*CENTRES] * 3)]
        notes = sum(len(studio.generate(**each).notes) for each in settings)
        times = [timed(studio.generate, **each) for each in settings]
        size = sum(weights.numel() for weights in Model.load(checkpoint(library.model_file(name))).parameters())
        rows.append([f"Emo, {name}", size / 1e6, round(notes / sum(times)), np.median(times), max(times)])
    size, rate = peer()
    rows.append([f"transformers, at {rate:.0f} tokens a second", size / 1e6, round(rate / TOKENS_A_NOTE), "", ""])
    print(table(["Sampler", "Million parameters", "Notes a second", "A 30 s piece, median s", "Slowest s"], rows))


if __name__ == "__main__":
    main()
