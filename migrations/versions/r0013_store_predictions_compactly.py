"""Store once what predictions repeat: their analysis and conditions, labels and temperatures."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_RATIOS = (
    "base_acid_ratio", "silica_ratio", "silica_alumina_ratio", "basicity", "slagging_index",
    "fouling_index", "alkali_index", "bed_agglomeration_index", "sulfur_chlorine_ratio",
)  # fmt: skip
_CONTEXT = ("sample", "sampled_at", "atmosphere", "gas", "heating_rate_c_min", *_RATIOS)
_NUMBERS = ("value", "low", "high")
_LABEL = ("quantity", "unit", "note_id", "limit_status")
_STATUS = "limit_status = 'within' OR limit_status = 'may_break' OR limit_status = 'breaks'"
_SETS_AT_A_TIME = 500


def upgrade() -> None:
    _share_contexts()
    op.execute("CREATE TEMPORARY TABLE old_predictions AS SELECT * FROM predictions")
    op.execute("CREATE TEMPORARY TABLE old_curves AS SELECT * FROM curves")
    op.execute("CREATE INDEX old_predictions_set ON old_predictions (set_id)")
    op.execute("CREATE INDEX old_curves_id ON old_curves (id)")
    op.drop_table("predictions")
    op.drop_table("curves")
    _convert(_create_tables())
    op.drop_table("old_predictions")
    op.drop_table("old_curves")


def _id(name: str = "id") -> sa.Column[int]:
    return sa.Column(name, sa.Integer, primary_key=True, autoincrement=False)


def _refers(name: str, table: str, **options: Any) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id"), **options)


def _share_contexts() -> None:
    atmospheres = ("reducing", "oxidizing", "inert", "unknown")
    op.create_table(
        "prediction_contexts",
        _id(),
        sa.Column("sha256", sa.Text, unique=True),
        sa.Column("sample", sa.Text),
        sa.Column("sampled_at", sa.DateTime(timezone=True)),
        sa.Column("atmosphere", sa.Text),
        sa.Column("gas", sa.Text),
        *(sa.Column(name, sa.Double) for name in ("heating_rate_c_min", *_RATIOS)),
        sa.CheckConstraint(" OR ".join(f"atmosphere = '{a}'" for a in atmospheres), "atmosphere"),
        *(sa.CheckConstraint(f"{name} BETWEEN 0 AND 1e+300", name) for name in _RATIOS),
    )
    columns = ", ".join(_CONTEXT)
    op.execute(
        f"INSERT INTO prediction_contexts (id, {columns})"
        f" SELECT min(id), {columns} FROM prediction_sets GROUP BY {columns}"
    )
    op.add_column("prediction_sets", sa.Column("context_id", sa.Integer))
    op.execute(
        "UPDATE prediction_sets SET context_id = alike.context_id FROM"
        f" (SELECT id, min(id) OVER (PARTITION BY {columns}) AS context_id FROM prediction_sets)"
        " AS alike WHERE alike.id = prediction_sets.id"
    )
    with op.batch_alter_table("prediction_sets") as batch:
        for name in ("atmosphere", *_RATIOS):
            batch.drop_constraint(op.f(f"ck_prediction_sets_{name}"), type_="check")
        for name in _CONTEXT:
            batch.drop_column(name)
        batch.add_column(sa.Column("warning_id", sa.Integer))
        batch.create_foreign_key(
            op.f("fk_prediction_sets_warning_id"), "messages", ["warning_id"], ["id"]
        )
        batch.alter_column("context_id", nullable=False)
        batch.create_foreign_key(
            op.f("fk_prediction_sets_context_id"), "prediction_contexts", ["context_id"], ["id"]
        )


def _create_tables() -> list[sa.Table]:
    """Return each table after those that it refers to."""
    return [
        op.create_table(
            "prediction_labels",
            _id(),
            sa.Column("sha256", sa.Text, unique=True),
            sa.Column("quantity", sa.Text, nullable=False),
            sa.Column("unit", sa.Text, nullable=False),
            sa.Column("scale", sa.Integer, nullable=False),
            _refers("note_id", "messages"),
            sa.Column("limit_status", sa.Text),
            sa.CheckConstraint(_STATUS, "limit_status"),
        ),
        op.create_table("grids", _id(), sa.Column("sha256", sa.Text, unique=True)),
        op.create_table(
            "grid_points",
            _refers("grid_id", "grids", primary_key=True),
            _id("position"),
            sa.Column("along", sa.Double, nullable=False),
            _refers("warning_id", "messages"),
            sa.Column("limit_status", sa.Text),
            sa.CheckConstraint(_STATUS, "limit_status"),
            sqlite_with_rowid=False,
        ),
        op.create_table(
            "curves",
            _id(),
            _refers("grid_id", "grids", nullable=False),
            sa.Column("points", sa.LargeBinary, nullable=False),
        ),
        op.create_table(
            "predictions",
            _refers("set_id", "prediction_sets", primary_key=True),
            _id("position"),
            _refers("label_id", "prediction_labels", nullable=False),
            *(sa.Column(name, sa.Double) for name in _NUMBERS),
            _refers("curve_id", "curves"),
            _refers("warning_id", "messages"),
            *(sa.CheckConstraint(f"{name} BETWEEN -1e+300 AND 1e+300", name) for name in _NUMBERS),
            sa.CheckConstraint("low <= value AND value <= high", "interval"),
            sa.CheckConstraint(
                "(value IS NOT NULL AND low IS NOT NULL AND high IS NOT NULL)"
                " OR curve_id IS NOT NULL OR (value IS NULL AND warning_id IS NOT NULL)",
                "number_or_reason",
            ),
            sqlite_with_rowid=False,
        ),
    ]


def _old_rows() -> Iterator[Any]:
    connection = op.get_bind()
    last = connection.scalar(sa.text("SELECT max(id) FROM prediction_sets")) or 0
    query = sa.text(
        "SELECT p.*, COALESCE(u.points, p.curve) AS points FROM old_predictions p"
        " LEFT JOIN old_curves u ON u.id = p.curve_id WHERE set_id BETWEEN :first AND :last"
        " ORDER BY set_id, position"
    )
    for first in range(1, last + 1, _SETS_AT_A_TIME):
        yield connection.execute(query, {"first": first, "last": first + _SETS_AT_A_TIME - 1}).all()


def _packed(points: list[list[float | None]]) -> bytes:
    """Pack numbers as this revision stores them, whatever later ones do."""
    text = "A".join("B".join(map(json.dumps, point)) for point in points).replace("null", "F")
    text = text.translate(str.maketrans(".-", "CD", "+"))
    return bytes.fromhex(text + "A" * (len(text) % 2))


def _convert(tables: list[sa.Table]) -> None:
    ids: dict[str, dict[bytes, int]] = {table.name: {} for table in tables}
    new: dict[str, list[dict[str, Any]]] = {table.name: [] for table in tables}

    def shared(table: str, content: object, **row: Any) -> int:
        known, key = ids[table], hashlib.sha256(repr(content or row).encode()).digest()
        if key not in known:
            known[key] = len(known) + 1
            new[table].append({"id": known[key], **row})
        return known[key]

    def curve_of(old: Any) -> dict[str, int | None]:
        # A point was [along, value, low, high], then a warning in place of the row's, and a status.
        points = [[*point, None, None] for point in json.loads(old.points)]
        grid = [
            {"position": place, "along": point[0], "limit_status": point[5]}
            | {"warning_id": point[4] or old.warning_id}
            for place, point in enumerate(points)
        ]
        last = len(ids["grids"])
        if (grid_id := shared("grids", grid)) > last:
            new["grid_points"] += [point | {"grid_id": grid_id} for point in grid]
        packed = _packed([point[1:4] for point in points])
        return {
            "curve_id": shared("curves", None, grid_id=grid_id, points=packed),
            "warning_id": None,
        }

    for rows in _old_rows():
        for old in rows:
            label = {name: getattr(old, name) for name in _LABEL}
            new["predictions"].append(
                {name: getattr(old, name) for name in ("set_id", "position", *_NUMBERS)}
                | {"label_id": shared("prediction_labels", None, **label, scale=1)}
                | (
                    curve_of(old)
                    if old.points
                    else {"curve_id": None, "warning_id": old.warning_id}
                )
            )
        for table in tables:
            if new[table.name]:
                op.get_bind().execute(table.insert(), new[table.name])
                new[table.name] = []
