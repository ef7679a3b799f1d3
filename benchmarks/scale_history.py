"""Give a simulated plant years of history, by copying that of a few days that really ran."""

from sqlalchemy import Connection, Table, Text, cast, literal, select

from app.store.schema import metadata
from app.store.sql import last_id

Marks = dict[str, int]

_COPIED = (
    "parameter_sets", "model_versions", "live_log", "batches", "prediction_sets", "curves",
    "predictions", "job_runs", "contests", "contest_entries",
)  # fmt: skip
# Every melting reading, against some prediction of its material.
_CHECKS = """
    INSERT INTO prediction_checks
        (id, set_id, melting_test_id, quantity, unit, value, low, high, measured, over_range)
    SELECT {first} + row_number() OVER (ORDER BY t.id), p.set_id, t.id, p.quantity, p.unit,
        p.value, p.low, p.high, p.value + (t.id * 37 % 21) - 10, false
    FROM melting_tests t
    JOIN sample_labels l ON l.sample_id = t.sample_id
    JOIN current_sets n ON n.material_id = l.material_id AND n.live
        AND n.model IN ('melting', 'trend')
    JOIN prediction_points p ON p.set_id = n.set_id AND p.value IS NOT NULL"""


def marks(connection: Connection) -> Marks:
    tables = (metadata.tables[name] for name in _COPIED)
    return {table.name: last_id(connection, table) for table in tables if "id" in table.c}


def copy_history(connection: Connection, before: Marks, after: Marks, times: int) -> None:
    """What was written between the two marks, so many times more."""
    first = last_id(connection, metadata.tables["prediction_checks"])
    connection.exec_driver_sql(_CHECKS.format(first=first))
    for _ in range(times):
        shifts = {name: now - before[name] for name, now in marks(connection).items()}
        for name in _COPIED:
            _copy(connection, metadata.tables[name], before, after, shifts)


def _copy(connection: Connection, table: Table, before: Marks, after: Marks, shifts: Marks) -> None:
    columns = []
    for column in table.c:
        counts = table if column.name == "id" else None
        counts = next((key.column.table for key in column.foreign_keys), counts)
        if counts is not None and counts.name in shifts:
            is_new = cast(column > before[counts.name], column.type)
            columns.append(column + is_new * shifts[counts.name])
        elif column.unique:
            columns.append(column + cast(literal(shifts[table.name]), Text))
        else:
            columns.append(column)
    key = table.primary_key.columns[0]
    owner = next((link.column.table.name for link in key.foreign_keys), table.name)
    written = select(*columns).where(key > before[owner], key <= after[owner])
    connection.execute(table.insert().from_select(table.c.keys(), written))
