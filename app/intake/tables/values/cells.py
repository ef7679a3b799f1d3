"""One cell's text to a number and its mark."""

import math
import re
import unicodedata

import numpy as np

from app.arrays import Floats
from app.intake.formats.numbers import AMBIGUOUS, DIGITS, read_number
from app.intake.names import SPREADSHEET_ERROR
from app.intake.tables.advice import DECIMAL_MARK
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import Meaning, key_of
from app.intake.tables.headers.spellings import WATER_NAMES
from app.intake.tables.sheet import UnreadableError, quoted
from app.intake.tables.values.placeholders import BELOW_LIMIT_FLAG, MISSING, UNDETECTED
from app.notices import Message

MARKS = ("", "<", "n.d.", ">")
PLAIN, BELOW, NOT_DETECTED, ABOVE = range(4)

_PARTS = re.compile(
    r"(?P<before>[<>]=?|[≤≥+]|above|over|below)? ?[$€£¥]?(?P<sign>-)? ?[$€£¥]? ?"
    rf"(?P<digits>{DIGITS})"
    r"(?:e(?P<power>[+-]?\d{1,3})| ?[x×] ?10\^(?P<times>[+-]?\d{1,2}))?"
    r"(?: ?(?:±|\+/-) ?[\d.,]+| ?\(±? ?[\d.,]+\))? ?(?P<plus>\+)? ?(?P<unit>[^\d+]*)(?P<last>\+)?",
    re.ASCII,
)
_UNAMBIGUOUS = re.compile(r"\d+(?:[.,](?:\d\d?|\d{4,}))?|0[.,]\d+", re.ASCII)
# "<LOD=0.35", "ND (<0.35)" and "<0.35 (LOD)" are all "<0.35".
_LIMIT = r"(?:lo[dqr]|ll?d|m?dl|n\.?d\.?)"
_AT_LIMIT = re.compile(
    rf"(?:< ?{_LIMIT} ?[=:(]? ?|{_LIMIT} ?\(?< ?|< ?(?=.*{_LIMIT}))"
    rf"([\d.,]+)\)?(?: ?\({_LIMIT}\))?"
)
# A LIMS writes U after a detection limit, and J after a reading that is little above it.
_FLAGGED = re.compile(
    rf"(?P<number>(?:< ?)?[\d.,]+(?:e-?\d)?) ?\(?(?:{BELOW_LIMIT_FLAG.pattern}|(?P<estimated>j))\)?"
)
_LEAST_HEATING_MJ_KG = 0.1
AMBIGUOUS_NUMBER = Message("ambiguous_number", "{text} could be {readings}. {how}")
# Of these, "n.d." can only mean "not determined".
_NEVER_ABSENT = (
    *WATER_NAMES,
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


def to_stored(values: Floats, meaning: Meaning, unit: units.Unit | None = None) -> Floats:
    """Convert to the stored unit, from `unit` or else from the column's."""
    with np.errstate(over="ignore"):
        if meaning.log_base:
            values = meaning.log_base**values
        unit = unit or meaning.unit
        return unit.to_stored(values) if unit else values


def read_cell(text: str, meaning: Meaning, decimal_mark: str | None) -> tuple[float, int, bool]:
    """Return the value, its mark, and whether it was converted from a unit in the cell."""
    if _UNAMBIGUOUS.fullmatch(text):
        return float(text.replace(",", ".")), PLAIN, False
    # NFKC would make 10³ into 103.
    plain = "" if re.search(r"\d[⁰¹²³⁴-⁹⁻½¼¾]", text) else unicodedata.normalize("NFKC", text)
    if not plain:
        raise UnreadableError(f"{quoted(text)} is not a plain number. Write it like 1200 or 1.2e3.")
    plain = " ".join(plain.casefold().replace("−", "-").replace("\u200b", "").split())
    if MISSING.fullmatch(plain):
        return math.nan, PLAIN, False
    is_content = meaning.quantity.dimension is units.PERCENT and meaning.name != "share_pct"
    if UNDETECTED.fullmatch(plain):
        if is_content and meaning.name not in _NEVER_ABSENT:
            return 0.0, NOT_DETECTED, False
        if plain.startswith("n"):
            return math.nan, PLAIN, False
    if meaning.quantity.dimension is units.PRICE:
        # As accountants write the fee for taking a waste.
        plain = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", plain)
    if limit := _AT_LIMIT.fullmatch(plain[:60]):
        plain = f"<{limit[1]}"
    elif flagged := _FLAGGED.fullmatch(plain[:60]) if is_content else None:
        plain = flagged["number"] if flagged["estimated"] else "<" + flagged["number"].lstrip("< ")
    parts = _PARTS.fullmatch(plain) if len(plain) < 60 else None
    if parts is None:
        raise _not_a_number(text)
    unit = _cell_unit(parts["unit"], text, meaning)
    mark = _mark(parts, meaning)
    if (mark == BELOW and not is_content) or (
        mark == ABOVE and meaning.quantity.group != "melting"
    ):
        raise UnreadableError(
            f"{quoted(text)} is only a bound, which cannot be stored here. Give the reading,"
            " or leave it empty."
        )
    number = f"{parts['sign'] or ''}{parts['digits']}e{parts['power'] or parts['times'] or 0}"
    value = _value(number, text, meaning, unit, decimal_mark)
    return (float(to_stored(np.array(value), meaning, unit)) if unit else value), mark, bool(unit)


def _not_a_number(text: str) -> UnreadableError:
    if SPREADSHEET_ERROR.fullmatch(text.strip()):
        advice = "is a spreadsheet error. Repair the formula, or leave it empty."
    elif text.startswith("="):
        advice = "is a formula with no result. Open the file in a spreadsheet and save it again."
    elif re.fullmatch(r"[\d.,]*\d[\d.,oO]*", text) and "o" in text.casefold():
        advice = "has a letter O. Type a zero."
    else:
        advice = "is not a number. Correct it, or leave it empty."
    return UnreadableError(f"{quoted(text)} {advice}")


def _cell_unit(written: str, text: str, meaning: Meaning) -> units.Unit | None:
    dimension = meaning.quantity.dimension
    assert dimension is not None
    if dimension is units.PRICE:
        written = re.sub(r"[$€£¥元]|eur|usd|gbp|cny", "", written)
    if written.strip() in ("", "°"):
        return None
    if dimension.units.get(key_of(written), units.MOLE_PERCENT) is units.MOLE_PERCENT:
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


def _value(
    number: str, text: str, meaning: Meaning, unit: units.Unit | None, decimal_mark: str | None
) -> float:
    """Where the decimal mark is unknown, 1,234 is whichever of its readings is possible."""
    readings = sorted({read_number(number, mark) for mark in decimal_mark or ".,"}, key=str)
    values = [value for value in readings if value is not None]
    if not values:
        raise _not_a_number(text)
    if len(values) == 1:
        return values[0]
    low, high = meaning.possible
    stored = {value: to_stored(np.array(value), meaning, unit) for value in values}
    # No fuel has 5.830 kcal/kg.
    least = _LEAST_HEATING_MJ_KG * (meaning.quantity.dimension is units.HEATING_VALUE)
    possible = [v for v in values if low <= stored[v] <= high and abs(stored[v]) >= least]
    if len(possible) > 1:
        either = " or ".join(f"{value:g}" for value in possible)
        raise UnreadableError(
            AMBIGUOUS_NUMBER(text=quoted(text), readings=either, how=DECIMAL_MARK())
        )
    return (possible or values)[0]
