"""VGMIDI: piano arrangements of game music, 200 of them rated bar by bar."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emo.datasets.source import Archive, Source
from emo.progress import Progress, quiet

SOURCE = Source(
    "vgmidi",
    "Ferreira and Whitehead, 2019",
    "not stated",
    "**/labelled/annotations/vgmidi_raw_*.json",
    (Archive("https://github.com/lucasnfe/vgmidi/archive/1e62f0af8c866ded8e665cefad06dc02c35cb739.zip"),),
)


@dataclass(frozen=True)
class Piece:
    path: Path
    ratings: np.ndarray | None = None  # (bars, 3): the middle of the bar in seconds, mean valence, mean arousal


def load(progress: Progress = quiet) -> list[Piece]:
    folder = SOURCE.folder(progress)
    pieces = []
    for file in sorted(folder.glob(SOURCE.marker)):
        raw = json.loads(file.read_bytes())
        for id_, piece in raw["pieces"].items():
            bars, path = piece["measures"], file.parents[1] / "midi" / Path(piece["midi"]).name
            rated = [(r["valence"], r["arousal"]) for key, r in raw["annotations"].items() if key.split("_")[0] == id_]
            whole = [pair for pair in rated if len(pair[0]) == len(pair[1]) == bars]
            if whole and path.exists():
                times = (np.arange(bars) + 0.5) * piece["duration"] / bars
                pieces.append(Piece(path, np.column_stack([times, *np.mean(whole, 0)])))
    return pieces + [Piece(path) for path in sorted(folder.glob("**/unlabelled/*/*.mid"))]
