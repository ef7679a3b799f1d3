"""What the service needs to know of a model, beyond its numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from app.arrays import Bools, Floats
from app.learning.method import Model, Predicted
from app.notice_arrays import Warnings, flagged, mapped
from app.services.lab.analyses import Analyses, Origin
from app.services.lab.recipes import Recipe
from app.services.lab.snapshot import Lab
from app.services.lab.tg_lots import Runs
from app.services.lab.timeline import as_date
from app.store.forecast import Forecast, Point, Quantity
from app.store.record_kinds import Kind
from app.store.versions import Version

WHOLE = ""
"""The one scope of a model that has a single live version."""

# Curves are most of the history's size, so they keep no digits that mean nothing.
_DIGITS = {"Pa·s": 4}
_MOST_DECIMALS = {"%": 3, "%/min": 4}


@dataclass
class Scene:
    """The lab and the plant, as a model sees them."""

    lab: Lab
    atmosphere: str
    melting: Version | None = None
    """The live melting version, which tells viscosity where a slag stops being all liquid."""
    asked: Mapping[str, tuple[Floats, float]] = field(default_factory=dict)
    """For a material, the temperatures and cooling rate at which its viscosity is wanted."""

    @cached_property
    def analyses(self) -> Analyses:
        return Analyses(self.lab)

    def asking(self, atmosphere: str, asked: Mapping[str, tuple[Floats, float]]) -> "Scene":
        """The same lab under other conditions, without working through its analyses again."""
        scene = Scene(self.lab, atmosphere, self.melting, asked)
        scene.analyses = self.analyses
        return scene

    def trying(self, recipe: Recipe) -> "Scene":
        """The same lab with one more recipe, in memory only."""
        lab = replace(self.lab, recipes=[*self.lab.recipes, recipe])
        scene = replace(self, lab=lab)
        scene.analyses = self.analyses.with_recipes_of(lab)
        return scene

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.lab, self.analyses)


Versions = Callable[[str], Version | None]
"""The version to predict with, for a scope."""


@dataclass(frozen=True)
class Binding:
    model: Model[Any, Any]
    kinds: Sequence[Kind]
    datasets: Callable[[Scene], Mapping[str, Any]]
    """The training data of each scope."""
    forecasts: Callable[[Scene, list[str], Versions], list[Forecast]]
    """For those of the materials that the model has anything to say of."""
    contest_in_parallel: bool = True


def forecast(
    material: str,
    origin: Origin,
    quantities: list[Quantity],
    version: Version | None,
    **conditions: Any,
) -> Forecast:
    sampled_at = as_date(origin.sampled_at)
    sample = origin.sample or None
    return Forecast(
        material, quantities, version, sample=sample, sampled_at=sampled_at, **conditions
    )


def no_numbers(units: Mapping[str, str], reason: str) -> list[Quantity]:
    return [Quantity(q, unit, [Point(None, None, None, None, reason)]) for q, unit in units.items()]


def quantities_by_subject(predicted: Sequence[Predicted]) -> list[list[Quantity]]:
    """Rounded, and checked: a number has a finite interval round it, and a gap has a reason."""
    columns = [_quantities(one) for one in predicted]
    return [[quantity for quantity in row if quantity] for row in zip(*columns, strict=True)]


def _quantities(predicted: Predicted) -> list[Quantity | None]:
    n = len(predicted.value)
    value, low, high = (a.reshape(n, -1) for a in (predicted.value, predicted.low, predicted.high))
    warning: Warnings = np.broadcast_to(predicted.warning.reshape(n, -1), value.shape)
    gap = np.isnan(value)
    sound = np.isfinite(low) & np.isfinite(high) & (low <= value) & (value <= high)
    absent = gap & (~flagged(warning)) & (predicted.quantity == "critical_c")
    if not np.where(gap, flagged(warning) | absent, sound).all():
        raise ArithmeticError(f"The model gave {predicted.quantity} that is not a sound number.")
    numbers = [or_none(rounded(a, predicted.unit), gap) for a in (value, low, high)]
    along = np.array([None]) if predicted.temperature_c is None else predicted.temperature_c
    temperatures = np.broadcast_to(along, value.shape).tolist()
    notes = [""] * n if predicted.note is None else predicted.note.tolist()
    quantities: list[Quantity | None] = []
    for row, columns in enumerate(
        zip(temperatures, *numbers, mapped(warning, str).tolist(), strict=True)
    ):
        points = [Point(*cells) for cells in zip(*columns, strict=True)]
        quantity = Quantity(predicted.quantity, predicted.unit, points, notes[row])
        quantities.append(None if absent[row, 0] else quantity)
    return quantities


def or_none(values: Floats, gap: Bools) -> list[Any]:
    return np.where(gap, np.array(None), values).tolist()


def rounded(values: Floats, unit: str = "") -> Floats:
    """To six significant digits, unless the unit needs fewer."""
    with np.errstate(divide="ignore", invalid="ignore"):
        decimals = _DIGITS.get(unit, 6) - 1 - np.floor(np.log10(np.abs(values)))
    decimals = np.where(np.isfinite(decimals), decimals, 0)
    scale = 10.0 ** np.clip(decimals, 0, _MOST_DECIMALS.get(unit, 22))
    return np.round(values * scale) / scale + 0.0
