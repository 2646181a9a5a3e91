"""The stored results of Figure 1 as charts."""

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from emo import studies

_INK = "#8a837c"  # legible on both themes
_SHADES = ("#CC79A7", "#56B4E9", _INK)  # none of them a quadrant's


def _panels(metrics: dict[str, str], title: str) -> go.Figure:
    figure = make_subplots(1, len(metrics), subplot_titles=list(metrics.values()), horizontal_spacing=0.035)
    clear = "rgba(0,0,0,0)"
    figure.update_layout(title=title, height=380, paper_bgcolor=clear, plot_bgcolor=clear, font_color=_INK)
    figure.update_annotations(font_size=13)
    return figure.update_xaxes(showgrid=False, zeroline=False).update_yaxes(gridcolor="rgba(138,131,124,0.25)")


def _label(name: str, variant: dict) -> str:
    return f"{name} ({variant['listens']:g} s)" if variant["listens"] else name


def _note(study: dict) -> str:
    sentences = []
    brief = [variant for variant in study["variants"] if variant["listens"] and variant["layer"] is None]
    if names := ", ".join(_label(variant["name"], variant) for variant in brief):
        sentences.append(f"These hear only a few seconds of each clip, so the charts may understate them: {names}.")
    if missing := ", ".join(study["not_measured"]):
        sentences.append(f"Not measured: {missing}. `emo study figure1` adds those that are downloaded.")
    return "\n\n".join(sentences)


def figure1() -> tuple[go.Figure, go.Figure, str]:
    """Each encoder, each layer, and a note of which encoders hear little or have no figures."""
    study = studies.stored("figure1")
    whole = [variant for variant in study["variants"] if variant["layer"] is None]
    layered = [variant for variant in study["variants"] if variant["layer"] is not None]
    families = {variant["family"]: _label(variant["family"], variant) for variant in layered}
    bars, curves = _panels(study["metrics"], "Encoders"), _panels(study["metrics"], "Layers")
    for column, metric in enumerate(study["metrics"], 1):
        for shade, dash, model in zip(_SHADES, ("solid", "dot"), study["models"], strict=False):
            place = {"row": 1, "col": column, "showlegend": column == 1}
            names, values = [_label(v["name"], v) for v in whole], [v[model][metric] for v in whole]
            bars.add_bar(x=names, y=values, name=model.upper(), legendgroup=model, marker_color=shade, **place)
            for number, (family, label) in enumerate(families.items()):
                own = sorted((v["layer"], v[model][metric]) for v in layered if v["family"] == family)
                name, line = f"{label}, {model.upper()}", {"color": _SHADES[number % len(_SHADES)], "dash": dash}
                x, y = zip(*own, strict=True)
                curves.add_scatter(x=x, y=y, name=name, legendgroup=name, line=line, mode="lines", **place)
    return bars, curves, _note(study)
