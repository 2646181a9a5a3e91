"""Lakh's Clean MIDI subset, with Spotify's valence and energy from a `labels.csv` that is in no official download."""

from dataclasses import dataclass
from pathlib import Path

from emo.datasets.source import Archive, Source
from emo.progress import Progress, quiet
from emo.tables import read_table

SOURCE = Source(
    "lakh_spotify",
    "Raffel, 2016",
    "CC BY 4.0; transcriptions of commercial songs",
    "clean_midi",
    (Archive("http://hog.ee.columbia.edu/craffel/lmd/clean_midi.tar.gz"),),
)


@dataclass(frozen=True)
class Song:
    path: Path
    title: str
    valence: float  # 0 to 1
    energy: float


def load(progress: Progress = quiet) -> list[Song]:
    folder = SOURCE.folder(progress)
    labels = folder / "labels.csv"
    return [
        Song(folder / row["path"], row["label_title"].lower(), row.number("valence", 0, 1), row.number("energy", 0, 1))
        for row in read_table(labels, ["path", "label_title", "valence", "energy"], str(labels))
    ]
