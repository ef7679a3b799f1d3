"""Put a plant's melting job into trouble."""

from datetime import UTC, datetime, timedelta

from app.store.schema.jobs import job_runs, job_states
from app.store.sql import add

JOB = "update melting"


def fail_job(plant):
    failed = {
        "failures": 1,
        "error": "Out of memory.",
        "retry_at": datetime.now(UTC) + timedelta(1),
    }
    with plant.database.writing() as connection:
        connection.execute(job_states.update().filter_by(job=JOB).values(failed))
        _add_run(connection, "failed")


def hang_job(plant):
    with plant.database.writing() as connection:
        _add_run(connection, "running")


def _add_run(connection, status):
    then = datetime.now(UTC) - timedelta(minutes=10)
    run = {"job": JOB, "token": "", "log_position": 0, "host": "elsewhere", "pid": 1}
    add(connection, job_runs, **run, status=status, started_at=then, heartbeat_at=then)
