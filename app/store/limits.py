"""The limits that the plant has set on its materials."""

from sqlalchemy import Connection, select

from app.store import log
from app.store.schema.measurements import material_limits, materials
from app.store.sql import Record
from app.vocabulary import AGE


def limit_rows(connection: Connection, at: int | None = None) -> list[Record]:
    """Return the limits in force, oldest first, each with its material's `name`."""
    query = select(materials.c.name, material_limits).join_from(material_limits, materials)
    return list(connection.execute(query.where(log.in_force(material_limits, at)).order_by("id")))


def longest_ages(connection: Connection, at: int | None = None) -> dict[str, float]:
    """Return the longest age in days that the plant allows each material's analysis."""
    return {row.name: row.bound for row in limit_rows(connection, at) if row.quantity == AGE}
