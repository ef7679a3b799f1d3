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
    """A private file to fill with a SQLite database, which then takes the target's name."""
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
    with (
        whole_or_absent(target) as partial,
        closing(sqlite3.connect(source)) as old,
        closing(sqlite3.connect(partial)) as new,
    ):
        old.backup(new)


def has_records(connection: Connection) -> bool:
    return any(
        connection.execute(metadata.tables[name].select().limit(1)).first()
        for name in ("changes", "users")
    )


def copy_rows(old: Connection, new: Connection) -> int:
    """Every row, into empty tables of either engine."""
    copied = 0
    for table in metadata.sorted_tables:
        size = 10 if table.name in _BULKY_TABLES else _ROWS_AT_A_TIME
        result = old.execute(table.select(), execution_options={"yield_per": size})
        for rows in result.mappings().partitions(size):
            new.execute(table.insert(), [dict(row) for row in rows])
            copied += len(rows)
    return copied
