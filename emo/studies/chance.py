"""Whether Compare is honest about small sets: its false alarms, power, level of chance and interval, on Emomusic."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from emo.affect import QUADRANTS
from emo.audio import Clip
from emo.encoders.registry import Registry
from emo.fad import chance, compare, corpora
from emo.fad.comparison import judge
from emo.fad.distance import frechet, unrelated
from emo.fad.measuring import Panel
from emo.fad.statistics import Measured, Statistics
from emo.progress import Progress, part, quiet
from emo.studies import markdown

Places = Sequence[int] | slice  # in one shuffled quadrant
NULLS: dict[str, tuple[Places, Places]] = {
    "halves": (slice(0, None, 2), slice(1, None, 2)),
    "4 and 4": (range(4), range(4, 8)),
    "5 and 5": (range(5), range(5, 10)),
    "20 and 20": (range(20), range(20, 40)),
    "5 and 60": (range(5), range(5, 65)),
    "10 and 10, half of them in both": (range(10), range(5, 15)),
    "5 clips three times each, and 10": ([*range(5)] * 3, range(5, 15)),
}
RIVALS = (("Q1", "Q3"), ("Q1", "Q2"))  # the far corner, and valence alone
POWER_SIZES = (5, 10, 20)
SIZES = ((5, 5), (20, 20), (5, 40))


def _differ(a: Measured, in_a: np.ndarray, b: Measured, in_b: np.ndarray) -> bool:
    """The test that `compare` makes, on some of the clips. It needs only their sketches."""

    def some(whole: Statistics, chosen: np.ndarray) -> Statistics:
        return replace(whole, sketches=whole.sketches[chosen], rows=whole.rows[chosen])

    pairs = [(some(own, in_a), some(b.statistics[name], in_b)) for name, own in a.statistics.items()]
    pool = chance.Pool.of(pairs)
    return pool.testable and chance.permutation_test(pairs, pool)[0] <= chance.LEVEL


def _summary(results: Sequence[dict[str, Any]], truth: float) -> dict[str, float]:
    means = {key: float(np.mean([result[key] for result in results])) for key in ("average", "chance", "fad_inf")}
    covered = [result["interval"][0] <= means["average"] <= result["interval"][1] for result in results]
    return means | {"truth": truth, "coverage": float(np.mean(covered))}


def _nearest(panel: Panel, rng: np.random.Generator, draws: int) -> dict[str, float]:
    """How often five validation clips of a quadrant are nearest to that quadrant's training clips, by each mean."""
    train, valid = (corpora.emomusic_quadrants(split=split) for split in ("train", "valid"))
    references = [panel.measure(music).statistics for music in corpora.as_sets(train)]
    right = []
    for n, name in [*enumerate(QUADRANTS)] * draws:
        (five,) = corpora.as_sets({name: [valid[name][k] for k in rng.permutation(len(valid[name]))[:5]]})
        own = panel.measure(five).statistics
        pairs = [[(own[key].gaussian, other[key].gaussian) for key in own] for other in references]
        fads, ceilings = (np.array([[of(*pair) for pair in row] for row in pairs]) for of in (frechet, unrelated))
        right.append([fads.mean(1).argmin() == n, (fads / ceilings).mean(1).argmin() == n])
    return dict(zip(("average", "scale_free"), np.mean(right, 0).tolist(), strict=True))


def run(
    registry: Registry,
    progress: Progress = quiet,
    encoders: Sequence[str] | None = None,
    trials: int = 400,
    draws: int = 12,
) -> dict[str, Any]:
    """`trials` tests for each rate (a quarter as many for power), and `draws` whole comparisons for each size."""
    rng, groups = np.random.default_rng(0), corpora.emomusic_quadrants(part(progress, 0, 0.05, "Emomusic"))
    sets = corpora.as_sets(groups)
    panel = Panel(registry, sets, encoders)
    whole = {s.name: panel.measure(s, part(progress, 0.05 + n / 10, 0.1, s.name)) for n, s in enumerate(sets)}

    def shuffled(name: str) -> np.ndarray:
        return rng.permutation(len(whole[name].clips or ()))

    def alarm(name: str, in_a: Places, in_b: Places) -> bool:
        order = shuffled(name)
        return _differ(whole[name], order[in_a], whole[name], order[in_b])

    def hit(a: str, b: str, size: int) -> bool:
        return _differ(whole[a], shuffled(a)[:size], whole[b], shuffled(b)[:size])

    def drawn(a: str, b: str, size_a: int, size_b: int) -> dict[str, Any]:
        order = {name: rng.permutation(len(groups[name])) for name in (a, b)}
        sides: dict[str, list[Clip]] = {
            "a": [groups[a][n] for n in order[a][:size_a]],
            "b": [groups[b][n] for n in order[b][-size_b:]],
        }
        return compare(registry, corpora.as_sets(sides), panel.names)[0]

    progress(0.45, "False alarms")
    alarms = {
        label: np.mean([alarm(QUADRANTS[n % 4], *sides) for n in range(trials)]) for label, sides in NULLS.items()
    }
    progress(0.6, "Power")
    power = {
        f"{a} and {b}": {
            str(size): float(np.mean([hit(a, b, size) for _ in range(trials // 4)])) for size in POWER_SIZES
        }
        for a, b in RIVALS
    }
    progress(0.7, "The level of chance and the interval")
    far = judge(("Q1", "Q3"), (whole["Q1"], whole["Q3"]), panel.names)["fad_inf"]
    sizes = {
        f"{size_a} of Q1 and {size_b} of {b}": _summary([drawn("Q1", b, size_a, size_b) for _ in range(draws)], truth)
        for b, truth in (("Q1", 0.0), ("Q3", far))
        for size_a, size_b in SIZES
    }
    return {
        "encoders": panel.names,
        "trials": trials,
        "draws": draws,
        "false_alarms": {label: float(rate) for label, rate in alarms.items()},
        "power": power,
        "sizes": sizes,
        "nearest": _nearest(panel, rng, draws),
    }


def report(result: Mapping[str, Any]) -> str:
    alarms = [[label, f"{rate:.1%}"] for label, rate in result["false_alarms"].items()]
    power = [[label, *(f"{rate:.0%}" for rate in rates.values())] for label, rates in result["power"].items()]
    sizes = [
        [label, *(f"{own[key]:.1f}" for key in ("average", "chance", "fad_inf", "truth")), f"{own['coverage']:.0%}"]
        for label, own in result["sizes"].items()
    ]
    columns = ["Mean FAD", "Stated chance", "FAD-inf", "FAD-inf of the whole quadrants", "Intervals that hold the mean"]
    return "\n\n".join(
        [
            f"Encoders: {', '.join(result['encoders'])}.",
            markdown.table([f"Clips of one quadrant, {result['trials']} trials", "Called different"], alarms),
            markdown.table(
                [f"Called different, {result['trials'] // 4} trials", *(f"{n} a side" for n in POWER_SIZES)], power
            ),
            markdown.table([f"{result['draws']} draws", *columns], sizes),
            f"Five clips are nearest their own quadrant in {result['nearest']['scale_free']:.0%} of "
            f"{4 * result['draws']} draws by the scale-free mean ({result['nearest']['average']:.0%} by the average).",
        ]
    )
