"""A child process that does the jobs, so that one that hangs or crashes can be ended alone."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING, Any, NamedTuple

import psutil

from app.errors import OvertakenError
from app.settings import Settings
from app.store.database import Database
from app.store.errors import describe, explain
from jobs.claims import HEARTBEAT_S, Claim

if TYPE_CHECKING:
    from app.learning.method import Progress

log = logging.getLogger(__name__)


class Result(NamedTuple):
    status: str
    """succeeded, failed or interrupted."""
    outcome: str


def attempt(database: Database, held: Claim, settings: Settings, progress: "Progress") -> Result:
    """Do the job in this process, and return a failure as a result."""
    from jobs.tasks import perform

    try:
        return Result("succeeded", perform(database, held, settings, progress))
    except OvertakenError:
        return Result("interrupted", "Other work was published first.")
    except Exception as error:  # Any failure is recorded, and the other jobs go on.
        if not explain(error):
            log.exception("The job %s failed.", held.task.job)
        return Result("failed", describe(error))


class Worker:
    """Started by the first job, and kept for the next until it is stopped."""

    def __init__(self, database: Database, settings: Settings, *, polite: bool = False) -> None:
        self._arguments = (database.address, settings, polite)
        self.timeout_s = settings.job_timeout_s
        self._process: BaseProcess | None = None
        self._pipe: Any = None
        self.stopping = threading.Event()

    def start(self) -> BaseProcess:
        """Start the process, unless it is running."""
        if self._process is None or not self._process.is_alive():
            context = multiprocessing.get_context("spawn")
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(target=_serve, args=(far_end, *self._arguments))
            self._process.start()
            far_end.close()
        return self._process

    def do(self, held: Claim, progress: "Progress", beat: Callable[[], None]) -> Result:
        """Have the process do a job, and end it if it runs over its time."""
        process = self.start()
        started = last_beat = time.monotonic()
        try:
            self._pipe.send(held)
            while not self.stopping.is_set():
                if self._pipe.poll(0.2):
                    message = self._pipe.recv()
                    if isinstance(message, Result):
                        return message
                    progress(*message)
                if time.monotonic() - started > self.timeout_s:
                    self.stop()
                    return Result("failed", f"It ran over {self.timeout_s:g} s, and was ended.")
                if time.monotonic() - last_beat > HEARTBEAT_S:
                    beat()
                    last_beat = time.monotonic()
        except (EOFError, ConnectionError):
            self.stop()
            if process.exitcode != -signal.SIGTERM:
                return Result("failed", f"Its process ended with code {process.exitcode}.")
        self.stop()
        return Result("interrupted", "ashcast was stopped.")

    def stop(self) -> None:
        """End the process and its children."""
        if self._process is not None:
            _kill_family(self._process.pid or 0)
            self._process.join()
            self._process = None


def _kill_family(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        head = psutil.Process(pid)
        for process in [*head.children(recursive=True), head]:
            with suppress(psutil.NoSuchProcess):
                # joblib's resource tracker ignores this, and ends once it has tidied up.
                process.kill() if process is head else process.terminate()


def _serve(pipe: Any, address: str, settings: Settings, polite: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    # This process is always killed, and joblib's tracker then tidies up after it, as it should.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    if polite and hasattr(os, "nice"):
        os.nice(10)
    database = Database(address, prepare=False)
    import jobs.tasks  # noqa: F401  Loaded now, so that the first job starts at once.

    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(attempt(database, pipe.recv(), settings, lambda *step: pipe.send(step)))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _kill_family(os.getpid())
