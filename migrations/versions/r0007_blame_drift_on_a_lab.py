"""Let a drift alarm name a source, with its offset, in place of a material."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    with op.batch_alter_table("drift_alarms") as batch:
        batch.alter_column("material_id", existing_type=sa.Integer, nullable=True)
        batch.alter_column("check_id", existing_type=sa.Integer, nullable=True)
        batch.add_column(sa.Column("source", sa.Text))
        batch.add_column(sa.Column("offset_c", sa.Double))
