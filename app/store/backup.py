"""Consistent copies of a database that is in use."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection

from app.store.schema import metadata

_ROWS_AT_A_TIME = 2000
_BULKY_TABLES = ("files", "parameter_sets", "tg_runs", "plot_readings")


@contextmanager
def whole_or_absent(target: Path) -> Iterator[Path]:
    """Give a private file to fill with a SQLite database, which then takes the target's name."""
    partial = target.with_name(f"{target.name}.{os.getpid()}.partial")
    try:
        partial.touch(mode=0o600)
        yield partial
        # In WAL mode the copy could not be opened from a read-only folder.
        with closing(sqlite3.connect(partial)) as copy:
            copy.execute("PRAGMA journal_mode = DELETE")
        partial.replace(target)
    finally:
        for ending in ("", "-wal", "-shm", "-journal"):
            partial.with_name(partial.name + ending).unlink(missing_ok=True)


def copy_sqlite_file(source: Path, target: Path) -> None:
    """Copy a SQLite database to a new file, without checking it."""
    with whole_or_absent(target) as partial:
        copy_pages(source, partial)


def copy_pages(source: Path, target: Path) -> None:
    """Make one SQLite database the same as another, in one transaction that others may watch."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        new.execute("PRAGMA wal_autocheckpoint = 0")
        old.backup(new)


def damage_in(file: Path) -> str | None:
    """Return the first fault in a SQLite file's pages, indexes or links, or None."""
    with closing(sqlite3.connect(file)) as database:
        try:
            (found,) = database.execute("PRAGMA integrity_check(1)").fetchone()
            if found != "ok":
                return found.splitlines()[-1]
            orphan = database.execute("PRAGMA foreign_key_check").fetchone()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            return str(error)
    return orphan and f"a row of {orphan[0]} refers to one that is gone"


def has_records(connection: Connection) -> bool:
    """Return whether anything was recorded, or any account added."""
    return has_rows(connection, "changes") or has_rows(connection, "users")


def has_rows(connection: Connection, table: str) -> bool:
    """Return whether a table has any row."""
    return connection.execute(metadata.tables[table].select().limit(1)).first() is not None


def copy_rows(old: Connection, new: Connection) -> int:
    """Copy every row into empty tables of either engine, and return their number."""
    copied = 0
    for table in metadata.sorted_tables:
        size = 10 if table.name in _BULKY_TABLES else _ROWS_AT_A_TIME
        result = old.execute(table.select(), execution_options={"yield_per": size})
        for rows in result.mappings().partitions(size):
            new.execute(table.insert(), [dict(row) for row in rows])
            copied += len(rows)
    return copied
