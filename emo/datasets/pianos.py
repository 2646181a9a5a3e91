"""Three collections of whole piano pieces without labels: Pop1K7, POP909 and Pianist8."""

from pathlib import Path

from emo.datasets.source import Archive, Source
from emo.progress import Progress, quiet

POP1K7 = Source(
    "pop1k7",
    "Hsiao, Liu, Yeh and Yang, 2021",
    "not stated",
    "**/midi_transcribed/src_*/*.mid*",
    (Archive("https://zenodo.org/records/13167761/files/Pop1K7.zip"),),
)
POP909 = Source(
    "pop909",
    "Wang, Chen, Jiang, Zhang, Xu, Dai, Bin and Xia, 2020",
    "MIT",
    "**/POP909/[0-9]*/*.mid",
    (Archive("https://github.com/music-x-lab/POP909-Dataset/archive/d83e6edba6872a704f5d3b8b32f5cb540088dae6.zip"),),
)
PIANIST8 = Source(
    "pianist8",
    "Chou, Chen, Chang, Ching and Yang, 2021",
    "not stated",
    "**/midi/*/*.mid",
    (Archive("https://github.com/joann8512/Pianist8/archive/ab9f54110cf459559acaf71c59c3aff716ef882a.zip"),),
)
SOURCES = (POP1K7, POP909, PIANIST8)


def load(source: Source, progress: Progress = quiet) -> list[Path]:
    """The MIDI files, without those that an `exclude_emopia_overlap.txt` in the folder lists."""
    folder = source.folder(progress)
    lists = folder.glob("exclude_emopia_overlap.txt")
    excluded = {folder / line for file in lists for line in file.read_text().splitlines()}
    return sorted(set(folder.glob(source.marker)) - excluded)
