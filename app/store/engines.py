"""What differs between SQLite and PostgreSQL in reaching and locking a database."""

import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from app.errors import RefusedError

_LOCK_WAIT_S = 120
_WRITER_LOCK = 0x617368636173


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


def engine_for(url: URL) -> Engine:
    """Return an engine that is set up as ashcast needs."""
    return _sqlite_engine(url) if sqlite_path(url) else _postgresql_engine(url)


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
