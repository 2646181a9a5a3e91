"""A comparison in plain words."""

from typing import Any

from emo.fad.chance import MIN_CLIPS
from emo.fad.sets import MusicSet


def _clips(count: int) -> str:
    return f"{count} distinct clip{'s' * (count != 1)}"


def pooled_note(music: MusicSet) -> str:
    names = [name for name in music.folders if name]
    listed = ", ".join(names[:4]) + ", …" * (len(names) > 4)
    return f"{music.name} pools {len(names)} folders as one set ({listed})."


def outdated_note(music: MusicSet) -> str:
    remedy = "Make it again with emo fit references" if music.reference else "Save it again from its music"
    return f"{music.name} predates the fix for clip length, so clips of other lengths seem farther from it. {remedy}."


def verdict(result: dict[str, Any]) -> str:
    a, b, (in_a, in_b) = result["a"], result["b"], result["distinct"].values()
    numbers = f"FAD is {result['average']:.3g}"
    if result["interval"]:
        numbers += " (95% interval {:.3g} to {:.3g})".format(*result["interval"])
    if result["chance"] is not None:
        numbers += f"; chance alone gives about {result['chance']:.3g} at these sizes"
    elif in_a and in_b and result["average"]:
        numbers += ", and would be lower with more clips"
    if in_a is None or in_b is None:
        bare = b if in_a else a
        return f"Cannot tell whether chance explains the distance: the statistics of {bare} hold no clips. {numbers}."
    if in_a == in_b == result["shared"]:
        return f"{a} and {b} hold the same clips. FAD is {result['average']:.3g}."
    if result["shared"]:
        numbers += f". They share {_clips(result['shared'])}"
    if result["p"] is None:
        return (
            f"Too few clips to tell: {a} has {_clips(in_a)} and {b} has {in_b}, where the test needs {MIN_CLIPS} "
            f"in one set and {MIN_CLIPS + 1} in the other, or more if they overlap. {numbers}."
        )
    if result["distinguishable"]:
        return f"{a} and {b} differ by more than chance (p = {result['p']:.2g}). {numbers}."
    caution = " Sets this small show only large differences." if min(in_a, in_b) < 20 else ""
    return f"{a} and {b} do not differ by more than chance (p = {result['p']:.2g}). {numbers}.{caution}"
