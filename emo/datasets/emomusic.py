"""Emomusic: 744 clips of 45 s with valence and arousal, static and at 2 Hz."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from emo.datasets.source import Archive, Source
from emo.progress import Progress, quiet

_SITE = "http://cvml.unige.ch/databases/emoMusic"
SOURCE = Source(
    "emomusic",
    "Soleymani, Caro, Schmidt, Sha and Yang, 2013",
    "Creative Commons, non-commercial",
    "clips_45seconds/2.mp3",
    (
        Archive(
            f"{_SITE}/annotations.tar.gz",
            "e0cb0b06e1b0ce7f04b1572fc410937699b7fad9dae67ddaa745f06cda4b0b33",
            "annotations",
        ),
        Archive(f"{_SITE}/clips_45sec.tar.gz", "3994a5d5fefc27f9540d1a69cd7f1294c68e6cb311ce49765021e2e9c7a1057b"),
    ),
)
FIRST_RATING = 15.0  # seconds into the clip


@dataclass(frozen=True)
class Song:
    id: int
    path: Path
    artist: str
    genre: str
    split: str  # "test" is MediaEval 2013's evaluation set; "valid" is a fifth of the other artists; or "train"
    point: np.ndarray  # (2,)
    path_2hz: np.ndarray  # (61, 2), from FIRST_RATING on

    @property
    def ratings(self) -> np.ndarray:
        """`path_2hz` from the clip's start, with NaN before the first rating."""
        return np.vstack([np.full((round(2 * FIRST_RATING), 2), np.nan), self.path_2hz])


def load(progress: Progress = quiet) -> list[Song]:
    folder = SOURCE.folder(progress)

    def table(name: str) -> pd.DataFrame:
        return pd.read_csv(next(folder.glob(f"annotations/**/{name}.csv")), index_col="song_id")

    static, info = table("static_annotations"), table("songs_info")
    dynamic = [table(f"{axis}_cont_average") for axis in ("valence", "arousal")]
    songs = []
    for id_, row in static.iterrows():
        artist, genre, part = (info.at[id_, c].strip() for c in ("Artist", "Genre", "Mediaeval 2013 set"))
        split = "test" if part == "evaluation" else "train" if zlib.crc32(artist.encode()) % 5 else "valid"
        point = (np.array([row.mean_valence, row.mean_arousal]) - 5) / 4
        ratings = np.column_stack([axis.loc[id_] for axis in dynamic])
        songs.append(Song(id_, folder / f"clips_45seconds/{id_}.mp3", artist, genre, split, point, ratings))
    return songs
