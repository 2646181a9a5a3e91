"""The page: four tabs, and the ways in which they feed each other."""

import re
from typing import Any

import gradio as gr

from emo.errors import EmoError
from emo.generation import exports
from emo.ui import api, compare, files, generate, look, recognise, track
from emo.ui.jobs import Jobs, telling
from emo.ui.routes import sent_notes

MOST_QUEUED = 32


def build(jobs: Jobs) -> gr.Blocks:
    with gr.Blocks(title="Emo", analytics_enabled=False, fill_width=True) as page:
        api.endpoints(jobs)  # first, so that no private listener takes one of their names
        dots = "".join(f'<i style="background:{look.COLOURS[q]}"></i>' for q in (1, 0, 2, 3))
        gr.HTML(f'<header class="brand"><span>{dots}</span><h1>Emo</h1><p>emotion in music</p></header>')
        with gr.Tabs() as tabs:
            with gr.Tab("Generate", id="generate"):
                stage = generate.tab()
            with gr.Tab("Recognise", id="recognise") as second:
                heard = recognise.tab(jobs, second)
            with gr.Tab("Track", id="track"):
                tracked, curves = track.tab(jobs)
            with gr.Tab("Compare", id="compare"):
                a, b = compare.tab(jobs)

        def send(first: list[str] | None, other: list[str] | None, event: gr.EventData) -> dict[Any, Any]:
            """A take from the stage goes to another tab as a file."""
            to, name, played = (getattr(event, key, None) for key in ("to", "name", "played"))
            if to not in ("recognise", "track", "a", "b") or not re.fullmatch(r"[\w-]{1,90}", str(name)):
                raise EmoError("not a valid take")
            if to in ("a", "b"):
                file = files.write(f"{name}.mid", exports.midi(sent_notes(played), 0))
                box, there = (a, first) if to == "a" else (b, other)
                return {box: [*(there or []), file], tabs: gr.Tabs(selected="compare")}
            file = files.write(f"{name}.wav", exports.wav(sent_notes(played)))
            return {heard if to == "recognise" else tracked: file, tabs: gr.Tabs(selected=to)}

        stage.select(telling(send), [a, b], [heard, tracked, a, b, tabs], **look.PRIVATE)
        curves.select(lambda: gr.Tabs(selected="generate"), None, tabs, **look.PRIVATE, queue=False)
    return page.queue(max_size=MOST_QUEUED)
