"""The Generate tab. `assets/js/stage.js` is the instrument, and `routes` serves it."""

import warnings

import gradio as gr

from emo.errors import EmoError
from emo.generation import library, requests
from emo.ui import bank, examples, look

LABELS = {
    "piano": "Piano",
    "band": "Band",
    "midiemo": "Piano, MIDIEmo's conditioning",
    "emogen": "Piano, EmoGen's conditioning",
}


def tab() -> gr.HTML:
    models = {}
    for name in library.names():
        try:
            models[name] = {"label": LABELS.get(name, name), **library.config(name)}
        except EmoError as error:
            warnings.warn(str(error), stacklevel=1)
    limits = {"least": requests.MIN_SECONDS, "most": requests.MAX_SECONDS, "seed": requests.MAX_SEED}
    return look.view("stage", models=models, banks=bank.LAYOUTS, arcs=examples.ARCS, limits=limits)
