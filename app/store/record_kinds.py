"""The kinds of record in the log, and which models each one bears on."""

from dataclasses import dataclass

from sqlalchemy import Table

from app.store.schema import measurements as m
from app.vocabulary import FUEL_VALUES, MELTING_POINTS, MODELS


@dataclass(frozen=True)
class Kind:
    name: str
    noun: str
    plural: str
    table: Table
    models: tuple[str, ...]
    conditions: tuple[str, ...] = ()
    """Two readings of a sample are of the same thing when these agree."""
    values: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.conditions + self.values


_FROM_ASH = ("melting", "viscosity")
LABEL = Kind(
    "label", "sample", "samples", m.sample_labels, MODELS,
    values=("material", "sampled_at", "source", "simulated"),
)  # fmt: skip
ASH = Kind(
    "ash", "ash analysis", "ash analyses", m.ash_analyses, _FROM_ASH,
    values=(*m.ASH_COLUMNS, "other_oxides", "marks", "source"),
)  # fmt: skip
FUEL = Kind(
    "fuel", "fuel analysis", "fuel analyses", m.fuel_analyses, (*_FROM_ASH, "dtg"),
    ("moisture_basis",), (*FUEL_VALUES, "marks", "source"),
)  # fmt: skip
MELTING = Kind(
    "melting", "melting test", "melting tests", m.melting_tests, ("melting", "trend"),
    ("atmosphere",), (*MELTING_POINTS, *m.OVER_RANGE.values(), "source"),
)  # fmt: skip
VISCOSITY = Kind(
    "viscosity", "viscosity point", "viscosity points", m.viscosity_points, ("viscosity",),
    ("atmosphere", "cooling_rate_c_min", "temperature_c"), ("viscosity_pa_s", "source"),
)  # fmt: skip
CRITICAL = Kind(
    "critical", "critical temperature", "critical temperatures", m.critical_temperatures,
    ("viscosity",), ("atmosphere",), ("tcv_c", "source"),
)  # fmt: skip
TG = Kind(
    "tg", "TG run", "TG runs", m.tg_runs, ("dtg",),
    ("atmosphere", "gas", "heating_rate_c_min"), ("curve_sha256", "source"),
)  # fmt: skip
RECIPE = Kind("recipe", "recipe", "recipes", m.recipes, (*_FROM_ASH, "dtg"))
PICTURE = Kind("picture", "picture", "pictures", m.plot_images, ())
LIMIT = Kind("limit", "limit", "limits", m.material_limits, MODELS)

TABLE_READINGS = (ASH, FUEL, MELTING, VISCOSITY, CRITICAL)
READINGS = (*TABLE_READINGS, TG)
KINDS = {kind.name: kind for kind in (LABEL, *READINGS, RECIPE, PICTURE, LIMIT)}
