"""From sets to their statistics, in one pass that holds one clip at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from emo.audio import Clip
from emo.encoders import embeddings
from emo.encoders.base import Rows
from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.fad.sets import Member, MusicSet
from emo.fad.statistics import Accumulator, Measured
from emo.progress import Progress, quiet


class Panel:
    """The encoders that can measure all of the sets. One that cannot moves to `skipped`, with the reason."""

    def __init__(self, registry: Registry, sets: Sequence[MusicSet], encoders: Sequence[str] | None) -> None:
        self.skipped: dict[str, str] = {}
        saved = {each.name: each.saved.statistics for each in sets if each.saved}
        if len(saved) == len(sets):  # nothing is embedded, so encoders that Emo lacks will do
            self._passes = []
            self.names = list(dict.fromkeys(encoders or next(iter(saved.values()))))
        else:
            self._passes = registry.select(encoders)
            self.names = [name for _, variants in self._passes for name in variants]
        for owner, statistics in saved.items():
            for name in set(self.names) - set(statistics):
                self.skip([name], f"{owner} has no statistics for {name}, only for {', '.join(statistics):.400}")
        self.identities: dict[str, str] = {}
        for encoder, variants in self._passes:
            try:
                self.identities |= {name: encoder.identity for name in variants if name in self.names}
            except EmoError as error:
                self.skip(variants, str(error))
        for owner, statistics in saved.items():
            for name in self.names:
                if (own := statistics[name].identity) and own != self.identities.setdefault(name, own):
                    self.skip([name], f"{owner} was saved with other weights or another version of {name}")

    def skip(self, names: Sequence[str], reason: str) -> None:
        self.skipped = dict.fromkeys(names, reason) | self.skipped
        self.names = [name for name in self.names if name not in names]
        if not self.names:
            raise EmoError(f"no encoder is left: {'; '.join(dict.fromkeys(self.skipped.values()))}")

    def embed(self, clip: Clip) -> Rows | EmoError:
        """The clip's rows for each encoder, or what is wrong with the clip."""
        rows: Rows = {}
        for encoder, variants in self._passes:
            try:
                rows |= embeddings.rows(encoder, clip, [name for name in variants if name in self.names])
            except EmoError as error:
                if fault := _fault(clip):
                    return fault
                self.skip(variants, f"{error} (at {clip.name})")
        return rows

    def walk(
        self, members: Sequence[Member], skipped: list[str], progress: Progress
    ) -> Iterator[tuple[list[int], Rows]]:
        """The places and the rows of each distinct clip, in an order that names do not change."""
        places: dict[str, list[int]] = defaultdict(list)
        clips: dict[str, Clip] = {}
        for place, member in enumerate(members):
            try:
                clip = member.clip()
            except EmoError as error:
                skipped.append(str(error))
                continue
            places[clip.digest].append(place)
            clips.setdefault(clip.digest, clip)
        for done, digest in enumerate(sorted(places)):
            name = clips[digest].name
            progress(done / len(places), name)
            rows = self.embed(clips.pop(digest))
            if isinstance(rows, EmoError):
                skipped += [f"{members[place].name}: {str(rows).removeprefix(f'{name}: ')}" for place in places[digest]]
            else:
                yield places[digest], rows

    def measure(self, music: MusicSet, progress: Progress = quiet) -> Measured:
        if music.saved:
            return music.saved
        sums: dict[str, Accumulator] = defaultdict(Accumulator)
        members: list[int] = []
        skipped: list[str] = []
        for places, rows in self.walk(music.members, skipped, progress):
            members += places
            for name, array in rows.items():
                sums[name].add(array, len(places))
        if not members:
            raise EmoError(f"{music.name}: none of its files can be used: {'; '.join(sorted(skipped)):.600}")
        statistics = {name: sums[name].finish(self.identities[name]) for name in self.names}
        return Measured(statistics, [music.members[place].name for place in members], members, sorted(skipped))


def _fault(clip: Clip) -> EmoError | None:
    try:
        _ = clip.sound
    except EmoError as error:
        return error
    return None
