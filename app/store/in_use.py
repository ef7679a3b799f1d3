"""Which materials have had anything recorded, withdrawn or confirmed of late."""

from datetime import datetime

from sqlalchemy import Column, Connection, func, select, union_all

from app.store.log import position
from app.store.record_kinds import ACKNOWLEDGEMENT, READINGS
from app.store.schema import measurements as m
from app.store.schema.predictions import batches
from app.store.sql import Query


def first_change_since(connection: Connection, since: datetime) -> int:
    """Return the first change made since a moment, or else the next to come."""
    first = connection.scalar(select(func.min(m.changes.c.id)).where(m.changes.c.made_at >= since))
    return first or position(connection) + 1


def touched_materials(connection: Connection, first_change: int) -> set[str]:
    """Return the materials whose records any change from this one on has touched."""

    def recent(column: Column[int]) -> list[Query]:
        """One query for each mark, since SQLite would use no index for their OR."""
        marks = (column.table.c.get(name) for name in ("change_id", *m.LATER_MARKS))
        return [select(column).where(mark >= first_change) for mark in marks if mark is not None]

    labels = m.sample_labels.c
    kinds = (*READINGS, ACKNOWLEDGEMENT)
    samples = union_all(*(query for kind in kinds for query in recent(kind.table.c.sample_id)))
    ids = union_all(
        select(labels.material_id).where(labels.sample_id.in_(samples)),
        *recent(labels.material_id),
        *recent(m.recipes.c.blend_id),
        *recent(m.material_limits.c.material_id),
    )
    return set(connection.scalars(select(m.materials.c.name).where(m.materials.c.id.in_(ids))))


def materials_to_predict(connection: Connection, model: str, since: datetime) -> set[str]:
    """Return those touched since then and, after a long stop, since the model last published."""
    last = select(batches.c.log_position).where(batches.c.model == model)
    published = connection.scalar(last.order_by(batches.c.id.desc()).limit(1)) or 0
    first = min(first_change_since(connection, since), published + 1)
    return touched_materials(connection, first)
