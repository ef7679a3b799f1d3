"""Choose which materials to use, when only some may be and each has a least share."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learning.simplex_search.lattice import WHOLE, Lattice
from app.learning.simplex_search.linear_program import Rows, minimise
from app.learning.simplex_search.search import PENALTY


def best_support(
    lattice: Lattice,
    point: Ints,
    values: Floats,
    slopes: Floats,
    most: int,
    least: Floats,
    tried: Sequence[Bools],
) -> tuple[Floats, float] | None:
    """Return the best recipe if all were linear, in steps, and its loss with any shortfall.

    It is a mixed-integer program on the (1 + m,) loss and slacks at a point, and their (k, 1 + m)
    slopes. `least` is (k,) fractions for the materials that are used. No set of materials in
    `tried` is used again; None if that leaves none.
    """
    k, m = len(point), len(values) - 1
    barred = (np.isnan(slopes) & ~np.isnan(values)).any(axis=1)
    slopes = np.nan_to_num(slopes) * WHOLE
    at_zero = np.nan_to_num(values) - point / WHOLE @ slopes
    high = np.where(barred, point, lattice.high) / WHOLE
    # The unknowns are k shares, k choices of 0 or 1, and m shortfalls.
    shares, choices, shortfalls = np.split(np.eye(2 * k + m), [k, 2 * k])
    constraints = [
        Rows(shares.sum(axis=0), 1, 1),
        Rows(choices.sum(axis=0), 1, most),
        Rows(shares - high[:, None] * choices, most=0),
        Rows(shares - least[:, None] * choices, least=0),
        Rows(slopes[:, 1:].T @ shares + shortfalls, least=-at_zero[1:]),
        *(Rows(np.where(used, -1, 1) @ choices, least=1 - used.sum()) for used in tried),
    ]
    found = minimise(
        slopes[:, 0] @ shares + PENALTY * shortfalls.sum(axis=0),
        lattice.low / WHOLE @ shares,
        np.r_[np.ones(2 * k), np.full(m, np.inf)],
        *constraints,
        integers=np.arange(k, 2 * k),
    )
    if found is None:
        return None
    return WHOLE * found.x[:k] * found.x[k : 2 * k].round(), found.cost + at_zero[0]
