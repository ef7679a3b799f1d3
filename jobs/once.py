"""One pass over the inbox and the due jobs, as cron wants it."""

import time
from contextlib import suppress

from app.cli.options import author_of
from app.cli.output import progress_bar, say
from app.services.admin.plant_settings import adopt_variables
from app.services.reports.status import job_findings
from app.settings import Settings
from app.store.contest_requests import ask_for_contests
from app.store.database import Database
from jobs.due import request_nightly_contests
from jobs.inbox import QUIET_S, Inbox
from jobs.periodic import PERIODIC
from jobs.supervisor import run_due
from jobs.worker import Result, Worker


def run_once(database: Database, settings: Settings, *, contest: bool = False) -> bool:
    """Do all that is due, and return whether no job is failing."""
    settings = adopt_variables(database, settings)
    news = _take(Inbox(settings.inbox, database, settings)) if settings.inbox else []
    for line in news:
        say(f"inbox: {line}")
    request_nightly_contests(database, settings)
    if contest:
        ask_for_contests(database, author_of(None).name)
    worker = Worker(database, settings)
    try:
        with progress_bar() as progress:
            results = run_due(database, settings, worker, progress=progress, report=_report)
    finally:
        worker.stop()
    for periodic in PERIODIC:
        for line in periodic.work(database, settings):
            say(f"{periodic.name}: {line}")
    with database.reading() as connection:
        problems = [found for found in job_findings(connection) if found.level == "problem"]
    for problem in problems:
        say(f"{problem.subject}: {problem.message}")
    if not problems and not news and all(result.outcome == "nothing new" for _, result in results):
        say("Nothing new.")
    return not problems


def _take(inbox: Inbox) -> list[str]:
    with suppress(OSError):  # The next look records it.
        if inbox.look():
            time.sleep(QUIET_S)
    lines = inbox.take()
    return lines + [f"{name} is left for a later run." for name in inbox.unfinished]


def _report(job: str, result: Result) -> None:
    if result.status != "failed" and result.outcome != "nothing new":
        say(f"{job}: {result.outcome}")
