"""A plan, as it is handed to the plant."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from app.services.planning.dosing import Tolerance
from app.store.prediction_queries import Row


@dataclass(frozen=True)
class LimitReport:
    limit: str
    value: float | None
    low: float | None
    high: float | None
    at_confidence: float | None
    """What the quantity may reach at the plan's confidence. This is held against the limit."""
    margin: float | None
    """From that to the limit, in the quantity's unit. Negative where the limit is broken."""
    unit: str
    holds: bool
    binding: bool
    warning: str | None


@dataclass(frozen=True)
class Blame:
    limit: str
    alone: bool
    """No recipe within the bounds meets it, even without the other limits."""
    reason: str


@dataclass(frozen=True)
class Alternative:
    """The best recipe found within the limits of which no model warns."""

    shares_pct: dict[str, float]
    objective_value: float | None


@dataclass(frozen=True)
class Plan:
    feasible: bool
    shares_pct: dict[str, float]
    """The best recipe, or the nearest if none is feasible."""
    basis: str
    confidence: float
    objective: str | None
    objective_value: float | None
    cost_per_t: float | None
    run_conditions: str | None
    """Of the TG runs, if the plan rests on any."""
    limits: list[LimitReport]
    dosing: list[Tolerance]
    blame: list[Blame]
    outside_data: bool
    within_data: Alternative | None
    warnings: list[str]
    predictions: list[Row]
    """As in `latest_predictions`."""

    def to_json(self) -> dict[str, Any]:
        """Plain values only."""
        rows = [
            {name: v.isoformat() if isinstance(v, datetime) else v for name, v in row.items()}
            for row in self.predictions
        ]
        return asdict(replace(self, predictions=[])) | {"predictions": rows}
