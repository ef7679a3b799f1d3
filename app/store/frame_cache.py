"""Frames of the log's rows that a long-lived process keeps, so that it reads only what is new."""

from collections.abc import Hashable
from datetime import datetime
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pandas as pd
from sqlalchemy import Connection, Engine, Table, select

from app.store.bulk import read_frame
from app.store.engines import is_snapshot
from app.store.schema.measurements import LATER_MARKS, changes
from app.store.sql import Query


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
    frames = _kept.setdefault(connection.engine, {})
    kept = frames.get(table.name)
    if kept and kept.position <= at and _still_holds(connection, table, kept):
        new = read_frame(connection, query.where(table.c.change_id > kept.position))
        parts = [each for each in (kept.frame, new) if len(each)]
        frame = pd.concat(parts, ignore_index=True) if parts else new
    else:
        frame = read_frame(connection, query)
    # A writer's own change may be half made, or be rolled back.
    if is_snapshot(connection) and (made_at := _made_at(connection, at)):
        frames[table.name] = _Kept(at, made_at, frame)
    return frame.copy(deep=False)


def _still_holds(connection: Connection, table: Table, kept: _Kept) -> bool:
    marks = (table.c[name] for name in LATER_MARKS if name in table.c)
    return _made_at(connection, kept.position) == kept.made_at and not any(
        connection.scalar(select(mark).where(mark > kept.position).limit(1)) for mark in marks
    )


def _made_at(connection: Connection, position: int) -> datetime | None:
    return connection.scalar(select(changes.c.made_at).filter_by(id=position))
