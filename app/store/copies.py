"""Consistent copies of a database that is in use."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from app.errors import RefusedError
from app.store.database import Database
from app.store.schema import metadata

_ROWS_AT_A_TIME = 2000
_BULKY_TABLES = ("files", "parameter_sets", "tg_runs", "plot_readings")


def copy_sqlite_file(source: Path, target: Path) -> None:
    """The target appears whole or not at all, and is no more readable than the source."""
    partial = target.with_name(f"{target.name}.{os.getpid()}.partial")
    try:
        partial.touch(mode=source.stat().st_mode & 0o777)
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(partial)) as new:
            old.backup(new)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def copy_rows(source: Database, target: Database) -> int:
    """Every row of one snapshot into an empty database of either engine, in one transaction."""
    copied = 0
    with source.reading() as old, target.writing() as new:
        for table in metadata.sorted_tables:
            if new.execute(table.select().limit(1)).first():
                raise RefusedError(
                    f"The target database is not empty: it has {table.name}. Use a new one."
                )
        for table in metadata.sorted_tables:
            size = 10 if table.name in _BULKY_TABLES else _ROWS_AT_A_TIME
            result = old.execute(table.select(), execution_options={"yield_per": size})
            for rows in result.mappings().partitions(size):
                new.execute(table.insert(), [dict(row) for row in rows])
                copied += len(rows)
    return copied
