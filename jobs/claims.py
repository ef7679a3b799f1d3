"""One process at a time does a job. A unique index, not this code, guarantees it."""

import os
import socket
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import psutil
from sqlalchemy import Connection, select

from app.errors import OvertakenError
from app.services.reports.status import SILENT_FOR_DEAD
from app.settings import Settings
from app.store.database import Database, now
from app.store.job_log import record_failure
from app.store.schema.jobs import job_runs, job_states
from app.store.sql import Record, add
from jobs.due import Task, due_tasks

HEARTBEAT_S = 10

# The runs that this process is working on, by database.
_mine: set[tuple[str, int]] = set()


@dataclass(frozen=True)
class Claim:
    run_id: int
    task: Task
    last_token: str
    """That of the job's last success, or ""."""


def claim(database: Database, job: str, settings: Settings) -> Claim | None:
    """Take a job. Returns None if it is no longer due, or a living process has it."""
    with database.reading() as connection:
        if _is_taken(database, connection, job):
            return None
    with database.writing() as connection:
        task = next((task for task in due_tasks(connection, settings) if task.job == job), None)
        if task is None or _is_taken(database, connection, job):
            return None
        moment = now(connection)
        connection.execute(
            job_runs.update()
            .where(job_runs.c.job == job, job_runs.c.status == "running")
            .values(status="interrupted", finished_at=moment, outcome="Its process died.")
        )
        run_id = add(
            connection,
            job_runs,
            job=job,
            token=task.token,
            log_position=task.log_position,
            status="running",
            host=socket.gethostname(),
            pid=os.getpid(),
            started_at=moment,
            heartbeat_at=moment,
        )
        last_token = connection.scalar(select(job_states.c.token).filter_by(job=job))
        if last_token is None:
            connection.execute(
                job_states.insert().values(job=job, token="", log_position=0, failures=0)
            )
    _mine.add((database.address, run_id))
    return Claim(run_id, task, last_token or "")


def release(database: Database, held: Claim) -> None:
    """Let this process take the job up again at once, even if the run cannot be closed."""
    _mine.discard((database.address, held.run_id))


def _is_taken(database: Database, connection: Connection, job: str) -> bool:
    run = connection.execute(job_runs.select().filter_by(job=job, status="running")).first()
    return run is not None and _is_alive(database, run, now(connection))


def _is_alive(database: Database, run: Record, moment: datetime) -> bool:
    if abs(moment - run.heartbeat_at) > SILENT_FOR_DEAD:
        return False
    if run.host != socket.gethostname():
        return True
    if run.pid == os.getpid():
        return (database.address, run.id) in _mine
    try:
        return psutil.Process(run.pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def beat(connection: Connection, held: Claim) -> None:
    """Record that the job's process is alive."""
    _change(connection, held, heartbeat_at=now(connection))


def succeed(connection: Connection, held: Claim, outcome: str) -> None:
    """Record success in the transaction of the job's results, which a lost claim rolls back."""
    if not _close(connection, held, "succeeded", outcome):
        raise OvertakenError
    done = {"token": held.task.token, "log_position": held.task.log_position}
    _set_state(connection, held, **done, failures=0, failed_token=None, retry_at=None, error=None)


def fail(connection: Connection, held: Claim, error: str) -> None:
    """Record a failure, and when to try again."""
    if _close(connection, held, "failed", error):
        record_failure(connection, held.task.job, held.task.token, error)


def interrupt(connection: Connection, held: Claim, why: str) -> None:
    """Close the run. The job stays due, and nothing counts against it."""
    _close(connection, held, "interrupted", why)


def _close(connection: Connection, held: Claim, status: str, outcome: str) -> bool:
    return _change(connection, held, status=status, finished_at=now(connection), outcome=outcome)


def _change(connection: Connection, held: Claim, **values: Any) -> bool:
    update = job_runs.update().filter_by(id=held.run_id, status="running").values(**values)
    return connection.execute(update).rowcount == 1


def _set_state(connection: Connection, held: Claim, **values: Any) -> None:
    connection.execute(job_states.update().filter_by(job=held.task.job).values(**values))
