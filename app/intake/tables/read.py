"""Reads a lab's table, into checked records."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.arrays import Floats, Names
from app.ash.composition import Ashes
from app.errors import RefusedError, faults_at
from app.intake import validate
from app.intake.formats.encoding import likely_encoding
from app.intake.formats.grid import is_value
from app.intake.formats.sniff import is_pdf
from app.intake.formats.workbook import Rows, is_workbook, read_workbook
from app.intake.records import (
    COLUMNS,
    CONFIRMED,
    READING_GROUPS,
    SUSPECT,
    ColumnReading,
    Fault,
    Table,
)
from app.intake.tables.advice import UnclearHeadersError
from app.intake.tables.believable import check_believable
from app.intake.tables.columns.column import TableColumns
from app.intake.tables.columns.qualifiers import join_side_columns
from app.intake.tables.columns.resolve import settle_columns
from app.intake.tables.data_rows import (
    check_row_lengths,
    find_notes,
    note_texts,
)
from app.intake.tables.headers.title_hints import TitleHints
from app.intake.tables.joining import join_tables
from app.intake.tables.layout.find import FoundTable, find_tables
from app.intake.tables.layout.header_row import HeaderFinder
from app.intake.tables.options import TableOptions
from app.intake.tables.rejected_rows import bad_rows_csv
from app.intake.tables.rows.ash import read_ash
from app.intake.tables.rows.fuel import read_fuel
from app.intake.tables.rows.identity import Identity, read_identity
from app.intake.tables.rows.melting import read_critical, read_melting
from app.intake.tables.rows.recipes import read_recipes, recipe_rows
from app.intake.tables.rows.samples import read_samples
from app.intake.tables.rows.viscosity import read_viscosity
from app.intake.tables.sheet import Sheet
from app.intake.tables.statistics import skip_statistics
from app.intake.tables.values.numbers import find_decimal_mark, read_numbers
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
NO_TABLE = Message(
    "no_table",
    "no table was found. It needs a row of headers such as sample, SiO2, it_c or viscosity_pa_s."
    ' Name other headers with --map "HEADER=COLUMN".',
    page="no table was found. It needs a row of headers such as sample, SiO2, it_c or"
    ' viscosity_pa_s. Name other headers under "Read as".',
)
NO_TEXT = Message(
    "scanned_pdf",
    "the PDF is a scan, with no text in it. Ask the lab for its file, or type the values.",
)
_GUESSED = (
    "the text was read as {encoding}, which gives names such as {names}. If they are garbled,"
)
GUESSED_ENCODING = Message(
    "guessed_encoding",
    _GUESSED + " undo the import and name the encoding with --encoding.",
    page=_GUESSED + ' fill in "Encoding".',
)
UNUSED = Message("unused_sheet", "not used, as it has no known headers.")
UNUSED_SCAN = Message("unused_scan", "not used, as it is a picture with no text in it.")
UNUSED_ROWS = Message(
    "unused_rows", "the numbers above the table have no known headers, and were not used."
)


class NoTableError(UnclearHeadersError):
    """No header of the file is known."""


@dataclass(frozen=True)
class _Reading:
    sheet: Sheet
    identity: Identity
    groups: dict[str, pd.DataFrame]
    """Faulty rows included, indexed by their place in the sheet."""


def read_table(
    name: str, data: bytes, options: TableOptions, sheets: Mapping[str, Rows] | None = None
) -> Table:
    """Read text, a workbook or a PDF. A fault of the whole file raises RefusedError.

    Of a workbook that was already opened, only `sheets` are read.
    """
    table = _table(*_read_file(name, data, options, sheets))
    if not (options.encoding or is_workbook(data) or is_pdf(data)):
        table.notices.extend(notice.at(name) for notice in _guessed_names(data, table))
    return table


def _guessed_names(data: bytes, table: Table) -> list[Notice]:
    """One or two letters cannot prove an encoding, so the names that rest on a guess are shown."""
    if data.isascii() or (encoding := likely_encoding(data) or "").lower().startswith("utf"):
        return []
    names = pd.unique(table.groups["samples"][["material", "sample"]].to_numpy().ravel())
    foreign = [f'"{name}"' for name in names if isinstance(name, str) and not name.isascii()]
    return [GUESSED_ENCODING(encoding=encoding, names=", ".join(foreign[:3]))] if foreign else []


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
) -> tuple[list[_Reading], list[Notice]]:
    """The tables that were read, and a notice for each of the others."""
    finder = HeaderFinder(options.mapping)
    with faults_at(name):
        tables = find_tables(name, data, finder, options, book)
    sheets: dict[Sheet, int] = {}
    seen: set[str] = set()
    notices, unclear = [], []
    for table in tables:
        try:
            sheet = _open_sheet(name, table, finder, options)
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
        skip_statistics(sheet)
    if unclear:
        raise UnclearHeadersError(
            *(notice for error in unclear for notice in error.notices),
            suggestions={k: v for error in unclear for k, v in error.suggestions.items()},
        )
    if not sheets:
        is_scan = is_pdf(data) and not any(table.grid.cells.filled.any() for table in tables)
        problem = NO_TEXT() if is_scan else NO_TABLE()
        raise NoTableError(problem.at(name), suggestions=dict.fromkeys(_wordiest_row(tables), ""))
    notices += [notice for sheet in sheets if not sheet.is_data.any() for notice in sheet.notices]
    sheets = {sheet: document for sheet, document in sheets.items() if sheet.is_data.any()}
    readings = _read_sheets(sheets) if sheets else []
    if not any(sheet.is_data.any() for sheet in sheets):
        raise RefusedError(f"{name}: the table has headers but no values. Fill in its rows.")
    return readings, notices


def _wordiest_row(tables: list[FoundTable]) -> list[str]:
    """The likeliest headers, for want of any known one to find them by."""
    rows = (row for table in tables for row in table.grid.cells.texts[:5].tolist())
    worded = ([cell for cell in row if any(map(str.isalpha, cell))] for row in rows)
    return max([[], *worded], key=len)[:_MOST_HEADERS_OFFERED]


def _open_sheet(
    name: str, table: FoundTable, finder: HeaderFinder, options: TableOptions
) -> Sheet | None:
    """With its columns settled and its rows of data found. None if it is no table of ours."""
    if (layout := table.layout) is None:
        return None
    columns = TableColumns(layout, finder)
    join_side_columns(columns)
    is_note = find_notes(name, layout, columns, finder)
    hints = TitleHints.read(*note_texts(layout, columns, is_note))
    hints = hints.or_else(TitleHints.read(*table.wider_titles))
    settle_columns(name, layout, columns, hints, options)
    if not columns.numeric():
        sample = columns.first("sample")
        if not sample or sample.guessed or not columns.named("material", "sampled_at", "source"):
            return None
    sheet = Sheet(name, layout, columns, hints, options, layout.body.filled.any(axis=1) & ~is_note)
    sheet.notice("notes and repeated headers were left out", is_note)
    if not columns.numeric():
        sheet.notice("no column of measurements was found, so only the samples were read")
    if sum(sum(map(is_value, title.split("\t"))) > 2 for title in layout.titles) > 1:
        sheet.notices.append(sheet.about(UNUSED_ROWS()))
    return sheet


def _read_sheets(documents: dict[Sheet, int]) -> list[_Reading]:
    sheets, readings = list(documents), []
    sole_sample: dict[int, str | None] = {}
    for sheet, document in documents.items():
        sheet.name_prefix = f"{sheet.layout.sheet} " if len(sheets) > 1 else ""
        sheet.follows_table = document in sole_sample
        sheet.sample_above = sole_sample.get(document)
        readings.append(_read_sheet(sheet))
        named = set(readings[-1].identity.sample.tolist()) - {None} if len(sheets) > 1 else set()
        sole_sample[document] = named.pop() if len(named) == 1 else None
    samples = read_samples(sheets, [reading.identity for reading in readings])
    for reading, frame in zip(readings, samples, strict=True):
        reading.groups["samples"] = frame
        own = reading.identity.source.copy()
        own[frame.index[own[frame.index] == frame["source"]]] = None
        for group in READING_GROUPS if own.any() else ():
            rows = reading.groups[group].index
            reading.groups[group] = reading.groups[group].assign(
                source=pd.Series(own[rows], rows, object)
            )
        reading.sheet.spread_recipe_faults()
    return readings


def _read_sheet(sheet: Sheet) -> _Reading:
    check_row_lengths(sheet)
    sheet.decimal_mark = find_decimal_mark(sheet)
    numbers = {column: read_numbers(sheet, column) for column in sheet.columns.numeric()}
    is_recipe = recipe_rows(sheet)
    identity = read_identity(sheet, numbers, is_recipe)
    recipes, blends = read_recipes(sheet, numbers, identity, is_recipe)
    groups = {
        "ash": read_ash(sheet, numbers, identity),
        "fuel": read_fuel(sheet, numbers, identity),
        "melting": read_melting(sheet, numbers, identity, blends),
        "viscosity": read_viscosity(sheet, numbers, identity, blends),
        "critical": read_critical(sheet, numbers, identity),
        "recipes": recipes,
    }
    # A viscosity table repeats a slag's melting points on the row of each of its points.
    points = groups["viscosity"]
    for group in ("melting", "critical") if len(points) else ():
        tests = groups[group]
        groups[group] = tests[~(tests.duplicated() & tests.index.isin(points.index))]
    check_believable(sheet, groups)
    return _Reading(sheet, identity, {g: _checked(sheet, g, f) for g, f in groups.items()})


def _checked(sheet: Sheet, group: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Refuse the rows that the validator does, and give the others its suspicions."""
    sheet.spread_recipe_faults()
    # A recipe that lacks a faulty row would not total 100.
    records = frame[~sheet.bad[frame.index]] if group == "recipes" else frame
    for broken in validate.violations(group, records):
        _refuse(sheet, records, broken)
    if group not in READING_GROUPS:
        return frame
    found = validate.suspicions(group, frame)
    if sheet.columns.first("review"):
        review = sheet.names("review")[frame.index]
        found[(review == SUSPECT) & pd.isna(found)] = "It was exported as suspect."
        found[review == CONFIRMED] = None
    return frame.assign(suspicion=pd.Series(found, frame.index, object))


