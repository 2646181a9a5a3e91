"""Valence and arousal for unlabelled piano music: logistic regression on symbolic attributes, second by second."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.linear_model import LogisticRegression

from emo import harmony
from emo.affect import CENTRES
from emo.generation.tokens import chroma_weights

SPAN = 11  # seconds that each row of attributes describes


def attributes(notes: np.ndarray) -> np.ndarray:
    """(seconds, 17): density, dynamics, length, register, mode and chord colour around each second of tidy notes."""
    second = notes["start"].astype(int)
    size = second[-1] + 1

    def around(values: np.ndarray, span: int = SPAN) -> np.ndarray:
        return np.maximum(uniform_filter1d(values.astype(float), span, axis=0), 0)

    count = around(np.bincount(second)) + 1e-3

    def mean(values: np.ndarray) -> np.ndarray:
        return around(np.bincount(second, values)) / count

    def moments(values: np.ndarray) -> list[np.ndarray]:
        return [mean(values), np.sqrt(np.maximum(mean(values.astype(float) ** 2) - mean(values) ** 2, 0))]

    onsets = around(np.bincount(second, np.diff(notes["start"], prepend=-1) > 0))
    chroma = np.bincount(second * 12 + notes["pitch"] % 12, chroma_weights(notes), size * 12).reshape(size, 12)
    return np.column_stack(
        [
            np.log(count + 0.5),
            np.log(onsets + 0.5),
            mean(np.log1p(10 * notes["length"])),
            *moments(notes["velocity"]),
            *moments(notes["pitch"]),
            harmony.mode(around(chroma, 2 * SPAN)),
            uniform_filter1d(harmony.colour(chroma), SPAN, axis=0),
        ]
    )


@dataclass(frozen=True)
class Labeller:
    centre: np.ndarray  # the attributes' medians
    weights: np.ndarray  # (attributes, 2)
    bias: np.ndarray
    typical: np.ndarray  # (4, attributes): the clip nearest to each quadrant's mean

    @classmethod
    def fit(cls, clips: Sequence[np.ndarray], quadrants: np.ndarray) -> "Labeller":
        """From each clip's attributes. Each axis is scaled so that the median clip lies 0.5 from it."""
        x = np.array([clip.mean(0) for clip in clips])
        centre, scale = np.median(x, 0), x.std(0)
        z = (x - centre) / scale
        models = [LogisticRegression(C=0.03, class_weight="balanced").fit(z, y > 0) for y in CENTRES[quadrants].T]
        gain = np.array([np.arctanh(0.5) / np.median(np.abs(model.decision_function(z))) for model in models])
        weights = np.column_stack([model.coef_[0] / scale for model in models]) * gain
        members = [quadrants == q for q in range(4)]
        typical = [x[m][np.linalg.norm(z[m] - z[m].mean(0), axis=1).argmin()] for m in members]
        return cls(centre, weights, np.array([model.intercept_[0] for model in models]) * gain, np.array(typical))

    def points(self, rows: np.ndarray, quadrant: int | None = None) -> np.ndarray:
        """A point for each row of attributes, inside the quadrant that listeners chose if there is one."""
        score = (rows - self.centre) @ self.weights + self.bias
        if quadrant is not None:
            sign = np.sign(CENTRES[quadrant])
            score = sign * np.maximum(score * sign, 0.1)
        return np.tanh(score)

    def bits(self, rows: np.ndarray) -> np.ndarray:
        """EmoGen's form of the attributes: whether each is above its median."""
        return rows > self.centre
