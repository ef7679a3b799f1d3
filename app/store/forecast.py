"""Predictions for one material under one set of conditions, as they are stored."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from app.store.versions import Version


class Point(NamedTuple):
    """A single value, or one point of a curve. With no value, the warning gives the reason."""

    temperature_c: float | None
    value: float | None
    low: float | None
    high: float | None
    warning: str = ""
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

    def warn(self, sentence: str) -> None:
        """Put a sentence before the warning of every point."""
        if sentence:
            for quantity in self.quantities:
                quantity.points = [
                    Point(*p[:4], f"{sentence} {p.warning}".rstrip(), p.limit_status)
                    for p in quantity.points
                ]
