"""Write to the measurement log, and tell what was in force at any position in it."""

import hashlib
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, Table, func, or_, select

from app.store.database import now
from app.store.freshness import mark_outdated
from app.store.record_kinds import Kind
from app.store.schema import measurements as m
from app.store.sql import add, among, chunks, last_id
from app.vocabulary import MODELS

# A growing sheet is kept again each day, so large files are worth compressing.
_COMPRESS_ABOVE_BYTES = 1_000_000


@dataclass(frozen=True)
class Author:
    name: str
    reason: str | None = None


def position(connection: Connection) -> int:
    """Return the number of the last change."""
    return last_id(connection, m.changes)


def in_force(table: Table, at: int | None = None) -> ColumnElement[bool]:
    """Return the condition that a row is in force at a position, or now."""
    standing = table.c.retracted_in.is_(None)
    if at is None:
        return standing
    return (table.c.change_id <= at) & (standing | (table.c.retracted_in > at))


def entered_in(table: FromClause) -> ColumnElement[int]:
    """Return the change whose entry a row carries, which an undo may have written anew."""
    return func.coalesce(table.c.entered_in, table.c.change_id)


def trusted(table: Table, at: int | None = None) -> ColumnElement[bool]:
    """Return the condition that a reading waits for no confirmation."""
    confirmed: ColumnElement[bool] = table.c.confirmed_in.is_not(None)
    if at is not None:
        confirmed &= table.c.confirmed_in <= at
    return or_(table.c.suspicion.is_(None), confirmed)


def suspect(table: Table, at: int | None = None) -> ColumnElement[bool]:
    """Return the condition that a reading is in force and waits for confirmation."""
    # SQLite uses the index of suspicions only if the query repeats its condition.
    return table.c.suspicion.is_not(None) & in_force(table, at) & ~trusted(table, at)


def open_change(connection: Connection, action: str, author: Author, **origin: Any) -> int:
    """Add a change to the log, and return its number."""
    return add(
        connection,
        m.changes,
        action=action,
        made_at=now(connection),
        made_by=author.name,
        reason=author.reason,
        **origin,
    )


def note_effects(
    connection: Connection, change_id: int, kinds: Iterable[Kind], only: Collection[str] = MODELS
) -> None:
    """Make due the jobs that a change bears on, and mark its materials' predictions as outdated.

    Call it once the change's records are written.
    """
    from app.store.in_use import touched_materials

    models = sorted({model for kind in kinds for model in kind.models if model in only})
    mark_outdated(connection, change_id, touched_materials(connection, change_id), models)
    for model in models:
        effect = {"model": model, "change_id": change_id}
        if not connection.execute(m.change_effects.select().filter_by(**effect)).first():
            connection.execute(m.change_effects.insert(), effect)


def mark(
    connection: Connection, kind: Kind, ids: Collection[int], column: str, change_id: int
) -> None:
    """Set `retracted_in` or `confirmed_in`."""
    for chunk in chunks([int(i) for i in ids]):
        connection.execute(
            kind.table.update().where(kind.table.c.id.in_(chunk)).values({column: change_id})
        )


def known_ids(connection: Connection, table: Table, names: Collection[str]) -> dict[str, int]:
    """Return the ids of those materials or samples that exist."""
    query = select(table.c.name, table.c.id)
    if len(names) > last_id(connection, table):
        wanted = set(names)
        return {name: id_ for name, id_ in connection.execute(query) if name in wanted}
    return {name: id_ for name, id_ in among(connection, query, table.c.name, names)}  # noqa: C416


def find_file(connection: Connection, content: bytes) -> int | None:
    """Return the id of the kept file with these bytes."""
    digest = hashlib.sha256(content).hexdigest()
    return connection.scalar(select(m.files.c.id).where(m.files.c.sha256 == digest))


def keep_file(connection: Connection, content: bytes) -> int:
    """Keep a file once, and return its id."""
    if known := find_file(connection, content):
        return known
    packed = zlib.compress(content, 1) if len(content) > _COMPRESS_ABOVE_BYTES else content
    worth_it = len(packed) < 0.8 * len(content)
    return add(
        connection,
        m.files,
        sha256=hashlib.sha256(content).hexdigest(),
        size_bytes=len(content),
        compression="zlib" if worth_it else "none",
        content=packed if worth_it else content,
    )


def original_file(connection: Connection, change_id: int) -> tuple[str, bytes] | None:
    """Return the name and bytes of the file that a change imported."""
    row = connection.execute(
        select(m.changes.c.file_name, m.files.c.compression, m.files.c.content)
        .join(m.files)
        .where(m.changes.c.id == change_id)
    ).first()
    if row is None:
        return None
    return row.file_name, zlib.decompress(row.content) if row.compression == "zlib" else row.content
