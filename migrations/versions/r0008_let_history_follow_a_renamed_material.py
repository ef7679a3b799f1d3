"""List the materials that go by another name now, so that their history can follow them."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    table = "renamed_materials"
    op.create_table(
        table,
        sa.Column("material_id", sa.Integer, nullable=False),
        sa.Column("now_id", sa.Integer, nullable=False),
        *(
            sa.ForeignKeyConstraint([column], ["materials.id"], name=op.f(f"fk_{table}_{column}"))
            for column in ("material_id", "now_id")
        ),
        sa.PrimaryKeyConstraint("material_id", name=op.f(f"pk_{table}")),
    )
