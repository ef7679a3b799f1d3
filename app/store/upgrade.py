"""Create or upgrade a database, in one transaction under the writers' lock."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, inspect, text

from app.errors import RefusedError
from app.store.backup import copy_sqlite_file
from app.store.engines import lock, sqlite_path, stored_revision
from app.store.schema import metadata

log = logging.getLogger(__name__)
_OWN_DATABASE_WITHOUT_ZONE = """
    SELECT datname FROM pg_database d
    WHERE datname = current_database() AND pg_has_role(datdba, 'USAGE') AND NOT EXISTS (
        SELECT 1 FROM pg_db_role_setting, unnest(setconfig) AS setting
        WHERE setdatabase = d.oid AND setting ILIKE 'timezone=%')"""


def upgrade(engine: Engine, scripts: str = "migrations:.", *, keep_copy: bool = True) -> None:
    """Apply the migrations that the database lacks, after copying a SQLite file if asked."""
    config = Config()
    config.set_main_option("script_location", scripts)
    directory = ScriptDirectory.from_config(config)
    with migrating(engine) as connection:
        revision = stored_revision(connection)
        if revision == directory.get_current_head():
            return
        if revision is None:
            _refuse_foreign_tables(connection)
        elif revision not in {script.revision for script in directory.walk_revisions()}:
            raise RefusedError(
                f"This database has schema {revision}, which a newer ashcast wrote."
                " Upgrade ashcast on this machine to that release, or restore an earlier backup"
                " into a new database."
            )
        elif keep_copy and (path := sqlite_path(engine.url)):
            copy = path.with_name(f"{path.name}.{revision}.{datetime.now(UTC):%Y%m%dT%H%M%S%f}.bak")
            copy_sqlite_file(path, copy)
            log.warning("Upgrading the database. A copy of the old one is in %s.", copy)
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        if connection.dialect.name == "postgresql":
            _show_times_in_utc(connection)


@contextmanager
def migrating(engine: Engine) -> Iterator[Connection]:
    """Begin a migration. On SQLite foreign keys are off, or a rebuild would orphan rows."""
    with engine.connect() as connection:
        connection.detach()
        if sqlite_path(engine.url):
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        lock(connection)
        yield connection
        if (
            sqlite_path(engine.url)
            and connection.exec_driver_sql("PRAGMA foreign_key_check").first()
        ):
            raise RefusedError("The upgrade would break links between rows, so it was undone.")
        connection.commit()


def _show_times_in_utc(connection: Connection) -> None:
    """Make UTC the zone of readers' sessions, if the database is ashcast's alone and has none."""
    if set(inspect(connection).get_table_names()) - {*metadata.tables, "alembic_version"}:
        return
    if name := connection.scalar(text(_OWN_DATABASE_WITHOUT_ZONE)):
        quoted = connection.dialect.identifier_preparer.quote_identifier(name)
        connection.exec_driver_sql(f"ALTER DATABASE {quoted} SET TIME ZONE 'UTC'")


def _refuse_foreign_tables(connection: Connection) -> None:
    if taken := set(inspect(connection).get_table_names()) & set(metadata.tables):
        raise RefusedError(
            f"This database is not ashcast's, and already has tables named"
            f" {', '.join(sorted(taken))}. Give ashcast an empty database."
        )
