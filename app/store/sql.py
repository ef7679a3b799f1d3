"""Small writes and look-ups that every table shares."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, func, select

Query = Select[*tuple[Any, ...]]
Record = Row[*tuple[Any, ...]]


# Well below either engine's limit on bound values.
VALUES_AT_A_TIME = 10_000


def last_id(connection: Connection, table: Table, *conditions: Any) -> int:
    """Return the highest id among the rows that meet the conditions, or 0."""
    return connection.scalar(select(func.max(table.c.id)).where(*conditions)) or 0


def add(connection: Connection, table: Table, **values: Any) -> int:
    """Insert one row under the next id. The caller holds the writers' lock."""
    new_id = last_id(connection, table) + 1
    connection.execute(table.insert(), {"id": new_id, **values})
    return new_id


def chunks(values: Collection[Any]) -> Iterator[Sequence[Any]]:
    """Yield the values in lists that one statement can bind."""
    listed = list(values)
    for start in range(0, len(listed), VALUES_AT_A_TIME):
        yield listed[start : start + VALUES_AT_A_TIME]


def among(
    connection: Connection, query: Query, column: ColumnElement[Any], values: Collection[Any]
) -> list[Record]:
    """Return the query's rows whose column is one of any number of values."""
    return [
        row
        for chunk in chunks(values)
        for row in connection.execute(query.where(column.in_(chunk)))
    ]
