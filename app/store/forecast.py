"""Predictions for one material under one set of conditions, as they are stored."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from app.notices import NONE, Notices
from app.store.versions import Version


class Point(NamedTuple):
    """A single value, or one point of a curve. With no value, the warning gives the reason."""

    temperature_c: float | None
    value: float | None
    low: float | None
    high: float | None
    warning: Notices = NONE
    limit_status: str | None = None


@dataclass
class Quantity:
    name: str
    unit: str
    points: list[Point]
    note: str = ""

    @property
    def is_curve(self) -> bool:
        return self.points[0].temperature_c is not None


class Verdict(NamedTuple):
    """How a forecast stands to one limit."""

    quantity: str
    temperature_c: float | None
    relation: str
    bound: float
    status: str
    value: float | None
    low: float | None
    high: float | None
    margin: float | None
    """From the interval's end to the bound. Negative where the interval crosses it."""
    reason: Notices


@dataclass
class Forecast:
    material: str
    quantities: list[Quantity]
    version: Version | None = None
    model: str = ""
    sample: str | None = None
    sampled_at: datetime | None = None
    atmosphere: str | None = None
    gas: str | None = None
    heating_rate_c_min: float | None = None
    ratios: dict[str, float | None] = field(default_factory=dict)
    verdicts: list[Verdict] = field(default_factory=list)
    valid_until: datetime | None = None
    """When time alone outdates it: an analysis grows too old, or another recipe starts."""

    def warn(self, notices: Notices) -> None:
        """Put notices before the warning of every point."""
        for quantity in self.quantities if notices else ():
            quantity.points = [p._replace(warning=notices + p.warning) for p in quantity.points]
