"""The labelled clips that heads learn from: four public data sets on one plane, or a user's own."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from emo import synth
from emo.audio import Clip
from emo.datasets import emomusic, emopia, mirex, vgmidi
from emo.encoders.base import Encoder, Rows
from emo.errors import EmoError
from emo.progress import Progress
from emo.recognition import augmentation, hearing
from emo.recognition.labels import SOURCES, Example, Labels
from emo.tables import Row, read_table

FEWEST_OWN, MOST_OWN = 20, 5000
_FAULTS_SHOWN = 20
BRIEF_SECONDS, THINNING = 5, 4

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
        np.array([SOURCES.index(example.source) for example in examples], np.int8),
        np.unique([example.group for example in examples], return_inverse=True)[1].astype(np.int16),
        np.array([example.test for example in examples]),
    )


def recordings(progress: Progress) -> list[Example]:
    """Emomusic and the MIREX-like set."""
    rated = [
        Example(partial(Clip.from_file, song.path), "emomusic", song.artist, song.point, test=song.split == "test")
        for song in emomusic.load(progress)
    ]
    return rated + [
        Example(partial(Clip.from_file, s.path), "mirex", s.artist, np.array(WORDS[s.category.lower()]), s.cluster)
        for s in mirex.load(progress)
    ]


def public(progress: Progress) -> list[Example]:
    synth.soundfont()  # a missing one ends the job now, not after the recordings are embedded
    return [
        *recordings(progress),
        *augmentation.piano(emopia.load(progress)),
        *augmentation.orchestra(vgmidi.load(progress)),
        *augmentation.clashes(emomusic.load(progress)),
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
        hearing.audible(clip)
    except (EmoError, OSError) as error:
        raise EmoError(f"{row.where}: {error}") from error
    return Example(partial(Clip.from_file, path), "own", clip.digest, point)


def affordable(encoder: Encoder, labels: Labels) -> np.ndarray:
    """An encoder too slow to hear more than a moment of a clip gets every rated clip, but only some of the others."""
    brief = encoder.listens is not None and encoder.listens < BRIEF_SECONDS
    return labels.rated | (np.arange(len(labels.rated)) % (THINNING if brief else 1) == 0)


def levels(examples: Iterable[Example]) -> np.ndarray:
    return np.array([hearing.level(hearing.audible(example.clip())) for example in examples])


def embed(encoder: Encoder, variants: Sequence[str], examples: Sequence[Example], progress: Progress) -> Rows:
    """(affordable examples, features) for each variant."""
    examples, found = list(compress(examples, affordable(encoder, labels_of(examples)))), []
    for n, example in enumerate(examples):
        progress(n / len(examples), f"clip {n + 1} of {len(examples)}")
        clip = hearing.audible(example.clip())
        hearing.level(clip)  # cached now, while the clip is decoded
        found.append(hearing.features(encoder, clip, variants))
    return {name: np.stack([each[name] for each in found]) for name in variants}
