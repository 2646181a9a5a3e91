"""Results as flat rows for a CSV, and the nearest of the references."""

from collections.abc import Sequence

from emo.fad.comparison import Result


def table(results: Sequence[Result]) -> list[Result]:
    """For each pair, a row for the average and one for each encoder."""
    rows = []
    for result in results:
        average = result | {"fad": result["average"], "share": 1.0}
        for encoder, own in {"average": average, **result["encoders"]}.items():
            low, high = own["interval"] or (None, None)
            rows.append(
                {"a": result["a"], "b": result["b"], "encoder": encoder, "fad": own["fad"], "low": low, "high": high}
                | {key: own[key] for key in ("chance", "fad_inf", "share", "scale_free", "p")}
                | {f"clips_{side}": count for side, count in result["counts"].items()}
                | {key: own.get(key) for key in ("distinguishable", "verdict")}
            )
    return rows


def clip_table(results: Sequence[Result]) -> list[Result]:
    """For each pair, a row for each clip."""
    return [
        {"set": result[clip["set"]], "against": result["b" if clip["set"] == "a" else "a"], "clip": clip["name"]}
        | {key: clip[key] for key in ("score", "adds", "x", "y")}
        for result in results
        for clip in result["clips"]
    ]


def first_shown(results: Sequence[Result]) -> int:
    """The place of the nearest pair: of those with a reference if there are any, and else of those of whole sets."""
    places = range(len(results))
    with_reference = [n for n in places if any(results[n]["reference"].values())]
    wholes = [n for n in places if not any(results[n]["folder_of"].values())]
    return min(with_reference or wholes, key=lambda n: results[n]["scale_free"])


def nearest(results: Sequence[Result]) -> dict[str, list[str]]:
    """For each set that was compared with references, their names from the nearest to the farthest."""
    ranks: dict[str, list[str]] = {}
    for result in sorted(results, key=lambda result: result["scale_free"]):
        for own, other in (("a", "b"), ("b", "a")):
            if result["reference"][other] and not result["reference"][own]:
                ranks.setdefault(result[own], []).append(result[other])
    return ranks
