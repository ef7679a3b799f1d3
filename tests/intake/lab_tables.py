"""Small invented tables, and their records as plain values."""

import io
import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook

from app.errors import RefusedError
from app.intake.records import COLUMNS
from app.intake.tables.options import TableOptions
from app.intake.tables.read import read_table


def attempt(data, **options):
    """The table, faulty rows or not."""
    data = data.encode() if isinstance(data, str) else data
    return read_table("lab.csv", data, TableOptions(**options))


def read(data, **options):
    table = attempt(data, **options)
    assert table.faults == []
    return table


def refusal(data, **options):
    with pytest.raises(RefusedError) as caught:
        attempt(data, **options)
    return str(caught.value)


def faults(data, **options):
    return [fault.describe("lab.csv") for fault in attempt(data, **options).faults]


def records(table, group):
    """Without what is missing, unknown or false."""
    frame = table.groups[group].drop(columns=["sheet", "row"])
    return [
        {
            name: value
            for name, value in row.items()
            if not pd.isna(value)
            and value is not False
            and (name, value) != ("atmosphere", "unknown")
        }
        for row in frame.to_dict("records")
    ]


def values(table, group):
    return [tuple(record.values()) for record in records(table, group)]


def everything(table):
    """In an order that does not depend on the file's."""
    return {group: sorted(records(table, group), key=repr) for group in COLUMNS}


def workbook(sheets, merged=(), formats=None):
    """From one sheet's rows, or from rows by title. Merges and formats are the first sheet's."""
    book = Workbook()
    book.remove(book.active)
    for title, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    for cell, number_format in (formats or {}).items():
        book.worksheets[0][cell].number_format = number_format
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def repacked(book, *replacements):
    """The workbook with each (old, new) replaced in all of its parts."""
    plain, data = zipfile.ZipFile(io.BytesIO(book)), io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name in plain.namelist():
            part = plain.read(name)
            for old, new in replacements:
                part = part.replace(old, new)
            packed.writestr(name, part)
    return data.getvalue()


def day(text):
    return pd.Timestamp(text, tz="UTC")
