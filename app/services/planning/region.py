"""Where the limits hold, among all recipes of three materials."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from app.errors import RefusedError
from app.learning.simplex_search.lattice import WHOLE, grid
from app.services.planning.evaluate import Judge
from app.services.planning.request import PlanRequest
from app.services.predicting.predictor import Oracle


@dataclass(frozen=True)
class Cell:
    shares_pct: tuple[float, ...]
    """In the order of the region's materials."""
    feasible: bool
    """Within the bounds, and every limit holds at the request's confidence."""
    within_bounds: bool
    breaks: tuple[str, ...]
    """The limits that do not hold, those with no number included."""
    outside_data: bool


@dataclass(frozen=True)
class Region:
    materials: tuple[str, ...]
    step_pct: float
    cells: list[Cell]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def feasible_region(oracle: Oracle, request: PlanRequest, divisions: int = 40) -> Region:
    """A grid over the whole triangle, with this many divisions to a side."""
    if len(request.uses) != 3:
        raise RefusedError(f"A region is of three materials, and this has {len(request.uses)}.")
    points = grid(3, divisions) * WHOLE / divisions
    standing = Judge(oracle, request)(points / WHOLE)
    limits = np.array([str(limit) for limit in request.limits], dtype=object)
    inside = request.lattice.holds(points)
    columns = (100 * points / WHOLE, inside & standing.feasible, inside, standing.outside)
    cells = [
        Cell(tuple(shares), feasible, within, tuple(limits[~holds]), outside)
        for shares, feasible, within, outside, holds in zip(
            *(column.tolist() for column in columns), standing.holds, strict=True
        )
    ]
    return Region(request.materials, 100 / divisions, cells)
