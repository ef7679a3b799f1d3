"""Find a material's samples, suspect readings and sources without reading whole tables."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_READINGS = ("ash_analyses", "fuel_analyses", "melting_tests", "viscosity_points")
_WITH_SCALES = ("melting_tests", "viscosity_points")


def upgrade() -> None:
    for column, tables in (("suspicion", _READINGS), ("source", _WITH_SCALES)):
        for table in tables:
            is_set, name = sa.text(f"{column} IS NOT NULL"), op.f(f"ix_{table}_with_{column}")
            op.create_index(
                name, table, ["change_id"], sqlite_where=is_set, postgresql_where=is_set
            )
    op.drop_index(op.f("ix_sample_labels_material_id"), "sample_labels")
    op.create_index(
        op.f("ix_sample_labels_of_material"),
        "sample_labels",
        ["material_id", "sample_id", "change_id", "retracted_in"],
    )
