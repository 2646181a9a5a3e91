"""The models and the four jobs: the one door for the page, the command line and Python.

Each job imports its own libraries when it is first asked for, so that none pays for another's start-up.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emo.errors import EmoError
from emo.progress import Progress, last, quiet

if TYPE_CHECKING:
    import numpy as np

    from emo.audio import Clip
    from emo.encoders.registry import Registry
    from emo.fad import MusicSet
    from emo.generation.pieces import Take
    from emo.tracking import Live

    Music = str | Path | Clip | Take
    Set = str | Path | Sequence[Music] | tuple[str, Sequence[Music]]

Result = dict[str, Any]


class Studio:
    """Models load when they are first used, and stay loaded. Bad input raises `EmoError`."""

    def __init__(self, device: str | None = None) -> None:
        """`device` is where the encoders run: by default CUDA, MPS or the CPU, whichever is there."""
        self.device = device
        self.faults: dict[str, str] = {}  # why `warm_up` could not load an encoder

    @cached_property
    def registry(self) -> Registry:
        from emo.compute import pick_device
        from emo.encoders.registry import Registry

        return Registry(pick_device(self.device))

    def warm_up(self, names: Sequence[str] | None = None, compute: bool = True) -> None:
        """Download and load these encoders (by default, the default set), and with `compute` check them."""
        from emo.encoders.check import self_check

        for encoder, _ in self.registry.select(names):
            try:
                self_check(encoder) if compute else encoder.load()
            except EmoError as error:
                self.faults[encoder.name] = str(error)

    def encoders(self) -> list[Result]:
        """The state of each encoder. Uses no network."""
        from emo.recognition import has_head

        rows = self.registry.describe()
        for row in rows:
            fault = None if row["state"] == "loaded" else self.faults.get(row["name"])
            row |= {"default": row["name"] in self.registry.default, "head": has_head(row["name"]), "fault": fault}
        return rows

    def generate(
        self,
        valence: float | None = None,
        arousal: float | None = None,
        wgt_q: float | None = None,
        seconds: float | None = None,
        seed: int | None = None,
        model: str = "piano",
        path: str | Path | Sequence[Sequence[float]] | None = None,
        opening: str | Path | Take | np.ndarray | None = None,
        until: float | None = None,
        progress: Progress = quiet,
    ) -> Take:
        """A piece at a point, or along a `path`: a CSV or rows of time, valence, arousal.

        At a point, `wgt_q` is 0.5 and `seconds` is 30 unless given. Along a path they are 0 and its last time.
        An `opening` is a MIDI file or a take to go on from. With `until`, only that many first seconds are made.
        """
        from emo.generation import library, pieces, requests

        generator = library.load(model)
        notes = opening.unfinished if isinstance(opening, pieces.Take) else opening
        request = requests.piece(valence, arousal, path, wgt_q, seconds, seed, notes, generator.config.band)
        if until is None:
            return pieces.compose(generator, [request], progress)[0]
        return pieces.beginning(generator, request, until, progress)

    def improvise(self, model: str, seconds: float, progress: Progress = quiet, **state: Any) -> Take:
        """The next `seconds` of a piece without end. `state` is what `requests.endless` takes."""
        from emo.generation import library, pieces, requests

        generator = library.load(model)
        return pieces.stretch(generator, requests.endless(band=generator.config.band, **state), seconds, progress)

    def recognizing(self, music: Music, encoders: Sequence[str] | None = None) -> Iterator[Result]:
        """The result so far as each encoder finishes."""
        from emo.recognition import recognize

        return recognize(self.registry, _clip(music), encoders)

    def recognize(self, music: Music, encoders: Sequence[str] | None = None) -> Result:
        """Where each encoder, and their ensemble, hears an audio file, a MIDI file or a take."""
        return last(self.recognizing(music, encoders))

    def tracking(
        self, music: Music, method: str = "kbf", genre: str | None = None, smooth: bool = True, baselines: bool = False
    ) -> Iterator[Result]:
        """The curves so far as the song is heard."""
        from emo.tracking import track

        return track(self.registry, _clip(music), method, genre, smooth, baselines)

    def track(self, music: Music, *options: Any, **named: Any) -> Result:
        """Valence and arousal at 2 Hz. The options are those of `tracking`."""
        return last(self.tracking(music, *options, **named))

    def score_ratings(self, tracked: Result, ratings: str | Path | Sequence[Sequence[float]] | np.ndarray) -> Result:
        """r and RMSE of a tracked song, and of its baselines, against a CSV or rows of time, valence, arousal."""
        from emo.tracking.ratings import score

        return score(tracked, ratings)

    def microphone(self) -> Live:
        """A causal tracker: give its `feed(samples, rate)` one chunk after another."""
        from emo.tracking import Live

        return Live(self.registry)

    def fad(
        self,
        sets: Sequence[Set],
        encoders: Sequence[str] | None = None,
        progress: Progress = quiet,
        scratch: Path | None = None,
    ) -> list[Result]:
        """One result for each pair of sets, and for the folders inside them as docs/fad.md describes.

        A set is a folder, a zip, saved statistics, a reference's name, a list of music, or a name and such a list.
        Given a `scratch` folder for zips to stay in, each clip of a result keeps its playable `member`.
        """
        from emo.fad import compare

        with tempfile.TemporaryDirectory() as folder:
            opened = _sets(sets, scratch or Path(folder))
            results = compare(self.registry, opened, encoders, progress)
        members = {each.name: each.members for whole in opened for each in (*whole.by_folder().values(), whole)}
        for result in results:
            for clip in result["clips"]:
                place = clip.pop("member")
                if scratch:
                    clip["member"] = None if place is None else members[result[clip["set"]]][place]
        return results

    def save_statistics(
        self, music: Set, file: str | Path, encoders: Sequence[str] | None = None, progress: Progress = quiet
    ) -> Result:
        """Write an .npz file that serves as a set, here and in fadtk."""
        from emo.fad import save_statistics

        with tempfile.TemporaryDirectory() as folder:
            (opened,) = _single([music], Path(folder))
            return save_statistics(self.registry, opened, Path(file), encoders, progress)

    def clip_fads(
        self, music: Set, against: Set, encoders: Sequence[str] | None = None, progress: Progress = quiet
    ) -> list[Result]:
        """The FAD from each file of one set to the whole of another."""
        from emo.fad import clip_fads

        with tempfile.TemporaryDirectory() as folder:
            own, other = _single([music, against], Path(folder))
            return clip_fads(self.registry, own, other, encoders, progress)


def _clip(music: Music) -> Clip:
    from emo.audio import Clip
    from emo.fad import Member

    if isinstance(music, str | Path):
        return Member(Path(music).name, Path(music)).clip()
    if isinstance(music, Clip):
        return music
    from emo.generation.pieces import Take

    if not isinstance(music, Take):
        raise EmoError(f"music is a file's path or a take, not {music!r:.60}")
    return music.clip()


def _sets(sets: Sequence[Set], scratch: Path, split: bool = True) -> list[MusicSet]:
    from emo.fad import CORPORA, REFERENCES, open_sets

    def source(number: int, given: Any) -> Any:
        if isinstance(given, str):
            return given if given in (*CORPORA, *REFERENCES) else Path(given)
        if not isinstance(given, list | tuple):
            return given
        name, items = given if len(given) == 2 and isinstance(given[1], list | tuple) else (f"set {number}", given)
        return name, [item if isinstance(item, str | Path) else _clip(item) for item in items]

    listed: Sequence = sets if isinstance(sets, list | tuple) else [sets]
    return open_sets([source(number, given) for number, given in enumerate(listed, 1)], scratch, split)


def _single(sets: Sequence[Set], scratch: Path) -> list[MusicSet]:
    opened = _sets(sets, scratch, split=False)
    if len(opened) != len(sets):
        raise EmoError("name one quadrant of a reference, such as emopia-Q1")
    return opened
