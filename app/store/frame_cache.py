"""Frames of the log's rows that a long-lived process keeps, so that it reads only what is new."""

from collections.abc import Callable, Hashable
from datetime import datetime
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pandas as pd
from sqlalchemy import ColumnElement, Connection, Engine, Table, select

from app.store.bulk import read_frame
from app.store.engines import is_snapshot
from app.store.schema.measurements import (
    LATER_MARKS,
    changes,
    melting_tests,
    sample_labels,
    tg_runs,
    viscosity_points,
)
from app.store.schema.predictions import prediction_checks
from app.store.sql import Query, last_id


class _Kept(NamedTuple):
    position: int
    made_at: datetime | None
    """Of that change, since a restore can hand out its number again."""
    frame: pd.DataFrame


_kept: WeakKeyDictionary[Engine, dict[Hashable, _Kept]] = WeakKeyDictionary()


def rows_at(connection: Connection, table: Table, query: Query, at: int | None) -> pd.DataFrame:
    """Return what a query, always the same for a table, finds in force at a position, in any order.

    Rows are never changed but for being retracted or confirmed. While none has been, the rows at a
    later position are the kept ones and those added since.
    """
    if at is None:
        return read_frame(connection, query)
    return _extended(connection, [table], query, at, lambda kept: table.c.change_id > kept.position)


def checks_now(connection: Connection, query: Query) -> pd.DataFrame:
    """Return what a query, always the same and with `check_id`, finds in `prediction_accuracy`.

    A check stands or falls with its reading and its sample's label, and is made with the reading.
    """
    tables = [prediction_checks, melting_tests, viscosity_points, tg_runs, sample_labels]

    def newer(kept: _Kept) -> ColumnElement[bool]:
        return query.selected_columns.check_id > int(
            kept.frame["check_id"].to_numpy().max(initial=0)
        )

    return _extended(connection, tables, query, last_id(connection, changes), newer)


def _extended(
    connection: Connection,
    tables: list[Table],
    query: Query,
    at: int,
    newer: Callable[[_Kept], ColumnElement[bool]],
) -> pd.DataFrame:
    """Return the frame kept for the first table with the newer rows, or else read it anew."""
    frames = _kept.setdefault(connection.engine, {})
    kept = frames.get(tables[0].name)
    if kept and kept.position <= at and _still_holds(connection, tables, kept):
        new = read_frame(connection, query.where(newer(kept)))
        parts = [each for each in (kept.frame, new) if len(each)]
        frame = pd.concat(parts, ignore_index=True) if parts else new
    else:
        frame = read_frame(connection, query)
    # A writer's own change may be half made, or be rolled back.
    if is_snapshot(connection) and (made_at := _made_at(connection, at)):
        frames[tables[0].name] = _Kept(at, made_at, frame)
    return frame.copy(deep=False)


def _still_holds(connection: Connection, tables: list[Table], kept: _Kept) -> bool:
    marks = (table.c[name] for table in tables for name in LATER_MARKS if name in table.c)
    return _made_at(connection, kept.position) == kept.made_at and not any(
        connection.scalar(select(mark).where(mark > kept.position).limit(1)) for mark in marks
    )


def _made_at(connection: Connection, position: int) -> datetime | None:
    return connection.scalar(select(changes.c.made_at).filter_by(id=position))
