"""One-click examples. The generator makes each from the first seeds, so they are always the same."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence

import gradio as gr
import numpy as np

from emo.affect import MOODS
from emo.generation import exports
from emo.ui import files
from emo.ui.jobs import Jobs, telling
from emo.ui.look import PRIVATE

ARCS = {  # rows of the share of the piece, valence and arousal
    "Calm to storm": [[0, 0.6, -0.7], [0.25, 0.6, -0.7], [0.75, -0.7, 0.85], [1, -0.7, 0.85]],
    "Grief to joy": [[0, -0.7, -0.7], [0.25, -0.7, -0.7], [0.75, 0.75, 0.75], [1, 0.75, 0.75]],
    "Round the plane": [[0, 0.6, -0.6], [0.3, 0.7, 0.7], [0.6, -0.7, 0.7], [0.9, -0.6, -0.6], [1, -0.6, -0.6]],
}
_CORNERS = ((0.9, 0.9), (-0.9, 0.9), (-0.9, -0.6), (0.9, -0.6))  # any stiller, and too few notes tell the mode
POINTS = {
    mood.capitalize(): {"valence": valence, "arousal": arousal, "wgt_q": 0, "seconds": 120}
    for mood, (valence, arousal) in zip(MOODS, _CORNERS, strict=True)
}
SONGS = {name: {"path": (np.array(arc) * [60, 1, 1]).tolist(), "seconds": 60} for name, arc in ARCS.items()}
SET_SIZE, SET_SECONDS = 8, 12
MEDLEY_SIZE, MEDLEY_SECONDS = 4, 8
PREFIX = "generated-"


async def song(jobs: Jobs, name: str) -> np.ndarray:
    return (await jobs.generate(seed=0, **SONGS[name])).notes


async def medley(jobs: Jobs, mood: str) -> np.ndarray:
    """The openings of several pieces, since one piece may linger on chords of the other mode."""
    openings = []
    for seed in range(MEDLEY_SIZE):
        notes = (await jobs.generate(seed=seed, until=MEDLEY_SECONDS, **POINTS[mood])).notes
        notes["length"] = np.minimum(notes["length"], MEDLEY_SECONDS + 0.1 - notes["start"])
        notes["start"] += seed * MEDLEY_SECONDS
        openings.append(notes)
    return np.concatenate(openings)


def buttons(jobs: Jobs, names: Iterable[str], make: Callable[[Jobs, str], Awaitable], target: gr.File) -> None:
    """A row of buttons, each of which puts the notes that `make` gives in the target, as audio."""

    def add(name: str) -> None:
        async def example() -> str:
            return files.write(f"{name}.wav", await asyncio.to_thread(exports.wav, await make(jobs, name)))

        gr.Button(name, size="sm", min_width=70).click(telling(example), None, target, **PRIVATE)

    with gr.Row(elem_classes="examples"):
        for name in names:
            add(name)


async def pieces(jobs: Jobs, mood: str, seeds: Sequence[int | None]) -> list[str]:
    """MIDI files of that mood. Like the references' clips, they are excerpts with no ending."""
    takes = [await jobs.generate(seed=seed, until=SET_SECONDS, **POINTS[mood]) for seed in seeds]
    return [files.write(f"{PREFIX}{take.name}.mid", await asyncio.to_thread(take.midi)) for take in takes]
