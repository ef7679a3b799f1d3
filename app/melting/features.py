"""An ash as the numbers that the melting methods work on."""

import numpy as np

from app.arrays import Floats
from app.ash.composition import Ashes
from app.vocabulary import OXIDES

MAJOR_OXIDES = ("SiO2", "Al2O3", "Fe2O3", "CaO", "MgO", "TiO2", "Na2O", "K2O", "SO3", "P2O5")


def oxides_pct(ashes: Ashes, oxides: tuple[str, ...] = MAJOR_OXIDES) -> Floats:
    """Columns of the analysis scaled to 100, with all iron as Fe2O3."""
    return ashes.with_total_iron().normalised()[:, [OXIDES.index(oxide) for oxide in oxides]]


def roots(pct: Floats) -> Floats:
    """The first per cent of an oxide matters more than the thirtieth. The slope stays finite."""
    return np.sqrt(pct + 0.25)


def squared_distances(a: Floats, b: Floats) -> Floats:
    squares = a @ (-2 * b.T)
    squares += (a * a).sum(axis=1)[:, None]
    squares += (b * b).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def spread_out(points: Floats, most: int, nearest: float) -> Floats:
    """Up to `most` of the points, each the farthest from those before, the last one first.

    Stops when every point is within `nearest` of a chosen one.
    """
    chosen: list[int] = []
    gap = np.full(len(points), np.inf)
    row = len(points) - 1
    while len(chosen) < min(most, len(points)) and gap[row] > nearest**2:
        chosen.append(row)
        gap = np.minimum(gap, ((points - points[row]) ** 2).sum(axis=1))
        row = int(gap.argmax())
    return points[chosen]
