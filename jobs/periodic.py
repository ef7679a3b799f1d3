"""Work that `run` does once after the jobs, and that `serve` repeats, each in its own thread."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from app.settings import Settings
from app.store.database import Database
from jobs.alarms import send_alarms, watch_alarms


class Periodic(NamedTuple):
    name: str
    every_s: float
    work: Callable[[Database, Settings], Iterable[str]]
    """Does whatever is due, and returns lines for the log."""


PERIODIC: tuple[Periodic, ...] = (
    Periodic("alarm", 0.5, watch_alarms),
    Periodic("alarm message", 0.5, send_alarms),
)
