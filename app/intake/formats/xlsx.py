"""An xlsx workbook to sheets of cells."""

import datetime as dt
import io
import re
import warnings
import zipfile
from functools import lru_cache
from itertools import islice
from typing import Any

from app.errors import RefusedError
from app.intake import size_limits
from app.intake.formats.grid import Cell, unambiguous_text

XLSX_ROWS = 1_048_576
_XLSX_COLUMNS = 16_384
_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNSOLVED = re.compile(rb"<c ([^<>]*)><f[^<>]*>(?:[^<>]*</f>)?(?:<v ?/>|<v></v>)?</c>")


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", _OLD_OR_LOCKED))


def read_workbook(data: bytes, most_rows: int | None = None) -> dict[str, list[list[Cell]]]:
    """The rows of each sheet by its name, from row 1 and column A, all of one length."""
    import openpyxl

    size_limits.check_file_size(data)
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
            budget = _Budget()
            return {sheet.title: _rows(sheet, budget, most_rows) for sheet in book.worksheets}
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
        styles = sum(p.file_size for p in archive.infolist() if p.filename == "xl/styles.xml")
    if styles > size_limits.MAX_STYLES_BYTES:
        raise RefusedError(
            f"The workbook has over {size_limits.MAX_STYLES_BYTES / 1e6:.0f} MB of cell formats,"
            " which is the limit. Save it as CSV."
        )
    if size > size_limits.MAX_UNPACKED_BYTES:
        raise RefusedError(
            f"The workbook unpacks to {size / 1e6:.0f} MB, and the limit is"
            f" {size_limits.MAX_UNPACKED_BYTES / 1e6:.0f} MB. Split it, or save it as CSV."
        )


class _Budget:
    """Counts cells over all sheets. A few bytes of XML can describe millions of empty ones."""

    def __init__(self) -> None:
        self._cells = 0

    def spend(self, cells: int) -> None:
        self._cells += cells
        size_limits.check_cell_count(self._cells)


def _rows(sheet: Any, budget: _Budget, most_rows: int | None) -> list[list[Cell]]:
    sheet.reset_dimensions()  # other programs write wrong ones
    # openpyxl's streaming reader shows neither merged ranges nor formulas that have no result.
    with sheet._get_source() as source:
        xml = source.read()
    _check_tag_counts(xml)
    unsolved = _unsolved_formulas(xml)
    rows: list[list[Cell]] = []
    width = 0
    for number, cells in enumerate(islice(sheet.iter_rows(), most_rows), start=1):
        budget.spend(max(len(cells), 1))
        row = [_cell(cell) for cell in cells]
        for column in unsolved.get(number, ()):
            row[column - 1] = "=formula"
        while row and row[-1] == "":
            row.pop()
        if row:
            width = max(width, len(row))
            size_limits.check_table_size(number, width)
            rows += [[] for _ in range(number - 1 - len(rows))] + [row]
    budget.spend(sum(width - len(row) for row in rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    _fill_merged(rows, xml, budget)
    return rows


def _check_tag_counts(xml: bytes) -> None:
    """Counting takes a moment, and parsing a sheet that is too large takes minutes."""
    prefix = re.search(rb"<(\w+:)?worksheet\b", xml[:2000])
    start = b"<" + ((prefix and prefix[1]) or b"")
    rows, cells = (
        sum(xml.count(start + tag + end) for end in (b" ", b">", b"/")) for tag in (b"row", b"c")
    )
    # Formatting alone may fill a sheet's rows and columns, which is no fault.
    filled = xml.count(b"</v></c></row>") + xml.count(b"</is></c></row>")
    size_limits.check_table_size(rows if rows > XLSX_ROWS else filled, 0)
    size_limits.check_table_size(0, cells if cells > rows * _XLSX_COLUMNS else 0)
    size_limits.check_cell_count(cells)


def _unsolved_formulas(xml: bytes) -> dict[int, list[int]]:
    """The columns of each row whose formula was never calculated, and would read as empty."""
    from openpyxl.utils import coordinate_to_tuple

    found: dict[int, list[int]] = {}
    for attributes in _UNSOLVED.findall(xml) if b"<f" in xml else ():
        place = re.search(rb'\br="(\w+)"', attributes)
        if place and b't="str"' not in attributes:
            row, column = coordinate_to_tuple(place[1].decode())
            found.setdefault(row, []).append(column)
    return found


def _fill_merged(rows: list[list[Cell]], xml: bytes, budget: _Budget) -> None:
    """A cell merged down a column holds for each of its rows."""
    from openpyxl.utils import range_boundaries

    for reference in _MERGED.findall(xml):
        left, top, right, bottom = range_boundaries(reference.decode())
        if top > len(rows) or left > len(rows[0]):
            continue
        value, right = rows[top - 1][left - 1], min(right, len(rows[0]))
        # One ">1500" may stand for several melting points; a title or a name stands once.
        spans = isinstance(value, str) and re.fullmatch(r"[>+] ?\d+|\d+ ?\+", value)
        width = right - left + 1 if spans else 1
        for row in rows[top - 1 : bottom]:
            budget.spend(width)
            row[left - 1 : left - 1 + width] = [value] * width


def _cell(cell: Any) -> Cell:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, dt.date | dt.time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    bound, is_percent, digits = _shown_as(cell.number_format)
    if is_percent:
        return f"{bound}{_unmistakable(100 * value)}%"
    if bound:
        return f"{bound}{_unmistakable(value)}"
    return f"{value:0{digits}d}" if digits and isinstance(value, int) else float(value)


@lru_cache(maxsize=256)
def _shown_as(number_format: str) -> tuple[str, bool, int]:
    """The < or > that a format puts before a number, whether it is in %, and its padded width."""
    bound = re.match(r'["\\]?([<>])', number_format)
    style = re.sub(r'"[^"]*"|[\\_*].', "", number_format)
    return bound[1] if bound else "", "%" in style, len(style) * bool(re.fullmatch("00+", style))


def _unmistakable(number: float) -> str:
    return unambiguous_text(float(f"{number:.12g}"))
