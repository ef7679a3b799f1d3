"""The measurement log: what was recorded, by whom, and what has been withdrawn since."""

from itertools import combinations

from sqlalchemy import (
    JSON,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
)
from sqlalchemy.schema import SchemaItem

from app.store.schema.base import (
    identity,
    index_among,
    number,
    one_of,
    refers,
    required,
    table,
    unique_among,
)
from app.store.utc import UtcTime
from app.vocabulary import (
    ATMOSPHERES,
    FLUXES,
    FUEL_VALUES,
    MELTING_POINTS,
    MOISTURE_BASES,
    OXIDES,
    RECIPE_BASES,
)

ASH_COLUMNS = {name: f"{name.lower()}_pct" for name in (*OXIDES, *FLUXES, "Cl", "LOI")}
OVER_RANGE = {point: point.replace("_c", "_over") for point in MELTING_POINTS}


def _logged() -> list[SchemaItem]:
    """The change that wrote a row and, written once, the change that withdrew it.

    A row that an undo or a renaming wrote carries the entry of the change `entered_in`.
    """
    return [
        identity(),
        refers("change_id", "changes"),
        refers("retracted_in", "changes", nullable=True),
        Column("entered_in", Integer),
    ]


def _reading() -> list[SchemaItem]:
    """A reading with a suspicion trains nothing until a change confirms it.

    One with no source of its own has its sample's.
    """
    return [
        *_logged(),
        refers("sample_id", "samples", index=True),
        Column("suspicion", Text),
        refers("confirmed_in", "changes", nullable=True),
        Column("source", Text),
    ]


files = table(
    "files",
    identity(),
    required("sha256", unique=True),
    required("size_bytes", Integer),
    one_of("compression", ("none", "zlib")),
    required("content", LargeBinary),
)

changes = table(
    "changes",
    identity(),
    required("action"),
    required("made_at", UtcTime),
    required("made_by"),
    Column("reason", Text),
    refers("file_id", "files", nullable=True, index=True),
    Column("file_name", Text),
    Column("columns_read", JSON(none_as_null=True)),
    # Of an undo or a redo, the change that it concerns.
    Column("undoes", Integer),
    # The curves of a picture count only while the picture's import does.
    Column("follows", Integer),
    # {"names": [the first few samples and blends], "count": how many there are}
    Column("subjects", JSON(none_as_null=True)),
)

# What a change asked for, where its rows do not show it: JSON, compressed by zlib.
change_requests = table(
    "change_requests",
    refers("change_id", "changes", primary_key=True),
    required("content", LargeBinary),
)

change_effects = table(
    "change_effects",
    Column("model", Text, primary_key=True),
    refers("change_id", "changes", primary_key=True),
)

materials = table("materials", identity(), required("name", unique=True))

# Follows from the renamings that count, and is written anew with each of them.
renamed_materials = table(
    "renamed_materials",
    refers("material_id", "materials", primary_key=True),
    refers("now_id", "materials"),
    append_only=False,
)

samples = table(
    "samples", identity(), required("name", unique=True), refers("change_id", "changes")
)

sample_labels = table(
    "sample_labels",
    _logged(),
    refers("sample_id", "samples", index=True),
    refers("material_id", "materials"),
    Column("sampled_at", UtcTime),
    Column("source", Text),
    required("simulated", Boolean, server_default=false()),
    # Undated samples are in the order of the change that first named them, then of their place.
    Column("place", Integer),
    # When another database, whose export this came from, had recorded it.
    Column("recorded_at", UtcTime),
    Index("ix_sample_labels_of_material", "material_id", "sample_id", "change_id", "retracted_in"),
    unique_among("uq_sample_labels_in_force", "sample_id", "retracted_in IS NULL"),
)

ash_analyses = table(
    "ash_analyses",
    _reading(),
    # A sample that takes up oxygen has a negative loss on ignition.
    *(number(column, -100 if name == "LOI" else 0, 120) for name, column in ASH_COLUMNS.items()),
    Column("other_oxides", Text),
    Column("marks", Text),
)

fuel_analyses = table(
    "fuel_analyses",
    _reading(),
    one_of("moisture_basis", MOISTURE_BASES),
    *(
        # Wet sludge has a negative net heating value, and a gate fee is a negative price.
        number(name, 0, 120) if name.endswith("_pct") else number(name, -1e12, 1e12)
        for name in FUEL_VALUES
    ),
    Column("marks", Text),
)

