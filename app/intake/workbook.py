"""An xlsx workbook to sheets of cells."""

import datetime as dt
import io
import re
import warnings
import zipfile
from typing import Any

from app.errors import RefusedError
from app.intake import limits

Cell = str | float
"""A number, or text: "" if empty, "48.2%" if percent-formatted, ISO 8601 if a date."""

_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", _OLD_OR_LOCKED))


def read_workbook(data: bytes) -> dict[str, list[list[Cell]]]:
    """The rows of each sheet by its name, from row 1 and column A, all of one length."""
    import openpyxl

    limits.check_file_size(data)
    if data.startswith(_OLD_OR_LOCKED):
        raise RefusedError(
            "The workbook is in the old xls format, or has a password."
            " Save it as xlsx without a password."
        )
    try:
        _check_unpacked_size(data)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about features that openpyxl would lose on saving
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {sheet.title: _rows(sheet) for sheet in book.worksheets}
    except RefusedError:
        raise
    except Exception as error:  # openpyxl raises a dozen types for a damaged file
        raise RefusedError(
            "The file is damaged, or is not an xlsx workbook. Open it and save it as xlsx or CSV."
        ) from error


def _check_unpacked_size(data: bytes) -> None:
    # zipfile never unpacks more of a part than the size that the archive states for it.
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(part.file_size for part in archive.infolist())
    if size > limits.MAX_UNPACKED_BYTES:
        raise RefusedError(
            f"The workbook unpacks to {size / 1e6:.0f} MB, and the limit is"
            f" {limits.MAX_UNPACKED_BYTES / 1e6:.0f} MB. Split it, or save it as CSV."
        )


def _rows(sheet: Any) -> list[list[Cell]]:
    sheet.reset_dimensions()  # other programs write wrong ones
    rows: list[list[Cell]] = []
    width = 0
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        row = [_cell(cell) for cell in cells]
        while row and row[-1] == "":
            row.pop()
        if row:
            width = max(width, len(row))
            limits.check_table_size(number, width)
            rows += [[] for _ in range(number - 1 - len(rows))] + [row]
    return [row + [""] * (width - len(row)) for row in rows]


def _cell(cell: Any) -> Cell:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    style = re.sub(r'"[^"]*"|\\.', "", cell.number_format)
    if "%" in style:
        return f"{100 * value:.12g}%"
    if re.fullmatch("00+", style) and isinstance(value, int):
        return f"{value:0{len(style)}d}"
    return value
