"""Fitted models, their contests, and which was live when."""

from sqlalchemy import JSON, Column, Double, Index, Integer, LargeBinary, Text

from app.store.schema.base import identity, number, one_of, refers, required, table
from app.store.utc import UtcTime
from app.vocabulary import MODELS

parameter_sets = table(
    "parameter_sets", identity(), required("sha256", unique=True), required("npz", LargeBinary)
)

contests = table(
    "contests",
    identity(),
    one_of("model", MODELS),
    required("scope"),
    required("held_at", UtcTime),
    required("log_position", Integer),
    required("data_digest"),
    required("n_samples", Integer),
    required("metric"),
    required("winner"),
    Index(None, "model", "id"),
    Index(None, "model", "scope", "id"),
)

contest_entries = table(
    "contest_entries",
    refers("contest_id", "contests", primary_key=True),
    Column("method", Text, primary_key=True),
    one_of("outcome", ("scored", "left_early", "lacks_data", "failed")),
    number("score", 0, 1e300),
    number("interval_scale", 0, 1e300),
    required("fold_scores", JSON),
    required("seconds", Double),
    Column("remark", Text),
)

model_versions = table(
    "model_versions",
    identity(),
    one_of("model", MODELS),
    required("scope"),
    required("method"),
    required("trained_at", UtcTime),
    required("seed", Integer),
    required("log_position", Integer),
    required("plant_atmosphere"),
    required("data_digest"),
    required("n_samples", Integer),
    required("metric"),
    number("score", 0, 1e300),
    number("interval_scale", 0, 1e300),
    refers("parameters_id", "parameter_sets"),
    refers("prior_id", "parameter_sets", nullable=True),
    Index(None, "model", "data_digest"),
)

live_log = table(
    "live_log",
    identity(),
    one_of("model", MODELS),
    required("scope"),
    refers("version_id", "model_versions", nullable=True, index=True),
    # What a person chose to hold: this very version, or its method as data arrives.
    one_of("held", ("version", "method"), nullable=True),
    required("since", UtcTime),
    required("made_by"),
    required("reason"),
    Index(None, "model", "id"),
    Index(None, "model", "scope", "id"),
)
