"""Where the limits hold, among all recipes of three materials."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from app.arrays import Floats
from app.errors import RefusedError
from app.learning.simplex_search.lattice import WHOLE, grid
from app.notices import as_text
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
        """Return the region as plain data."""
        return asdict(self)


def feasible_region(
    predictor: Predictor, request: PlanRequest, near: Floats, divisions: int = 40
) -> Region:
    """Return a grid over the whole triangle, with this many divisions to a side.

    The deliveries' scatter is taken at the shares `near`.
    """
    if len(request.uses) != 3:
        raise RefusedError(f"A region is of three materials, and this has {len(request.uses)}.")
    points = grid(3, divisions) * WHOLE / divisions
    evaluation = Evaluator(predictor, request).allowing_for_scatter_at(near)(points / WHOLE)
    limits = np.array([as_text(limit) for limit in request.constraints], dtype=object)
    inside = request.lattice.holds(points) & ((points > 0).sum(axis=1) <= request.most_materials)
    columns = (100 * points / WHOLE, inside & evaluation.feasible, inside, evaluation.outside)
    cells = [
        Cell(tuple(shares), feasible, within, tuple(limits[~holds]), outside)
        for shares, feasible, within, outside, holds in zip(
            *(column.tolist() for column in columns), evaluation.holds, strict=True
        )
    ]
    return Region(request.materials, 100 / divisions, cells)
