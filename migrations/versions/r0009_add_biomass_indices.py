"""Add the indices for biomass and for lignitic ash."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_INDICES = (
    "alkali_index", "bed_agglomeration_index", "sulfur_chlorine_ratio", "lignitic_slagging_index",
)  # fmt: skip


def upgrade() -> None:
    with op.batch_alter_table("prediction_sets") as batch:
        for name in _INDICES:
            batch.add_column(sa.Column(name, sa.Double))
            batch.create_check_constraint(
                op.f(f"ck_prediction_sets_{name}"), f"{name} BETWEEN 0 AND 1e+300"
            )
