"""A workbook of any format to sheets of cells."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from app.errors import RefusedError
from app.intake import size_limits
from app.intake.formats import ods_outline, xls, xlsx_outline
from app.intake.formats.grid import Cell, RawSheet
from app.intake.formats.number_formats import as_shown
from app.intake.formats.sniff import OLE, RAW_XLS, ZIP, refuse_foreign

Rows = list[list[Cell]]
_PLAIN = frozenset({float, str})


def is_workbook(data: bytes) -> bool:
    """Return whether the file is packed as a workbook is."""
    return data.startswith((ZIP, OLE, *RAW_XLS))


def read_workbook(data: bytes, most_rows: int | None = None) -> dict[str, Rows]:
    """Return the rows of each sheet by its name, from row 1 and column A, all of one length."""
    size_limits.check_file_size(data)
    refuse_foreign(data)
    sheets, cells = {}, 0
    with _damage_refused():
        for sheet in _zipped_sheets(data) if data.startswith(ZIP) else xls.sheets_of(data):
            cells += len(sheet.rows) * len(sheet.rows[0]) if sheet.rows else 0
            size_limits.check_cell_count(cells)
            sheets[sheet.name] = _cells_of(sheet)[:most_rows]
    return sheets


def counts_days_from_1904(data: bytes) -> bool:
    """Return whether a workbook's serial dates start in 1904, as on old Macs, and not in 1900."""
    with _damage_refused():
        if not data.startswith(ZIP):
            return xls.counts_days_from_1904(data)
        archive = zipfile.ZipFile(io.BytesIO(data))
        return _outliner(archive).counts_days_from_1904(archive)


@contextmanager
def _damage_refused() -> Iterator[None]:
    try:
        yield
    except (RefusedError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # a dozen types, and a panic in Rust is no Exception
        raise RefusedError(
            "The file is damaged, or is not a workbook. Open it and save it as xlsx or CSV."
        ) from error


def _outliner(archive: zipfile.ZipFile) -> ModuleType:
    return ods_outline if "content.xml" in archive.NameToInfo else xlsx_outline


def _zipped_sheets(data: bytes) -> Iterator[RawSheet]:
    """calamine reads the values, and each format's module what calamine does not show."""
    from python_calamine import CalamineWorkbook

    archive = zipfile.ZipFile(io.BytesIO(data))
    # zipfile never unpacks more of a part than the size that the archive states for it.
    size_limits.check_unpacked_size(sum(part.file_size for part in archive.infolist()))
    sheets = list(_outliner(archive).outlines(archive))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for sheet in sheets:
        values = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
        if values.end:
            size_limits.check_table_size(values.end[0] + 1, values.end[1] + 1)
        sheet.rows = values.to_python(skip_empty_area=False, preserve_errors=True)
        yield sheet


def _cells_of(sheet: RawSheet) -> Rows:
    rows = [row if _PLAIN.issuperset(map(type, row)) else [*map(_cell, row)] for row in sheet.rows]
    width = len(rows[0]) if rows else 0
    for (row, column), number_format in sheet.number_formats.items():
        if row < len(rows) and column < width and isinstance(value := rows[row][column], float):
            rows[row][column] = as_shown(value, number_format)
    if sheet.texts:
        height, wide = (max(place[axis] for place in sheet.texts) + 1 for axis in (0, 1))
        height, width = max(height, len(rows)), max(wide, width)
        size_limits.check_table_size(height, width)
        rows += [[] for _ in range(height - len(rows))]
        rows = [row + [""] * (width - len(row)) for row in rows]
        for (row, column), text in sheet.texts.items():
            rows[row][column] = text
    while rows and rows[-1].count("") == width:
        rows.pop()
    _fill_merged(rows, sheet.merged)
    return rows


def _cell(value: Any) -> Cell:
    if isinstance(value, dt.date | dt.time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return str(getattr(value, "value", value))  # an error such as #DIV/0! has a value


def _fill_merged(rows: Rows, merged: list[tuple[int, int, int, int]]) -> None:
    """A cell merged down a column holds for each of its rows."""
    filled = 0
    for top, bottom, left, right in merged:
        if top >= len(rows) or left >= len(rows[0]):
            continue
        value = rows[top][left]
        # One ">1500" may stand for several melting points; a title or a name stands once.
        spans = isinstance(value, str) and re.fullmatch(r"[>+] ?\d+|\d+ ?\+", value)
        width = min(right, len(rows[0])) - left if spans else 1
        filled += width * (min(bottom, len(rows)) - top)
        size_limits.check_cell_count(filled)
        for row in rows[top:bottom]:
            row[left : left + width] = [value] * width
