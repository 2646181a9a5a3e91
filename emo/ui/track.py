"""The Track tab. `track_routes` serves its ratings and its live microphone."""

from collections.abc import Iterator
from pathlib import Path

import gradio as gr
import numpy as np

from emo.audio import MAX_SECONDS
from emo.fad import Member
from emo.results import path_csv
from emo.tracking import GENRES
from emo.ui import examples, look, rated, sound
from emo.ui.jobs import Jobs
from emo.ui.microphones import MOST_CHUNK_BYTES
from emo.ui.track_routes import MOST_RATINGS_BYTES

ANY_GENRE = "All genres"
PEAKS = 600


def waveform(path: Path) -> list[float]:
    """At most PEAKS levels from 0 to 1. Tracking has left them in the cache, so the song is not decoded again."""
    levels = Member(path.name, path).clip().levels
    peaks = np.array([part.mean() for part in np.array_split(levels, min(PEAKS, len(levels)))], float)
    return (peaks / peaks.max()).round(2).tolist()


def tab(jobs: Jobs) -> tuple[gr.File, gr.HTML]:
    """Returns the box that takes the song, and the view, which can ask for a piece with the same arc."""
    clips = rated.clips()
    limits = {"chunkBytes": MOST_CHUNK_BYTES, "ratingsBytes": MOST_RATINGS_BYTES, "seconds": MAX_SECONDS}
    gr.Markdown("A Kernel Bayes' Filter follows a song's emotion twice a second. Click the curves to seek.")
    with gr.Row():
        with gr.Column(scale=1, min_width=290):
            file = sound.source("track")
            examples.buttons(jobs, examples.SONGS, examples.song, file)
            if clips:
                rated.chooser(clips, file)
            genre = gr.Dropdown([ANY_GENRE, *GENRES], label="Genre model")
            smooth = gr.Checkbox(True, label="Smooth with hindsight")
        with gr.Column(scale=3, min_width=300):
            view = look.view("track", limits=limits)

    def extras(path: Path) -> dict:
        return {"url": sound.playable(path), "peaks": waveform(path), "ratings": rated.ratings_of(path, clips)}

    def track(path: str | None, chosen: str, hindsight: bool) -> Iterator[dict]:
        options = {"genre": None if chosen == ANY_GENRE else chosen, "smooth": hindsight, "baselines": True}
        for state in sound.results(path, lambda music: jobs.tracking(music, None, **options), extras):
            yield state | ({"csv": path_csv(state["result"])} if "result" in state and not state["busy"] else {})

    sound.follow([file, genre, smooth], track, view)
    return file, view
