"""EMOPIA: 1,078 pop piano clips in MIDI, each with a quadrant."""

from dataclasses import dataclass
from pathlib import Path

from emo.datasets.source import Archive, Source
from emo.progress import Progress, quiet
from emo.tables import read_table

SOURCE = Source(
    "emopia",
    "Hung, Ching, Doh, Kim, Nam and Yang, 2021",
    "CC BY-NC-SA 4.0",
    "EMOPIA_1.0/midis",
    (Archive("https://zenodo.org/record/5090631/files/EMOPIA_1.0.zip"),),
)


@dataclass(frozen=True)
class Piece:
    path: Path
    song: str  # the recording that the clip is cut from
    split: str  # "train", "val" or "test"
    quadrant: int  # 0 to 3


def load(progress: Progress = quiet) -> list[Piece]:
    folder = SOURCE.folder(progress) / "EMOPIA_1.0"
    return [
        Piece(folder / "midis" / name, name[3:14], split, int(name[1]) - 1)
        for split in ("train", "val", "test")
        for name in sorted(row["clip_name"] for row in read_table(folder / f"split/{split}_clip.csv", ["clip_name"]))
    ]
