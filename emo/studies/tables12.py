"""Tables I and II of the FAD paper: the distances between Emomusic's quadrants, and between the MIREX mood clusters."""

from collections.abc import Mapping, Sequence
from typing import Any

from scipy.stats import spearmanr

from emo.encoders.registry import Registry
from emo.fad import compare, corpora
from emo.progress import Progress, part, quiet
from emo.studies import markdown

PAPER = {
    "table1": {"Q1_Q2": 8.69, "Q1_Q3": 33.46, "Q1_Q4": 16.64, "Q2_Q3": 23.07, "Q2_Q4": 33.88, "Q3_Q4": 10.47},
    "table2": {"C1_C2": 3.27, "C1_C3": 9.08, "C1_C4": 3.67, "C1_C5": 4.34, "C2_C3": 6.05}
    | {"C2_C4": 3.28, "C2_C5": 9.27, "C3_C4": 5.24, "C3_C5": 15.00, "C4_C5": 7.61},
}
TITLES = {"table1": "Table I: Emomusic's quadrants", "table2": "Table II: the MIREX-like mood clusters"}


def findings(fad: Mapping[str, float]) -> dict[str, bool]:
    """What the paper reads from a table, checked on these distances."""
    ranked = sorted(fad, key=fad.__getitem__)
    if "C3_C5" in fad:
        return {"C3-C5 is the largest": ranked[-1] == "C3_C5", "C1-C2 is the smallest": ranked[0] == "C1_C2"}
    return {
        "diagonals are farthest": set(ranked[-2:]) == {"Q1_Q3", "Q2_Q4"},
        "arousal separates more than valence": fad["Q1_Q2"] < fad["Q1_Q4"] and fad["Q3_Q4"] < fad["Q2_Q3"],
    }


def _table(results: Sequence[dict[str, Any]], paper: Mapping[str, float]) -> dict[str, Any]:
    pairs = {f"{result['a']}_{result['b']}": result for result in results}
    rows = {"paper": dict(paper)}
    rows["average"] = {pair: result["average"] for pair, result in pairs.items()}
    rows["average less chance"] = {pair: result["average"] - result["chance"] for pair, result in pairs.items()}
    rows["scale-free mean"] = {pair: result["scale_free"] for pair, result in pairs.items()}
    for name in results[0]["encoders"]:
        rows[name] = {pair: result["encoders"][name]["fad"] for pair, result in pairs.items()}
    return {
        "encoders": list(results[0]["encoders"]),
        "skipped_encoders": results[0]["skipped_encoders"],
        "clips": {result[side]: result["counts"][side] for result in results for side in "ab"},
        "pairs": {pair: {k: result[k] for k in ("interval", "chance", "p")} for pair, result in pairs.items()},
        "rows": {
            name: {
                "fad": fad,
                "spearman": float(spearmanr([fad[pair] for pair in paper], list(paper.values())).statistic),
                "findings": findings(fad),
            }
            for name, fad in rows.items()
        },
    }


def run(registry: Registry, progress: Progress = quiet, encoders: Sequence[str] | None = None) -> dict[str, Any]:
    result = {}
    for n, (key, load) in enumerate((("table1", corpora.emomusic_quadrants), ("table2", corpora.mirex_clusters))):
        sets = corpora.as_sets(load(part(progress, n / 2, 0.05, TITLES[key])))
        results = compare(registry, sets, encoders, part(progress, n / 2 + 0.05, 0.45, TITLES[key]))
        result[key] = _table(results, PAPER[key])
    return result


def report(result: Mapping[str, Any]) -> str:
    lines = []
    for key, title in TITLES.items():
        table = result[key]
        header = ["FAD", *table["pairs"], "Spearman", *table["rows"]["paper"]["findings"]]
        rows = []
        for name, row in table["rows"].items():
            held = ["yes" if holds else "no" for holds in row["findings"].values()]
            rows.append(
                [name, *(f"{row['fad'][pair]:.3g}" for pair in table["pairs"]), f"{row['spearman']:.2f}", *held]
            )
        for name in ("chance", "p"):
            rows.append([name, *(f"{own[name]:.2g}" for own in table["pairs"].values()), "", "", ""])
        clips = ", ".join(f"{name} {count}" for name, count in table["clips"].items())
        left_out = "".join(f" Left out: {reason}." for reason in table["skipped_encoders"].values())
        lines += [f"### {title}", "", f"Encoders: {', '.join(table['encoders'])}. Clips: {clips}.{left_out}", ""]
        lines += [markdown.table(header, rows), ""]
    return "\n".join(lines)
