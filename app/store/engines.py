"""What differs between SQLite and PostgreSQL in reaching and locking a database."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, OperationalError

from app.errors import RefusedError
from app.store.errors import BusyError

LOCK_WAIT_S = 120
_WRITER_LOCK = 0x617368636173
_LARGEST_WAL_BYTES = 4 * 2**20
_LOCK_NOT_AVAILABLE, _UNTRANSLATABLE_CHARACTER = "55P03", "22P05"
# Set in each transaction, since PgBouncer refuses startup options and shares sessions.
# Compiling the views' queries to machine code takes far longer than running them.
_LOCAL_SETTINGS = "SET LOCAL jit = off; SET LOCAL TIME ZONE 'UTC'"


def begin_snapshot(connection: Connection) -> None:
    """Begin a transaction that only reads."""
    connection.execution_options(ashcast_snapshot=True)
    connection.exec_driver_sql(
        "BEGIN"
        if connection.dialect.name == "sqlite"
        else f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; {_LOCAL_SETTINGS}"
    )


def is_snapshot(connection: Connection) -> bool:
    """Return whether all that a connection sees has been committed."""
    return connection.get_execution_options().get("ashcast_snapshot", False)


def lock(connection: Connection, wait_s: float = LOCK_WAIT_S) -> None:
    """Begin a transaction that holds the writers' lock, or raise `BusyError`."""
    take = _lock_sqlite if connection.dialect.name == "sqlite" else _lock_postgresql
    try:
        take(connection, max(round(1000 * wait_s), 1))
    except OperationalError as error:
        code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_BUSY or _sqlstate(error.orig) == _LOCK_NOT_AVAILABLE:
            connection.rollback()
            raise BusyError from error
        raise


def _lock_postgresql(connection: Connection, wait_ms: int) -> None:
    # The idle limit frees the lock when its holder's host vanishes.
    connection.exec_driver_sql(
        f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {_LOCAL_SETTINGS};"
        " SET LOCAL idle_in_transaction_session_timeout = '50s';"
        f" SET LOCAL lock_timeout = {wait_ms}; SELECT pg_advisory_xact_lock({_WRITER_LOCK});"
        f" SET LOCAL lock_timeout = '{LOCK_WAIT_S}s'"
    )


def _lock_sqlite(connection: Connection, wait_ms: int) -> None:
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {wait_ms}")
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        if _checkpoint(str(connection.engine.url.database)):
            # Only a transaction that begins after the checkpoint starts the WAL afresh.
            connection.exec_driver_sql("ROLLBACK")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * LOCK_WAIT_S}")


def _checkpoint(file: str) -> bool:
    """Copy a large WAL into the database, while the caller holds the writers' lock.

    Before SQLite 3.51.3, a commit that resets the WAL during another connection's checkpoint can
    corrupt the file (sqlite.org/wal.html, "The WAL-Reset Bug"). Automatic checkpoints run after
    the lock is released, so they are off. That of the last connection to close excludes all others.
    """
    wal = Path(f"{file}-wal")
    if not wal.exists() or wal.stat().st_size <= _LARGEST_WAL_BYTES:
        return False
    # As with SQLite's own, one that fails, say on a full disk, loses nothing and stops no write.
    with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as other:
        other.execute("PRAGMA wal_checkpoint(PASSIVE)")
    return True


def stored_revision(connection: Connection) -> str | None:
    """Return the last migration applied, or None if the database is not ashcast's."""
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def sqlite_path(url: URL) -> Path | None:
    """Return the file of a SQLite URL, and None for any other."""
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" else None


def parse_url(text: str) -> URL:
    """Read a SQLAlchemy URL, or the path of a SQLite file."""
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
        url, connect_args={"timeout": LOCK_WAIT_S, "isolation_level": None}, max_overflow=-1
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
        driver.execute("PRAGMA wal_autocheckpoint = 0")
        driver.execute(f"PRAGMA journal_size_limit = {_LARGEST_WAL_BYTES}")

    return engine


def _postgresql_engine(url: URL) -> Engine:
    defaults = {"connect_timeout": "10", "client_encoding": "utf8", "keepalives_idle": "30"}
    engine = create_engine(
        url.set(query=defaults | dict(url.query)),
        # A prepared statement stays with one of the sessions that PgBouncer shares.
        connect_args={"prepare_threshold": None},
        pool_pre_ping=True,
        max_overflow=-1,
    )
    event.listen(engine, "handle_error", _refuse_untranslatable)
    return engine


def _refuse_untranslatable(context: ExceptionContext) -> None:
    if _sqlstate(context.original_exception) == _UNTRANSLATABLE_CHARACTER:
        raise RefusedError(
            "A name or text has a character that this PostgreSQL database's encoding lacks."
            " Respell it, or use ashcast move to go to a database with the encoding UTF8."
        )


def _sqlstate(error: BaseException | None) -> str | None:
    return getattr(error, "sqlstate", None)
