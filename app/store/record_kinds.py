"""The kinds of record in the log, and which models each one bears on."""

from dataclasses import dataclass

from sqlalchemy import Table

from app.store.schema import measurements as m
from app.vocabulary import FUEL_VALUES, MELTING_POINTS, MODEL_SPECS


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    noun: str
    plural: str
    table: Table
    conditions: tuple[str, ...] = ()
    """Two readings of a sample are of the same thing when these agree."""
    values: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.conditions + self.values

    @property
    def models(self) -> tuple[str, ...]:
        """The models whose predictions it bears on."""
        to_all = self.name in ("label", "limit", "acknowledgement")
        return tuple(m for m, spec in MODEL_SPECS.items() if to_all or self.name in spec.reads)


LABEL = Kind(
    "label", "sample", "samples", m.sample_labels,
    values=("material", "sampled_at", "source", "simulated"),
)  # fmt: skip
ASH = Kind(
    "ash", "ash analysis", "ash analyses", m.ash_analyses,
    values=(*m.ASH_COLUMNS, "other_oxides", "marks", "source"),
)  # fmt: skip
FUEL = Kind(
    "fuel", "fuel analysis", "fuel analyses", m.fuel_analyses,
    ("moisture_basis",), (*FUEL_VALUES, "marks", "source"),
)  # fmt: skip
MELTING = Kind(
    "melting", "melting test", "melting tests", m.melting_tests,
    ("atmosphere",), (*MELTING_POINTS, *m.OVER_RANGE.values(), "source"),
)  # fmt: skip
VISCOSITY = Kind(
    "viscosity", "viscosity point", "viscosity points", m.viscosity_points,
    ("atmosphere", "cooling_rate_c_min", "temperature_c"), ("viscosity_pa_s", "source"),
)  # fmt: skip
CRITICAL = Kind(
    "critical", "critical temperature", "critical temperatures", m.critical_temperatures,
    ("atmosphere",), ("tcv_c", "source"),
)  # fmt: skip
TG = Kind(
    "tg", "TG run", "TG runs", m.tg_runs,
    ("atmosphere", "gas", "heating_rate_c_min"), ("curve_sha256", "source"),
)  # fmt: skip
RECIPE = Kind("recipe", "recipe", "recipes", m.recipes, ("valid_from",), ("basis", "shares"))
PICTURE = Kind("picture", "picture", "pictures", m.plot_images, values=("file_id",))
LIMIT = Kind(
    "limit", "limit", "limits", m.material_limits,
    ("quantity", "temperature_c", "relation"), ("bound",),
)  # fmt: skip
ACKNOWLEDGEMENT = Kind(
    "acknowledgement", "acknowledgement", "acknowledgements", m.acknowledgements,
    values=("reading",),
)  # fmt: skip

TABLE_READINGS = (ASH, FUEL, MELTING, VISCOSITY, CRITICAL)
READINGS = (*TABLE_READINGS, TG)
OF_SAMPLES = (LABEL, *READINGS, ACKNOWLEDGEMENT)
OF_THE_PLANT = (RECIPE, PICTURE, LIMIT)
"""Few enough to be read all together."""
KINDS = {kind.name: kind for kind in (*OF_SAMPLES, *OF_THE_PLANT)}
