"""Back up, restore and move a database. A backup is a SQLite file, whichever engine it is of."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from app.errors import RefusedError
from app.files import refuse_existing, unused_path
from app.store.backup import copy_rows, copy_sqlite_file, has_records, whole_or_absent
from app.store.database import Database, now
from app.store.engines import stored_revision
from app.store.schema import metadata
from app.store.schema.jobs import job_runs
from app.store.sql import last_id
from app.store.triggers import create_triggers, drop_triggers


def back_up(database: Database, target: Path) -> None:
    refuse_existing(target)
    with database.reading() as connection:
        _back_up(database, connection, target)


def restore(database: Database, backup: Path, *, replace: bool = False) -> Path | None:
    """In one transaction, so a running service goes on. Returns the copy of what it replaced."""
    with _opened(backup) as source, source.reading() as old, database.writing() as new:
        replaced = None
        if has_records(new):
            if not replace:
                raise RefusedError(
                    "The database is not empty. Name a new one with --db, or add --replace:"
                    " what it holds now is then saved beside the backup first."
                )
            replaced = unused_path(backup.with_name(f"replaced-{now(new):%Y%m%d-%H%M%S}.db"))
            _back_up(database, new, replaced)
        _overwrite(old, new)
    return replaced


def move(database: Database, target: Database) -> int:
    """Copy every row into an empty database. Returns their number."""
    with database.reading() as old, target.writing() as new:
        if has_records(new):
            raise RefusedError("The target database is not empty. Name a new one.")
        return _overwrite(old, new)


def _back_up(database: Database, connection: Connection, target: Path) -> None:
    if database.path:
        copy_sqlite_file(database.path, target)
        return
    with (
        whole_or_absent(target) as partial,
        closing(Database(str(partial))) as copy,
        copy.writing() as new,
    ):
        copy_rows(connection, new)


@contextmanager
def _opened(backup: Path) -> Iterator[Database]:
    """A copy, since opening an older backup upgrades it."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "backup.db")
        if backup.with_name(f"{backup.name}-wal").exists():
            copy_sqlite_file(backup, copy)
        else:
            shutil.copyfile(backup, copy)
        with closing(Database(str(copy), prepare=False)) as raw, raw.reading() as connection:
            damaged = connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok"
            if damaged or stored_revision(connection) is None:
                raise RefusedError(f"{backup} is damaged, or is no backup of ashcast.")
        with closing(Database(str(copy))) as database:
            yield database


def _overwrite(old: Connection, new: Connection) -> int:
    runs_so_far = last_id(new, job_runs)
    drop_triggers(new)
    for table in reversed(metadata.sorted_tables):
        new.execute(table.delete())
    copied = copy_rows(old, new)
    create_triggers(new)
    moment = now(new)
    ended = {"status": "interrupted", "finished_at": moment, "outcome": "The data was copied."}
    new.execute(job_runs.update().filter_by(status="running").values(ended))
    if runs_so_far > last_id(new, job_runs):
        # No later run may get the number of one still working on the replaced data.
        mark = {"job": "restore", "token": "", "log_position": 0, "host": "", "pid": 0}
        times = dict.fromkeys(("started_at", "heartbeat_at", "finished_at"), moment)
        new.execute(job_runs.insert().values(id=runs_so_far, status="succeeded", **mark, **times))
    return copied