def _refuse(sheet: Sheet, records: pd.DataFrame, broken: validate.Violation) -> None:
    """Under the header that gave the value, where several atmospheres or bases have one each."""
    left = broken.rows.copy()
    for column in [*sheet.columns.named(broken.column or ""), None]:
        own = left.copy()
        for name, stated in (("atmosphere", "atmosphere"), ("moisture_basis", "basis")):
            if column and name in records and (condition := getattr(column.used, stated)):
                own &= (records[name] == condition).to_numpy()
        places = dict(zip(records.index[own], np.flatnonzero(own).tolist(), strict=True))
        rows = np.isin(np.arange(len(sheet)), list(places))
        sheet.refuse(rows, column, lambda index: broken.notice(places[index]))  # noqa: B023
        left &= ~own


def _table(readings: list[_Reading], notices: list[Notice]) -> Table:
    sheets = [reading.sheet for reading in readings]
    groups = {
        group: join_tables(group, [_good_rows(r.sheet, r.groups[group]) for r in readings])
        for group in COLUMNS
    }
    return Table(
        groups,
        [
            column.reading(sheet.layout.sheet)
            for sheet in sheets
            for column in sheet.columns.all
            if column.meaning
            or column.cells.filled.any()
            or column.header not in ("", *sheet.layout.titles)
        ]
        + [
            ColumnReading(sheet.layout.sheet, header, None, "not a known column")
            for sheet in sheets
            for header in sheet.layout.unused
        ],
        [fault for sheet in sheets for fault in sorted(sheet.faults, key=lambda f: f.row or 0)],
        [*(notice for sheet in sheets for notice in sheet.notices), *notices],
    )


def _good_rows(sheet: Sheet, frame: pd.DataFrame) -> pd.DataFrame:
    is_good = (sheet.is_data & ~sheet.bad)[frame.index]
    if not is_good.all():
        frame = frame[is_good]
    name = pd.Series(np.full(len(frame), sheet.layout.sheet, dtype=object), frame.index, object)
    return frame.assign(sheet=name, row=sheet.layout.rows[frame.index])
