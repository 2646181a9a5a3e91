"""The MIREX-like mood set (the paper's MMirex): 903 clips of 30 s in five clusters."""

from dataclasses import dataclass
from pathlib import Path

from emo.datasets.source import Archive, Source
from emo.progress import Progress, quiet

SOURCE = Source(
    "mirex_like",
    "Panda, Malheiro, Rocha, Oliveira and Paiva, 2013",
    "not stated; excerpts of commercial recordings",
    "dataset/Audio/903.mp3",
    (Archive("https://mir.dei.uc.pt/resources/MIREX-like_mood.zip"),),
)


@dataclass(frozen=True)
class Song:
    path: Path
    artist: str
    cluster: int  # 0 to 4
    category: str  # one of 28 mood words


def load(progress: Progress = quiet) -> list[Song]:
    folder = SOURCE.folder(progress) / "dataset"
    clusters, categories = ((folder / f"{name}.txt").read_text().splitlines() for name in ("clusters", "categories"))
    lines = (line.split(";") for line in (folder / "dataset info.csv").read_text("utf-16").splitlines()[1:])
    artists = {cells[-2]: cells[1] for cells in lines if len(cells) > 2}
    return [
        Song(folder / f"Audio/{n:03}.mp3", artists[f"{n:03}.mp3"], int(cluster.split()[1]) - 1, category.strip())
        for n, (cluster, category) in enumerate(zip(clusters, categories, strict=True), 1)
    ]
