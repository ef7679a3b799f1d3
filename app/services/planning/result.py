"""A plan, as it is handed to the plant."""

from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

from app.services.planning.dosing import Tolerance
from app.services.planning.tonnage import Tonnage
from app.services.planning.what_to_measure import Suggestion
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
    relaxed_to: float | None = None
    saves: float | None = None
    """For a binding limit: how much better the aim gets if the bound is `relaxed_to` that."""


@dataclass(frozen=True)
class TradeOff:
    """The best value of the aim at several bounds of one limit. None where no recipe was found."""

    limit: str
    unit: str
    bounds: list[float]
    objective_values: list[float | None]


@dataclass(frozen=True)
class Variation:
    """What one material's scatter from delivery to delivery takes from a limit's margin."""

    material: str
    limit: str
    takes: float
    unit: str
    costs: float | None
    """Roughly, in the aim's unit. None if the limit does not bind."""


@dataclass(frozen=True)
class Blame:
    limit: str
    alone: bool
    """No recipe within the bounds meets it, even without the other limits."""
    reason: str


@dataclass(frozen=True)
class Alternative:
    """Another recipe than the plan's."""

    shares_pct: dict[str, float]
    objective_value: float | None


@dataclass(frozen=True)
class Plan:
    feasible: bool
    shares_pct: dict[str, float]
    """The best recipe, or the nearest if none is feasible. Empty while data is `missing`."""
    basis: str
    confidence: float
    objective: str | None
    objective_value: float | None = None
    cost_per_t: float | None = None
    run_conditions: str | None = None
    """Of the TG runs, if the plan rests on any."""
    missing: list[str] = field(default_factory=list)
    """What the lab must enter before there can be a plan."""
    tonnes: Tonnage | None = None
    limits: list[LimitReport] = field(default_factory=list)
    trade_offs: list[TradeOff] = field(default_factory=list)
    scatter: list[Variation] = field(default_factory=list)
    """The most costly first."""
    dosing: list[Tolerance] = field(default_factory=list)
    blame: list[Blame] = field(default_factory=list)
    as_predicted: Alternative | None = None
    """Where only the intervals' width is in the way: the best recipe by the predicted values."""
    tests: list[Suggestion] = field(default_factory=list)
    """The measurements that would settle that recipe."""
    outside_data: bool = False
    within_data: Alternative | None = None
    """The best recipe found within the limits of which no model warns."""
    warnings: list[str] = field(default_factory=list)
    predictions: list[Row] = field(default_factory=list)
    """As in `latest_predictions`."""

    @property
    def relevant_predictions(self) -> list[Row]:
        """Nobody who plans a slag wants to read that sand has no TG run."""
        return [
            r
            for r in self.predictions
            if r["model"] != "dtg" or r["model_version"] or r["limit_status"]
        ]

    def to_json(self) -> dict[str, Any]:
        """Plain values only."""
        rows = [
            {name: v.isoformat() if isinstance(v, datetime) else v for name, v in row.items()}
            for row in self.predictions
        ]
        return asdict(replace(self, predictions=[])) | {"predictions": rows}
