"""Linear and mixed-integer programs, by HiGHS. SciPy's wrapper of it takes 0.2 s to import."""

from typing import NamedTuple

import highspy
import numpy as np

from app.arrays import Floats, Ints

_MOST_NODES = 2000


class Rows(NamedTuple):
    """The constraints `least` ≤ `matrix` @ x ≤ `most`."""

    matrix: Floats
    least: Floats | float = -np.inf
    most: Floats | float = np.inf


class Solution(NamedTuple):
    x: Floats
    cost: float
    duals: Floats
    """For each constraint, how the cost changes with the bound at which it stands."""


def minimise(
    costs: Floats, least: Floats, most: Floats, *constraints: Rows, integers: Ints | None = None
) -> Solution | None:
    """Return the x within bounds and constraints with the least `costs` @ x; None if none is found.

    `integers` are the places in x that must be whole numbers.
    """
    solver, columns = highspy.Highs(), np.arange(len(costs), dtype=np.int32)
    solver.silent()
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("mip_max_nodes", _MOST_NODES)
    solver.addVars(len(costs), least.tolist(), most.tolist())
    solver.changeColsCost(len(costs), columns, costs.tolist())
    for each in constraints:
        matrix = np.atleast_2d(np.asarray(each.matrix, np.float64))
        rows, places = np.nonzero(matrix)
        starts = np.searchsorted(rows, np.arange(len(matrix))).astype(np.int32)
        low, high = (np.full(len(matrix), bound, float) for bound in (each.least, each.most))
        solver.addRows(
            len(matrix), low, high, len(rows), starts, columns[places], matrix[rows, places]
        )
    if integers is not None:
        solver.changeColsIntegrality(
            len(integers), columns[integers], np.ones(len(integers), np.uint8)
        )
    solver.run()
    info, found = solver.getInfo(), solver.getSolution()
    if info.primal_solution_status != highspy.kSolutionStatusFeasible:
        return None
    return Solution(
        np.array(found.col_value), info.objective_function_value, np.array(found.row_dual)
    )
