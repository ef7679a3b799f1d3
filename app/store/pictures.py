"""Stored pictures of plots, and their readings."""

from typing import Any

from sqlalchemy import Connection, func, select

from app.store import log
from app.store.database import now
from app.store.schema import measurements as m
from app.store.sql import Record, add


def picture_rows(
    connection: Connection, number: int | None = None, file_id: int | None = None
) -> list[Record]:
    """Return pictures, newest first, each with its last reading and its row that is in force.

    Only a picture asked by number has its curves. `ended_by` is the action that last withdrew
    it, and `accepted_in` the change whose runs of it are in force.
    """
    images, readings = m.plot_images.c, m.plot_readings.c
    newer, copies, current, ended = (
        t.alias() for t in (m.plot_readings, m.plot_images, m.plot_images, m.changes)
    )
    last = select(func.max(newer.c.id)).where(newer.c.image_id == images.id)
    last_row = select(func.max(copies.c.id)).where(log.entered_in(copies) == images.change_id)
    runs = select(func.max(log.entered_in(m.tg_runs))).where(
        m.tg_runs.c.image_id == images.id, log.in_force(m.tg_runs)
    )
    query = (
        select(m.plot_images, *m.changes.c["file_name", "made_at", "made_by"])
        .add_columns(
            readings.id.label("reading"), readings.doubts, readings.hints.label("read_with")
        )
        .add_columns(current.c.id.label("row_id"), current.c.confirmed_in.label("used_in"))
        .add_columns(ended.c.action.label("ended_by"), runs.scalar_subquery().label("accepted_in"))
        .join_from(m.plot_images, m.changes, m.changes.c.id == images.change_id)
        .join(current, current.c.id == last_row.correlate(m.plot_images).scalar_subquery())
        .outerjoin(ended, ended.c.id == current.c.retracted_in)
        .outerjoin(m.plot_readings, readings.id == last.correlate(m.plot_images).scalar_subquery())
        .where(images.entered_in.is_(None))
        .order_by(images.id.desc())
    )
    if number is not None:
        query = query.add_columns(readings.result).where(images.id == number)
    if file_id is not None:
        query = query.where(m.changes.c.file_id == file_id)
    return list(connection.execute(query))


def samples_in_use(connection: Connection, number: int) -> set[str]:
    """Return the samples that have a run in force from a picture."""
    own = (m.tg_runs.c.image_id == number) & log.in_force(m.tg_runs)
    return set(connection.scalars(select(m.samples.c.name).join(m.tg_runs).where(own)))


def keep_reading(connection: Connection, number: int, **reading: Any) -> int:
    """Store a picture's `hints`, `result` and `doubts`, and return the reading's id."""
    return add(connection, m.plot_readings, image_id=number, read_at=now(connection), **reading)


def number_of(connection: Connection, picture_import: int) -> int | None:
    """Return the number of the picture that a change imported."""
    images = m.plot_images.c
    return connection.scalar(select(func.min(images.id)).where(images.change_id == picture_import))
