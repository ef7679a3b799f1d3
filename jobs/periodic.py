"""Work that `run` does once after the jobs, and that `serve` repeats, each in its own thread."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from app.settings import Settings
from app.store.database import Database
from jobs.alarms import send_alarms, watch_alarms
from jobs.backups import back_up_if_due
from jobs.inbox import forget_unused_inbox
from jobs.monthly_report import write_monthly_report


class Periodic(NamedTuple):
    name: str
    every_s: float
    work: Callable[[Database, Settings], Iterable[str]]
    """Does whatever is due, and returns lines for the log."""


PERIODIC: tuple[Periodic, ...] = (
    Periodic("backup", 60, back_up_if_due),
    Periodic("old inbox", 3600, forget_unused_inbox),
    Periodic("report", 600, write_monthly_report),
    # Last, so that `run` also tells of what has just failed.
    Periodic("alarm", 0.5, watch_alarms),
    Periodic("alarm message", 0.5, send_alarms),
)
