"""Reads a lab's table, into checked records."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from app.arrays import Floats, Names
from app.ash.composition import Ashes
from app.errors import RefusedError, faults_at
from app.intake.formats.grid import is_value
from app.intake.formats.sniff import is_pdf
from app.intake.formats.unsure_names import unsure_name
from app.intake.formats.workbook import Rows, is_workbook, read_workbook
from app.intake.records import (
    Fault,
    Table,
)
from app.intake.tables.advice import UnclearHeadersError
from app.intake.tables.columns.column import TableColumns
from app.intake.tables.columns.footnotes import apply_footnotes, marks_in
from app.intake.tables.columns.qualifiers import join_side_columns
from app.intake.tables.columns.resolve import settle_columns
from app.intake.tables.columns.title_reach import inherited, settle_heating_bases
from app.intake.tables.data_rows import (
    find_notes,
    note_texts,
)
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import is_unit
from app.intake.tables.headers.title_hints import TitleHints
from app.intake.tables.layout.find import FoundTable, find_tables
from app.intake.tables.layout.header_row import HeaderFinder
from app.intake.tables.options import TableOptions
from app.intake.tables.rejected_rows import bad_rows_csv
from app.intake.tables.sheet import Sheet, quoted
from app.intake.tables.sheet_records import SheetRecords, as_table, read_sheets
from app.intake.tables.statistics import skip_statistics
from app.intake.typed import NAMES
from app.notices import Message, Notice

__all__ = [
    "NoTableError",
    "UnclearHeadersError",
    "read_liquidus",
    "read_table",
    "rejected_rows",
    "reread_table",
]

_MOST_HEADERS_OFFERED = 60
_STORED_UNITS = {units.PERCENT.stored, units.TEMPERATURE.stored, units.VISCOSITY.stored}
NO_TABLE = Message(
    "no_table",
    "no table was found. It needs a row of headers such as sample, SiO2, it_c or viscosity_pa_s."
    ' Name other headers with --map "HEADER=COLUMN".',
    page="no table was found. It needs a row of headers such as sample, SiO2, it_c or"
    ' viscosity_pa_s. Name other headers under "Read as".',
)
UNKNOWN_UNIT = Message(
    "unknown_unit_row",
    '"{unit}" under "{header}" is no unit that it can be read in. Export the results in a usual'
    " unit, such as wt%, or delete that row if it gives no units.",
)
NO_TEXT = Message(
    "scanned_pdf",
    "the PDF is a scan, with no text in it. Ask the lab for its file, or type the values.",
)
UNUSED = Message("unused_sheet", "not used, as it has no known headers.")
UNUSED_SCAN = Message("unused_scan", "not used, as it is a picture with no text in it.")
UNUSED_ROWS = Message(
    "unused_rows", "the numbers above the table have no known headers, and were not used."
)
UNUSED_LINES = Message(
    "unused_lines",
    "the values of {labels} stand outside the table, and were not used. To store them, give them"
    " a place in it.",
)


class NoTableError(UnclearHeadersError):
    """No header of the file is known."""


def read_table(
    name: str, data: bytes, options: TableOptions, sheets: Mapping[str, Rows] | None = None
) -> Table:
    """Read text, a workbook or a PDF. A fault of the whole file raises RefusedError.

    Of a workbook that was already opened, only `sheets` are read.
    """
    readings, notices = _read_file(name, data, options, sheets)
    is_guessed = not (options.encoding or is_workbook(data) or is_pdf(data) or data.isascii())
    if is_guessed and (doubt := _doubt_of_encoding(data, options, readings)):
        if not options.for_prediction:
            raise RefusedError(doubt.at(name))
        notices.append(doubt.at(name))
    return as_table(readings, notices)


def _doubt_of_encoding(
    data: bytes, options: TableOptions, readings: list[SheetRecords]
) -> Notice | None:
    """Faulty rows count too, since they are written out to be imported again."""
    names = (
        name
        for reading in readings
        for frame in reading.groups.values()
        for column in frame.columns.intersection([*NAMES])
        for name in pd.unique(frame[column].dropna())
    )
    headers = (column.header for reading in readings for column in reading.sheet.columns.used())
    return unsure_name(data, names, options.stored_names, headers)


def reread_table(name: str, data: bytes, options: TableOptions, table: Table) -> Table:
    """Read the sheets that gave `table` again, with other options."""
    return read_table(name, data, options, _sheets_of(table, data))


def _sheets_of(table: Table, data: bytes) -> dict[str, Rows]:
    read = {column.sheet for column in table.columns}
    read |= {sheet.rpartition(", table ")[0] for sheet in read}
    book = read_workbook(data) if is_workbook(data) else {}
    return {title: rows for title, rows in book.items() if title in read}


def rejected_rows(name: str, data: bytes, options: TableOptions, table: Table) -> bytes:
    """Return the rows that `table.faults` names, as a CSV file to correct and import.

    The faults may be the store's as well as the reader's.
    """
    if not table.faults:
        return b""
    readings, _ = _read_file(name, data, options, _sheets_of(table, data))
    sheets = [reading.sheet for reading in readings]
    from_store = set(table.faults).difference(*(sheet.faults for sheet in sheets))
    for sheet in sheets:
        rows = [fault.row for fault in from_store if fault.sheet == sheet.layout.sheet]
        sheet.bad |= sheet.is_data & np.isin(sheet.layout.rows, list(filter(None, rows)))
        sheet.spread_recipe_faults()
    return bad_rows_csv(sheets)


def read_liquidus(data: bytes) -> tuple[Ashes, Floats, Names]:
    """Return the melts, liquidus_c and source of a table of liquidus temperatures."""
    # A liquidus is checked as a temperature on the row of a composition, which needs no name.
    options = TableOptions(mapping={"liquidus_c": "temperature_c"}, for_prediction=True)
    table = read_table("liquidus table", data, options)
    if table.faults:
        raise RefusedError(*(fault.describe("liquidus table") for fault in table.faults))
    melts = table.groups["ash"].merge(table.groups["viscosity"], on="sample")
    melts = melts.merge(table.groups["samples"][["sample", "source"]], on="sample")
    if melts.empty:
        raise RefusedError("The liquidus table needs oxides and a liquidus_c column. Add them.")
    return (
        Ashes.from_columns(melts),
        melts["temperature_c"].to_numpy(float),
        melts["source"].fillna("").to_numpy(str),
    )


def _read_file(
    name: str, data: bytes, options: TableOptions, book: Mapping[str, Rows] | None
) -> tuple[list[SheetRecords], list[Notice]]:
    """The tables that were read, and a notice for each of the others."""
    finder = HeaderFinder(options.mapping)
    with faults_at(name):
        tables = find_tables(name, data, finder, options, book)
    sheets: dict[Sheet, int] = {}
    seen: set[str] = set()
    notices, unclear = [], []
    marks: dict[int, set[str]] = defaultdict(set)
    for table in tables:
        marks[table.document] |= marks_in(table.layout.headings if table.layout else ())
    opened: dict[int, list[Sheet]] = defaultdict(list)
    for table in tables:
        above = opened[table.document]
        try:
            sheet = _open_sheet(name, table, finder, options, marks[table.document], above)
        except UnclearHeadersError as error:
            unclear.append(error)
            continue
        if sheet is None:
            unused = UNUSED if table.grid.cells.filled.any() else UNUSED_SCAN
            notices.append(Fault(table.grid.sheet, None, None, unused()).notice(name))
            continue
        own = {column.used.name for column in sheet.columns.numeric()}
        sheet.repeats_columns, seen = bool(own & seen), seen | own
        sheets[sheet] = table.document
        above.append(sheet)
        skip_statistics(sheet)
    if unclear:
        raise UnclearHeadersError(
            *(notice for error in unclear for notice in error.notices),
            suggestions={k: v for error in unclear for k, v in error.suggestions.items()},
        )
    if not sheets:
        is_scan = is_pdf(data) and not any(table.grid.cells.filled.any() for table in tables)
        problem = NO_TEXT() if is_scan else _unknown_unit(tables, finder) or NO_TABLE()
        raise NoTableError(problem.at(name), suggestions=dict.fromkeys(_wordiest_row(tables), ""))
    notices += [notice for sheet in sheets if not sheet.is_data.any() for notice in sheet.notices]
    sheets = {sheet: document for sheet, document in sheets.items() if sheet.is_data.any()}
    readings = read_sheets(sheets) if sheets else []
    if not any(sheet.is_data.any() for sheet in sheets):
        raise RefusedError(f"{name}: the table has headers but no values. Fill in its rows.")
    return readings, notices


def _results_in(titles: tuple[str, ...], finder: HeaderFinder) -> list[str]:
    """The labels of lines such as "LOI: 3.2 %"."""
    labels = []
    for title in titles:
        label, *rest = (cell.strip() for cell in re.split(r"[\t:=：]", title[:300]))
        if any(map(is_value, rest)) and finder.measured([label]):
            labels.append(label)
    return list(dict.fromkeys(labels))


def _unknown_unit(tables: list[FoundTable], finder: HeaderFinder) -> Notice | None:
    headings = (h for table in tables if table.layout for h in table.layout.headings if h.below)
    known = (h for h in headings if finder.measured([h.header]) and not is_unit(h.below))
    return next((UNKNOWN_UNIT(header=h.header, unit=h.below) for h in known), None)


def _wordiest_row(tables: list[FoundTable]) -> list[str]:
    """The likeliest headers, for want of any known one to find them by."""
    rows = (row for table in tables for row in table.grid.cells.texts[:5].tolist())
    worded = ([cell for cell in row if any(map(str.isalpha, cell))] for row in rows)
    return max([[], *worded], key=len)[:_MOST_HEADERS_OFFERED]


def _open_sheet(
    name: str,
    table: FoundTable,
    finder: HeaderFinder,
    options: TableOptions,
    marks: set[str],
    above: list[Sheet],
) -> Sheet | None:
    """With its columns settled and its rows of data found. None if it is no table of ours."""
    if (layout := table.layout) is None:
        return None
    columns = TableColumns(layout, finder)
    with faults_at(name):
        join_side_columns(columns, layout)
    is_note = find_notes(name, layout, columns, finder)
    with faults_at(name):
        own, wider = (
            apply_footnotes(lines, columns, marks)
            for lines in (note_texts(layout, columns, is_note), table.wider_titles)
        )
    hints = inherited(name, layout, columns, TitleHints.read(*own), wider, above)
    unitless = [column for column in columns.numeric() if not column.used.states_unit]
    settle_columns(name, layout, columns, hints, options)
    if not columns.numeric():
        sample = columns.first("sample")
        if not sample or sample.guessed or not columns.named("material", "sampled_at", "source"):
            return None
    sheet = Sheet(name, layout, columns, hints, options, layout.body.filled.any(axis=1) & ~is_note)
    sheet.notice("notes and repeated headers were left out", is_note)
    sheet.notices += settle_heating_bases(sheet)
    for unit in {c.meaning.unit for c in unitless if c.meaning and c.meaning.unit} - _STORED_UNITS:
        sheet.notice(f"the unit was taken from the words around the table: {unit.name}")
    if not columns.numeric():
        sheet.notice("no column of measurements was found, so only the samples were read")
    if outside := _results_in(layout.titles, finder):
        sheet.notices.append(sheet.about(UNUSED_LINES(labels=", ".join(map(quoted, outside)))))
    elif sum(sum(map(is_value, title.split("\t"))) > 2 for title in layout.titles) > 1:
        sheet.notices.append(sheet.about(UNUSED_ROWS()))
    return sheet
