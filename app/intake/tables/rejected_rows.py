"""The faulty rows of a file, as a table of their own."""

import csv
import datetime as dt
import io
from collections.abc import Sequence

import numpy as np

from app.intake.formats.grid import Objects, is_value, number_text
from app.intake.formats.spreadsheet_text import as_spreadsheet_text
from app.intake.names import clean_name
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.headers.parse import read_header
from app.intake.tables.sheet import Sheet
from app.intake.tables.values.cells import with_plain_decimal


def bad_rows_csv(sheets: Sequence[Sheet]) -> bytes:
    """Return the faulty rows, with what they took from titles, other rows or options."""
    headers: dict[str, str] = {}
    rows: list[dict[str, str]] = []
    for sheet in sheets:
        if not sheet.bad.any():
            continue
        cells: dict[str, Objects] = {}
        for column in sheet.columns.all:
            key, header = _key_and_header(column)
            if column.meaning or column.cells.filled[sheet.bad].any():
                headers.setdefault(key, header)
                cells[key] = _cells(sheet, column)
        for name, settled in sheet.settled.items():
            _fill_in(sheet, name, settled[sheet.bad], headers, cells)
        rows += [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_spreadsheet_text, headers.values()))
    writer.writerows([row.get(key, "") for key in headers] for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def _key_and_header(column: TableColumn) -> tuple[str, str]:
    """Columns of different sheets that mean the same have one key."""
    if column.meaning is None:
        is_known = column.remark or read_header(column.header)
        return (
            f"{column.position} {column.header}",
            f"unused: {column.header}" if is_known else column.header,
        )
    spelling = column.meaning.spelling()
    says_it_all = read_header(column.header) == column.meaning and not column.meaning.doubtful
    return spelling, column.header if says_it_all else spelling


def _cells(sheet: Sheet, column: TableColumn) -> Objects:
    cells = column.cells[sheet.bad]
    texts = cells.as_text()
    if column.meaning and column.meaning.name == "time":
        return texts
    is_numeric = bool(column.meaning and column.meaning.quantity.dimension)
    for index, text in enumerate(texts):
        if is_numeric and is_value(text):
            plain = with_plain_decimal(text, sheet.decimal_mark if cells.has_text[index] else ".")
            texts[index] = plain if _is_inert(plain) else as_spreadsheet_text(plain)
        else:
            texts[index] = as_spreadsheet_text(clean_name(text))
    return texts


def _is_inert(text: str) -> bool:
    return not text.strip("0123456789+-.,e% ")


def _fill_in(
    sheet: Sheet, name: str, settled: Objects, headers: dict[str, str], cells: dict[str, Objects]
) -> None:
    is_known = np.not_equal(settled, np.array(None))
    if not is_known.any():
        return
    column = sheet.columns.first(name)
    key = column.used.spelling() if column else name
    headers.setdefault(key, name)
    texts = cells.setdefault(key, np.full(len(settled), "", dtype=object))
    for index in np.flatnonzero(is_known):
        value = settled[index]
        if isinstance(value, dt.datetime):
            texts[index] = value.isoformat(" ")
        elif isinstance(value, float):
            texts[index] = f"{number_text(value)} °C/min"
        else:
            texts[index] = as_spreadsheet_text(value)
