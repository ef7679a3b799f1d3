"""Connections and transactions, alike on SQLite and PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from app.store.engines import engine_for, lock, parse_url, sqlite_path, stored_revision

REVISION = "0009"
"""The newest migration. Comparing with it spares most commands the import of Alembic."""


class Database:
    """Opens a database, creating or upgrading it where needed."""

    def __init__(self, url: str, *, prepare: bool = True) -> None:
        self.url = parse_url(url)
        self.engine = engine_for(self.url)
        if prepare:
            with self.reading() as connection:
                revision = stored_revision(connection)
            if revision != REVISION:
                from app.store.upgrade import upgrade

                upgrade(self.engine)

    @property
    def path(self) -> Path | None:
        """The file, on SQLite."""
        return sqlite_path(self.url)

    @property
    def address(self) -> str:
        """The URL with its password, for another process to open."""
        return self.url.render_as_string(hide_password=False)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent snapshot, which blocks no writer."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN"
                if self.path
                else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
            )
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Commits if the block ends without an error. Writers take turns on both engines, so
        ids rise in the order of commits and a read followed by a write is safe."""
        with self.engine.begin() as connection:
            lock(connection)
            yield connection

    def close(self) -> None:
        self.engine.dispose()


def now(connection: Connection) -> datetime:
    """The database's clock, which all hosts share. SQLite's is this machine's."""
    if connection.dialect.name == "sqlite":
        return datetime.now(UTC)
    return connection.exec_driver_sql("SELECT clock_timestamp()").scalar_one().astimezone(UTC)
