"""Turn the rows of opened tables into checked records."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.intake import validate
from app.intake.records import (
    COLUMNS,
    CONFIRMED,
    READING_GROUPS,
    SUSPECT,
    ColumnReading,
    Table,
    joined,
)
from app.intake.tables.believable import check_believable
from app.intake.tables.data_rows import (
    check_row_lengths,
)
from app.intake.tables.joining import join_tables
from app.intake.tables.rows.ash import read_ash
from app.intake.tables.rows.fuel import read_fuel
from app.intake.tables.rows.identity import Identity, read_identity
from app.intake.tables.rows.melting import read_critical, read_melting
from app.intake.tables.rows.recipes import read_recipes, recipe_rows
from app.intake.tables.rows.samples import read_samples
from app.intake.tables.rows.viscosity import read_viscosity
from app.intake.tables.sheet import Sheet
from app.intake.tables.values.numbers import find_decimal_mark, read_numbers
from app.notices import Notice


@dataclass(frozen=True)
class SheetRecords:
    sheet: Sheet
    identity: Identity
    groups: dict[str, pd.DataFrame]
    """Faulty rows included, indexed by their place in the sheet."""


def read_sheets(documents: dict[Sheet, int]) -> list[SheetRecords]:
    """Read the tables, each given with the number of the sheet or PDF that it is in."""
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
        for group in reading.groups.keys() & READING_GROUPS if own.any() else ():
            rows = reading.groups[group].index
            reading.groups[group] = reading.groups[group].assign(
                source=pd.Series(own[rows], rows, object)
            )
        reading.sheet.spread_recipe_faults()
    return readings


def _read_sheet(sheet: Sheet) -> SheetRecords:
    check_row_lengths(sheet)
    sheet.decimal_mark = find_decimal_mark(sheet)
    numbers = {column: read_numbers(sheet, column) for column in sheet.columns.numeric()}
    is_recipe = recipe_rows(sheet)
    identity = read_identity(sheet, numbers, is_recipe)
    groups, blends = {}, np.full(len(sheet), None)
    present = {column.used.quantity.group for column in sheet.columns.used()}
    if "recipes" in present:
        groups["recipes"], blends = read_recipes(sheet, numbers, identity, is_recipe)
    if "ash" in present:
        groups["ash"] = read_ash(sheet, numbers, identity)
    if "fuel" in present:
        groups["fuel"] = read_fuel(sheet, numbers, identity)
    if "melting" in present or sheet.options.for_prediction:
        groups["melting"] = read_melting(sheet, numbers, identity, blends)
    if sheet.columns.first("tcv_c"):
        groups["critical"] = read_critical(sheet, numbers, identity)
    if "viscosity" in present:
        points = groups["viscosity"] = read_viscosity(sheet, numbers, identity, blends)
        # A viscosity table repeats a slag's melting points on the row of each of its points.
        for group in groups.keys() & {"melting", "critical"}:
            tests = groups[group]
            groups[group] = tests[~(tests.duplicated() & tests.index.isin(points.index))]
    check_believable(sheet, groups)
    return SheetRecords(
        sheet, identity, {g: _checked(sheet, g, groups[g]) for g in COLUMNS if g in groups}
    )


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


def as_table(readings: list[SheetRecords], notices: list[Notice]) -> Table:
    """Return the good rows of all the tables, with how they were read."""
    sheets = [reading.sheet for reading in readings]
    groups = {}
    for group in COLUMNS:
        frames = [_good_rows(r.sheet, r.groups[group]) for r in readings if group in r.groups]
        groups[group] = join_tables(group, frames or [_good_rows(sheets[0], joined(group, []))])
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
