"""Choose which materials to use, when only some may be and each has a least share."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learning.simplex_search.lattice import WHOLE, Lattice
from app.learning.simplex_search.search import PENALTY

_MOST_NODES = 2000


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
    from scipy.optimize import Bounds, LinearConstraint, milp  # Slow to import.

    k, m = len(point), len(values) - 1
    barred = (np.isnan(slopes) & ~np.isnan(values)).any(axis=1)
    slopes = np.nan_to_num(slopes) * WHOLE
    at_zero = np.nan_to_num(values) - point / WHOLE @ slopes
    high = np.where(barred, point, lattice.high) / WHOLE
    # The unknowns are k shares, k choices of 0 or 1, and m shortfalls.
    shares, choices, shortfalls = np.split(np.eye(2 * k + m), [k, 2 * k])
    constraints = [
        LinearConstraint(shares.sum(axis=0), 1, 1),
        LinearConstraint(choices.sum(axis=0), 1, most),
        LinearConstraint(shares - high[:, None] * choices, ub=0),
        LinearConstraint(shares - least[:, None] * choices, lb=0),
        LinearConstraint(slopes[:, 1:].T @ shares + shortfalls, lb=-at_zero[1:]),
        *(LinearConstraint(np.where(used, -1, 1) @ choices, lb=1 - used.sum()) for used in tried),
    ]
    result = milp(
        slopes[:, 0] @ shares + PENALTY * shortfalls.sum(axis=0),
        constraints=constraints,
        integrality=choices.sum(axis=0),
        bounds=Bounds(lattice.low / WHOLE @ shares, np.r_[np.ones(2 * k), np.full(m, np.inf)]),
        options={"node_limit": _MOST_NODES},
    )
    if result.x is None:
        return None
    return WHOLE * result.x[:k] * result.x[k : 2 * k].round(), result.fun + at_zero[0]
