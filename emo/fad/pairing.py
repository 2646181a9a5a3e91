"""Which pairs a comparison gives, when sets hold folders and some are references."""

from collections.abc import Sequence
from itertools import combinations

from emo.fad.sets import MAX_SETS, MusicSet

Pair = tuple[MusicSet, MusicSet]
Folders = dict[str, MusicSet]


def _split(sets: Sequence[MusicSet]) -> list[Folders]:
    """The folders of each set, up to MAX_SETS in all. Those with the most, such as a library of albums, stay whole."""
    split = [each.by_folder() for each in sets]
    while sum(map(len, split)) > MAX_SETS:
        split[split.index(max(split, key=len))] = {}
    return split


def _folder_pairs(a: MusicSet, in_a: Folders, b: MusicSet, in_b: Folders) -> list[Pair]:
    """Folders of the same name, if both sets have folders; else each folder against the other set."""
    if not (in_a and in_b):
        return [(folder, b) for folder in in_a.values()] + [(a, folder) for folder in in_b.values()]
    namesakes = {name.casefold(): folder for name, folder in in_b.items()}
    return [(folder, namesakes[name.casefold()]) for name, folder in in_a.items() if name.casefold() in namesakes]


def pair_up(sets: Sequence[MusicSet]) -> list[Pair]:
    """The user's sets as wholes; if there are two, their folders next; then each set's folders against the references.

    References are compared with one another only when there is no other set.
    """
    own = [each for each in sets if not each.reference]
    if not own:
        return list(combinations(sets, 2))
    pairs, split = list(combinations(own, 2)), _split(own)
    if len(own) == 2:
        pairs += _folder_pairs(own[0], split[0], own[1], split[1])
    references = [each for each in sets if each.reference]
    for whole, folders in zip(own, split, strict=True):
        for music in folders.values() or [whole]:
            for reference in references:
                given_first = sets.index(reference) < sets.index(whole)
                pairs.append((reference, music) if given_first else (music, reference))
    return pairs
