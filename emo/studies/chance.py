"""Whether Compare is honest about small sets: its false alarms, power, level of chance and interval."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from emo.affect import QUADRANTS
from emo.audio import Clip
from emo.encoders.registry import Registry
from emo.encoders.timed import WINDOW_SECONDS, TimedEncoder
from emo.fad import MusicSet, chance, corpora
from emo.fad.distance import Gaussian, frechet, unrelated
from emo.fad.measuring import Panel
from emo.fad.statistics import Measured, Statistics, sketch
from emo.progress import Progress, part, quiet
from emo.studies import clip_length, markdown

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
SIZES = ((5, 5), (10, 10), (20, 20), (40, 40), (5, 40), (10, 40))
CUTS = ("any 5 s", "first 5 s")
SHORT_AND_WHOLE = ((5, 5), (20, 20), (5, 55), (55, 5))  # how many clips are cut short, and how many others are not

Sketches = dict[str, tuple[np.ndarray, np.ndarray]]  # for each encoder, `Statistics.sketches` and `.rows`


def _sketches(
    panel: Panel, music: MusicSet, rows_per_second: Mapping[str, int], rng: np.random.Generator
) -> dict[str, Sketches]:
    """Of the set's "whole" clips, and of each of CUTS. One window's rows are those of a clip cut to that window."""
    found: dict[str, dict[str, list[np.ndarray]]] = {form: defaultdict(list) for form in ("whole", *CUTS)}
    counts: dict[str, dict[str, list[int]]] = {form: defaultdict(list) for form in found}
    for _, embedded in panel.walk(music.members, [], quiet):
        place = rng.random()
        for name, rows in embedded.items():
            forms = {"whole": rows}
            if name in rows_per_second:
                windows = rows.reshape(-1, round(WINDOW_SECONDS * rows_per_second[name]), rows.shape[1])
                forms |= zip(CUTS, (windows[int(place * len(windows))], windows[0]), strict=True)
            for form, kept in forms.items():
                found[form][name].append(sketch(kept))
                counts[form][name].append(len(kept))
    return {
        form: {name: (np.array(own), np.array(counts[form][name])) for name, own in encoders.items()}
        for form, encoders in found.items()
    }


def _differ(a: Sketches, in_a: np.ndarray, b: Sketches, in_b: np.ndarray) -> bool:
    """The test that `compare` makes, on some of the clips. It needs only their sketches."""

    def some(sketches: np.ndarray, rows: np.ndarray, chosen: np.ndarray) -> Statistics:
        return Statistics(Gaussian(np.empty(0), np.empty((0, 0))), "", sketches[chosen], rows[chosen])

    pairs = [(some(*a[name], in_a), some(*b[name], in_b)) for name in a if name in b]
    pool = chance.Pool.of(pairs)
    return pool.testable and chance.permutation_test(pairs, pool)[0] <= chance.LEVEL


def _shuffled(sketches: Sketches, rng: np.random.Generator) -> np.ndarray:
    _, rows = next(iter(sketches.values()))
    return rng.permutation(len(rows))


def _alarms(
    quadrants: Sequence[tuple[Sketches, Sketches]], in_a: Places, in_b: Places, rng: np.random.Generator, trials: int
) -> float:
    """How often two samples of one quadrant are called different. Each side draws from its own form of the clips."""
    found = []
    for a, b in islice(cycle(quadrants), trials):
        order = _shuffled(a, rng)
        found.append(_differ(a, order[in_a], b, order[in_b]))
    return float(np.mean(found))


def _figures(a: Measured, b: Measured) -> list[float]:
    """The average FAD, chance, FAD-inf and the interval's ends, also at sizes where `compare` withholds them."""
    pairs = [(own, b.statistics[name]) for name, own in a.statistics.items()]
    pool = chance.Pool.of(pairs)
    each, replicates = [], []
    for x, y in pairs:
        fad = frechet(x.gaussian, y.gaussian)
        knife = chance.jackknife(x, y, fad)
        assert knife is not None
        each.append([fad, chance.chance_level(x, y, pool), knife.fad_inf])
        replicates.append(knife.replicates)
    means = np.array(each).mean(0).tolist()
    return [*means, *chance.interval(means[0], np.mean(replicates, 0))]


def _summary(figures: Sequence[list[float]], truth: float) -> dict[str, float]:
    average, level, fad_inf, low, high = np.transpose(figures)
    covered = (low <= average.mean()) & (average.mean() <= high)
    found = {"average": average, "chance": level, "fad_inf": fad_inf, "coverage": covered}
    return {key: float(values.mean()) for key, values in found.items()} | {"truth": truth}


