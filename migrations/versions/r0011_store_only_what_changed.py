"""Let predictions share a curve, and parameters be stored as their difference from earlier ones."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "curves",
        sa.Column("id", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("points", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_curves")),
    )
    with op.batch_alter_table("predictions", table_kwargs={"sqlite_with_rowid": False}) as batch:
        batch.add_column(sa.Column("curve_id", sa.Integer))
        batch.create_foreign_key(op.f("fk_predictions_curve_id"), "curves", ["curve_id"], ["id"])
        name = op.f("ck_predictions_number_or_reason")
        batch.drop_constraint(name, type_="check")
        batch.create_check_constraint(
            name,
            "(value IS NOT NULL AND low IS NOT NULL AND high IS NOT NULL) OR curve IS NOT NULL"
            " OR curve_id IS NOT NULL OR (value IS NULL AND warning_id IS NOT NULL)",
        )
    op.add_column("parameter_sets", sa.Column("base_id", sa.Integer))
    index = op.f("ix_model_versions_model_scope_id")
    op.create_index(index, "model_versions", ["model", "scope", "id"])
    # They take a shorter form. No release stored any, and a message without them is still read.
    op.execute("UPDATE messages SET notices = NULL")
