"""Add alarms, their receivers, and the acknowledgements that set readings aside."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create(
        "acknowledgements",
        _required(sa.Integer, "change_id", "sample_id") + _required(sa.Text, "reading"),
        [sa.Column(name, sa.Integer) for name in ("retracted_in", "entered_in")],
        {"change_id": "changes", "retracted_in": "changes", "sample_id": "samples"},
    )
    _create(
        "alarms",
        _required(sa.Text, "cause", "kind", "subject", "level")
        + _required(sa.Integer, "occurrence", "message_id")
        + _required(_TIME, "opened_at"),
        [
            sa.Column("limit_id", sa.Integer),
            *(sa.Column(name, _TIME) for name in ("closed_at", "acknowledged_at")),
            *(sa.Column(name, sa.Text) for name in ("acknowledged_by", "reason")),
        ],
        {"message_id": "messages"},
    )
    _create(
        "alarm_events",
        _required(sa.Integer, "alarm_id", "message_id")
        + _required(sa.Text, "event", "level")
        + _required(_TIME, "happened_at"),
        [sa.Column(name, sa.Text) for name in ("made_by", "reason")],
        {"alarm_id": "alarms", "message_id": "messages"},
    )
    op.create_table(
        "alarm_receivers",
        *_required(sa.Text, "digest", "title"),
        *_required(_TIME, "added_at"),
        *_required(sa.Integer, "told_up_to"),
        *(sa.Column(name, _TIME) for name in ("claimed_until", "failing_since", "tried_at")),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_alarm_receivers")),
    )
    indexed = {"acknowledgements": "sample_id", "alarms": "cause", "alarm_events": "alarm_id"}
    for table, column in indexed.items():
        op.create_index(op.f(f"ix_{table}_{column}"), table, [column])
    is_open = sa.text("closed_at IS NULL")
    op.create_index(
        "uq_alarms_open",
        "alarms",
        ["cause"],
        unique=True,
        sqlite_where=is_open,
        postgresql_where=is_open,
    )


def _required(type_: sa.types.TypeEngine | type, *names: str) -> list[sa.Column]:
    return [sa.Column(name, type_, nullable=False) for name in names]


def _create(
    table: str, required: list[sa.Column], optional: list[sa.Column], links: dict[str, str]
) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.Integer, autoincrement=False, nullable=False),
        *required,
        *optional,
        *(
            sa.ForeignKeyConstraint([column], [f"{target}.id"], name=op.f(f"fk_{table}_{column}"))
            for column, target in links.items()
        ),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
    )
