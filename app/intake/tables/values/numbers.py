"""A column to numbers in the stored unit, with their marks."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats, Ints
from app.intake.formats.grid import Objects
from app.intake.formats.numbers import AMBIGUOUS, decimal_marks_shown
from app.intake.records import json_objects
from app.intake.tables.advice import MAP, UnclearHeadersError
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import Meaning
from app.intake.tables.sheet import Sheet, UnreadableError, quoted
from app.intake.tables.values.cells import BELOW, MARKS, NOT_DETECTED, PLAIN, read_cell, to_stored
from app.notices import Message

# XRF's fit of a line that is not there may come out a little below zero.
_LOWEST_XRF_READING_PCT = -0.5
_USUAL = {units.HEATING_VALUE: 22.0, units.PERCENT: 1.0}

NO_UNIT = Message(
    "likely_unit",
    "values such as {value:g} cannot be in {stored}, and the header states no unit. They are"
    " probably in {likely}. Add the unit to the header, or {how}{others}.",
)


@dataclass(frozen=True)
class Numbers:
    values: Floats
    marks: Ints
    """Indices into `MARKS`."""
    states_unit: bool = False

    @property
    def given(self) -> Bools:
        return ~np.isnan(self.values)

    def or_else(self, other: "Numbers") -> "Numbers":
        """Return these numbers, with the others in their gaps."""
        return Numbers(
            np.where(self.given, self.values, other.values),
            np.where(self.given, self.marks, other.marks),
            self.states_unit or other.states_unit,
        )

    def scaled(self, factor: float | Floats) -> "Numbers":
        """Return the numbers times a factor."""
        return Numbers(units.tidy(self.values * factor), self.marks, self.states_unit)

    def plus(self, other: "Numbers") -> "Numbers":
        """Return the sum where both are readings, and else the one that is."""
        is_read = [part.given & (part.marks == PLAIN) for part in (self, other)]
        total = units.tidy(self.values + other.values * is_read[1])
        both = Numbers(total, self.marks, self.states_unit).only(is_read[0])
        return both.or_else(other.only(is_read[1])).or_else(self).or_else(other)

    def only(self, rows: Bools) -> "Numbers":
        """Return the numbers in these rows, and gaps in the others."""
        return Numbers(np.where(rows, self.values, np.nan), self.marks * rows, self.states_unit)


def no_numbers(count: int) -> Numbers:
    """Return a column of gaps."""
    return Numbers(np.full(count, np.nan), np.zeros(count, np.intp))


def any_given(count: int, parts: Iterable[Numbers]) -> Bools:
    """Return the rows in which any of the parts has a number."""
    return np.logical_or.reduce([np.zeros(count, bool), *(part.given for part in parts)])


def total_of(count: int, parts: Iterable[Numbers]) -> Floats:
    """Return each row's sum. A value below its detection limit adds nothing."""
    total = np.zeros(count)
    for part in parts:
        np.add(total, part.values, out=total, where=part.given & (part.marks != BELOW))
    return total


def mark_texts(count: int, found: Mapping[str, Numbers]) -> Objects | None:
    """Return each row's marks, as JSON text."""
    signs = np.array(MARKS, dtype=object)
    marked = {
        name: (part.marks != PLAIN, signs[part.marks])
        for name, part in found.items()
        if part.marks.any()
    }
    return json_objects(count, marked) if marked else None


def find_decimal_mark(sheet: Sheet) -> str | None:
    """Return the mark that the table's own numbers show, if they show one only."""
    if sheet.options.decimal:
        return sheet.options.decimal
    columns = sheet.columns.numeric()
    text = "\n".join("\n".join(c.cells.texts[c.cells.has_text & sheet.is_data]) for c in columns)
    shown = decimal_marks_shown([text])
    if not shown:
        # No temperature is 1.150, so its mark separates thousands.
        hot = [c for c in columns if c.used.quantity.dimension is units.TEMPERATURE]
        cells = {cell for c in hot for cell in c.cells.texts[c.cells.has_text]}
        grouping = {found[1] for cell in cells if (found := AMBIGUOUS.fullmatch(cell))}
        shown = [",."[mark == ","] for mark in grouping]
    if not shown and sheet.layout.separator != ";" and "," not in text:
        return "."
    return shown[0] if len(shown) == 1 else None


