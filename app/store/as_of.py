"""What was live at a past moment."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from app.store.prediction_queries import Filter, Row, fetch, in_order
from app.store.schema.jobs import job_runs
from app.store.schema.measurements import change_effects, changes, materials
from app.store.schema.predictions import batches, messages, prediction_sets, predictions, verdicts
from app.store.sql import chunks, last_id
from app.store.views import PREDICTION_COLUMNS, prediction_history
from app.vocabulary import MODELS

# A run is closed just after its batch is dated, in the same transaction.
_COMMIT = timedelta(seconds=1)


def live_batches_at(
    connection: Connection, moment: datetime, names: Sequence[str] = ()
) -> list[tuple[str, int, Sequence[str]]]:
    """Return each model and batch, with the materials for which it was the last live one."""
    sets = prediction_sets.c
    last = connection.scalar(select(func.max(batches.c.id)).where(batches.c.predicted_at <= moment))
    found = defaultdict(list)
    for model in MODELS:
        newest = select(func.max(sets.batch_id)).where(
            sets.material_id == materials.c.id,
            sets.model == model,
            sets.live == True,  # noqa: E712
            sets.batch_id <= (last or 0),
        )
        query = select(materials.c.name, newest.scalar_subquery())
        for name, batch in connection.execute(
            query.where(materials.c.name.in_(names)) if names else query
        ):
            if batch:
                found[model, batch].append(name)
    return [(*key, chunk) for key, listed in found.items() for chunk in chunks(listed)]


def position_at(connection: Connection, moment: datetime) -> int:
    """Return the last change that had been made by a moment."""
    return last_id(connection, changes, changes.c.made_at <= moment)


def _sets_at(connection: Connection, moment: datetime, material: str) -> ColumnElement[bool]:
    batch_ids = [batch for _, batch, _ in live_batches_at(connection, moment, [material])]
    own = select(materials.c.id).filter_by(name=material).scalar_subquery()
    sets = prediction_sets.c
    return sets.batch_id.in_(batch_ids) & (sets.material_id == own) & sets.live


def verdicts_at(connection: Connection, moment: datetime, material: str) -> list[Row]:
    """Return the verdicts on a material that were live, with `limit_status` and `reason`."""
    query = select(
        verdicts, verdicts.c.status.label("limit_status"), messages.c.text.label("reason")
    )
    query = query.join_from(verdicts, prediction_sets).outerjoin(messages)
    return fetch(connection, query.where(_sets_at(connection, moment, material)))


def withdrawn_at(connection: Connection, moment: datetime, material: str) -> datetime | None:
    """Return when a material lost the last of its predictions, if it had by a moment."""
    rows = select(predictions.c.set_id).where(predictions.c.set_id == prediction_sets.c.id)
    query = select(batches.c.predicted_at, rows.exists()).join_from(batches, prediction_sets)
    sets = connection.execute(query.where(_sets_at(connection, moment, material))).all()
    return None if any(told for _, told in sets) else max((when for when, _ in sets), default=None)


def models_waiting_at(connection: Connection, moment: datetime) -> set[str]:
    """Return the models that had yet to take up a change."""
    position, runs = position_at(connection, moment), job_runs.c
    waiting = set()
    for model in MODELS:
        done = select(runs.log_position).filter_by(job=f"update {model}", status="succeeded")
        done = done.where(runs.finished_at <= moment + _COMMIT).order_by(runs.id.desc()).limit(1)
        effects = select(change_effects.c.change_id).filter_by(model=model)
        since = change_effects.c.change_id.between((connection.scalar(done) or 0) + 1, position)
        if connection.scalar(effects.where(since).limit(1)):
            waiting.add(model)
    return waiting


def served_at(connection: Connection, moment: datetime, only: Filter) -> list[Row]:
    """Return for each material and model the last live batch by that moment."""
    view = prediction_history.c
    query = only.query(connection, prediction_history).where(view.live == True)  # noqa: E712
    rows = []
    for model, batch, names in live_batches_at(connection, moment, only.materials):
        chosen = query.where(view.model == model, view.batch == batch, view.material.in_(names))
        rows += fetch(connection, chosen)
    return in_order([{name: row.get(name, False) for name in PREDICTION_COLUMNS} for row in rows])


def last_instant(typed: str, moment: datetime) -> datetime:
    """Return the end of a minute that was typed without seconds, as tables and pages show it."""
    is_minute = re.search(r"[T ]\d\d:\d\d(?!:)", typed)
    return moment + timedelta(minutes=1, microseconds=-1) if is_minute else moment
