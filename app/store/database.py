"""Connections and transactions, alike on SQLite and PostgreSQL."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from app.errors import RefusedError

REVISION = "0006"
"""The newest migration. Comparing with it spares most commands the import of Alembic."""

_LOCK_WAIT_S = 120
_WRITER_LOCK = 0x617368636173


class Database:
    """Opens a database, creating or upgrading it where needed."""

    def __init__(self, url: str, *, prepare: bool = True) -> None:
        self.url = parse_url(url)
        self.engine = _sqlite_engine(self.url) if self.path else _postgresql_engine(self.url)
        if prepare:
            with self.reading() as connection:
                revision = stored_revision(connection)
            if revision != REVISION:
                from app.store.upgrade import upgrade

                upgrade(self)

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


def lock(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        # The idle limit frees the lock when its holder's host vanishes.
        connection.exec_driver_sql(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
            f" SET LOCAL lock_timeout = '{_LOCK_WAIT_S}s';"
            " SET LOCAL idle_in_transaction_session_timeout = '50s';"
            f" SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
        )


def now(connection: Connection) -> datetime:
    """The database's clock, which all hosts share. SQLite's is this machine's."""
    if connection.dialect.name == "sqlite":
        return datetime.now(UTC)
    return connection.exec_driver_sql("SELECT clock_timestamp()").scalar_one().astimezone(UTC)


def stored_revision(connection: Connection) -> str | None:
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def sqlite_path(url: URL) -> Path | None:
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" else None


def parse_url(text: str) -> URL:
    """A SQLAlchemy URL, or the path of a SQLite file."""
    try:
        url = make_url(text) if "://" in text else URL.create("sqlite", database=text)
    except (ArgumentError, ValueError) as error:
        raise RefusedError(
            "The database URL cannot be read. Write sqlite:///ashcast.db or"
            " postgresql://user:password@host/name."
        ) from error
    backend = url.get_backend_name()
    if backend in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if backend != "sqlite":
        raise RefusedError(f"ashcast runs on SQLite or PostgreSQL, not on {backend}.")
    if not url.database or url.database == ":memory:":
        raise RefusedError("The SQLite URL names no file. Write sqlite:///ashcast.db.")
    path = Path(url.database).expanduser().absolute()
    if not path.parent.is_dir():
        raise RefusedError(f"The database's folder {path.parent} does not exist. Create it first.")
    return url.set(database=str(path))


def _sqlite_engine(url: URL) -> Engine:
    # With no isolation level the driver opens no transaction of its own, and DDL joins ours.
    engine = create_engine(
        url, connect_args={"timeout": _LOCK_WAIT_S, "isolation_level": None}, max_overflow=-1
    )

    @event.listens_for(engine, "connect")
    def configure(driver: Any, record: object) -> None:
        # The switch to WAL ignores the busy timeout when two processes create one file.
        for tries_left in reversed(range(200)):
            try:
                driver.execute("PRAGMA journal_mode = WAL")
                break
            except driver.OperationalError as error:
                if "locked" not in str(error) or not tries_left:
                    raise
                time.sleep(0.05)
        driver.execute("PRAGMA foreign_keys = ON")
        driver.execute("PRAGMA synchronous = FULL")
        driver.execute("PRAGMA journal_size_limit = 67108864")

    return engine


def _postgresql_engine(url: URL) -> Engine:
    defaults = {"connect_timeout": "10", "client_encoding": "utf8", "keepalives_idle": "30"}
    # Compiling the views' queries to machine code takes far longer than running them.
    defaults["options"] = "-c jit=off"
    return create_engine(url.set(query=defaults | dict(url.query)), pool_pre_ping=True)
