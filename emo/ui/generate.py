"""The Generate tab. `assets/js/stage.js` is the instrument, and `routes` serves it."""

import gradio as gr

from emo.generation import library, requests
from emo.ui import bank, examples, look

LABELS = {
    "piano": "Piano",
    "band": "Band",
    "midiemo": "Piano, MIDIEmo's conditioning",
    "emogen": "Piano, EmoGen's conditioning",
}


def tab() -> gr.HTML:
    models = {name: {"label": LABELS.get(name, name), **library.config(name)} for name in library.names()}
    limits = {"least": requests.MIN_SECONDS, "most": requests.MAX_SECONDS, "seed": requests.MAX_SEED}
    return look.view("stage", models=models, banks=bank.LAYOUTS, arcs=examples.ARCS, limits=limits)
