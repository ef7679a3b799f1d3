"""One cell's text to a number and its mark."""

import math
import re
import unicodedata

import numpy as np

from app.arrays import Floats
from app.intake.names import SPREADSHEET_ERROR
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import Meaning, key_of
from app.intake.tables.sheet import UnreadableError, quoted

MARKS = ("", "<", "n.d.", ">")
PLAIN, BELOW, NOT_DETECTED, ABOVE = range(4)

_MISSING = re.compile(
    r"pending|tbd|insufficient(?: sample)?|not (?:available|reported|requested)"
    r"|:?[-–—]*:?|[/?.]|n\.? ?/?[abm]\.?|nan|null|none"
    r"|not (?:measured|analy[sz]ed|determined|tested)"
    r"|未测|未检测"
)
_NOT_DETECTED = re.compile(
    r"n\.? ?/?d\.?|not detected|b\.?d\.?(?:l\.?)?|bld|n\.? ?n\.?|tr\.?|traces?"
    r"|(?:<|below) ?(?:lo[dqr]|ll?d|m?dl|rl|d\.l\.?|nwg|bg|detection(?: limit)?)"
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
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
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


def with_plain_decimal(text: str, decimal_mark: str | None) -> str:
    """Rewrite a number such as 1,234 so that it needs no other cell to settle its meaning."""
    found = re.fullmatch(rf"([<>]? ?)({AMBIGUOUS.pattern})(\D*)", text)
    if found is None or decimal_mark is None:
        return text
    before, digits, mark, after = found.groups()
    return before + (f"{digits}0" if mark == decimal_mark else digits.replace(mark, "")) + after


def is_placeholder(text: str) -> bool:
    text = text.casefold().strip()
    return bool(_MISSING.fullmatch(text) or _NOT_DETECTED.fullmatch(text))


def to_stored(values: Floats, meaning: Meaning, unit: units.Unit | None = None) -> Floats:
    with np.errstate(over="ignore"):
        if meaning.log_base:
            values = meaning.log_base**values
        unit = unit or meaning.unit
        return unit.to_stored(values) if unit else values


def read_cell(text: str, meaning: Meaning, decimal_mark: str | None) -> tuple[float, int, bool]:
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
    if meaning.quantity.dimension is units.PRICE:
        # As accountants write the fee for taking a waste.
        plain = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", plain)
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
    return (float(to_stored(np.array(value), meaning, unit)) if unit else value), mark, bool(unit)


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
    if found := AMBIGUOUS.fullmatch(digits):
        readings = {mark: digits.replace(found[1], "." * (mark == found[1])) for mark in ".,"}
        low, high = meaning.possible
        possible = (
            [
                reading
                for reading in readings.values()
                if low <= to_stored(np.array(float(reading)), meaning, unit) <= high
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
