"""Reads a lab's table, as a file or as the rows of a form, into checked records."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.arrays import Floats, Names
from app.ash.composition import Ashes
from app.errors import RefusedError
from app.intake import size_limits, validate
from app.intake.formats.encoding import decode
from app.intake.formats.grid import Cells, Grid
from app.intake.formats.xlsx import is_workbook, read_workbook
from app.intake.records import COLUMNS, CONFIRMED, READING_GROUPS, SUSPECT, Table
from app.intake.tables.columns.column import Columns
from app.intake.tables.columns.did_you_mean import UnclearHeadersError
from app.intake.tables.columns.qualifiers import join_side_columns
from app.intake.tables.columns.resolve import settle_columns
from app.intake.tables.data_rows import (
    check_row_lengths,
    find_notes,
    note_texts,
    skip_last_mean,
    skip_summaries,
)
from app.intake.tables.headers.title_hints import Hints
from app.intake.tables.layout.delimited import read_delimited
from app.intake.tables.layout.header_row import HeaderFinder
from app.intake.tables.layout.long import from_long_form
from app.intake.tables.layout.matrix import from_matrix
from app.intake.tables.layout.wide import Layout, lay_out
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
from app.intake.tables.values.numbers import find_decimal_mark, read_numbers
from app.vocabulary import OXIDES

__all__ = ["UnclearHeadersError", "read_liquidus", "read_table", "rejected_rows"]

_NO_TABLE = (
    "no table was found. It needs a row of headers such as sample, SiO2, it_c or viscosity_pa_s."
    " An ash analysis is read from oxides, not elements. Name other headers with"
    ' --map "HEADER=COLUMN".'
)


@dataclass(frozen=True)
class _Reading:
    sheet: Sheet
    identity: Identity
    groups: dict[str, pd.DataFrame]
    """Faulty rows included, indexed by their place in the sheet."""


def read_table(name: str, data: bytes, options: TableOptions) -> Table:
    """Read a CSV, TSV or xlsx file. A fault of the whole file raises RefusedError."""
    return _table(*_read_file(name, data, options))


def rejected_rows(name: str, data: bytes, options: TableOptions, table: Table) -> bytes:
    """The rows that `table.faults` names, as a CSV file that imports once they are corrected.

    The faults may be the store's as well as the reader's.
    """
    if not table.faults:
        return b""
    readings, _ = _read_file(name, data, options)
    sheets = [reading.sheet for reading in readings]
    from_store = set(table.faults).difference(*(sheet.faults for sheet in sheets))
    for sheet in sheets:
        rows = [fault.row for fault in from_store if fault.sheet == sheet.layout.sheet]
        sheet.bad |= sheet.is_data & np.isin(sheet.layout.rows, list(filter(None, rows)))
        sheet.spread_recipe_faults()
    return bad_rows_csv(sheets)


def read_liquidus(data: bytes) -> tuple[Ashes, Floats, Names]:
    """The melts, liquidus_c and source of a table of liquidus temperatures."""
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
        Ashes.from_reported(melts[list(OXIDES)].to_numpy(float)),
        melts["temperature_c"].to_numpy(float),
        melts["source"].fillna("").to_numpy(str),
    )


def _read_file(name: str, data: bytes, options: TableOptions) -> tuple[list[_Reading], list[str]]:
    """The sheets that hold a table, and a notice for each of the others."""
    finder = HeaderFinder(options.mapping)
    sheets, notices, unclear = [], [], []
    for grid, layout in _layouts(name, data, finder, options):
        try:
            sheet = _open_sheet(name, layout, finder, options) if layout else None
        except UnclearHeadersError as error:
            unclear.append(error)
            continue
        if sheet is not None:
            sheets.append(sheet)
        elif grid.cells.filled.any():
            notices.append(f'{name}, sheet "{grid.sheet}": not used, as it has no known headers.')
    if unclear:
        raise UnclearHeadersError(
            *(fault for error in unclear for fault in error.faults),
            suggestions={k: v for error in unclear for k, v in error.suggestions.items()},
        )
    if not sheets:
        raise RefusedError(f"{name}: {_NO_TABLE}")
    sheets = [sheet for sheet in sheets if sheet.is_data.any()]
    if len(sheets) > 1:
        for sheet in sheets:
            sheet.name_prefix = f"{sheet.layout.sheet} "
    readings = _read_sheets(sheets) if sheets else []
    if not any(sheet.is_data.any() for sheet in sheets):
        raise RefusedError(f"{name}: the table has headers but no values. Fill in its rows.")
    return readings, notices


def _layouts(
    name: str, data: bytes, finder: HeaderFinder, options: TableOptions
) -> Iterator[tuple[Grid, Layout | None]]:
    try:
        size_limits.check_file_size(data)
        if is_workbook(data):
            grids = [
                Grid(title, Cells.of_rows(rows, len(rows[0])))
                for title, rows in read_workbook(data).items()
                if rows
            ]
        elif (text := decode(data, options.encoding)) and not text.isspace():
            grids = [read_delimited(text, finder, options.decimal)]
        else:
            raise RefusedError("The file is empty. Export it again.")
        yield from [
            (
                grid,
                from_long_form(grid, finder) or from_matrix(grid, finder) or lay_out(grid, finder),
            )
            for grid in grids
        ]
    except RefusedError as error:
        raise RefusedError(*(f"{name}: {fault}" for fault in error.faults)) from None


def _open_sheet(
    name: str, layout: Layout, finder: HeaderFinder, options: TableOptions
) -> Sheet | None:
    """With its columns settled and its rows of data found. None if it is no table of ours."""
    columns = Columns(layout, finder)
    join_side_columns(columns)
    is_note = find_notes(name, layout, columns, finder)
    hints = Hints.read(*note_texts(layout, columns, is_note))
    settle_columns(name, layout, columns, hints, options)
    if not columns.numeric():
        sample = columns.first("sample")
        if not sample or sample.guessed or not columns.named("material", "sampled_at", "source"):
            return None
    sheet = Sheet(name, layout, columns, hints, options, layout.body.filled.any(axis=1) & ~is_note)
    sheet.notice("notes and repeated headers were left out", is_note)
    if not columns.numeric():
        sheet.notice("no column of measurements was found, so only the samples were read")
    skip_summaries(sheet)
    return sheet


def _read_sheets(sheets: list[Sheet]) -> list[_Reading]:
    readings = [_read_sheet(sheet) for sheet in sheets]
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
    skip_last_mean(sheet, numbers)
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


def _table(readings: list[_Reading], notices: list[str]) -> Table:
    sheets = [reading.sheet for reading in readings]
    groups = {
        group: _once(group, [_good_rows(r.sheet, r.groups[group]) for r in readings])
        for group in COLUMNS
    }
    return Table(
        groups,
        [
            column.reading(sheet.layout.sheet)
            for sheet in sheets
            for column in sheet.columns.all
            if column.meaning or column.header or column.cells.filled.any()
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


def _once(group: str, frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Join the sheets. A repeated analysis is one record; a repeated test is a replicate."""
    frame = frames[0] if len(frames) == 1 else pd.concat(frames)
    if group == "samples":
        frame = frame[~frame["sample"].duplicated()]
    elif group in ("ash", "fuel") and not frame["sample"].is_unique:
        frame = frame[~frame.duplicated(list(COLUMNS[group]))]
    elif group == "viscosity":
        is_request = frame["viscosity_pa_s"].isna()
        if is_request.any():
            frame = frame[~(is_request & frame.duplicated(list(COLUMNS[group])))]
    return frame.reset_index(drop=True)
