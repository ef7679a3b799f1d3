"""Which materials have had anything recorded, withdrawn or confirmed of late."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Table, func, or_, select, union

from app.store.log import position
from app.store.record_kinds import ACKNOWLEDGEMENT, READINGS
from app.store.schema import measurements as m
from app.store.schema.predictions import batches


def first_change_since(connection: Connection, since: datetime) -> int:
    first = connection.scalar(select(func.min(m.changes.c.id)).where(m.changes.c.made_at >= since))
    return first or position(connection) + 1


def touched_materials(connection: Connection, first_change: int) -> set[str]:
    def recent(table: Table) -> ColumnElement[bool]:
        marks = ("change_id", "retracted_in", "confirmed_in")
        return or_(*(table.c[mark] >= first_change for mark in marks if mark in table.c))

    labels = m.sample_labels
    tables = (kind.table for kind in (*READINGS, ACKNOWLEDGEMENT))
    samples = union(*(select(table.c.sample_id).where(recent(table)) for table in tables))
    ids = union(
        select(labels.c.material_id).where(recent(labels) | labels.c.sample_id.in_(samples)),
        select(m.recipes.c.blend_id).where(recent(m.recipes)),
        select(m.material_limits.c.material_id).where(recent(m.material_limits)),
    )
    return set(connection.scalars(select(m.materials.c.name).where(m.materials.c.id.in_(ids))))


def materials_to_predict(connection: Connection, model: str, since: datetime) -> set[str]:
    """Return those touched since then and, after a long stop, since the model last published."""
    last = select(batches.c.log_position).where(batches.c.model == model)
    published = connection.scalar(last.order_by(batches.c.id.desc()).limit(1)) or 0
    first = min(first_change_since(connection, since), published + 1)
    return touched_materials(connection, first)
