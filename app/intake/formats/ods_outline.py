"""What an OpenDocument workbook holds beside its values: signs shown, merges and its size."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any
from zipfile import ZipFile

from defusedxml import ElementTree

from app.intake import size_limits
from app.intake.formats.grid import RawSheet

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_MORE_THAN_A_NUMBER = re.compile(r"[<>≤≥].*|\d+ ?(?:\+|°F)|0\d+")
_ERROR = re.compile(r"#[A-Z/0]+[!?]?|Err:\d+")


def outlines(archive: ZipFile) -> Iterator[RawSheet]:
    """Yield each sheet without its values, having refused a workbook that is too large."""
    with archive.open("content.xml") as content:
        size_limits.check_cell_count(content.read().count(b"<") // 2)
    sheet, count, row, width, cells = RawSheet(""), 0, 0, 0, 0
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            rows = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
            if filled := _note_cells(sheet, element, rows):
                width, cells = max(width, filled), cells + filled * len(rows)
                size_limits.check_table_size(rows.stop, width)
                size_limits.check_cell_count(cells)
            row = rows.stop
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheet.name, count = element.get(f"{_TABLE}name"), count + 1
            size_limits.check_sheet_count(count)
            yield sheet
            sheet, row, width = RawSheet(""), 0, 0


def counts_days_from_1904(archive: ZipFile) -> bool:
    """Return whether the workbook's serial dates start in 1904."""
    return bool(re.search(rb'null-date [^<>]*date-value="1904', archive.read("content.xml")))


def _note_cells(sheet: RawSheet, line: Any, rows: range) -> int:
    """Returns the width of the row up to its last value."""
    column = width = 0
    for cell in line:
        columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
        column, kind = columns.stop, cell.get(_VALUE_TYPE)
        shown = "".join(text for line in cell.iterfind("{*}p") for text in line.itertext()).strip()
        is_formula = f"{_TABLE}formula" in cell.attrib
        if not (kind or shown or is_formula):
            continue
        width = column
        size_limits.check_table_size(rows.stop, width)
        down, across = (
            int(cell.get(f"{_TABLE}number-{s}-spanned", 1)) for s in ("rows", "columns")
        )
        if down > 1 or across > 1:
            sheet.merged.append((rows[0], rows[0] + down, columns[0], columns[0] + across))
        if (kind != "string" and _MORE_THAN_A_NUMBER.fullmatch(shown)) or _ERROR.fullmatch(shown):
            sheet.texts |= dict.fromkeys(product(rows, columns), shown)
        elif kind == "percentage":
            sheet.number_formats |= dict.fromkeys(product(rows, columns), "0%")
    return width
