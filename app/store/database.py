"""Connections and transactions, alike on SQLite and PostgreSQL."""

import copy
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from app.store.engines import (
    LOCK_WAIT_S,
    begin_snapshot,
    engine_for,
    lock,
    parse_url,
    sqlite_path,
    stored_revision,
)
from app.store.errors import BusyError, NoDatabaseError

REVISION = "0014"
"""The newest migration. Comparing with it spares most commands the import of Alembic."""
_ONE_WAIT_S = 1.0
_MOST_WAITING = 24
"""Of a process's writers. The web server has 40 threads, and the rest stay free for readers."""


class Database:
    """Opens a database, creating or upgrading it where needed."""

    def __init__(self, url: str, *, prepare: bool = True, create: bool = True) -> None:
        self.url = parse_url(url)
        self.engine = engine_for(self.url)
        self._wait_s: float = LOCK_WAIT_S
        self._waiting = threading.BoundedSemaphore(_MOST_WAITING)
        self._stopping = threading.Event()
        if self.path and not self.path.exists():
            if not create:
                raise self._absent()
            with suppress(FileExistsError):
                # It will hold password hashes. SQLite gives the WAL the same mode.
                self.path.touch(0o600, exist_ok=False)
        if prepare:
            try:
                self._prepare(create)
            except BaseException:
                self.close()
                raise

    def _prepare(self, create: bool) -> None:
        with self.reading() as connection:
            revision = stored_revision(connection)
        if revision is None and not create:
            raise self._absent()
        if revision != REVISION:
            from app.store.upgrade import upgrade

            upgrade(self.engine)

    def _absent(self) -> NoDatabaseError:
        name = self.path or f'of ashcast in "{self.url.database}"'
        return NoDatabaseError(
            f"There is no database {name}. Name yours with --db or ASHCAST_DB,"
            " or begin one with ashcast import."
        )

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
        """Open one consistent snapshot, which blocks no writer."""
        with self.engine.connect() as connection:
            begin_snapshot(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Open a transaction that commits if the block ends without an error.

        Writers take turns on both engines, so ids rise in the order of commits and a read followed
        by a write is safe. One whose turn does not come gets a `BusyError`.
        """
        with self.engine.connect() as connection:
            self._wait_for_lock(connection)
            yield connection
            connection.commit()

    def _wait_for_lock(self, connection: Connection) -> None:
        """In short waits, so that a signal or a stop is noticed."""
        if not self._waiting.acquire(blocking=False):
            raise BusyError
        deadline = time.monotonic() + self._wait_s
        try:
            while True:
                try:
                    return lock(connection, min(_ONE_WAIT_S, self._wait_s))
                except BusyError:
                    if time.monotonic() >= deadline or self._stopping.is_set():
                        raise
        finally:
            self._waiting.release()

    def waiting_at_most(self, wait_s: float) -> "Database":
        """Return this database, with the same connections, for writers that give up sooner."""
        other = copy.copy(self)
        other._wait_s = wait_s
        return other

    def stop_waiting(self) -> None:
        """Make every writer give up after its next short wait, as the process is stopping."""
        self._stopping.set()

    def close(self) -> None:
        """Close the connections."""
        self.engine.dispose()


def now(connection: Connection) -> datetime:
    """Return the database's clock, which all hosts share. SQLite's is this machine's."""
    if connection.dialect.name == "sqlite":
        return datetime.now(UTC)
    return connection.exec_driver_sql("SELECT clock_timestamp()").scalar_one().astimezone(UTC)
