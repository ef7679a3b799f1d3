"""A competitive layer: unsupervised categories by Euclidean distance (Kohonen's rule)."""

import numpy as np

from app.arrays import Floats, Ints

LEARNING_RATE = 0.1
_STEPS = 3000


def fit_centres(points: Floats, count: int, seed: int) -> Floats:
    """Points come in random order, and the nearest centre moves towards each.

    A centre that has won more than its share is handicapped, so categories end up of like size.
    """
    rng = np.random.default_rng(seed)
    centres = points[rng.choice(len(points), count, replace=False)]
    wins = np.ones(count)
    total = np.zeros_like(centres)
    for step, point in enumerate(points[rng.integers(len(points), size=_STEPS)]):
        offsets = point - centres
        winner = ((offsets * offsets).sum(axis=1) * wins**2).argmin()
        centres[winner] += LEARNING_RATE * offsets[winner]
        wins[winner] += 1
        if step >= _STEPS // 2:
            total += centres  # At a fixed rate the centres never settle, so take their mean.
    return total / (_STEPS - _STEPS // 2)


def category(centres: Floats, points: Floats) -> Ints:
    """Return each point's nearest centre."""
    return ((centres * centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
