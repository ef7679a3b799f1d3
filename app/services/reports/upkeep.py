"""What `status` says of the inbox, the backups and the database's file, short of a failure."""

import os
import stat
from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import Connection

from app.readable import readable
from app.store.backup import has_rows
from app.store.database import now
from app.store.engines import sqlite_path
from app.store.job_log import BACKUP, INBOX, last_runs

_REJECTION_SHOWN_FOR = timedelta(days=7)
_BACKUP_OLD_AFTER = timedelta(days=7, hours=12)
"""A weekly backup never gets so old."""
_MOST_FILES, _MOST_REJECTIONS = 1000, 10


def upkeep(connection: Connection) -> Iterator[tuple[str, str, str]]:
    """Yield the level, subject and message of each finding."""
    file = sqlite_path(connection.engine.url) if os.name == "posix" else None
    # Release 0.1.0 made it so, and a plant's own reader may rely on that.
    if file and file.stat().st_mode & stat.S_IROTH and has_rows(connection, "users"):
        seen = "Every user of this machine can read it, with its password hashes."
        yield "note", "database", f"{seen} Stop ashcast, and run chmod o-rwx {file}*"
    for run in last_runs(connection, BACKUP, 1, "succeeded"):
        last = f"The last good backup is of {readable(run.finished_at)}: {run.token}."
        if now(connection) - run.finished_at > _BACKUP_OLD_AFTER:
            yield "note", BACKUP, f"{last} That is over a week ago. Have the backups stopped?"
        else:
            yield "ok", BACKUP, last
    runs = last_runs(connection, INBOX, _MOST_FILES)
    newest = {run.token: run for run in reversed(runs)}
    since = now(connection) - _REJECTION_SHOWN_FOR
    rejected = [r for r in runs if r is newest[r.token] and r.status == "failed"]
    for run in [run for run in rejected if run.finished_at > since][:_MOST_REJECTIONS]:
        yield "note", INBOX, f"{readable(run.finished_at)}: {run.outcome}"
    if taken := next((run for run in runs if run.status == "succeeded"), None):
        yield "ok", INBOX, f"The last file taken is {taken.token}, {readable(taken.finished_at)}."
