"""What the plant was told during a period, and when its limits were in force."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, select

from app.store import log
from app.store.as_of import live_batches_at
from app.store.schema.jobs import job_runs
from app.store.schema.measurements import change_effects, changes, material_limits, materials
from app.store.schema.predictions import (
    batches,
    prediction_labels,
    prediction_sets,
    predictions,
    verdicts,
)
from app.store.sql import Query, Record, among
from app.vocabulary import AGE

_SETS = prediction_sets.c


def limits_during(connection: Connection, start: datetime, end: datetime) -> list[Record]:
    """Return the limits in force at some time, each with its `origin`, `since` and `until`."""
    limits, ending = material_limits.c, changes.alias()
    query = (
        select(material_limits, materials.c.name, log.entered_in(material_limits).label("origin"))
        .add_columns(changes.c.made_at.label("since"), ending.c.made_at.label("until"))
        .join_from(material_limits, materials)
        .join(changes, changes.c.id == limits.change_id)
        .outerjoin(ending, ending.c.id == limits.retracted_in)
        .where(limits.quantity != AGE, changes.c.made_at < end)
        .where(limits.retracted_in.is_(None) | (ending.c.made_at > start))
    )
    return list(connection.execute(query.order_by(limits.id)))


def _served(connection: Connection, start: datetime, end: datetime) -> Query:
    """Select the live sets of a period in order, from those that stood at its start."""
    first = {batch for _, batch, _ in live_batches_at(connection, start)}
    during: ColumnElement[bool] = (batches.c.predicted_at >= start) | batches.c.id.in_(first)
    return (
        select(materials.c.name, _SETS.model, batches.c.predicted_at)
        .select_from(prediction_sets.join(batches).join(materials))
        .where(_SETS.live, during, batches.c.predicted_at < end)
        .order_by(_SETS.id)
    )


def verdicts_during(
    connection: Connection, names: Collection[str], start: datetime, end: datetime
) -> list[Record]:
    """Return the verdicts on these materials, and a row with no `status` for a set without any."""
    said = verdicts.c["quantity", "temperature_c", "relation", "bound", "status"]
    query = _served(connection, start, end).add_columns(*said)
    query = query.outerjoin(verdicts, verdicts.c.set_id == _SETS.id)
    return among(connection, query, materials.c.name, names)


def fluid_temperatures_during(
    connection: Connection, names: Collection[str], start: datetime, end: datetime
) -> list[Record]:
    """Return the FTs predicted for these materials. One that was withdrawn has no `value`."""
    labels = prediction_labels.c
    own = predictions.c.label_id.in_(select(labels.id).filter_by(quantity="ft_c").correlate(None))
    numbers = (
        (predictions.c[name] / labels.scale).label(name) for name in ("value", "low", "high")
    )
    query = (
        _served(connection, start, end)
        .add_columns(*numbers)
        .outerjoin(predictions, (predictions.c.set_id == _SETS.id) & own)
        .outerjoin(prediction_labels)
        .where(_SETS.model == "melting")
    )
    return among(connection, query, materials.c.name, names)


def changes_for(connection: Connection, model: str, end: datetime) -> list[Record]:
    """Return the `id` and `made_at` of the changes that bore on a model, in order."""
    query = select(changes.c.id, changes.c.made_at).join(change_effects)
    query = query.where(change_effects.c.model == model, changes.c.made_at < end)
    return list(connection.execute(query.order_by(changes.c.id)))


def refits_of(connection: Connection, model: str) -> list[Record]:
    """Return the `log_position` and `finished_at` of a model's successful refits, in order."""
    query = select(*job_runs.c["log_position", "finished_at"])
    query = query.filter_by(job=f"update {model}", status="succeeded")
    return list(connection.execute(query.order_by(job_runs.c.id)))
