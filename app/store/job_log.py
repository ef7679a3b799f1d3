"""What came of the work that needs no claim, such as an inbox file or a backup, and back-offs."""

import os
import socket
from datetime import datetime, timedelta

from sqlalchemy import Connection

from app.store.database import now
from app.store.schema.jobs import job_runs, job_states
from app.store.sql import Record, add

INBOX, BACKUP = "inbox", "backup"
_FIRST_BACK_OFF = timedelta(seconds=10)
_LONGEST_BACK_OFF = timedelta(minutes=15)


def record_run(connection: Connection, job: str, token: str, status: str, outcome: str) -> None:
    """Add a run that has ended to the history of the jobs."""
    times = dict.fromkeys(("started_at", "heartbeat_at", "finished_at"), now(connection))
    ended = {"job": job, "token": token, "status": status, "outcome": outcome, "log_position": 0}
    add(connection, job_runs, host=socket.gethostname(), pid=os.getpid(), **ended, **times)


def state_of(connection: Connection, job: str) -> Record | None:
    """Return a job's last success and its failures since."""
    return connection.execute(job_states.select().filter_by(job=job)).first()


def record_failure(connection: Connection, job: str, token: str, error: str) -> None:
    """Count a failure against a job, and set when it is tried again."""
    if (state := state_of(connection, job)) is None:
        connection.execute(
            job_states.insert().values(job=job, token="", log_position=0, failures=0)
        )
    earlier = state.failures if state else 0
    retry_at = now(connection) + min(_FIRST_BACK_OFF * 2 ** min(earlier, 10), _LONGEST_BACK_OFF)
    failed = {"failures": earlier + 1, "failed_token": token, "retry_at": retry_at, "error": error}
    connection.execute(job_states.update().filter_by(job=job).values(failed))


def forget_failures(connection: Connection, job: str) -> None:
    """Clear the failures of work that needs no claim."""
    connection.execute(job_states.delete().filter_by(job=job))


def is_backing_off(state: Record | None, token: str, moment: datetime) -> bool:
    """Return whether this same work failed too recently to be tried again."""
    if not (state and state.failures and token == state.failed_token):
        return False
    # A wait longer than any back-off means that the clock was set back.
    return moment < state.retry_at <= moment + _LONGEST_BACK_OFF


def inbox_failures(connection: Connection) -> dict[str, Record]:
    """Return the state of the inbox, and of each of its files, that is failing."""
    rows = connection.execute(job_states.select().where(job_states.c.job.startswith(INBOX)))
    return {row.job: row for row in rows}


def last_runs(connection: Connection, job: str, most: int, status: str = "") -> list[Record]:
    """Return a job's runs, the newest first."""
    query = job_runs.select().filter_by(job=job, **({"status": status} if status else {}))
    return list(connection.execute(query.order_by(job_runs.c.id.desc()).limit(most)))
