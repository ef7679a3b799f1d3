"""Back up on a schedule, and delete the oldest of the backups so made."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from filelock import FileLock, Timeout

from app.services.admin.backups import back_up, name_in, recorded_failure
from app.settings import Settings
from app.store import job_log
from app.store.database import Database, now
from app.store.errors import describe
from app.store.job_log import BACKUP

_PREFIX = "ashcast-scheduled"
_MOST_LOOKED_AT = 2000


def back_up_if_due(database: Database, settings: Settings) -> Iterator[str]:
    """Make a backup if the last scheduled one is too old or is gone."""
    folder = settings.backups and settings.backups.absolute()
    if not folder or not _is_due(database, folder, settings):
        return
    try:
        with recorded_failure(database):
            target = name_in(folder, _PREFIX)
            lock = FileLock(folder / ".ashcast-backup.lock", blocking=False)
            with suppress(Timeout):
                lock.acquire()
        try:
            if not (lock.is_locked and _is_due(database, folder, settings)):
                return
            back_up(database, target)
            surplus = list(_made(database, folder))[settings.backups_kept :]
            for old in (*surplus, *folder.glob(f"{_PREFIX}-*.partial*")):
                old.unlink(missing_ok=True)
        finally:
            lock.release()
        yield f"Backed up to {target}."
    except Exception as error:  # It is on record, and the other jobs go on.
        yield describe(error)


def _is_due(database: Database, folder: Path, settings: Settings) -> bool:
    with database.reading() as connection:
        moment, state = now(connection), job_log.state_of(connection, BACKUP)
    if state:
        return not job_log.is_backing_off(state, "", moment)
    last = next(iter(_made(database, folder).values()), None)
    return last is None or abs(moment - last) >= timedelta(hours=settings.backup_every_hours)


def _made(database: Database, folder: Path) -> dict[Path, datetime]:
    """Only this database's own scheduled backups, the newest first: no other file is deleted."""
    with database.reading() as connection:
        runs = job_log.last_runs(connection, BACKUP, _MOST_LOOKED_AT, "succeeded")
    present = set(folder.glob(f"{_PREFIX}-*.db"))
    return {Path(run.token): run.finished_at for run in runs if Path(run.token) in present}
