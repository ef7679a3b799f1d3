"""Names that users type, resolved or refused with the nearest that exists."""

from sqlalchemy import Connection, Table, select, union

from app.errors import NotFoundError
from app.readable import suggestion
from app.store.log import in_force, known_ids
from app.store.record_kinds import LABEL, READINGS
from app.store.schema.measurements import materials, samples

_MOST_CANDIDATES = 5000


def material_id(connection: Connection, name: str) -> int:
    return _id(connection, materials, "material", name)


def sample_id(connection: Connection, name: str) -> int:
    return _id(connection, samples, "sample", name)


def sources(connection: Connection) -> list[str]:
    """Return the labs that the records in force name."""
    tables = (kind.table for kind in (LABEL, *READINGS))
    named = union(*(select(table.c.source).where(in_force(table)) for table in tables))
    return sorted(filter(None, connection.scalars(named)))


def unknown_name(connection: Connection, table: Table, noun: str, name: str) -> str:
    newest = select(table.c.name).order_by(table.c.id.desc()).limit(_MOST_CANDIDATES)
    others = [other for other in connection.scalars(newest) if other != name]
    return f'There is no {noun} "{name}".{suggestion(name, others)}'


def _id(connection: Connection, table: Table, noun: str, name: str) -> int:
    # PostgreSQL cannot even compare text that holds a NUL.
    if found := "\0" not in name and known_ids(connection, table, [name]):
        return found[name]
    raise NotFoundError(unknown_name(connection, table, noun, name))
