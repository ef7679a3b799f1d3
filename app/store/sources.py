"""Where the lab's trusted readings came from, found without reading them all."""

from collections.abc import Callable, Iterator
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, func, select

from app.store import log
from app.store.record_kinds import Kind
from app.store.schema.measurements import materials
from app.store.schema.measurements import sample_labels as labels

_Test = Callable[[ColumnElement[Any]], ColumnElement[bool]]


def _counts(kind: Kind, at: int) -> ColumnElement[bool]:
    return log.in_force(kind.table, at) & log.trusted(kind.table, at)


def _label_of(kind: Kind, at: int) -> ColumnElement[bool]:
    return (labels.c.sample_id == kind.table.c.sample_id) & log.in_force(labels, at)


def in_order(connection: Connection, kind: Kind, at: int) -> Iterator[tuple[int, str]]:
    """Yield each reading's sample id and source, in the order stored. No source is ""."""
    table = kind.table
    inherited = select(labels.c.source).where(_label_of(kind, at)).scalar_subquery()
    query = select(table.c.sample_id, func.coalesce(table.c.source, inherited, ""))
    query = query.where(_counts(kind, at)).order_by(table.c.id)
    with connection.execute(query, execution_options={"yield_per": 100}) as rows:
        yield from rows


def has_source(connection: Connection, kind: Kind, source: str, at: int) -> bool:
    """Return whether a source made any reading of a kind."""
    return _has(connection, kind, lambda column: column == source, at)


def has_several(connection: Connection, kind: Kind, at: int) -> bool:
    """Return whether more than one source made readings of a kind."""
    first = next(in_order(connection, kind, at), None)
    return first is not None and _has(connection, kind, lambda column: column != first[1], at)


def _has(connection: Connection, kind: Kind, is_wanted: _Test, at: int) -> bool:
    """Each table is searched by its own column: a join of the two would visit every reading."""
    own = kind.table.c.source
    inherits = exists().where(_label_of(kind, at), _counts(kind, at), own.is_(None))
    queries = (
        select(own).where(own.is_not(None), is_wanted(own), _counts(kind, at)),
        select(labels.c.id).where(is_wanted(func.coalesce(labels.c.source, "")), inherits),
    )
    return any(connection.scalar(select(query.exists())) for query in queries)


def shared_materials(connection: Connection, kind: Kind, most: int, at: int) -> list[str]:
    """Return the most tested of the materials that several sources made readings of."""
    source = func.coalesce(kind.table.c.source, labels.c.source, "")
    tested = materials.join(labels).join(kind.table, _label_of(kind, at))
    query = select(materials.c.name).select_from(tested).where(_counts(kind, at))
    query = query.group_by(materials.c.id).having(func.min(source) != func.max(source))
    return list(connection.scalars(query.order_by(func.count().desc(), materials.c.id).limit(most)))


def has_simulated(connection: Connection, kind: Kind, at: int) -> bool:
    """Return whether any reading of a kind is of a simulated sample."""
    tested = exists().where(_label_of(kind, at), _counts(kind, at))
    return bool(
        connection.scalar(select(select(labels.c.id).where(labels.c.simulated, tested).exists()))
    )