def read_numbers(sheet: Sheet, column: TableColumn) -> Numbers:
    """Read a column. Cells that are faulty or impossible are refused, and give NaN."""
    meaning, cells = column.used, column.cells
    dimension = meaning.quantity.dimension
    assert dimension is not None
    values = np.where(sheet.is_data, cells.numbers, np.nan)
    marks = np.zeros(len(sheet), np.intp)
    converted = np.zeros(len(sheet), bool)
    rows = np.flatnonzero(cells.has_text & sheet.is_data)
    if len(rows):
        codes, distinct = pd.factorize(cells.texts[rows])
        read = partial(read_cell, meaning=meaning, decimal_mark=sheet.decimal_mark)
        found, problems = [], np.full(len(distinct), None)
        for code, text in enumerate(distinct.tolist()):
            try:
                found.append(read(text))
            except UnreadableError as error:
                found.append((math.nan, PLAIN, False))
                problems[code] = error.args[0]
        values[rows], marks[rows], converted[rows] = np.array(found)[codes].T
        problem_of = np.full(len(sheet), None)
        problem_of[rows] = problems[codes]
        sheet.refuse(problem_of.astype(bool), column, lambda i: problem_of[i])

    values = np.where(converted, values, to_stored(values, meaning))
    if dimension is units.COOLING_RATE:
        values = np.abs(values)
    low, high = meaning.possible
    if meaning.quantity.group == "ash" and not low:
        is_noise = (values < 0) & (values >= _LOWEST_XRF_READING_PCT)
        values[is_noise], marks[is_noise] = 0, NOT_DETECTED
        sheet.notice("small negative readings were read as not detected", is_noise, column)
    impossible = (values < low) | (values > high)
    if not meaning.states_unit and 2 * impossible.sum() > np.count_nonzero(~np.isnan(values)):
        _ask_for_unit(sheet, column, values[impossible])
    sheet.refuse(impossible, column, lambda i: _impossible(cells[i : i + 1].as_text()[0], meaning))
    values[impossible] = np.nan
    return Numbers(values + 0.0, marks, meaning.states_unit or bool(converted.any()))


def _ask_for_unit(sheet: Sheet, column: TableColumn, values: Floats) -> None:
    """One question for a column whose values all fit another unit, not a fault for each row."""
    meaning, value = column.used, float(np.median(values))
    dimension = meaning.quantity.dimension
    # One content over 100% is more likely a slip of the hand.
    if dimension not in _USUAL or value < 0 or (dimension is units.PERCENT and len(values) < 2):
        return
    fitting = [
        unit
        for unit in dict.fromkeys(dimension.units.values())
        if unit.to_stored(values).max() <= meaning.possible[1]
    ]
    if not fitting:
        return
    likely, *others = sorted(
        fitting, key=lambda u: abs(math.log(value * u.scale / _USUAL[dimension]))
    )
    suggestion = replace(meaning, unit=likely).spelling()
    problem = NO_UNIT(
        value=values[0],
        stored=dimension.stored.name,
        likely=likely.name,
        how=MAP(header=column.header, column=suggestion),
        others=f", with {' or '.join(f'({u.name})' for u in others)} if need be" if others else "",
    )
    raise UnclearHeadersError(sheet.about(problem, column), suggestions={column.header: suggestion})


def _impossible(text: str, meaning: Meaning) -> str:
    dimension = meaning.quantity.dimension
    assert dimension is not None
    low, high = meaning.possible
    if text.lstrip().startswith(("-", "−")) and dimension is units.PERCENT and not low:
        return f"{quoted(text)} is negative. Correct it; for a value below detection, write n.d."
    return (
        f"{quoted(text)} is outside the possible {low:g} to {high:g} {dimension.stored.name}."
        " Correct it, or state its unit in the header."
    )
