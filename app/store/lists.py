"""Long lists, a part at a time, and the counts beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection, func, or_, select

from app.store import log, lookup
from app.store.log_rows import undone_changes
from app.store.prediction_queries import Filter, Row, fetch
from app.store.record_kinds import READINGS
from app.store.schema import measurements as m
from app.store.schema.jobs import job_runs
from app.store.schema.predictions import prediction_sets
from app.store.schema.versions import live_log, model_versions
from app.store.sql import Query
from app.store.views import prediction_accuracy, prediction_history

T = TypeVar("T")


@dataclass(frozen=True)
class Part(Generic[T]):
    items: Sequence[T]
    number: int
    """From 1."""
    size: int
    total: int

    @property
    def last(self) -> int:
        return max(1, -(-self.total // self.size))

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size


def part_of(items: Sequence[T], number: int, size: int) -> Part[T]:
    """Return a part of a list. Past its end comes the last: a list can shrink under its reader."""
    place = _place(number, size, len(items))
    return Part(items[place.start : place.start + size], place.number, size, len(items))


def _place(number: int, size: int, total: int) -> Part[Any]:
    return Part((), max(1, min(number, Part((), 1, size, total).last)), size, total)


def _fetch_part(connection: Connection, query: Query, number: int, size: int) -> Part[Row]:
    total = connection.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
    place = _place(number, size, total or 0)
    rows = fetch(connection, query.offset(place.start).limit(size))
    return Part(rows, place.number, size, place.total)


def samples(
    connection: Connection, number: int, size: int, text: str = "", material: str = ""
) -> Part[Row]:
    """Return the last recorded first, with the kinds measured. A withdrawn one has no material."""
    labels = m.sample_labels
    query = (
        select(m.samples.c.id, m.samples.c.name.label("sample"))
        .add_columns(m.materials.c.name.label("material"), labels.c.sampled_at, labels.c.source)
        .outerjoin_from(
            m.samples, labels, (labels.c.sample_id == m.samples.c.id) & log.in_force(labels)
        )
        .outerjoin(m.materials, m.materials.c.id == labels.c.material_id)
        .order_by(m.samples.c.id.desc())
    )
    if text:
        searched = (m.samples.c.name, m.materials.c.name, labels.c.source)
        query = query.where(or_(*(column.icontains(text, autoescape=True) for column in searched)))
    if material:
        query = query.where(m.materials.c.name == material)
    part = _fetch_part(connection, query, number, size)
    ids = [row["id"] for row in part.items]
    having = {
        kind.name: set(
            connection.scalars(select(owner).where(owner.in_(ids), log.in_force(kind.table)))
        )
        for kind in READINGS
        for owner in [kind.table.c.sample_id]
    }
    for row in part.items:
        row["kinds"] = [kind for kind, owners in having.items() if row["id"] in owners]
    return part


def names_like(connection: Connection, noun: str, text: str, most: int) -> list[str]:
    """Return names of materials or samples that are in force, the newest first."""
    table = m.materials if noun == "material" else m.samples
    query = lookup.select_names(noun).where(table.c.name.icontains(text, autoescape=True))
    return list(connection.scalars(query.order_by(table.c.id.desc()).limit(most)))


def changes(connection: Connection, number: int, size: int) -> Part[Row]:
    """Return the newest first, each with its first few `subjects` and whether it is `undone`."""
    columns = (column for column in m.changes.c if column.name != "columns_read")
    part = _fetch_part(connection, select(*columns).order_by(m.changes.c.id.desc()), number, size)
    undone = undone_changes(connection)
    for row in part.items:
        named = row["subjects"] or {"names": [], "count": 0}
        row |= {"subjects": named["names"], "more_subjects": named["count"] - len(named["names"])}
        row["undone"] = row["id"] in undone
    return part


def waiting_for_people(connection: Connection) -> dict[str, int]:
    """Return how many suspect readings and unused pictures there are."""
    count, pictures = select(func.count()), m.plot_images
    suspects = (count.where(log.suspect(k.table)) for k in READINGS)
    unused = count.where(log.in_force(pictures), pictures.c.confirmed_in.is_(None))
    return {
        "suspects": sum(connection.scalar(query) or 0 for query in suspects),
        "pictures": connection.scalar(unused) or 0,
    }


def live_versions(connection: Connection, model: str) -> list[Row]:
    """Return each scope's, with who made it live and whether they hold it. Held ones first."""
    newest = select(func.max(live_log.c.id)).filter_by(model=model).group_by(live_log.c.scope)
    query = (
        select(*live_log.c["model", "scope", "held", "since", "made_by", "reason"])
        .add_columns(model_versions.c.id.label("model_version"))
        .add_columns(*model_versions.c["method", "n_samples", "metric", "score"])
        .join_from(live_log, model_versions)
        .where(live_log.c.id.in_(newest))
    )
    return fetch(connection, query.order_by(live_log.c.held.is_(None), live_log.c.scope))


def newest_versions_of(connection: Connection, model: str, method: str) -> dict[str, int]:
    """Return a method's newest version in each scope."""
    query = select(model_versions.c.scope, func.max(model_versions.c.id))
    query = query.filter_by(model=model, method=method).group_by(model_versions.c.scope)
    return dict(connection.execute(query.order_by(model_versions.c.scope)).all())


def runs_of_jobs(connection: Connection, number: int, size: int, status: str = "") -> Part[Row]:
    """Return the jobs' runs, newest first."""
    query = select(job_runs).order_by(job_runs.c.id.desc())
    return _fetch_part(
        connection, query.filter_by(status=status) if status else query, number, size
    )


def newest_checks(connection: Connection, only: Filter, most: int) -> list[Row]:
    """Return the newest rows of `prediction_accuracy`."""
    query = only.query(connection, prediction_accuracy)
    return fetch(connection, query.order_by(prediction_accuracy.c.check_id.desc()).limit(most))


def batches_of(connection: Connection, only: Filter) -> list[int]:
    """Return the batches that predicted for the materials, under any name, newest first."""
    only.check_materials(connection)
    ids = log.known_ids(
        connection, m.materials, lookup.with_former_names(connection, only.materials)
    )
    sets = prediction_sets.c
    query = select(sets.batch_id).where(sets.material_id.in_(ids.values())).distinct()
    if only.models:
        query = query.where(sets.model.in_(only.models))
    return list(connection.scalars(query.order_by(sets.batch_id.desc())))


def predicted_in(connection: Connection, batches: Sequence[int], only: Filter) -> list[Row]:
    """Return the batches' rows of `prediction_history`."""
    query = only.query(connection, prediction_history)
    return fetch(connection, query.where(prediction_history.c.batch.in_(batches)))
