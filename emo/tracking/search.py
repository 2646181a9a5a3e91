"""Choosing hyper-parameters: Nelder-Mead from several starts, on the loss over four folds by song."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import minimize

from emo.tracking.method import Method, Run, rated
from emo.tracking.metrics import halfway_seconds, song_scores
from emo.tracking.model import CLASSES, Readout
from emo.tracking.projection import KINDS, Ridge

FOLDS = 4
STRIDE = 8  # neighbouring triples are nearly the same, so a search fits on some of them
HALFWAY = 3.0  # seconds within which the filter should follow nine in ten cuts
Space = Mapping[str, tuple[float, float]]  # the bounds of each hyper-parameter
EQUATION: Space = {"width": (0.5, 5), "state_width": (0.7, 5), "lam": (1e-4, 0.1), "beta": (1e-5, 0.01)}
SPACES: dict[str, Space] = {
    "kbf": {**EQUATION, "restart": (0.25, 1), "memory": (8, 48), "jump": (0.08, 0.32), "patience": (2, 16)},
    "smoothed": {"seconds": (1, 60)},
    "svr": {"width": (0.5, 8), "cost": (0.02, 4), "epsilon": (0.02, 0.3)},
    "linear": {},
    "kalman": {},
}


def simplex(loss: Callable[[dict], float], space: Space, starts: int, trials: int) -> tuple[dict, list[float]]:
    """The best values found and each start's loss. The search is on a log scale; the first start is its middle."""
    if not space:
        return {}, [round(loss({}), 5)]
    low, high = np.log(list(space.values())).T

    def values(x: np.ndarray) -> dict[str, float]:
        return {name: float(f"{v:.3g}") for name, v in zip(space, np.exp(low + x * (high - low)), strict=True)}

    points = np.random.default_rng(0).uniform(0.25, 0.75, (starts, len(space)))
    points[0] = 0.5
    ends = []
    for x in points:
        options = {"initial_simplex": np.vstack([x, x + np.eye(len(x)) / 4]), "maxfev": trials, "xatol": 0.02}
        bounds = [(0, 1)] * len(x)
        ends.append(minimize(lambda x: loss(values(x)), x, method="Nelder-Mead", bounds=bounds, options=options))
    return values(min(ends, key=lambda end: end.fun).x), [round(float(end.fun), 5) for end in ends]


def cut_seconds(method: Method, seen: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """`halfway_seconds` of arousal when the calmest tenth of the songs is cut to the fiercest, and back."""
    order, count = np.argsort(ratings[:, rated(ratings), 1].mean(1)), max(len(seen) // 10, 1)
    songs = seen[np.r_[order[:count], order[-count:]], :40]
    cut = songs.shape[1]
    curve = method.run(np.concatenate([songs, np.roll(songs, count, axis=0)[:, :20]], axis=1)).mean[..., 1]
    return halfway_seconds(curve, cut, curve[:, cut - 1], np.roll(curve[:, cut - 1], count))


@dataclass(frozen=True)
class Trial:
    """Songs on which to try settings."""

    seen: np.ndarray
    ratings: np.ndarray
    folds: np.ndarray
    scored: np.ndarray  # a mask; the other songs only train
    drift: bool = True
    to_beat: np.ndarray | float = np.inf  # another method's `errors`

    def errors(self, name: str, settings: Mapping[str, Any]) -> tuple[np.ndarray, Method]:
        """Over the folds, RMSE and minus a tenth of CCC for each axis; and the last fold's method."""
        masks = [self.scored & (self.folds == fold) for fold in range(FOLDS)]
        runs = []
        for mask in masks:
            method = CLASSES[name].fit(self.seen[~mask], self.ratings[~mask], stride=STRIDE, **settings)
            runs.append(method.run(self.seen[mask]))
        run = Run(*map(np.concatenate, zip(*runs, strict=True)))
        ratings = np.concatenate([self.ratings[mask] for mask in masks])
        _, rmse, ccc = song_scores(ratings, Readout.fit(run, ratings, self.drift)(run)[0]).mean(0)
        return np.stack([rmse, -ccc / 10]), method

    def loss(self, name: str, settings: Mapping[str, Any]) -> float:
        """RMSE less a tenth of CCC. It costs extra to be worse than `to_beat`, or slow to follow a cut."""
        errors, method = self.errors(name, settings)
        late, behind = 0.0, np.maximum(errors - self.to_beat, 0).sum()
        if "jump" in settings:
            seconds = np.sort(cut_seconds(method, self.seen[self.scored], self.ratings[self.scored]))
            late = np.maximum(seconds[: len(seconds) * 9 // 10] - HALFWAY, 0).mean()
        return float(errors.sum() / 2 + 2 * behind + late / 100)

    def tune(self, name: str, starts: int, trials: int, space: Space | None = None, **fixed: Any) -> dict[str, Any]:
        """The best `settings`, and the `losses` at which the starts ended."""
        found, losses = simplex(lambda values: self.loss(name, fixed | values), space or SPACES[name], starts, trials)
        return {"settings": fixed | found, "losses": losses}


def tune_projections(ridge: Ridge, ratings: np.ndarray, scored: np.ndarray) -> dict[str, dict[str, Any]]:
    """The settings for `Ridge.fit` that suit smoothed regression best: for a plain projection and an anchored one."""

    def loss(settings: dict[str, Any]) -> float:
        return Trial(ridge.held_out(**settings), ratings, ridge.parts, scored).loss("smoothed", {})

    grids = {
        "plain": product(["linear"], (0.01, 0.03, 0.1, 0.3, 1, 3), (1, 3, 10), [False]),
        "anchored": product(KINDS, (0.03, 0.1, 0.3, 1), [1], [True]),
    }
    keys = ("kind", "alpha", "within", "anchored")
    return {name: min((dict(zip(keys, row, strict=True)) for row in grid), key=loss) for name, grid in grids.items()}
