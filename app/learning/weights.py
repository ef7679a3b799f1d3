"""Weights that keep a large source from crowding out the small ones."""

import numpy as np

from app.arrays import Floats, Names


def group_weights(groups: Names, power: float) -> Floats:
    """Return row weights with a mean of 1. At a power of 0 rows count alike, and at 1 groups do."""
    _, which, counts = np.unique(groups, return_inverse=True, return_counts=True)
    weights = counts[which] ** -power
    return weights / weights.mean()
