"""Key, mode and chord colour from chroma, whether it comes from notes or from sound. Chroma is (..., 12), C first."""

import numpy as np

# Albrecht and Shanahan (2013): how long each scale degree sounds in major and in minor pieces.
_PROFILES = np.array(
    [
        [0.238, 0.006, 0.111, 0.006, 0.137, 0.094, 0.016, 0.214, 0.009, 0.080, 0.008, 0.081],
        [0.220, 0.006, 0.104, 0.123, 0.019, 0.103, 0.012, 0.214, 0.062, 0.022, 0.061, 0.052],
    ]
)
_TRIADS = np.array([np.isin(np.arange(12), triad) for triad in ((0, 4, 7), (0, 3, 7))], float)


def _unit(x: np.ndarray) -> np.ndarray:
    x = x - x.mean(-1, keepdims=True)
    return x / (np.linalg.norm(x, axis=-1, keepdims=True) + 1e-9)


def _rotations(templates: np.ndarray) -> np.ndarray:
    return _unit(np.array([np.roll(template, root) for template in templates for root in range(12)])).T


_KEYS, _CHORDS = _rotations(_PROFILES), _rotations(_TRIADS)


def key(chroma: np.ndarray) -> tuple[int, bool]:
    """The tonic's pitch class, and whether the key is minor."""
    minor, tonic = divmod(int((_unit(chroma) @ _KEYS).argmax()), 12)
    return tonic, bool(minor)


def _major_against_minor(chroma: np.ndarray, templates: np.ndarray) -> np.ndarray:
    major, minor = (_unit(chroma) @ templates).reshape(-1, 2, 12).max(-1).T
    return np.stack([major - minor, np.maximum(major, minor)], -1)


def mode(chroma: np.ndarray) -> np.ndarray:
    """(n, 2): how much better a major key fits than a minor one, and how well the best key fits."""
    return _major_against_minor(chroma, _KEYS)


def colour(chroma: np.ndarray) -> np.ndarray:
    """(n, 8): major against minor triad, how well the best triad fits, and the share of each interval class."""
    shares = chroma / (chroma.sum(-1, keepdims=True) + 1e-9)
    intervals = [(shares * np.roll(shares, step, -1)).sum(-1) for step in range(1, 7)]
    return np.column_stack([_major_against_minor(chroma, _CHORDS), *intervals])
