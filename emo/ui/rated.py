"""Emomusic's test clips, whose listeners' ratings Track lays over its curves. Nothing here downloads the set."""

import filecmp
import warnings
from collections.abc import Sequence
from pathlib import Path

import gradio as gr
import numpy as np

from emo.datasets import emomusic
from emo.tracking.method import STEP
from emo.ui import files, look
from emo.ui.jobs import telling

CREDIT = f"Emomusic ({emomusic.SOURCE.credit}; {emomusic.SOURCE.licence})"


def clips() -> list[emomusic.Song]:
    """Those that are on this machine."""
    if not emomusic.SOURCE.present:
        return []
    try:
        songs = emomusic.load()
    except (OSError, LookupError, ValueError, StopIteration) as error:
        warnings.warn(f"Emomusic's ratings cannot be read ({error!r}), so Track offers no clips.", stacklevel=1)
        return []
    return [song for song in songs if song.split == "test" and song.path.is_file()]


def ratings_of(path: Path, songs: Sequence[emomusic.Song]) -> dict | None:
    """The rows and their source, if the file is one of these clips under any name."""
    for song in songs:
        if song.path.is_file() and filecmp.cmp(path, song.path, shallow=False):
            times = emomusic.FIRST_RATING + STEP * np.arange(len(song.path_2hz))
            return {"rows": np.column_stack([times, song.path_2hz]).tolist(), "source": f"the listeners of {CREDIT}"}
    return None


def chooser(songs: Sequence[emomusic.Song], target: gr.File) -> None:
    """A list that puts the chosen clip in the target."""
    by_label = {f"{song.genre}: {song.artist} ({song.id})": song for song in songs}

    def pick(label: str | None) -> object:
        if label is None:
            return gr.skip()
        song = by_label[label]
        return files.write(f"emomusic-{song.id}.mp3", song.path.read_bytes())

    def forget(label: str | None, path: str | None) -> object:
        """The list names no clip once another song has taken its place."""
        still_there = label and path and Path(path).name == f"emomusic-{by_label[label].id}.mp3"
        return gr.skip() if still_there else None

    choice = gr.Dropdown(sorted(by_label), value=None, label="Emomusic's rated test clips")
    choice.select(telling(pick), choice, target, **look.PRIVATE)
    target.change(forget, [choice, target], choice, **look.PRIVATE)
