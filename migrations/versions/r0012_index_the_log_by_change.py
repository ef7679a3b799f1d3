"""Find the rows that a change wrote, withdrew or confirmed without reading whole tables."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_READINGS = ("ash_analyses", "fuel_analyses", "melting_tests", "viscosity_points", "tg_runs")


def upgrade() -> None:
    for table in ("sample_labels", *_READINGS):
        op.create_index(op.f(f"ix_{table}_change_id"), table, ["change_id"])
        for mark in ("retracted_in", "confirmed_in") if table in _READINGS else ("retracted_in",):
            is_set = sa.text(f"{mark} IS NOT NULL")
            name = op.f(f"ix_{table}_{mark}")
            op.create_index(name, table, [mark], sqlite_where=is_set, postgresql_where=is_set)
    op.create_index(op.f("ix_sample_labels_sample_id"), "sample_labels", ["sample_id"])