def _sizes(panel: Panel, groups: corpora.Groups, rng: np.random.Generator, draws: int) -> dict[str, dict[str, float]]:
    def measured(clips: list[Clip]) -> Measured:
        (music,) = corpora.as_sets({"sample": clips})
        return panel.measure(music)

    def drawn(other: str, size_a: int, size_b: int) -> list[float]:
        order = {name: rng.permutation(len(groups[name])) for name in ("Q1", other)}
        a = [groups["Q1"][n] for n in order["Q1"][:size_a]]
        b = [groups[other][n] for n in order[other][-size_b:]]
        return _figures(measured(a), measured(b))

    far = _figures(measured(groups["Q1"]), measured(groups["Q3"]))[2]
    return {
        f"{size_a} of Q1 and {size_b} of {other}": _summary([drawn(other, size_a, size_b) for _ in range(draws)], truth)
        for other, truth in (("Q1", 0.0), ("Q3", far))
        for size_a, size_b in SIZES
    }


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
    sets = {"Emomusic": corpora.as_sets(groups), "EMOPIA": corpora.as_sets(corpora.emopia_quadrants())}
    panel = Panel(registry, sets["Emomusic"], encoders)
    families = {name: registry.family(name) for name in panel.names}
    timed = {name: each.rows_per_second for name, each in families.items() if isinstance(each, TimedEncoder)}
    progress(0.05, "Embedding")
    sketched = {corpus: [_sketches(panel, music, timed, rng) for music in own] for corpus, own in sets.items()}
    whole = {name: forms["whole"] for name, forms in zip(QUADRANTS, sketched["Emomusic"], strict=True)}

    def hit(a: Sketches, b: Sketches, size: int) -> bool:
        return _differ(a, _shuffled(a, rng)[:size], b, _shuffled(b, rng)[:size])

    def by_count(quadrants: Sequence[dict[str, Sketches]], cut: str) -> dict[str, float]:
        sides = [(forms[cut], forms["whole"]) for forms in quadrants]
        return {
            f"{short} and {long}": _alarms(sides, range(short), range(short, short + long), rng, trials)
            for short, long in SHORT_AND_WHOLE
        }

    progress(0.4, "False alarms")
    alike = [(own, own) for own in whole.values()]
    alarms = {label: _alarms(alike, *sides, rng, trials) for label, sides in NULLS.items()}
    cut_alarms = {f"{corpus}, {cut}": by_count(own, cut) for corpus, own in sketched.items() for cut in CUTS if timed}
    progress(0.55, "Power")
    power = {
        f"{a} and {b}": {
            str(size): float(np.mean([hit(whole[a], whole[b], size) for _ in range(trials // 4)]))
            for size in POWER_SIZES
        }
        for a, b in RIVALS
    }
    progress(0.6, "The level of chance and the interval")
    sizes, nearest = _sizes(panel, groups, rng, draws), _nearest(panel, rng, draws)
    progress(0.9, "The length of a clip")
    return {
        "encoders": panel.names,
        "trials": trials,
        "draws": draws,
        "false_alarms": alarms,
        "false_alarms_by_cut": cut_alarms,
        "power": power,
        "sizes": sizes,
        "nearest": nearest,
        "lengths": clip_length.run(registry, panel.names),
    }


def report(result: Mapping[str, Any]) -> str:
    alarms = [[label, f"{rate:.1%}"] for label, rate in result["false_alarms"].items()]
    power = [[label, *(f"{rate:.0%}" for rate in rates.values())] for label, rates in result["power"].items()]
    sizes = [
        [label, *(f"{own[key]:.1f}" for key in ("average", "chance", "fad_inf", "truth")), f"{own['coverage']:.0%}"]
        for label, own in result["sizes"].items()
    ]
    by_cut = [
        [label, *(f"{rate:.1%}" for rate in rates.values())]
        for label, rates in result.get("false_alarms_by_cut", {}).items()  # a result of 0.2.0 has none
    ]
    cut_header = ["Short and whole clips of one quadrant", *(f"{short} and {long}" for short, long in SHORT_AND_WHOLE)]
    columns = ["Mean FAD", "Chance", "FAD-inf", "FAD-inf of the whole quadrants", "Intervals that hold the mean"]
    return "\n\n".join(
        [
            f"Encoders: {', '.join(result['encoders'])}.",
            markdown.table([f"Clips of one quadrant, {result['trials']} trials", "Called different"], alarms),
            markdown.table(cut_header, by_cut),
            markdown.table(
                [f"Called different, {result['trials'] // 4} trials", *(f"{n} a side" for n in POWER_SIZES)], power
            ),
            markdown.table([f"{result['draws']} draws", *columns], sizes),
            f"Five clips are nearest their own quadrant in {result['nearest']['scale_free']:.0%} of "
            f"{4 * result['draws']} draws by the scale-free mean ({result['nearest']['average']:.0%} by the average).",
            clip_length.report(result.get("lengths", {})),
        ]
    ).strip()
