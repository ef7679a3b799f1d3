"""Distances between points, the kernel on them, and points that stand for many."""

import numpy as np

from app.arrays import Floats, Ints

_ROUNDING = 1e-9


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Return the squared Euclidean distance from each row of `a` to each row of `b`."""
    squares = a @ (-2 * b.T)
    squares += (a * a).sum(axis=1)[:, None]
    squares += (b * b).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def matern(distance: Floats, length: float) -> Floats:
    """Return the Matérn 3/2 correlation (Rasmussen and Williams, Eq. 4.17)."""
    scaled = distance * (-(3**0.5) / length)
    decay = np.exp(scaled)
    scaled -= 1
    scaled *= decay
    return np.negative(scaled, out=scaled)


def kernel(a: Floats, b: Floats, length: float) -> Floats:
    """Return the Matérn 3/2 correlation between each row of `a` and each row of `b`."""
    return matern(np.sqrt(squared_distances(a, b)), length)


def spread_out(points: Floats, most: int, nearest: float) -> Ints:
    """Return the rows of up to `most` points: the last, then each the farthest from those before.

    Stops when every point is within `nearest` of a chosen one.
    """
    chosen: list[int] = []
    points = points.astype(float)
    gap, norms = np.full(len(points), np.inf), (points * points).sum(axis=1)
    row = len(points) - 1
    while len(chosen) < min(most, len(points)) and gap[row] > nearest**2 + _ROUNDING:
        chosen.append(row)
        gap = np.minimum(gap, norms + norms[row] - points @ (2 * points[row]))
        row = int(gap.argmax())
    return np.array(chosen, dtype=np.intp)
