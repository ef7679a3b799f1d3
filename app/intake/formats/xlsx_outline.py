"""What an xlsx workbook, strict or not, holds beside its values: formats, merges and its size."""

import io
import posixpath
import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from defusedxml import ElementTree

from app.intake import size_limits
from app.intake.formats.grid import RawSheet
from app.intake.formats.number_formats import adds_meaning

XLSX_ROWS = 1_048_576
_XLSX_COLUMNS = 16_384
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})"')
_UNSOLVED = re.compile(rb"f(?: [^<>]*/)?>(?:<(?:\w+:)?v ?/>|<v></v>)?</(?:\w+:)?c>")
_FAR_COLUMN = re.compile(rb'c r="([A-Z]{2,3})\d+"[^<>/]*>')
_ROW_NUMBER = re.compile(rb' r="[A-Z]*(\d{1,7})"')


def outlines(archive: ZipFile) -> Iterator[RawSheet]:
    """Yield each worksheet without its values, having refused a workbook that is too large."""
    listed = list(_part(archive, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet"))
    size_limits.check_sheet_count(len(listed))
    paths = {
        link.get("Id"): posixpath.normpath(posixpath.join("/xl", link.get("Target")))[1:]
        for link in _part(archive, "xl/_rels/workbook.xml.rels")
        if link.get("Type").endswith("/worksheet")
    }
    formats, unpacked, cells = _meaningful_formats(archive), 0, 0
    styled = re.compile(rf" s=[\"'](?:{'|'.join(formats)})[\"']".encode())
    for entry in listed:
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        if link not in paths:
            continue  # a chart
        xml = archive.read(_path_in(archive, paths[link]))
        unpacked += len(xml)
        size_limits.check_unpacked_size(unpacked)
        cells += _counted_cells(xml)
        size_limits.check_cell_count(cells)
        sheet = RawSheet(entry.get("name"))
        sheet.merged = [
            (int(top) - 1, int(bottom), _column_number(left) - 1, _column_number(right))
            for left, top, right, bottom in _MERGED.findall(xml, max(xml.rfind(b"sheetData"), 0))
        ]
        if (formats and styled.search(xml)) or _UNSOLVED.search(xml):
            _note_cells(sheet, xml, formats)
        yield sheet


def counts_days_from_1904(archive: ZipFile) -> bool:
    """Return whether the workbook's serial dates start in 1904."""
    settings = _part(archive, "xl/workbook.xml").iterfind("{*}workbookPr")
    return any(setting.get("date1904") in ("1", "true") for setting in settings)


def _path_in(archive: ZipFile, path: str) -> str:
    """Names of parts are not case-sensitive, and some programs write them with backslashes."""
    if path in archive.NameToInfo:
        return path
    return {name.casefold().replace("\\", "/"): name for name in archive.namelist()}[path.lower()]


def _part(archive: ZipFile, path: str) -> Any:
    path = _path_in(archive, path)
    size_limits.check_markup_size(archive.getinfo(path).file_size)
    return ElementTree.fromstring(archive.read(path))


def _meaningful_formats(archive: ZipFile) -> dict[str, str]:
    """By the number of the cell style."""
    try:
        styles = _part(archive, "xl/styles.xml")
    except KeyError:
        return {}
    codes = _BUILT_IN_FORMATS | {
        entry.get("numFmtId"): entry.get("formatCode", "")
        for entry in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): code for number, code in enumerate(used) if adds_meaning(code)}


def _counted_cells(xml: bytes) -> int:
    """Counting takes a moment. Parsing a sheet that is too large takes minutes and gigabytes."""
    prefix = re.search(rb"<(\w+:)?worksheet\b", xml[:2000])
    name = (prefix and prefix[1]) or b""
    start = xml.find(b"<" + name + b"sheetData")
    end = max(start, xml.find(b"</" + name + b"sheetData>"))
    size_limits.check_markup_size(len(xml) - (end - start))
    rows, cells = (
        sum(xml.count(b"<" + name + tag + after) for after in (b" ", b">", b"/"))
        for tag in (b"row", b"c")
    )
    # A cell has at most a dozen tags, unless its words are formatted one by one.
    size_limits.check_markup_size(len(b"<x/>") * (xml.count(b"<") - 12 * cells - 2 * rows))
    # Formatting alone may fill a sheet's rows and columns, which is no fault.
    filled = xml.count(b"</v></c></row>") + xml.count(b"</is></c></row>")
    size_limits.check_table_size(rows if rows > XLSX_ROWS else filled, 0)
    size_limits.check_table_size(0, cells if cells > rows * _XLSX_COLUMNS else 0)
    # calamine makes room for every cell up to the farthest value.
    last_value = max(xml.rfind(b"</" + name + tag) for tag in (b"v>", b"is>"))
    last_row = _ROW_NUMBER.match(xml, max(xml.rfind(b' r="', 0, last_value + 1), 0))
    width = max(map(_column_number, set(_FAR_COLUMN.findall(xml))), default=1)
    size_limits.check_table_size(int(last_row[1]) if last_row else 0, width)
    return cells


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _note_cells(sheet: RawSheet, xml: bytes, formats: dict[str, str]) -> None:
    """Note number formats, and formulas that were never calculated and would read as empty."""
    row = 0
    for _, line in ElementTree.iterparse(io.BytesIO(xml)):
        if not line.tag.endswith("}row"):
            continue
        row, column = int(line.get("r", row + 1)), 0
        space = line.tag.removesuffix("row")
        for cell in line:
            letters = cell.get("r", "").rstrip("0123456789")
            column = _column_number(letters.encode()) or column + 1
            if cell.findtext(f"{space}v"):
                if number_format := formats.get(cell.get("s")):
                    sheet.number_formats[row - 1, column - 1] = number_format
            elif cell.find(f"{space}f") is not None and cell.get("t") != "str":
                sheet.texts[row - 1, column - 1] = "=formula"
        line.clear()
