"""Views and append-only triggers, which a table rebuild would lose or trip over."""

import time
from collections.abc import Iterator

from sqlalchemy import ARRAY, Connection, Text, bindparam, text
from sqlalchemy.exc import OperationalError

from app.errors import RefusedError
from app.store.schema import metadata
from app.store.schema.measurements import LATER_MARKS
from app.store.view_sql import view_queries

_LOCK_ATTEMPTS = 25
_READERS = """
    SELECT DISTINCT l.pid, a.usename, a.application_name
    FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
    WHERE l.pid <> pg_backend_pid() AND l.granted
        AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND l.relation IN (SELECT to_regclass(name) FROM unnest(:names) AS name)"""
_REFUSAL = "ashcast keeps this table append-only: use ashcast retract, or import --correct"


def _lock_out_readers(connection: Connection) -> None:
    """All at once or not at all. Taken one by one, the locks can deadlock with a reader's.

    Each attempt gives up within PostgreSQL's usual deadlock_timeout of 1 s.
    """
    if connection.dialect.name == "sqlite":
        return
    own = [*view_queries(connection.dialect.name), *metadata.tables]
    exists = text("SELECT name FROM unnest(:names) AS name WHERE to_regclass(name) IS NOT NULL")
    names = ", ".join(connection.scalars(exists.bindparams(bindparam("names", own, ARRAY(Text)))))
    for attempts_left in reversed(range(_LOCK_ATTEMPTS if names else 0)):
        try:
            with connection.begin_nested():
                connection.exec_driver_sql("SET LOCAL statement_timeout = '400ms'")
                connection.exec_driver_sql(f"LOCK TABLE {names}")
                connection.exec_driver_sql("SET LOCAL statement_timeout = DEFAULT")
            return
        except OperationalError as error:
            if error.connection_invalidated:
                raise
            if not attempts_left:
                raise _held_up_by_readers(connection, own) from error
            time.sleep(0.2)


def _held_up_by_readers(connection: Connection, tables: list[str]) -> RefusedError:
    readers = connection.execute(text(_READERS).bindparams(bindparam("names", tables, ARRAY(Text))))
    return RefusedError(
        "Nothing was changed, because other sessions keep a transaction open on the tables."
        " Have them commit or disconnect, and try again.",
        *(
            f"Session {pid} of {user or 'another user'} ({program or 'no program name'}):"
            f" SELECT pg_terminate_backend({pid}) ends it."
            for pid, user, program in readers
        ),
    )


def drop_guards(connection: Connection) -> None:
    """Drop the views and the triggers."""
    drop_triggers(connection)  # First, as it also locks the views.
    for view in reversed(view_queries(connection.dialect.name)):
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {view}")


def drop_triggers(connection: Connection) -> None:
    """Drop the append-only triggers, once every reader has left."""
    if connection.dialect.name == "sqlite":
        for name, *_ in _triggers():
            connection.exec_driver_sql(f"DROP TRIGGER IF EXISTS {name}")
    else:
        _lock_out_readers(connection)
        connection.exec_driver_sql("DROP FUNCTION IF EXISTS ashcast_refuse CASCADE")


def create_guards(connection: Connection) -> None:
    """Create the views and the triggers."""
    for view, query in view_queries(connection.dialect.name).items():
        connection.exec_driver_sql(f"CREATE VIEW {view} AS {query}")
    create_triggers(connection)


def create_triggers(connection: Connection) -> None:
    """Create the append-only triggers."""
    if connection.dialect.name == "sqlite":
        action = f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
    else:
        action = "EXECUTE FUNCTION ashcast_refuse()"
        connection.exec_driver_sql(
            "CREATE FUNCTION ashcast_refuse() RETURNS trigger LANGUAGE plpgsql"
            f" AS $$ BEGIN RAISE EXCEPTION '{_REFUSAL}'; END $$"
        )
    for name, event, table, when in _triggers():
        connection.exec_driver_sql(
            f"CREATE TRIGGER {name} BEFORE {event} ON {table} FOR EACH ROW {when} {action}"
        )


def _triggers() -> Iterator[tuple[str, str, str, str]]:
    for name, table in metadata.tables.items():
        if not table.info["append_only"]:
            continue
        fixed = ", ".join(f'"{c.name}"' for c in table.c if c.name not in LATER_MARKS)
        yield f"{name}_no_delete", "DELETE", name, ""
        yield f"{name}_no_update", f"UPDATE OF {fixed}", name, ""
        for mark in LATER_MARKS:
            if mark in table.c:
                yield f"{name}_{mark}", f"UPDATE OF {mark}", name, f"WHEN (OLD.{mark} IS NOT NULL)"
