"""A column to numbers in the stored unit, with their marks."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats, Ints
from app.intake.formats.grid import Objects
from app.intake.records import json_objects
from app.intake.tables.columns.column import Column
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import Meaning
from app.intake.tables.sheet import Sheet, UnreadableError, quoted
from app.intake.tables.values.cells import AMBIGUOUS, BELOW, MARKS, PLAIN, read_cell, to_stored

_SHOWS_DECIMAL = {
    mark: re.compile(
        rf"\d[{mark}](?:\d\d?|\d{{4,}})(?![\d.,])"  # 1.5 or 1.2345
        rf"|(?<![\d.,])0[{mark}]\d"  # 0.125
        rf"|\d[{other}]\d{{3}}[{mark}]\d"  # 1,234.567
    )
    for mark, other in (".,", ",.")
}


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
        return Numbers(
            np.where(self.given, self.values, other.values),
            np.where(self.given, self.marks, other.marks),
            self.states_unit or other.states_unit,
        )

    def scaled(self, factor: float) -> "Numbers":
        return Numbers(units.tidy(self.values * factor), self.marks, self.states_unit)

    def only(self, rows: Bools) -> "Numbers":
        return Numbers(np.where(rows, self.values, np.nan), self.marks * rows, self.states_unit)


def no_numbers(count: int) -> Numbers:
    return Numbers(np.full(count, np.nan), np.zeros(count, np.intp))


def any_given(count: int, parts: Iterable[Numbers]) -> Bools:
    return np.logical_or.reduce([np.zeros(count, bool), *(part.given for part in parts)])


def total_of(count: int, parts: Iterable[Numbers]) -> Floats:
    """A value below its detection limit adds nothing."""
    total = np.zeros(count)
    for part in parts:
        np.add(total, part.values, out=total, where=part.given & (part.marks != BELOW))
    return total


def mark_texts(count: int, found: Mapping[str, Numbers]) -> Objects | None:
    """Each row's marks, as JSON text."""
    signs = np.array(MARKS, dtype=object)
    marked = {
        name: (part.marks != PLAIN, signs[part.marks])
        for name, part in found.items()
        if part.marks.any()
    }
    return json_objects(count, marked) if marked else None


def find_decimal_mark(sheet: Sheet) -> str | None:
    """The mark that the table's own numbers show, if they show one only."""
    if sheet.options.decimal:
        return sheet.options.decimal
    columns = sheet.columns.numeric()
    text = "\n".join("\n".join(c.cells.texts[c.cells.has_text & sheet.is_data]) for c in columns)
    shown = [mark for mark in ".," if mark in text and _SHOWS_DECIMAL[mark].search(text)]
    if not shown:
        # No temperature is 1.150, so its mark separates thousands.
        hot = [c for c in columns if c.used.quantity.dimension is units.TEMPERATURE]
        cells = {cell for c in hot for cell in c.cells.texts[c.cells.has_text]}
        grouping = {found[1] for cell in cells if (found := AMBIGUOUS.fullmatch(cell))}
        shown = [",."[mark == ","] for mark in grouping]
    if not shown and sheet.layout.separator != ";" and "," not in text:
        return "."
    return shown[0] if len(shown) == 1 else None


def read_numbers(sheet: Sheet, column: Column) -> Numbers:
    """Cells that are faulty or impossible are refused, and give NaN."""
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
                problems[code] = str(error)
        values[rows], marks[rows], converted[rows] = np.array(found)[codes].T
        problem_of = np.full(len(sheet), None)
        problem_of[rows] = problems[codes]
        sheet.refuse(problem_of.astype(bool), column, lambda i: problem_of[i])

    values = np.where(converted, values, to_stored(values, meaning))
    if dimension is units.COOLING_RATE:
        values = np.abs(values)
    low, high = meaning.possible
    impossible = (values < low) | (values > high)
    sheet.refuse(impossible, column, lambda i: _impossible(cells[i : i + 1].as_text()[0], meaning))
    values[impossible] = np.nan
    return Numbers(values + 0.0, marks, meaning.states_unit or bool(converted.any()))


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
