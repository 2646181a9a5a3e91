"""From sets to their statistics, in one pass that holds one clip at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from emo.audio import Clip
from emo.encoders import embeddings
from emo.encoders.base import Encoder, Rows
from emo.encoders.registry import Registry
from emo.encoders.timed import TimedEncoder
from emo.errors import EmoError
from emo.fad.sets import Member, MusicSet
from emo.fad.statistics import Accumulator, Measured
from emo.progress import Progress, quiet


class Panel:
    """The encoders that can measure all of the sets. One that cannot moves to `skipped`, with the reason.

    Where statistics were saved by an earlier version of an encoder, the other sets are measured with that version.
    """

    def __init__(self, registry: Registry, sets: Sequence[MusicSet], encoders: Sequence[str] | None) -> None:
        self.skipped: dict[str, str] = {}
        self._registry = registry
        saved = {each.name: each.saved.statistics for each in sets if each.saved}
        if len(saved) == len(sets):  # nothing is embedded, so encoders that Emo lacks will do
            passes = []
            self.names = list(dict.fromkeys(encoders or next(iter(saved.values()))))
        else:
            passes = registry.select(encoders)
            self.names = [name for _, variants in passes for name in variants]
        for owner, statistics in saved.items():
            for name in set(self.names) - set(statistics):
                self.skip([name], f"{owner} has no statistics for {name}, only for {', '.join(statistics):.400}")
        self.identities: dict[str, str] = {}
        self._owners: dict[str, str] = {}  # the set that each saved identity comes from
        for owner, statistics in saved.items():
            for name in self.names:
                self._adopt(name, statistics[name].identity, owner)
        self._passes: list[tuple[Encoder, list[str]]] = []
        for encoder, variants in passes:
            try:
                self._passes += self._matching(encoder, variants)
            except EmoError as error:
                self.skip(variants, str(error))
        self.identities |= {name: encoder.identity for encoder, variants in self._passes for name in variants}

    def _adopt(self, name: str, identity: str, owner: str) -> None:
        """Saved sets must agree on an encoder's identity, since they hold no sound to embed again."""
        if not identity:
            return
        first, adopted = self._owners.setdefault(name, owner), self.identities.setdefault(name, identity)
        if identity == adopted:
            return
        if self._outdated(name, identity) == self._outdated(name, adopted):
            self.skip([name], f"{first} and {owner} were saved with other weights or another version of {name}")
            return
        old, new = (owner, first) if self._outdated(name, identity) else (first, owner)
        self.skip(
            [name],
            f"{old} predates the fix for clip length and {new} does not, so their distance would be wrong. "
            f"Save {old} again from its music, or give the music itself",
        )

    def _matching(self, encoder: Encoder, variants: Sequence[str]) -> list[tuple[Encoder, list[str]]]:
        """The passes that give rows like those of the saved sets."""
        wanted: dict[str, list[str]] = defaultdict(list)
        for name in variants:
            if name in self.names:
                wanted[self.identities.get(name) or encoder.identity].append(name)
        passes = []
        for identity, names in wanted.items():
            if match := encoder.matching(identity):
                passes.append((match, names))
            else:
                owner = self._owners[names[0]]
                self.skip(names, f"{owner} was saved with other weights or another version of {encoder.name}")
        return passes

    def _outdated(self, name: str, identity: str) -> bool:
        """Whether an encoder's rows depended on a clip's length under that identity. It needs no weights."""
        timed = (each for each in self._registry.families.values() if isinstance(each, TimedEncoder))
        return identity.startswith("v1-") and any(name in encoder.variants for encoder in timed)

    def outdated(self, measured: Measured) -> bool:
        """Whether a set was measured as before the fix for clip length."""
        return any(self._outdated(name, measured.statistics[name].identity) for name in self.names)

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
        """Raises EmoError if none of its files can be used."""
        measured = self.measure_usable(music, progress)
        if not measured.statistics:
            raise unusable(music, measured.skipped)
        return measured

    def measure_usable(self, music: MusicSet, progress: Progress = quiet) -> Measured:
        """A set with no usable file, such as a folder of damaged ones, gives no clips and no statistics."""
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
            return Measured({}, [], [], sorted(skipped))
        statistics = {name: sums[name].finish(self.identities[name]) for name in self.names}
        return Measured(statistics, [music.members[place].name for place in members], members, sorted(skipped))


def unusable(music: MusicSet, faults: Sequence[str]) -> EmoError:
    return EmoError(f"{music.name}: none of its files can be used: {'; '.join(faults):.600}")


def _fault(clip: Clip) -> EmoError | None:
    try:
        _ = clip.sound, clip.levels
    except EmoError as error:
        return error
    return None
