"""Where the limits hold, among all recipes of three materials."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from app.errors import RefusedError
from app.learning.simplex_search.lattice import WHOLE, grid
from app.services.planning.evaluate import Evaluator
from app.services.planning.request import PlanRequest
from app.services.predicting.predictor import Predictor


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


def feasible_region(predictor: Predictor, request: PlanRequest, divisions: int = 40) -> Region:
    """A grid over the whole triangle, with this many divisions to a side."""
    if len(request.uses) != 3:
        raise RefusedError(f"A region is of three materials, and this has {len(request.uses)}.")
    points = grid(3, divisions) * WHOLE / divisions
    evaluation = Evaluator(predictor, request)(points / WHOLE)
    limits = np.array([str(limit) for limit in request.limits], dtype=object)
    inside = request.lattice.holds(points)
    columns = (100 * points / WHOLE, inside & evaluation.feasible, inside, evaluation.outside)
    cells = [
        Cell(tuple(shares), feasible, within, tuple(limits[~holds]), outside)
        for shares, feasible, within, outside, holds in zip(
            *(column.tolist() for column in columns), evaluation.holds, strict=True
        )
    ]
    return Region(request.materials, 100 / divisions, cells)
