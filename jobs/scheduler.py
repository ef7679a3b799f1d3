"""The jobs of `ashcast serve`. APScheduler is only the timer; the database says what is due."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import partial

from apscheduler.schedulers.background import BackgroundScheduler

from app.settings import Settings
from app.store.database import Database
from app.store.errors import explain
from app.store.log import position
from app.store.settings import settings_in_force
from jobs.due import LANES, due_tasks, last_contest_night, request_nightly_contests
from jobs.inbox import Inbox
from jobs.periodic import PERIODIC, Periodic
from jobs.supervisor import run_due
from jobs.worker import Result, Worker

log = logging.getLogger(__name__)

# Data that arrives with gaps shorter than this makes one refit, up to the longest wait.
_QUIET_S = 0.5
_LONGEST_WAIT_S = 10.0
_PAUSE_AFTER_ERROR_S = 3.0


class Scheduler:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._inbox = Inbox(settings.inbox, database, settings) if settings.inbox else None
        self._workers = {n: Worker(database, settings, polite=n == "contest") for n in LANES}
        self._threads: dict[str, threading.Thread] = {}
        self._stopping = threading.Event()
        self._night: date | None = None
        self._next_at: dict[str, float] = {}
        self._timer = BackgroundScheduler(timezone=UTC)
        self._last_tick = time.monotonic()

    def start(self) -> None:
        """Begin to look for work."""
        self._workers["update"].start()
        self._timer.add_job(
            self._tick,
            "interval",
            id="tick",
            seconds=self._settings.poll_s,
            next_run_time=datetime.now(UTC),
            misfire_grace_time=None,
            coalesce=True,
            max_instances=1,
        )
        self._timer.start()
        threading.Thread(target=self._wake_after_clock_change, daemon=True).start()

    def stop(self) -> None:
        """End a job in hand and leave it due. An import in hand finishes."""
        self._stopping.set()
        for worker in self._workers.values():
            worker.stopping.set()
        if self._timer.running:
            self._timer.shutdown()
        for thread in self._threads.values():
            thread.join()
        for worker in self._workers.values():
            worker.stop()

    def _wake_after_clock_change(self) -> None:
        """APScheduler plans by the wall clock, so it would sleep through an hour set back."""
        while not self._stopping.wait(3 * self._settings.poll_s + 2):
            if time.monotonic() - self._last_tick > 2 * self._settings.poll_s + 1:
                self._timer.modify_job("tick", next_run_time=datetime.now(UTC))

    def _tick(self) -> None:
        self._last_tick = time.monotonic()
        self._guarded(self._dispatch)

    def _dispatch(self) -> None:
        with self._database.reading() as connection:
            night = last_contest_night(
                datetime.now(UTC), settings_in_force(connection, self._settings)
            )
        if night != self._night:
            self._night = request_nightly_contests(self._database, self._settings)
        with self._database.reading() as connection:
            lanes = {task.lane for task in due_tasks(connection, self._settings)}
        for lane in lanes:
            self._launch(lane, partial(self._run_lane, lane))
        for periodic in PERIODIC:
            if time.monotonic() >= self._next_at.get(periodic.name, 0):
                self._next_at[periodic.name] = time.monotonic() + periodic.every_s
                self._launch(periodic.name, partial(self._repeat, periodic))
        if self._inbox:
            self._launch("inbox", partial(self._take, self._inbox))

    def _is_busy(self, name: str) -> bool:
        return name in self._threads and self._threads[name].is_alive()

    def _launch(self, name: str, work: Callable[[], None]) -> None:
        if not self._is_busy(name) and not self._stopping.is_set():
            self._threads[name] = threading.Thread(target=self._guarded, args=(work,), name=name)
            self._threads[name].start()

    def _guarded(self, work: Callable[[], None]) -> None:
        """The service outlives a database that is down or a disk that is full."""
        try:
            work()
        except Exception as error:
            known = explain(error)
            log.error("%s", known or "Unexpected error.", exc_info=not known)
            self._stopping.wait(_PAUSE_AFTER_ERROR_S)

    def _run_lane(self, lane: str) -> None:
        worker = self._workers[lane]
        if lane == "update":
            self._wait_for_quiet()
        try:
            run_due(self._database, self._settings, worker, [lane], report=_log_result, rounds=1)
        finally:
            if lane != "update":
                worker.stop()

    def _wait_for_quiet(self) -> None:
        deadline, before = time.monotonic() + _LONGEST_WAIT_S, None
        while time.monotonic() < deadline:
            with self._database.reading() as connection:
                last = position(connection)
            if last == before or self._stopping.wait(_QUIET_S):
                return
            before = last

    def _repeat(self, periodic: Periodic) -> None:
        for line in periodic.work(self._database, self._settings):
            log.info("%s: %s", periodic.name, line)

    def _take(self, inbox: Inbox) -> None:
        for line in inbox.take():
            log.info("inbox: %s", line)


def _log_result(job: str, result: Result) -> None:
    level = logging.ERROR if result.status == "failed" else logging.INFO
    log.log(level, "%s %s: %s", job, result.status, result.outcome)
