"""Headers that a user has mapped once, and need not map again."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Connection, select

from app.errors import RefusedError
from app.intake.tables.options import TableOptions
from app.store.schema.measurements import column_mappings
from app.store.sql import add


def parse_mappings(texts: Iterable[str]) -> dict[str, str]:
    """From "HEADER=COLUMN". An empty column forgets the header's mapping."""
    mapping = {}
    for text in texts:
        header, _, column = (part.strip() for part in text.rpartition("="))
        if not header:
            raise RefusedError(f'--map "{text}": write it like --map "K2O3=K2O".')
        mapping[header] = column
    return mapping


def with_remembered(connection: Connection, options: TableOptions) -> TableOptions:
    columns = column_mappings.c
    rows = connection.execute(select(columns.header, columns.read_as).order_by(columns.id))
    mapping = {**dict(rows.all()), **options.mapping}
    return replace(options, mapping={header: to for header, to in mapping.items() if to})


def remember_mappings(connection: Connection, mapping: Mapping[str, str], change_id: int) -> None:
    for header, read_as in mapping.items():
        add(connection, column_mappings, header=header, read_as=read_as, change_id=change_id)
