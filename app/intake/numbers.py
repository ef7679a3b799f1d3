"""Cells to numbers in the stored unit, with their marks."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats, Ints
from app.intake import units
from app.intake.columns import Column
from app.intake.frames import json_objects
from app.intake.grid import Objects
from app.intake.headers import Meaning, key_of
from app.intake.names import SPREADSHEET_ERROR
from app.intake.sheet import Sheet, UnreadableError, quoted

MARKS = ("", "<", "n.d.", ">")
PLAIN, BELOW, NOT_DETECTED, ABOVE = range(4)

_MISSING = re.compile(
    r":?[-–—]*:?|[/?.]|n\.? ?/?[am]\.?|nan|null|none|not (?:measured|analy[sz]ed|determined|tested)"
    r"|未测|未检测"
)
_NOT_DETECTED = re.compile(
    r"n\.? ?/?d\.?|not detected|b\.?d\.?(?:l\.?)?|< ?(?:lod|loq|lld|dl|mdl|d\.l\.)|tr\.?|traces?"
    r"|nil|未检出"
)
_PARTS = re.compile(
    r"(?P<before>[<>]=?|[≤≥+]|above|over|below)? ?[$€£¥]?(?P<sign>-)? ?[$€£¥]? ?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ '’](?=\d{3}(?!\d)))*)"
    r"(?:e(?P<power>[+-]?\d{1,3})| ?[x×] ?10\^(?P<times>[+-]?\d{1,2}))?"
    r"(?: ?(?:±|\+/-) ?[\d.,]+)? ?(?P<plus>\+)? ?(?P<unit>[^\d+]*)(?P<last>\+)?",
    re.ASCII,
)
_UNAMBIGUOUS = re.compile(r"\d+(?:[.,](?:\d\d?|\d{4,}))?|0[.,]\d+", re.ASCII)
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_SHOWS_DECIMAL = {
    mark: re.compile(
        rf"\d[{mark}](?:\d\d?|\d{{4,}})(?![\d.,])"  # 1.5 or 1.2345
        rf"|(?<![\d.,])0[{mark}]\d"  # 0.125
        rf"|\d[{other}]\d{{3}}[{mark}]\d"  # 1,234.567
    )
    for mark, other in (".,", ",.")
}
# Of these, "n.d." can only mean "not determined".
_NEVER_ABSENT = (
    "moisture_pct",
    "ash_pct",
    "volatile_pct",
    "carbon_pct",
    "hydrogen_pct",
    "oxygen_pct",
    "fixed_carbon_pct",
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


def with_plain_decimal(text: str, decimal_mark: str | None) -> str:
    """Rewrite a number such as 1,234 so that it needs no other cell to settle its meaning."""
    found = re.fullmatch(rf"([<>]? ?)({_AMBIGUOUS.pattern})(\D*)", text)
    if found is None or decimal_mark is None:
        return text
    before, digits, mark, after = found.groups()
    return before + (f"{digits}0" if mark == decimal_mark else digits.replace(mark, "")) + after


def is_placeholder(text: str) -> bool:
    text = text.casefold().strip()
    return bool(_MISSING.fullmatch(text) or _NOT_DETECTED.fullmatch(text))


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
        grouping = {found[1] for cell in cells if (found := _AMBIGUOUS.fullmatch(cell))}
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
        read = partial(_read_cell, meaning=meaning, decimal_mark=sheet.decimal_mark)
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

    values = np.where(converted, values, _to_stored(values, meaning))
    if dimension is units.COOLING_RATE:
        values = np.abs(values)
    low, high = dimension.possible
    impossible = (values < low) | (values > high)
    sheet.refuse(impossible, column, lambda i: _impossible(cells[i : i + 1].as_text()[0], meaning))
    values[impossible] = np.nan
    return Numbers(values + 0.0, marks, meaning.states_unit or bool(converted.any()))


def _to_stored(values: Floats, meaning: Meaning, unit: units.Unit | None = None) -> Floats:
    with np.errstate(over="ignore"):
        if meaning.log_base:
            values = meaning.log_base**values
        unit = unit or meaning.unit
        return unit.to_stored(values) if unit else values


def _impossible(text: str, meaning: Meaning) -> str:
    dimension = meaning.quantity.dimension
    assert dimension is not None
    if text.lstrip().startswith(("-", "−")) and dimension is units.PERCENT:
        return f"{quoted(text)} is negative. Correct it; for a value below detection, write n.d."
    low, high = dimension.possible
    return (
        f"{quoted(text)} is outside the possible {low:g} to {high:g} {dimension.stored.name}."
        " Correct it, or state its unit in the header."
    )


def _read_cell(text: str, meaning: Meaning, decimal_mark: str | None) -> tuple[float, int, bool]:
    """The value, its mark, and whether the cell had a unit, from which it is already converted."""
    if _UNAMBIGUOUS.fullmatch(text):
        return float(text.replace(",", ".")), PLAIN, False
    # NFKC would make 10³ into 103.
    plain = "" if re.search(r"\d[⁰¹²³⁴-⁹⁻½¼¾]", text) else unicodedata.normalize("NFKC", text)
    if not plain:
        raise UnreadableError(f"{quoted(text)} is not a plain number. Write it like 1200 or 1.2e3.")
    plain = " ".join(plain.casefold().replace("−", "-").replace("\u200b", "").split())
    if _MISSING.fullmatch(plain):
        return math.nan, PLAIN, False
    is_content = meaning.quantity.dimension is units.PERCENT and meaning.name != "share_pct"
    if _NOT_DETECTED.fullmatch(plain):
        if is_content and meaning.name not in _NEVER_ABSENT:
            return 0.0, NOT_DETECTED, False
        if plain.startswith("n"):
            return math.nan, PLAIN, False
    parts = _PARTS.fullmatch(plain) if len(plain) < 60 else None
    if parts is None:
        raise _not_a_number(text)
    unit = _cell_unit(parts["unit"], text, meaning)
    mark = _mark(parts, meaning)
    if (mark == BELOW and not is_content) or (
        mark == ABOVE and meaning.quantity.group != "melting"
    ):
        raise UnreadableError(
            f"{quoted(text)} is only a bound, which this column cannot hold. Give the reading,"
            " or leave the cell empty."
        )
    digits = _plain_digits(parts["digits"], text, meaning, unit, decimal_mark)
    value = float(f"{parts['sign'] or ''}{digits}e{parts['power'] or parts['times'] or 0}")
    return (float(_to_stored(np.array(value), meaning, unit)) if unit else value), mark, bool(unit)


def _not_a_number(text: str) -> UnreadableError:
    if SPREADSHEET_ERROR.fullmatch(text.strip()):
        advice = "is a spreadsheet error. Repair the formula, or leave the cell empty."
    elif text.startswith("="):
        advice = "is a formula with no result. Open the file in a spreadsheet and save it again."
    elif re.fullmatch(r"[\d.,]*\d[\d.,oO]*", text) and "o" in text.casefold():
        advice = "has a letter O. Type a zero."
    else:
        advice = "is not a number. Correct it, or leave the cell empty."
    return UnreadableError(f"{quoted(text)} {advice}")


def _cell_unit(written: str, text: str, meaning: Meaning) -> units.Unit | None:
    dimension = meaning.quantity.dimension
    assert dimension is not None
    if dimension is units.PRICE:
        written = re.sub(r"[$€£¥元]|eur|usd|gbp|cny", "", written)
    if written.strip() in ("", "°"):
        return None
    if key_of(written) not in dimension.units:
        raise _not_a_number(text)
    return dimension.units[key_of(written)]


def _mark(parts: re.Match[str], meaning: Meaning) -> int:
    before = parts["before"] or ""
    if before.startswith(("<", "≤", "below")):
        return BELOW
    # Coal labs write a point beyond the furnace's range as +1500 or 2700+.
    if before == "+" and meaning.quantity.group != "melting":
        return PLAIN
    return ABOVE if before or parts["plus"] or parts["last"] else PLAIN


def _plain_digits(
    digits: str, text: str, meaning: Meaning, unit: units.Unit | None, decimal_mark: str | None
) -> str:
    """Without thousands separators, and with a decimal point."""
    if found := _AMBIGUOUS.fullmatch(digits):
        readings = {mark: digits.replace(found[1], "." * (mark == found[1])) for mark in ".,"}
        assert meaning.quantity.dimension is not None
        low, high = meaning.quantity.dimension.possible
        possible = (
            [
                reading
                for reading in readings.values()
                if low <= _to_stored(np.array(float(reading)), meaning, unit) <= high
            ]
            if decimal_mark is None
            else [readings[decimal_mark]]
        )
        if len(possible) > 1:
            raise UnreadableError(
                f"{quoted(text)} could be {' or '.join(sorted(possible))}."
                ' Say which mark is the decimal one, with --decimal "." or --decimal ",".'
            )
        return (possible or [readings[found[1]]])[0]
    for mark, grouping in ((".", ", '’"), (",", ". '’")):
        if re.fullmatch(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{mark}]\d*)?", digits):
            return re.sub(f"[{grouping}]", "", digits).replace(mark, ".")
    raise _not_a_number(text)
