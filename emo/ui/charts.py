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


def figure1() -> tuple[go.Figure, go.Figure, str]:
    """Each encoder, each layer, and which encoders have no figures."""
    study = studies.stored("figure1")
    whole = [variant for variant in study["variants"] if variant["layer"] is None]
    layered = [variant for variant in study["variants"] if variant["layer"] is not None]
    bars, curves = _panels(study["metrics"], "Encoders"), _panels(study["metrics"], "Layers")
    for column, metric in enumerate(study["metrics"], 1):
        for shade, dash, model in zip(_SHADES, ("solid", "dot"), study["models"], strict=False):
            place = {"row": 1, "col": column, "showlegend": column == 1}
            names, values = [v["name"] for v in whole], [v[model][metric] for v in whole]
            bars.add_bar(x=names, y=values, name=model.upper(), legendgroup=model, marker_color=shade, **place)
            for number, family in enumerate(dict.fromkeys(variant["family"] for variant in layered)):
                own = sorted((v["layer"], v[model][metric]) for v in layered if v["family"] == family)
                name, line = f"{family}, {model.upper()}", {"color": _SHADES[number % len(_SHADES)], "dash": dash}
                x, y = zip(*own, strict=True)
                curves.add_scatter(x=x, y=y, name=name, legendgroup=name, line=line, mode="lines", **place)
    missing = ", ".join(study["not_measured"])
    return bars, curves, f"Not measured: {missing}. `emo study figure1` adds those that are downloaded." * bool(missing)
