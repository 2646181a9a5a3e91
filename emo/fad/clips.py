"""Each clip's part in a comparison, from the sketches: its score, what it adds, and its place on a map."""

import numpy as np
from scipy.linalg import eigh

from emo.fad.chance import Pairs, moment_distance, raw_moments


def scores(pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Two scale-free means over encoders for each clip of a, then of b.

    The score is the clip's own distance to the other set, in units of the spread of all rows. What it adds is the
    share of the sets' distance that would go with it; that is negative for a clip that draws the sets together.
    """
    score, adds = [], []
    for a, b in pairs:
        moments = raw_moments(np.concatenate([a.sketches, b.sketches]))
        spread = np.split(moments, 2, 1)[1].sum(1).mean() + 1e-30
        sides = list(zip(np.split(moments, [len(a.rows)]), (a.rows[:, None], b.rows[:, None]), strict=True))
        centres = [(own * rows).sum(0) / rows.sum() for own, rows in sides]
        apart = max(float(moment_distance(*centres)), spread * 1e-3)
        alone, without = [], []
        for (own, rows), centre, other in zip(sides, centres, centres[::-1], strict=True):
            rest = centre + (centre - own) * rows / np.maximum(rows.sum() - rows, 1)
            alone.append(moment_distance(own, other))
            without.append(moment_distance(centre, other) - moment_distance(rest, other))
        score.append(np.concatenate(alone) / spread)
        adds.append(np.concatenate(without) / apart)
    return np.mean(score, 0), np.mean(adds, 0)


def layout(pairs: Pairs) -> np.ndarray:
    """(clips, 2): the first two principal components of the clips' means, with every encoder at the same scale."""
    blocks = [np.concatenate([a.sketches[:, 0], b.sketches[:, 0]], dtype=float) for a, b in pairs]
    centred = [block - block.mean(0) for block in blocks]
    points = np.hstack([block / (np.sqrt(block.var(0).sum() * len(blocks)) + 1e-30) for block in centred])
    if len(points) < points.shape[1]:
        points = np.linalg.qr(points.T).R.T  # the same distances in fewer columns
    points = np.pad(points, ((0, 0), (0, 1)))
    width = points.shape[1]
    flat = points @ eigh(points.T @ points, subset_by_index=(width - 2, width - 1))[1][:, ::-1]
    return flat * np.where(flat[: len(pairs[0][0].rows)].sum(0) > 0, -1, 1)  # set a on the left
