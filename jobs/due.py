"""Which jobs are due. One small query, since an idle service asks every second."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any

from sqlalchemy import Column, Connection, bindparam, func, select

from app.learning.revisions import fingerprint
from app.settings import BEAR_ON_PREDICTIONS, Settings
from app.store.contest_requests import request_contest, was_requested
from app.store.database import Database, now
from app.store.job_log import is_backing_off
from app.store.schema.jobs import contest_requests, job_states
from app.store.schema.measurements import change_effects, plot_images, recipes
from app.store.schema.predictions import freshness
from app.store.schema.versions import contests, live_log
from app.store.settings import settings_in_force
from app.store.sql import Query
from app.vocabulary import MODEL_SPECS, MODELS

LANES = ("digitize", "update", "contest")
"""In the order of one run. Each lane works beside the others, so a contest delays no refit."""


@dataclass(frozen=True)
class Task:
    lane: str
    model: str
    token: str
    """The job is due whenever this differs from the token of its last success."""
    log_position: int = 0

    @property
    def job(self) -> str:
        return f"{self.lane} {self.model}".strip()


@cache
def _marks() -> Query:
    def last(label: str, column: Column[Any], *conditions: Any) -> Any:
        return select(func.max(column)).where(*conditions).scalar_subquery().label(label)

    by_model = {
        "data": change_effects.c.change_id,
        "contest": contests.c.id,
        "request": contest_requests.c.id,
        "live": live_log.c.id,
    }
    ends = freshness.c.valid_until
    return select(
        last("picture", plot_images.c.id),
        last("recipe", recipes.c.valid_from, recipes.c.valid_from <= bindparam("now")),
        *(
            last(f"expired_{model}", ends, freshness.c.model == model, ends <= bindparam("now"))
            for model in MODELS
        ),
        *(
            last(f"{name}_{model}", column, column.table.c.model == model)
            for name, column in by_model.items()
            for model in MODELS
        ),
    )


def due_tasks(connection: Connection, settings: Settings) -> list[Task]:
    """Return the jobs that have work to do and are not backing off."""
    moment, settings = now(connection), settings_in_force(connection, settings)
    plant = [settings.text_of(name) for name in BEAR_ON_PREDICTIONS]
    marks = connection.execute(_marks(), {"now": moment}).one()._mapping
    tasks = [Task("digitize", "", str(marks["picture"]))] if marks["picture"] else []
    expired = set()
    for model in MODELS:
        if position := marks[f"data_{model}"]:
            used = [marks[f"live_{name}"] for name in MODEL_SPECS[model].uses]
            causes = (position, marks[f"contest_{model}"], marks["recipe"], *used)
            token = " ".join(map(str, (*causes, fingerprint(model), *plant)))
            tasks.append(Task("update", model, token, position))
            if marks[f"expired_{model}"]:
                expired.add(tasks[-1])
            if request := marks[f"request_{model}"]:
                tasks.append(Task("contest", model, str(request)))
    states = {state.job: state for state in connection.execute(job_states.select())}
    return [task for task in tasks if _is_due(task, states.get(task.job), moment, task in expired)]


def _is_due(task: Task, state: Any, moment: datetime, expired: bool) -> bool:
    if state is None:
        return True
    if is_backing_off(state, task.token, moment):
        return False
    return expired or bool(state.failures) or task.token != state.token


def last_contest_night(moment: datetime, settings: Settings) -> date:
    """Return the last night by the wall clock, so a time that comes twice counts once."""
    local = moment.astimezone(settings.time_zone)
    day = local.date() - timedelta(days=local.time() < settings.contest_at)
    return day - timedelta(days=day.toordinal() % settings.contest_every_days)


def request_nightly_contests(database: Database, settings: Settings) -> date:
    """Ask for the contests of the last night that has begun, and return that night."""
    with database.reading() as connection:
        night = last_contest_night(now(connection), settings_in_force(connection, settings))
        missed = [model for model in MODELS if not was_requested(connection, model, str(night))]
    if missed:
        with database.writing() as connection:
            for model in missed:
                request_contest(connection, model, "changed", "nightly", str(night))
    return night
