"""The Track tab."""

from collections.abc import Iterator
from pathlib import Path

import gradio as gr
import numpy as np

from emo.fad import Member
from emo.results import path_csv
from emo.tracking import GENRES, Live
from emo.ui import examples, look, sound
from emo.ui.jobs import Jobs, telling

ANY_GENRE = "All genres"
PEAKS = 600


def _wave(path: Path) -> dict:
    samples, _ = Member(path.name, path).clip().sound
    levels = np.array([part.std() for part in np.array_split(samples, PEAKS)], float)
    return {"url": sound.playable(path), "peaks": (levels / max(levels.max(), 1e-9)).round(2).tolist()}


def tab(jobs: Jobs) -> tuple[gr.File, gr.HTML]:
    """Returns the box that takes the song, and the view, which can ask for a piece with the same arc."""
    gr.Markdown("A Kernel Bayes' Filter follows a song's emotion twice a second. Click the curves to seek.")
    with gr.Row():
        with gr.Column(scale=1, min_width=290):
            file = sound.source("track")
            examples.buttons(jobs, examples.SONGS, file)
            genre = gr.Dropdown([ANY_GENRE, *GENRES], label="Genre model")
            smooth = gr.Checkbox(True, label="Smooth with hindsight")
            with gr.Accordion("Follow the microphone live", open=False):
                microphone = gr.Audio(
                    sources=["microphone"], streaming=True, show_label=False, elem_id="live-microphone"
                )
        with gr.Column(scale=3, min_width=300):
            view = look.view("track")
    listener = gr.State(time_to_live=3600)

    def track(path: str | None, chosen: str, hindsight: bool) -> Iterator[dict]:
        options = {"genre": None if chosen == ANY_GENRE else chosen, "smooth": hindsight, "baselines": True}
        for state in sound.results(path, lambda music: jobs.tracking(music, **options), _wave):
            yield state | ({"csv": path_csv(state["result"])} if "result" in state and not state["busy"] else {})

    def follow(chunk: tuple[int, np.ndarray] | None, live: Live | None) -> tuple:
        if chunk is None:
            return gr.skip(), gr.skip()
        live = live or jobs.ear.microphone()
        return {"file": "Microphone", "live": True, "result": live.feed(chunk[1], chunk[0])}, live

    changes, inputs = [file.change, genre.change, smooth.change], [file, genre, smooth]
    gr.on(changes, track, inputs, view, trigger_mode="always_last", **look.PRIVATE, **look.LISTENING)
    microphone.start_recording(lambda: None, None, listener, **look.PRIVATE)
    microphone.stream(
        telling(follow), [microphone, listener], [view, listener], stream_every=0.5, concurrency_limit=4, **look.PRIVATE
    )
    return file, view
