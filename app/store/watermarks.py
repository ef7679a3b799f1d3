"""How far each record has come, so that a reader can tell cheaply whether anything is new."""

from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Select, bindparam, func, select

from app.store.database import now
from app.store.schema.alarms import alarm_events
from app.store.schema.jobs import contest_requests, job_runs
from app.store.schema.measurements import changes, plot_readings, recipes
from app.store.schema.predictions import batches, freshness
from app.store.schema.settings import plant_settings
from app.store.schema.versions import live_log


class Marks(NamedTuple):
    """Each is a last row's id with its time, since a restore can hand out an id again."""

    log: tuple[Any, ...]
    predictions: tuple[Any, ...]
    live: tuple[Any, ...]
    pictures: tuple[Any, ...]
    jobs: tuple[Any, ...]
    clock: tuple[Any, ...]
    """The last moments at which time alone outdated a prediction or brought in a recipe."""


def marks(connection: Connection) -> Marks:
    """Return how far each part of the database has come."""
    row = tuple(connection.execute(_query(), {"now": now(connection)}).one())
    return Marks(row[0:4], row[4:6], row[6:8], row[8:10], row[10:-2], row[-2:])


@cache
def _query() -> Select[Any]:
    def last(column: Column[Any]) -> Any:
        return select(column).order_by(column.table.c.id.desc()).limit(1).scalar_subquery()

    times = (
        changes.c.made_at,
        plant_settings.c.made_at,
        batches.c.predicted_at,
        live_log.c.since,
        plot_readings.c.read_at,
        job_runs.c.started_at,
        contest_requests.c.requested_at,
        alarm_events.c.happened_at,
    )
    running = select(func.count()).where(job_runs.c.status == "running").scalar_subquery()
    passed = (
        select(func.max(time)).where(time <= bindparam("now")).scalar_subquery()
        for time in (freshness.c.valid_until, recipes.c.valid_from)
    )
    return select(
        *(last(column) for time in times for column in (time.table.c.id, time)), running, *passed
    )
