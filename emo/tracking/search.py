"""Choosing hyper-parameters: Nelder-Mead from several starts, on the error for songs that were held out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from emo.tracking.method import Run
from emo.tracking.metrics import song_scores
from emo.tracking.model import CLASSES, Readout

Space = Mapping[str, tuple[float, float]]  # the bounds of each hyper-parameter
SPACES: dict[str, Space] = {
    "kbf": {"width": (0.5, 5), "state_width": (0.7, 5), "lam": (1e-5, 0.1), "beta": (1e-6, 0.01)},
    "smoothed": {"seconds": (0.2, 60)},
    "svr": {"width": (0.5, 8), "cost": (0.0005, 0.5), "epsilon": (0.02, 0.3)},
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


@dataclass(frozen=True)
class Trial:
    """Songs on which to try settings."""

    observations: np.ndarray
    ratings: np.ndarray
    held: Sequence[np.ndarray]  # for each fold, a mask of the songs that are scored; the others train
    stride: int  # neighbouring triples are nearly the same, so a search fits on some of them

    def loss(self, name: str, settings: Mapping[str, Any]) -> float:
        """RMSE less a tenth of the concordance correlation, within each song and then averaged."""
        runs = []
        for held in self.held:
            method = CLASSES[name].fit(self.observations[~held], self.ratings[~held], stride=self.stride, **settings)
            runs.append(method.run(self.observations[held]))
        run = Run(*map(np.concatenate, zip(*runs, strict=True)))
        ratings = np.concatenate([self.ratings[held] for held in self.held])
        _, rmse, ccc = song_scores(ratings, Readout.fit(run, ratings)(run)[0]).mean(0)
        return float((rmse - ccc / 10).mean())

    def tune(self, name: str, starts: int, trials: int, **fixed: Any) -> dict[str, Any]:
        """The best `settings`, and the `losses` at which the starts ended."""
        found, losses = simplex(lambda values: self.loss(name, fixed | values), SPACES[name], starts, trials)
        return {"settings": fixed | found, "losses": losses}
