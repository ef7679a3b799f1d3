"""Add a verdict for each limit, the codes of warnings, and which predictions are out of date."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("messages", sa.Column("codes", sa.Text))
    op.add_column("messages", sa.Column("notices", sa.Text))
    op.create_table(
        "verdicts",
        sa.Column("set_id", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("quantity", sa.Text, nullable=False),
        sa.Column("temperature_c", sa.Double),
        sa.Column("relation", sa.Text, nullable=False),
        sa.Column("bound", sa.Double, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        *(sa.Column(name, sa.Double) for name in ("value", "low", "high", "margin")),
        sa.Column("reason_id", sa.Integer),
        sa.CheckConstraint(
            "status = 'within' OR status = 'may_break' OR status = 'breaks'",
            name=op.f("ck_verdicts_status"),
        ),
        _link("verdicts", "set_id", "prediction_sets"),
        _link("verdicts", "reason_id", "messages"),
        sa.PrimaryKeyConstraint("set_id", "position", name=op.f("pk_verdicts")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "freshness",
        sa.Column("material_id", sa.Integer, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("outdated_by", sa.Integer),
        sa.Column("valid_until", sa.DateTime(timezone=True)),
        _link("freshness", "material_id", "materials"),
        _link("freshness", "outdated_by", "changes"),
        sa.PrimaryKeyConstraint("material_id", "model", name=op.f("pk_freshness")),
    )
    op.create_index(op.f("ix_freshness_model_valid_until"), "freshness", ["model", "valid_until"])


def _link(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=op.f(f"fk_{table}_{column}"))
