"""Panda's four quadrants: 900 commercial recordings of 30 s, each with a quadrant."""

from dataclasses import dataclass
from pathlib import Path

from emo.datasets.source import Archive, Source
from emo.progress import Progress, quiet
from emo.tables import read_table

SOURCE = Source(
    "four_quadrants",
    "Panda, Malheiro and Paiva, 2018",
    "not stated; excerpts of commercial recordings",
    "**/panda_dataset_taffc_metadata.csv",
    (Archive("https://mir.dei.uc.pt/resources/MER_audio_taffc_dataset.zip"),),
)


@dataclass(frozen=True)
class Song:
    path: Path
    artist: str
    quadrant: int  # 0 to 3


def load(progress: Progress = quiet) -> list[Song]:
    """The songs whose audio is there."""
    table = next(SOURCE.folder(progress).glob(SOURCE.marker))
    songs = [
        Song(table.parent / row["quadrant"] / f"{row['song']}.mp3", row["artist"], int(row["quadrant"][1]) - 1)
        for row in read_table(table, ["song", "artist", "quadrant"])
    ]
    return [song for song in songs if song.path.is_file()]
