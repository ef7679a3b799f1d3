"""Do the jobs that are due, until none is."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from sqlalchemy.exc import DBAPIError

from app.settings import Settings
from app.store.database import Database
from app.store.errors import BusyError
from jobs import claims
from jobs.due import LANES, due_tasks
from jobs.worker import Result, Worker, attempt

if TYPE_CHECKING:
    from app.learning.method import Progress


def run_due(
    database: Database,
    settings: Settings,
    worker: Worker | None = None,
    lanes: Collection[str] = LANES,
    progress: "Progress" = lambda task, done, total: None,
    report: Callable[[str, Result], None] = lambda job, result: None,
    rounds: int = 8,
) -> list[tuple[str, Result]]:
    """Do the due jobs, in this process if there is no worker. One that fails waits to be retried.

    Each job runs at most `rounds` times, so that a stream of imports cannot keep this going.
    """
    results: list[tuple[str, Result]] = []
    passed: set[str] = set()
    while not (worker and worker.stopping.is_set()):
        with database.reading() as connection:
            due = [
                t
                for t in due_tasks(connection, settings)
                if t.lane in lanes and t.job not in passed
            ]
        if not due:
            break
        tries = [job for job, _ in results]
        job = min(due, key=lambda task: (LANES.index(task.lane), tries.count(task.job))).job
        held = claims.claim(database, job, settings)
        if held is None:
            passed.add(job)
            continue
        result = _run(database, settings, held, worker, progress)
        results.append((job, result))
        report(job, result)
        if result.status == "failed" or tries.count(job) + 1 >= rounds:
            passed.add(job)
    return results


def _run(
    database: Database,
    settings: Settings,
    held: claims.Claim,
    worker: Worker | None,
    progress: "Progress",
) -> Result:
    def beat() -> None:
        # A missed beat at worst lets another process take over, and then this work is discarded.
        with suppress(DBAPIError, BusyError), database.writing() as connection:
            claims.beat(connection, held)

    result = Result("interrupted", "ashcast was stopped.")
    try:
        result = (
            worker.do(held, progress, beat)
            if worker
            else attempt(database, held, settings, progress)
        )
    except BaseException:
        if worker:
            worker.stop()
        raise
    finally:
        claims.release(database, held)
        if result.status != "succeeded":
            close = claims.fail if result.status == "failed" else claims.interrupt
            with database.writing() as connection:
                close(connection, held, result.outcome)
    return result
