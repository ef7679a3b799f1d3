"""Many rows at once, between tables and data frames."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Final

import numpy as np
import pandas as pd
from sqlalchemy import JSON, Boolean, Connection, Double, Integer, Table
from sqlalchemy.exc import DBAPIError

from app.store.sql import Query, last_id
from app.store.utc import UtcTime

TIME: Final = "datetime64[us, UTC]"
_ROWS_IN_A_STATEMENT = 100


def as_frame(query: Query, rows: Sequence[Any]) -> pd.DataFrame:
    """Return a frame with each column's type right even when it is empty. A missing id is NaN."""
    width = len(query.selected_columns)
    flat = list(chain.from_iterable(rows))
    values = (flat[place::width] for place in range(width))
    columns: dict[str, Any] = {}
    for (name, column), cells in zip(query.selected_columns.items(), values, strict=True):
        if isinstance(column.type, UtcTime):
            columns[name] = _times(cells)
        elif isinstance(column.type, Boolean):
            columns[name] = np.array(cells, dtype=bool)
        elif isinstance(column.type, Double | Integer):
            whole = isinstance(column.type, Integer) and None not in cells
            columns[name] = np.array(cells, dtype=np.int64 if whole else float)
        else:
            columns[name] = pd.Series(cells, dtype=object)
    return pd.DataFrame(columns)


def _times(cells: Sequence[Any]) -> pd.Series:
    """SQLite's driver gives texts, which NumPy reads many times faster than SQLAlchemy."""
    if isinstance(next(filter(None, cells), ""), str):
        return pd.Series(np.array(cells, "datetime64[us]")).dt.tz_localize("UTC").astype(TIME)
    return pd.Series(cells, dtype=TIME)


def read_frame(connection: Connection, query: Query) -> pd.DataFrame:
    """Return a query's rows, straight from the driver unless a column needs decoding."""
    with connection.execute(query) as result:
        is_plain = not any(isinstance(column.type, JSON) for column in query.selected_columns)
        return as_frame(query, result.cursor.fetchall() if is_plain else result.all())


def add_frame(connection: Connection, table: Table, frame: pd.DataFrame) -> np.ndarray:
    """Insert the frame's columns that the table has, straight through the driver.

    Returns the new ids. The caller holds the writers' lock.
    """
    ids = np.arange(len(frame))
    if "id" in table.c:
        ids += last_id(connection, table) + 1
        frame = frame.assign(id=ids)
    if frame.empty:
        return ids
    sqlite = connection.dialect.name == "sqlite"
    names = [c.name for c in table.c if c.name in frame and frame[c.name].notna().any()]
    cells = np.empty((len(frame), len(names)), dtype=object)
    for place, name in enumerate(names):
        cells[:, place] = _plain(frame[name], table.c[name].type, sqlite)
    target = f"{table.name} ({', '.join(names)})"
    if sqlite:
        _insert_many(connection, target, cells)
    else:
        _copy(connection, target, cells)
    return ids


def _copy(connection: Connection, target: str, cells: np.ndarray) -> None:
    """SQLAlchemy has no COPY. A failure is raised as it would raise it."""
    statement = f"COPY {target} FROM STDIN"
    try:
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(statement) as copy:
            for row in cells.tolist():
                copy.write_row(row)
    except connection.dialect.loaded_dbapi.Error as error:
        raise DBAPIError(statement, None, error) from error


def _insert_many(connection: Connection, target: str, cells: np.ndarray) -> None:
    """Many rows to a statement. OR FAIL spares SQLite a journal for each: the caller's
    transaction undoes them all."""
    width, cut = cells.shape[1], len(cells) - len(cells) % _ROWS_IN_A_STATEMENT
    for part, size in ((cells[:cut], _ROWS_IN_A_STATEMENT), (cells[cut:], 1)):
        if len(part):
            marks = ", ".join([f"({', '.join('?' * width)})"] * size)
            values = list(map(tuple, part.reshape(-1, width * size).tolist()))
            connection.exec_driver_sql(f"INSERT OR FAIL INTO {target} VALUES {marks}", values)


def _plain(column: pd.Series, type_: object, sqlite: bool) -> np.ndarray:
    """Python's own numbers and text: SQLite would store a NumPy integer as a blob.

    Its driver binds None and bool slowly, and stores NaN as NULL.
    """
    missing = column.isna().to_numpy()
    if isinstance(type_, UtcTime):
        stamps = column.astype(TIME).dt.tz_localize(None).to_numpy()
        codes, distinct = pd.factorize(stamps, use_na_sentinel=False)
        texts = np.strings.replace(np.datetime_as_string(distinct, unit="us"), "T", " ")
        values = (texts if sqlite else np.strings.add(texts, "+00")).astype(object)[codes]
    elif isinstance(type_, Integer) or (sqlite and isinstance(type_, Boolean)):
        values = column.fillna(0).to_numpy(dtype=np.int64).astype(object)
    else:
        values = column.to_numpy(dtype=object, copy=True)
    values[missing] = np.nan if sqlite else None
    return values
