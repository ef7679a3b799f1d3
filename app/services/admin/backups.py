"""Back up, restore and move a database. A backup is a SQLite file, whichever engine it is of."""

import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from app.errors import RefusedError
from app.files import refuse_existing, unused_path
from app.store import job_log
from app.store.backup import (
    copy_pages,
    copy_rows,
    copy_sqlite_file,
    damage_in,
    has_records,
    whole_or_absent,
)
from app.store.database import Database, now
from app.store.engines import stored_revision
from app.store.errors import BusyError, describe
from app.store.job_log import BACKUP
from app.store.schema import metadata
from app.store.schema.jobs import job_runs
from app.store.sql import last_id
from app.store.triggers import create_triggers, drop_triggers

log = logging.getLogger(__name__)


class Backup(NamedTuple):
    file: Path
    content: Database
    """A checked copy, with today's schema."""


def name_in(folder: Path, prefix: str = "ashcast") -> Path:
    """Return a name for a new backup, creating its folder if need be."""
    if folder.is_file():
        raise RefusedError(f"{folder} is a file, not a folder for backups. Move it away first.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return unused_path(folder / f"{prefix}-{datetime.now(UTC):%Y%m%d-%H%M%S}.db")


def back_up(database: Database, target: Path) -> None:
    """Write a backup that has passed its checks, or none. Either way `status` will tell."""
    with recorded_failure(database), database.reading() as connection:
        refuse_existing(target)
        if not target.parent.is_dir():
            raise RefusedError(f"The folder {target.parent} does not exist. Create it first.")
        _back_up(database, connection, target)
    file = str(target.absolute())
    try:
        with database.writing() as connection:
            job_log.record_run(connection, BACKUP, file, "succeeded", f"Backed up to {file}.")
            job_log.forget_failures(connection, BACKUP)
    except (DBAPIError, BusyError, RefusedError) as error:
        log.warning("The backup is good, but status will not show it. %s", describe(error))


@contextmanager
def recorded_failure(database: Database) -> Iterator[None]:
    """Record an error as a failed backup, if the database can still be written, and raise it."""
    try:
        yield
    except Exception as error:
        with suppress(DBAPIError, BusyError, RefusedError), database.writing() as connection:
            job_log.record_run(connection, BACKUP, "", "failed", describe(error))
            job_log.record_failure(connection, BACKUP, "", describe(error))
        raise


@contextmanager
def opened_backup(file: Path) -> Iterator[Backup]:
    """Check a backup and open a copy of it, since one from an older release is upgraded."""
    from app.store.upgrade import upgrade

    with TemporaryDirectory() as folder:
        copy = Path(folder, "backup.db")
        if file.with_name(f"{file.name}-wal").exists():
            copy_sqlite_file(file, copy)
        else:
            shutil.copyfile(file, copy)
        refusal = RefusedError(f"{file} is damaged, or is no backup of ashcast.")
        if damage_in(copy):
            raise refusal
        with closing(Database(str(copy), prepare=False)) as content:
            with content.reading() as connection:
                if stored_revision(connection) is None:
                    raise refusal
            upgrade(content.engine, keep_copy=False)
            yield Backup(file, content)


def restore_over_damage(file: Path, backup: Backup) -> Path:
    """Replace a damaged SQLite file, and return where its bytes were saved."""
    saved = unused_path(backup.file.with_name(f"damaged-{datetime.now(UTC):%Y%m%d-%H%M%S}.db"))
    for ending in ("", "-wal"):
        with suppress(FileNotFoundError), Path(f"{file}{ending}").open("rb") as damaged:
            (copy := Path(f"{saved}{ending}")).touch(0o600)
            with copy.open("wb") as kept:
                shutil.copyfileobj(damaged, kept)
    with backup.content.writing() as connection:
        _interrupt_runs(connection)
    good = Path(str(backup.content.path))
    try:
        copy_pages(good, file)
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):
            raise
        # SQLite cannot open it at all. Emptying it keeps its owner and mode.
        file.write_bytes(b"")
        copy_pages(good, file)
    return saved


def restore(database: Database, backup: Backup, *, replace: bool = False) -> Path | None:
    """Fill a database in one transaction. Returns the copy of what it replaced."""
    with backup.content.reading() as old, database.writing() as new:
        replaced = None
        if has_records(new):
            if not replace:
                raise RefusedError(
                    "The database is not empty. Name a new one with --db, or add --replace:"
                    " what it holds now is then saved beside the backup first."
                )
            replaced = unused_path(backup.file.with_name(f"replaced-{now(new):%Y%m%d-%H%M%S}.db"))
            _back_up(database, new, replaced)
        try:
            _overwrite(old, new)
        except RefusedError:
            if replaced:
                replaced.unlink()
            raise
    return replaced


def move(database: Database, target: Database) -> int:
    """Copy every row into an empty database. Returns their number."""
    with database.reading() as old, target.writing() as new:
        if has_records(new):
            raise RefusedError("The target database is not empty. Name a new one.")
        return _overwrite(old, new)


def _back_up(database: Database, connection: Connection, target: Path) -> None:
    with whole_or_absent(target) as partial:
        if database.path:
            copy_pages(database.path, partial)
        else:
            with closing(Database(str(partial))) as copy, copy.writing() as new:
                copy_rows(connection, new)
        if damage := damage_in(partial):
            raise RefusedError(
                f"No backup was made: the database is damaged ({damage})."
                " Go back to the last good one with ashcast restore FILE --replace."
            )


def _interrupt_runs(connection: Connection) -> None:
    ended = {"finished_at": now(connection), "outcome": "The data was copied."}
    running = job_runs.update().filter_by(status="running")
    connection.execute(running.values(status="interrupted", **ended))
    # The backup that ended a run of failures was copied before its success was recorded.
    job_log.forget_failures(connection, BACKUP)


def _overwrite(old: Connection, new: Connection) -> int:
    runs_so_far = last_id(new, job_runs)
    drop_triggers(new)
    for table in reversed(metadata.sorted_tables):
        new.execute(table.delete())
    copied = copy_rows(old, new)
    create_triggers(new)
    moment = now(new)
    _interrupt_runs(new)
    if runs_so_far > last_id(new, job_runs):
        # No later run may get the number of one still working on the replaced data.
        mark = {"job": "restore", "token": "", "log_position": 0, "host": "", "pid": 0}
        times = dict.fromkeys(("started_at", "heartbeat_at", "finished_at"), moment)
        new.execute(job_runs.insert().values(id=runs_so_far, status="succeeded", **mark, **times))
    return copied
