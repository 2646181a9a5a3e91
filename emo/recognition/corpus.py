"""The labelled clips that heads learn from: six public data sets on one plane, or a user's own."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from emo import affect, synth
from emo.audio import Clip
from emo.datasets import deam, emomusic, emopia, four_quadrants, mirex, vgmidi
from emo.encoders.base import Encoder
from emo.encoders.timed import WINDOW_STEPS
from emo.errors import EmoError
from emo.progress import Progress
from emo.recognition import augmentation, hearing
from emo.recognition.hearing import Heard
from emo.recognition.labels import COMMERCIAL, Example, Labels, source_index
from emo.tables import Row, read_table

FEWEST_OWN, MOST_OWN = 20, 5000
_FAULTS_SHOWN = 20
BRIEF_SECONDS = 5

# Model-labelled: where each mood word of the MIREX-like set lies on the plane. The keys are spelt as in its files.
WORDS = {
    "boisterous": (0.3, 0.5), "confident": (0.3, 0.25), "passionate": (0.1, 0.1), "rousing": (0.35, 0.45),
    "rowdy": (0.1, 0.55), "amiable-good natured": (0.45, 0.0), "cheerful": (0.6, 0.3), "fun": (0.55, 0.4),
    "rollicking": (0.5, 0.4), "sweet": (0.4, -0.2), "autumnal": (-0.2, -0.45), "bittersweet": (-0.2, -0.25),
    "brooding": (-0.5, -0.1), "literate": (-0.05, -0.2), "poignant": (-0.25, -0.35), "wistful": (-0.15, -0.35),
    "campy": (0.3, 0.25), "humorous": (0.35, 0.15), "silly": (0.4, 0.3), "whimsical": (0.3, 0.0),
    "witty": (0.25, 0.1), "wry": (0.1, 0.05), "agressive": (-0.55, 0.65), "fiery": (-0.2, 0.55),
    "intense": (-0.45, 0.55), "tense - anxious": (-0.5, 0.35), "visceral": (-0.5, 0.55), "volatile": (-0.5, 0.55),
}  # fmt: skip


def labels_of(examples: Sequence[Example]) -> Labels:
    return Labels(
        np.array([example.point for example in examples], np.float32),
        np.array([example.cluster for example in examples], np.int8),
        np.array([source_index(example.source) for example in examples], np.int8),
        np.unique([example.group.casefold() for example in examples], return_inverse=True)[1].astype(np.int16),
        np.array([example.test for example in examples]),
    )


def _emomusic(song: emomusic.Song) -> Example:
    clip, test = partial(Clip.from_file, song.path), song.split == "test"
    return Example(clip, "emomusic", song.artist, song.point, test=test, genre=song.genre, ratings=song.ratings)


def recordings(progress: Progress) -> list[Example]:
    """Emomusic and the MIREX-like set."""
    rated = [_emomusic(song) for song in emomusic.load(progress)]
    return rated + [
        Example(partial(Clip.from_file, s.path), "mirex", s.artist, np.array(WORDS[s.category.lower()]), s.cluster)
        for s in mirex.load(progress)
    ]


def further_recordings(progress: Progress) -> list[Example]:
    """DEAM's songs that Emomusic lacks, and the four quadrants."""
    rated = [Example(song.clip, "deam", song.artist, song.point) for song in deam.recordings(progress)]
    return rated + [
        Example(partial(Clip.from_file, song.path), "four_quadrants", song.artist, affect.CENTRES[song.quadrant])
        for song in four_quadrants.load(progress)
    ]


def public(progress: Progress) -> list[Example]:
    synth.soundfont()  # a missing one ends the job now, not after the recordings are embedded
    pieces = emopia.load(progress)
    return [
        *recordings(progress),
        *further_recordings(progress),
        *augmentation.piano(pieces),
        *augmentation.game_scores(vgmidi.load(progress)),
        *augmentation.clashes(emomusic.load(progress)),
        *augmentation.other_modes(pieces),
    ]


def own(labels: Path, progress: Progress) -> list[Example]:
    """A CSV of file, valence and arousal, with paths from its own folder. Every bad row is named at once."""
    rows = read_table(labels, ("file", "valence", "arousal"))
    if len(rows) > MOST_OWN:
        raise EmoError(f"{labels.name}: has {len(rows):,} rows, more than the limit of {MOST_OWN:,}")
    examples, faults = [], []
    for n, row in enumerate(rows):
        progress(n / len(rows), f"Checking {row['file']}")
        try:
            examples.append(_own_example(row, labels.parent))
        except EmoError as error:
            faults.append(str(error))
    if faults:
        more = [f"and {len(faults) - _FAULTS_SHOWN} more"] if len(faults) > _FAULTS_SHOWN else []
        raise EmoError(
            "\n".join([f"{labels.name} has bad rows, so nothing was fitted:", *faults[:_FAULTS_SHOWN], *more])
        )
    if (count := len({example.group for example in examples})) < FEWEST_OWN:
        raise EmoError(f"{labels.name}: names {count} different recordings; the least is {FEWEST_OWN}")
    for axis, values in zip(("valence", "arousal"), np.array([e.point for e in examples]).T, strict=True):
        if not np.ptp(values):
            raise EmoError(f"{labels.name}: every row has the same {axis}, so there is nothing to learn")
    return examples


def _own_example(row: Row, folder: Path) -> Example:
    point = np.array([row.number("valence", -1, 1), row.number("arousal", -1, 1)])
    if not row["file"]:
        raise EmoError(f"{row.where}: names no file")
    path = folder / row["file"].replace("\\", "/")
    try:
        clip = Clip.from_file(path, row["file"])
        clip.audible()
    except (EmoError, OSError) as error:
        raise EmoError(f"{row.where}: {error}") from error
    return Example(partial(Clip.from_file, path), "own", clip.digest, point)


def affordable(encoder: Encoder, labels: Labels) -> np.ndarray:
    """An encoder too slow to hear more than a moment of a clip gets every rated clip, but only some of the others."""
    if encoder.listens is None or encoder.listens >= BRIEF_SECONDS:
        return np.ones_like(labels.rated)
    strides = np.where(labels.kind == COMMERCIAL, 4, 17)  # odd, since a piano clip alternates with its arrangement
    return labels.rated | (np.arange(len(strides)) % strides == 0)


def _thinned(heard: Heard) -> Heard:
    """Windows that overlap by half: those between them would add little but time and memory."""
    hop = WINDOW_STEPS // 2
    return Heard(*(array[min(hop, len(array) - 1) :: hop].copy() for array in heard))


def embed(
    encoder: Encoder, variants: Sequence[str], clips: Sequence[Callable[[], Clip]], progress: Progress
) -> dict[str, list[Heard]]:
    """For each variant, the windows of each clip."""
    found: dict[str, list[Heard]] = {name: [] for name in variants}
    for n, clip in enumerate(clips):
        progress(n / len(clips), f"clip {n + 1} of {len(clips)}")
        for name, heard in hearing.hear(encoder, clip(), variants).items():
            found[name].append(_thinned(heard))
    return found
