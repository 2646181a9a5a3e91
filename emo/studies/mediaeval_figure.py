"""The paper's Figure 1: the development clips on the plane, by genre."""

from collections.abc import Mapping

import numpy as np

from emo.studies.mediaeval_runs import Corpus
from emo.tracking.genres import CLUSTERS
from emo.tracking.method import rated

_COLOURS = dict(zip(CLUSTERS, ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#333333"), strict=True))
_HALF = 240  # pixels from the plane's centre to its edge


def clips(corpus: Corpus) -> dict[str, list]:
    """Each development clip's cluster, mean rating, and the deviation of its ratings."""
    ratings = corpus.ratings[corpus.development][:, rated(corpus.ratings)]
    valence, arousal = ratings.mean(1).round(3).T.tolist()
    deviation = np.sqrt(ratings.var(1).sum(1)).round(3).tolist()
    genres = corpus.genres[corpus.development].tolist()
    return {"genre": genres, "valence": valence, "arousal": arousal, "deviation": deviation}


def summary(figure: Mapping[str, list]) -> str:
    """The figure in numbers, as a Markdown table."""
    lines = ["| | Clips | Arousal | Valence |", "| --- | --- | --- | --- |"]
    for name in sorted(set(figure["genre"]) & set(CLUSTERS)):
        points = np.c_[figure["arousal"], figure["valence"]][np.array(figure["genre"]) == name]
        cells = " | ".join(f"{axis.mean():+.2f} ± {axis.std():.2f}" for axis in points.T)
        lines.append(f"| {name} | {len(points)} | {cells} |")
    return "\n".join(lines)


def svg(figure: Mapping[str, list]) -> str:
    """A circle for each clip, its radius in proportion to the deviation."""
    shapes = [
        '<rect x="-290" y="-260" width="700" height="550" fill="white"/>',
        f'<path d="M-{_HALF} 0H{_HALF}M0 -{_HALF}V{_HALF}M-{_HALF} -{_HALF}H{_HALF}V{_HALF}H-{_HALF}Z" '
        'fill="none" stroke="#aaa"/>',
        '<text y="268" text-anchor="middle">Valence, −1 to 1</text>',
        '<text y="-256" text-anchor="middle" transform="rotate(-90)">Arousal, −1 to 1</text>',
    ]
    for genre, x, y, size in zip(*(figure[key] for key in ("genre", "valence", "arousal", "deviation")), strict=True):
        place = f'cx="{x * _HALF:.0f}" cy="{-y * _HALF:.0f}" r="{size * _HALF / 3:.1f}"'
        shapes.append(f'<circle {place} fill="{_COLOURS.get(genre, "#aaa")}" opacity=".6"/>')
    for i, (genre, colour) in enumerate(_COLOURS.items()):
        shapes.append(f'<text x="255" y="{24 * i - 225}" fill="{colour}">● {genre}</text>')
    head = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-290 -260 700 550" font-family="sans-serif" font-size="14">'
    )
    return "\n".join([head, *shapes, "</svg>\n"])
