"""Queries for the ids of some samples, by which a question reads only its part of the lab."""

from collections.abc import Collection

from sqlalchemy import Connection, exists, select, union_all

from app.store import log
from app.store.record_kinds import Kind
from app.store.schema import measurements as m
from app.store.sql import Query, among

_labels = m.sample_labels


def of_materials(materials: Collection[str], at: int) -> Query:
    """Select the samples of some materials."""
    ids = select(m.materials.c.id).where(m.materials.c.name.in_(sorted(materials)))
    return select(_labels.c.sample_id).where(
        _labels.c.material_id.in_(ids), log.in_force(_labels, at)
    )


def with_any(kind: Kind) -> Query:
    """Select the samples that have ever had a kind of reading."""
    return select(kind.table.c.sample_id)


def last_tested(kind: Kind, most: int, at: int) -> Query:
    """Select the samples that were recorded last, of those with a trusted reading of a kind."""
    sample = kind.table.c.sample_id
    query = select(sample).where(log.in_force(kind.table, at), log.trusted(kind.table, at))
    return query.distinct().order_by(sample.desc()).limit(most)


def tested_since(kind: Kind, position: int, at: int) -> Query:
    """Select the samples with a reading of a kind that was recorded after a position in the log."""
    table = kind.table
    return select(table.c.sample_id).where(table.c.change_id > position, log.in_force(table, at))


def either(one: Query, other: Query) -> Query:
    """Select the samples of both."""
    return select(union_all(select(one.subquery()), select(other.subquery())).subquery())


def materials_of(connection: Connection, samples: Query, at: int) -> set[str]:
    """Return the materials of some samples."""
    query = select(m.materials.c.name).join(_labels).where(log.in_force(_labels, at)).distinct()
    return set(connection.scalars(query.where(_labels.c.sample_id.in_(samples))))


def sampled(connection: Connection, materials: Collection[str] | None, at: int) -> set[str]:
    """Return those of some materials, or of all, that have a sample."""
    has_one = exists().where(_labels.c.material_id == m.materials.c.id, log.in_force(_labels, at))
    query = select(m.materials.c.name).where(has_one)
    if materials is None:
        return set(connection.scalars(query))
    return {name for (name,) in among(connection, query, m.materials.c.name, materials)}
