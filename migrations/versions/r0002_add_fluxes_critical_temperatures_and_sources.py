"""Add fluxes, fuel chlorine, critical temperatures, a source for each reading, and `simulated`."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_READINGS = ("ash_analyses", "fuel_analyses", "melting_tests", "viscosity_points", "tg_runs")
_SHARES = {"ash_analyses": ("b2o3_pct", "f_pct", "li2o_pct"), "fuel_analyses": ("chlorine_pct",)}


def upgrade() -> None:
    for table in _READINGS:
        with op.batch_alter_table(table) as batch:
            batch.add_column(sa.Column("source", sa.Text))
            for name in _SHARES.get(table, ()):
                batch.add_column(sa.Column(name, sa.Double))
                batch.create_check_constraint(
                    op.f(f"ck_{table}_{name}"), f"{name} BETWEEN 0 AND 120"
                )
    _move_fluxes_to_their_columns()
    _create_critical_temperatures()
    op.add_column(
        "sample_labels",
        sa.Column("simulated", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    # The demo named its source so. A rig that simulates flue gas makes real measurements.
    op.execute("UPDATE sample_labels SET simulated = true WHERE lower(source) = 'simulated'")


def _move_fluxes_to_their_columns() -> None:
    connection = op.get_bind()
    listed = sa.text(
        "SELECT id, other_oxides FROM ash_analyses"
        " WHERE other_oxides LIKE '%B2O3%' OR other_oxides LIKE '%Li2O%'"
    )
    moved = sa.text(
        "UPDATE ash_analyses SET b2o3_pct = :boron, li2o_pct = :lithium, other_oxides = :others"
        " WHERE id = :id"
    )
    for row_id, text in connection.execute(listed).all():
        others = json.loads(text)
        fluxes = {"boron": others.pop("B2O3", None), "lithium": others.pop("Li2O", None)}
        rest = json.dumps(others, sort_keys=True) if others else None
        connection.execute(moved, {"id": row_id, "others": rest, **fluxes})


def _create_critical_temperatures() -> None:
    table = "critical_temperatures"
    links = {"change_id": "changes", "retracted_in": "changes", "confirmed_in": "changes"}
    atmospheres = ("reducing", "oxidizing", "inert", "unknown")
    op.create_table(
        table,
        sa.Column("id", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("change_id", sa.Integer, nullable=False),
        sa.Column("retracted_in", sa.Integer),
        sa.Column("sample_id", sa.Integer, nullable=False),
        sa.Column("suspicion", sa.Text),
        sa.Column("confirmed_in", sa.Integer),
        sa.Column("source", sa.Text),
        sa.Column("atmosphere", sa.Text, nullable=False),
        sa.Column("tcv_c", sa.Double, nullable=False),
        sa.CheckConstraint(
            " OR ".join(f"atmosphere = '{word}'" for word in atmospheres),
            name=op.f(f"ck_{table}_atmosphere"),
        ),
        sa.CheckConstraint("tcv_c BETWEEN 0 AND 5000", name=op.f(f"ck_{table}_tcv_c")),
        *(
            sa.ForeignKeyConstraint([column], [f"{to}.id"], name=op.f(f"fk_{table}_{column}"))
            for column, to in (links | {"sample_id": "samples"}).items()
        ),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
    )
    op.create_index(op.f(f"ix_{table}_sample_id"), table, ["sample_id"])
