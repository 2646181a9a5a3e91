"""The Recognise tab."""

from collections.abc import Iterator
from pathlib import Path

import gradio as gr

from emo.ui import charts, examples, look, sound
from emo.ui.jobs import Jobs


def tab(jobs: Jobs, page: gr.Tab) -> gr.File:
    """Returns the box that takes the audio."""
    gr.Markdown("Give it a song, and see where each encoder hears it and how far they agree.")
    with gr.Row():
        with gr.Column(scale=1, min_width=290):
            file = sound.source("recognise")
            examples.buttons(jobs, examples.POINTS, examples.medley, file)
            with gr.Accordion("Encoders", open=False):
                encoders = look.encoder_choice(jobs.studio.encoders(), heads=True)
        with gr.Column(scale=3, min_width=300):
            view = look.view("recognise")
    with gr.Accordion("How well each encoder and layer does (the paper's Figure 1)", open=False) as benchmark:
        bars, layers, missing = gr.Plot(show_label=False), gr.Plot(show_label=False), gr.Markdown()
    with gr.Accordion("The state of each encoder", open=False) as states:
        table = gr.Dataframe(show_label=False, wrap=True, interactive=False)

    def recognise(path: str | None, chosen: list[str]) -> Iterator[dict]:
        yield from sound.results(path, lambda music: jobs.recognizing(music, chosen), _playable)

    def state() -> dict:
        columns = {"Encoder": "name", "State": "state", "Head": "head", "Licence": "licence", "Fault": "fault"}
        rows = [row | {"head": "yes" if row["head"] else "no"} for row in jobs.studio.encoders()]
        return {"headers": list(columns), "data": [[row[key] or "" for key in columns.values()] for row in rows]}

    sound.follow([file, encoders], recognise, view)
    benchmark.expand(charts.figure1, None, [bars, layers, missing], **look.PRIVATE)
    gr.on([states.expand, page.select], state, None, table, **look.PRIVATE)
    return file


def _playable(path: Path) -> dict:
    return {"url": sound.playable(path)}