melting_tests = table(
    "melting_tests",
    _reading(),
    one_of("atmosphere", ATMOSPHERES),
    *(number(point, 0, 5000) for point in MELTING_POINTS),
    [required(over, Boolean) for over in OVER_RANGE.values()],
    [
        CheckConstraint(f"{first} <= {later} OR {OVER_RANGE[later]}", name=f"{first}_{later}")
        for first, later in combinations(MELTING_POINTS, 2)
    ],
)

viscosity_points = table(
    "viscosity_points",
    _reading(),
    one_of("atmosphere", ATMOSPHERES),
    number("cooling_rate_c_min", 0, 1e6),
    number("temperature_c", 0, 5000, nullable=False),
    number("viscosity_pa_s", 1e-12, 1e30, nullable=False),
)

critical_temperatures = table(
    "critical_temperatures",
    _reading(),
    one_of("atmosphere", ATMOSPHERES),
    number("tcv_c", 0, 5000, nullable=False),
)

plot_images = table(
    "plot_images",
    _logged(),
    refers("confirmed_in", "changes", nullable=True),
    Column("sample", Text),
    Column("material", Text),
    Column("source", Text),
    Column("atmosphere", Text),
    number("heating_rate_c_min", 1e-3, 1e5),
    Column("sampled_at", UtcTime),
    Column("start_temperature_c", Double),
    Column("simulated", Boolean),
    Column("hints", JSON(none_as_null=True)),
)

plot_readings = table(
    "plot_readings",
    identity(),
    refers("image_id", "plot_images", index=True),
    required("read_at", UtcTime),
    Column("hints", JSON(none_as_null=True)),
    Column("result", JSON(none_as_null=True)),
    required("doubts", JSON),
)

tg_runs = table(
    "tg_runs",
    _reading(),
    one_of("atmosphere", ATMOSPHERES),
    required("gas"),
    number("heating_rate_c_min", 1e-3, 1e5, nullable=False),
    number("measured_rate_c_min", 1e-3, 1e5, nullable=False),
    Column("stated_rate_c_min", Double),
    number("initial_mass_mg", 0, 1e9),
    refers("image_id", "plot_images", nullable=True),
    required("curve_sha256", index=True),
    required("temperature_c", JSON),
    required("mass_pct", JSON),
    Column("overshoot_c", Double),
)

recipes = table(
    "recipes",
    _logged(),
    refers("blend_id", "materials", index=True),
    Column("valid_from", UtcTime, index=True),
    one_of("basis", RECIPE_BASES),
)

recipe_components = table(
    "recipe_components",
    refers("recipe_id", "recipes", primary_key=True),
    refers("material_id", "materials", primary_key=True),
    number("share_pct", 0, 101, nullable=False),
)

material_limits = table(
    "material_limits",
    _logged(),
    refers("material_id", "materials", index=True),
    required("quantity"),
    number("temperature_c", 0, 5000),
    one_of("relation", ("<=", ">=")),
    number("bound", -1e30, 1e30, nullable=False),
)

# The sample's readings of one kind, so far, are no longer held against its predictions.
acknowledgements = table(
    "acknowledgements", _logged(), refers("sample_id", "samples", index=True), required("reading")
)

column_mappings = table(
    "column_mappings",
    identity(),
    required("header"),
    required("read_as"),
    refers("change_id", "changes"),
)

LATER_MARKS = ("retracted_in", "confirmed_in")
"""The only columns of the log's rows that a later change writes."""


def _index_by_change(*tables: Table) -> None:
    for each in tables:
        Index(None, each.c.change_id)
        for mark in (each.c[name] for name in LATER_MARKS if name in each.c):
            index_among(None, mark, f"{mark.name} IS NOT NULL")


def _index_rows_with(column: str, *tables: Table) -> None:
    for each in tables:
        index_among(f"ix_{each.name}_with_{column}", each.c.change_id, f"{column} IS NOT NULL")


_index_rows_with("suspicion", ash_analyses, fuel_analyses, melting_tests, viscosity_points)
_index_rows_with("source", melting_tests, viscosity_points)
_index_by_change(
    sample_labels, ash_analyses, fuel_analyses, melting_tests, viscosity_points, tg_runs
)
