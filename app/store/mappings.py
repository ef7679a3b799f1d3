"""The remembered mappings of headers to columns."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from app.intake.tables.headers.parse import key_of
from app.store.log import find_file
from app.store.log_rows import undone_changes
from app.store.schema.measurements import changes, column_mappings
from app.store.sql import add


def remembered(connection: Connection, at: int | None = None) -> dict[str, str]:
    """Return the mappings that count, of all changes or of those up to one."""
    undone = undone_changes(connection)
    rows = connection.execute(select(column_mappings).order_by(column_mappings.c.id))
    counting = (r for r in rows if r.change_id not in undone and r.change_id <= (at or r.change_id))
    last = {key_of(row.header): row for row in counting}
    return {row.header: row.read_as for row in last.values() if row.read_as}


def remember(connection: Connection, mapping: Mapping[str, str], change_id: int) -> None:
    """Keep mappings. An empty column forgets the header's."""
    for header, read_as in mapping.items():
        add(connection, column_mappings, header=header, read_as=read_as, change_id=change_id)


def last_import(connection: Connection, name: str, content: bytes) -> int | None:
    """Return the last change that counts and read this file, or another of its name."""
    same = (changes.c.file_id == (find_file(connection, content) or 0)) | (
        changes.c.file_name == name
    )
    numbers = set(connection.scalars(select(changes.c.id).where(same)))
    return max(numbers - undone_changes(connection), default=None)
