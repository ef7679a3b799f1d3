"""Predictions, stored compactly. People read them through the views."""

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from app.store.schema.base import Parts, identity, number, one_of, refers, required, table
from app.store.utc import UtcTime
from app.vocabulary import ATMOSPHERES, RATIOS, STATUSES

messages = table(
    "messages",
    identity(),
    required("sha256", unique=True),
    required("text"),
    # Separated by spaces, and as JSON with each one's severity and length. Empty for a note.
    Column("codes", Text),
    Column("notices", Text),
)

batches = table(
    "batches",
    identity(),
    required("model"),
    required("predicted_at", UtcTime),
    # The last change on record when the batch was committed.
    required("log_position", Integer),
    Index(None, "model", "id"),
)


def _shared(name: str, *parts: Parts) -> Table:
    """Define a table whose rows are found again by their digest. Converted rows have none."""
    return table(name, identity(), Column("sha256", Text, unique=True), *parts)


# The analysis and the conditions, which stay the same from one refit to the next.
prediction_contexts = _shared(
    "prediction_contexts",
    Column("sample", Text),
    Column("sampled_at", UtcTime),
    one_of("atmosphere", ATMOSPHERES, nullable=True),
    Column("gas", Text),
    Column("heating_rate_c_min", Double),
    *(number(ratio, 0, 1e300) for ratio in RATIOS),
)

# One material under one set of conditions. A set with no predictions withdraws the material.
prediction_sets = table(
    "prediction_sets",
    identity(),
    refers("batch_id", "batches"),
    refers("material_id", "materials"),
    required("model"),
    required("live", Boolean),
    refers("version_id", "model_versions", nullable=True),
    number("lignitic_slagging_index", 0, 1e300),
    refers("context_id", "prediction_contexts"),
    # What the warnings of all its values and points begin with. Each holds only the rest.
    refers("warning_id", "messages", nullable=True),
    Index(None, "material_id", "model", "live", "batch_id"),
)

prediction_labels = _shared(
    "prediction_labels",
    required("quantity"),
    required("unit"),
    # The stored numbers are this many times the true ones. A whole number takes SQLite two or
    # three bytes, and any other eight.
    required("scale", Integer),
    refers("note_id", "messages", nullable=True),
    one_of("limit_status", STATUSES, nullable=True),
)

grids = _shared("grids")

grid_points = table(
    "grid_points",
    refers("grid_id", "grids", primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    # A temperature, or a conversion.
    required("along", Double),
    refers("warning_id", "messages", nullable=True),
    one_of("limit_status", STATUSES, nullable=True),
    sqlite_with_rowid=False,
)

# The value, low and high of each point of the grid, as packed decimal. A curve that a refit leaves
# alone is shared.
curves = table("curves", identity(), refers("grid_id", "grids"), required("points", LargeBinary))

predictions = table(
    "predictions",
    refers("set_id", "prediction_sets", primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    refers("label_id", "prediction_labels"),
    *(number(name, -1e300, 1e300) for name in ("value", "low", "high")),
    refers("curve_id", "curves", nullable=True),
    refers("warning_id", "messages", nullable=True),
    CheckConstraint("low <= value AND value <= high", name="interval"),
    CheckConstraint(
        "(value IS NOT NULL AND low IS NOT NULL AND high IS NOT NULL)"
        " OR curve_id IS NOT NULL OR (value IS NULL AND warning_id IS NOT NULL)",
        name="number_or_reason",
    ),
    sqlite_with_rowid=False,
)

verdicts = table(
    "verdicts",
    refers("set_id", "prediction_sets", primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    required("quantity"),
    Column("temperature_c", Double),
    required("relation"),
    required("bound", Double),
    one_of("status", STATUSES),
    [Column(name, Double) for name in ("value", "low", "high", "margin")],
    refers("reason_id", "messages", nullable=True),
    sqlite_with_rowid=False,
)

freshness = table(
    "freshness",
    refers("material_id", "materials", primary_key=True),
    Column("model", Text, primary_key=True),
    # The last change that bears on the material, until the model has seen it.
    refers("outdated_by", "changes", nullable=True),
    Column("valid_until", UtcTime),
    Index(None, "model", "valid_until"),
    append_only=False,
)

current_sets = table(
    "current_sets",
    refers("set_id", "prediction_sets", primary_key=True),
    refers("material_id", "materials"),
    required("model"),
    required("live", Boolean),
    required("digest"),
    Index(None, "material_id", "model"),
    append_only=False,
)

# A served prediction beside a later measurement, which is named by one of the three ids.
prediction_checks = table(
    "prediction_checks",
    identity(),
    refers("set_id", "prediction_sets", index=True),
    refers("melting_test_id", "melting_tests", nullable=True),
    refers("viscosity_point_id", "viscosity_points", nullable=True),
    refers("tg_run_id", "tg_runs", nullable=True),
    required("quantity"),
    required("unit"),
    Column("temperature_c", Double),
    *(number(n, -1e300, 1e300, nullable=False) for n in ("value", "low", "high", "measured")),
    required("over_range", Boolean),
)

drift_alarms = table(
    "drift_alarms",
    identity(),
    required("model"),
    refers("material_id", "materials", nullable=True),
    # The check that raised the alarm. The watch starts again after it.
    refers("check_id", "prediction_checks", nullable=True),
    required("raised_at", UtcTime),
    required("finding"),
    # In place of the material, a lab whose melting points stand apart from those before it.
    Column("source", Text),
    Column("offset_c", Double),
)
