"""Keep what each change asked for, so that an undo can replay the others."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_OF_SAMPLES = (
    "sample_labels", "ash_analyses", "fuel_analyses", "melting_tests", "viscosity_points",
    "critical_temperatures", "tg_runs",
)  # fmt: skip


def upgrade() -> None:
    for table in (*_OF_SAMPLES, "recipes", "plot_images", "material_limits"):
        op.add_column(table, sa.Column("entered_in", sa.Integer))
    op.add_column("sample_labels", sa.Column("place", sa.Integer))
    op.add_column("sample_labels", sa.Column("recorded_at", sa.DateTime(timezone=True)))
    op.add_column("plot_images", sa.Column("simulated", sa.Boolean))
    op.add_column("changes", sa.Column("undoes", sa.Integer))
    op.add_column("changes", sa.Column("follows", sa.Integer))
    op.add_column("changes", sa.Column("subjects", sa.JSON(none_as_null=True)))
    op.create_table(
        "change_requests",
        sa.Column("change_id", sa.Integer, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_change_requests_change_id")
        ),
        sa.PrimaryKeyConstraint("change_id", name=op.f("pk_change_requests")),
    )
    # Samples were in the order of their ids.
    op.execute(
        "UPDATE sample_labels SET place = sample_id,"
        " entered_in = (SELECT s.change_id FROM samples s WHERE s.id = sample_labels.sample_id)"
    )
    op.execute(
        "UPDATE changes SET follows = ("
        " SELECT min(p.change_id) FROM tg_runs r JOIN plot_images p ON p.id = r.image_id"
        " WHERE r.change_id = changes.id"
        ") WHERE action = 'import' AND id IN (SELECT change_id FROM tg_runs WHERE image_id > 0)"
    )
    _name_the_subjects()


def _name_the_subjects() -> None:
    connection = op.get_bind()
    owned = [(table, "samples", "sample_id") for table in _OF_SAMPLES]
    subjects: dict[int, dict[str, None]] = defaultdict(dict)
    for table, owners, key in (*owned, ("recipes", "materials", "blend_id")):
        confirmed = ", r.confirmed_in" if table not in ("sample_labels", "recipes") else ""
        query = (
            f"SELECT o.name, r.change_id, r.retracted_in{confirmed}"
            f" FROM {table} r JOIN {owners} o ON o.id = r.{key} ORDER BY r.id"
        )
        for name, *numbers in connection.execute(sa.text(query)):
            for number in filter(None, numbers):
                subjects[number][name] = None
    changes = sa.table("changes", sa.column("id"), sa.column("subjects", sa.JSON))
    for number, names in subjects.items():
        named = {"names": list(names)[:5], "count": len(names)}
        connection.execute(changes.update().where(changes.c.id == number).values(subjects=named))
