"""The theme, the quadrants' colours, and the parts that the tabs share."""

import json
from typing import Any

import gradio as gr

from emo.affect import MOODS
from emo.studio import Result

COLOURS = ("#E69F00", "#D55E00", "#0072B2", "#009E73")  # Q1 to Q4, from Okabe and Ito's colour-blind-safe set
PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
LISTENING: dict[str, Any] = {"concurrency_id": "listening", "concurrency_limit": 2}
COMPARING: dict[str, Any] = {"concurrency_id": "comparing", "concurrency_limit": 1}


def theme() -> gr.themes.Base:
    """Ink on paper, so that colour is left to mean an emotion."""
    return gr.themes.Base(
        primary_hue="stone",
        neutral_hue="stone",
        radius_size="lg",
        font=["system-ui", "sans-serif"],
        font_mono=["monospace"],
    ).set(
        body_background_fill="#faf8f4",
        body_background_fill_dark="#121110",
        block_background_fill_dark="#1c1a18",
        body_text_color_subdued="#6b645d",
        body_text_color_subdued_dark="#a8a29e",
        button_primary_background_fill="*body_text_color",
        button_primary_background_fill_dark="*body_text_color",
        button_primary_background_fill_hover="#57534e",
        button_primary_background_fill_hover_dark="#d6d3d1",
        button_primary_text_color_dark="#121110",
        button_primary_text_color_hover_dark="#121110",
        color_accent="#78716c",
    )


def view(script: str, elem_id: str | None = None, **config: Any) -> gr.HTML:
    """A component that `assets/js/<script>.js` draws. What it tells Python comes as a `select` event."""
    config |= {"colours": COLOURS, "moods": MOODS}
    load = (
        f"import(new URL('emo/assets/js/view.js', document.baseURI)).then(module => module.mount('{script}', "
        f"{json.dumps(config)}, element, props, watch, data => trigger('select', data), upload))"
    )
    return gr.HTML(None, html_template="", js_on_load=load, apply_default_css=False, elem_id=elem_id or script)


def encoder_choice(rows: list[Result], heads: bool) -> gr.CheckboxGroup:
    """Each encoder with its cost. With `heads`, also how much it hears in recognition, and whether it lacks a head."""

    def label(row: Result) -> str:
        notes = [f"{60 * row['cost']:.2g} s/min" if row["cost"] < 1 else f"{row['cost']:.2g} min/min"]
        notes += [f"{row['megabytes']} MB to download"] if row["state"] == "not downloaded" else []
        notes += [f"hears only {row['hears']:g} s"] if heads and row["hears"] else []
        notes += [f"no head: run emo fit {row['name']}"] if heads and not row["head"] else []
        return f"{row['name']} ({'; '.join(notes)})"

    return gr.CheckboxGroup(
        [(label(row), row["name"]) for row in rows],
        value=[row["name"] for row in rows if row["default"]],
        label="Encoders",
        info="The cost is one core's time for a minute of sound.",
    )
