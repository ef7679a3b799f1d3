"""Fitted models, their contests, and which was live when."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, LargeBinary, Text

from app.store.schema.base import identity, number, one_of, refers, required, table
from app.store.utc import UtcTime

parameter_sets = table(
    "parameter_sets",
    identity(),
    required("sha256", unique=True),
    required("npz", LargeBinary),
    # With a base, the npz is compressed by Zstandard with the base's members as its dictionary.
    Column("base_id", Integer),
)

contests = table(
    "contests",
    identity(),
    required("model"),
    required("scope"),
    required("held_at", UtcTime),
    required("log_position", Integer),
    required("data_digest"),
    required("n_samples", Integer),
    required("metric"),
    required("winner"),
    # Of the methods' revisions and the prior. Scores hold only for the same.
    Column("fingerprint", Text),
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
    required("model"),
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
    required("revision", Integer),
    required("release"),
    Column("prior_sha256", Text),
    # The version whose method, data and seed this one repeats under a later revision or prior.
    refers("refit_of", "model_versions", nullable=True),
    Index(None, "model", "data_digest"),
    Index(None, "model", "scope", "id"),
)

live_log = table(
    "live_log",
    identity(),
    required("model"),
    required("scope"),
    refers("version_id", "model_versions", nullable=True, index=True),
    # What a person chose to hold: this very version, or its method as data arrives.
    one_of("held", ("version", "method"), nullable=True),
    required("since", UtcTime),
    required("made_by"),
    required("reason"),
    # It stays held while it lacks data and another method stands in.
    Column("held_method", Text),
    # By a person, not by a job.
    required("chosen", Boolean),
    # For a rollback, the row whose state it brought back.
    refers("restores_id", "live_log", nullable=True),
    Index(None, "model", "id"),
    Index(None, "model", "scope", "id"),
)
