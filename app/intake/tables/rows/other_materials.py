"""Tables of metals and gases, whose headers could pass for those of an ash or a solid fuel."""

import re
import unicodedata

import numpy as np

from app.errors import RefusedError
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.headers.formulas import SYMBOLS
from app.intake.tables.sheet import Sheet
from app.notices import Message

_IN_PERCENT = re.compile(r"(?:% ?)?([A-Z][a-z]?)(?:[ _,(\[]*(?i:wt|mass|w)?[. -]*(?:%|pct)[)\]]?)?")
_NO_METALS = {"C", "O", "F", "Cl", "S"}
_LEAST_OXIDE_PER_METAL = 1.25
"""Of Cr, Ni, Cu and Zn, the usual metals that are not stored."""
_MOST_ELEMENTS_PCT, _FAR_OVER_PCT = 102.0, 115.0
_WHOLE_ASH_PCT, _MOST_ELEMENTS_OF_AN_ASH_PCT = 90.0, 65.0
_GAS = re.compile(
    r"(?:[xyXY]_?)?(H2|CO|CH4|C2H[246]|C3H[68]|C[nx]H[my]|(?i:methane))(?![A-Za-z\d])"
)
_HEATING_VALUES = ("hhv_mj_kg", "lhv_mj_kg")

A_METAL = Message(
    "metal_analysis",
    "with {others}, the elements would total {total:.0f}% or more as oxides, so this is a metal and"
    " no ash or slag. If those columns are in ppm, add that unit to their headers.",
)
OF_A_GAS = Message(
    "heating_value_of_gas",
    '"{header}" stands among gases ({gases}), so it seems to be the heating value of a gas.'
    " Delete that column or, if it is the solid fuel's, those of the gases.",
)


def check_is_no_metal(sheet: Sheet, given_pct: float, oxides_pct: float) -> None:
    """Refuse elements that leave no room for oxygen, once those that are not stored count too.

    The two totals are those of the stored elements. Beside a whole ash, the others are traces.
    """
    if oxides_pct >= _WHOLE_ASH_PCT and given_pct < _MOST_ELEMENTS_OF_AN_ASH_PCT:
        return
    others = {}
    for column in sheet.columns.all:
        symbol = _IN_PERCENT.fullmatch(f"{column.header} {column.heading.below}".strip())
        if symbol and symbol[1] in SYMBOLS - _NO_METALS and not (column.meaning or column.mapped):
            others[symbol[1]] = _median(column, sheet)
    others_pct = sum(others.values())
    total = oxides_pct + _LEAST_OXIDE_PER_METAL * others_pct
    if others_pct and total > _FAR_OVER_PCT and given_pct + others_pct <= _MOST_ELEMENTS_PCT:
        raise RefusedError(sheet.about(A_METAL(others=", ".join(others), total=total)))


def _median(column: TableColumn, sheet: Sheet) -> float:
    texts = column.cells[np.flatnonzero(sheet.is_data)[:50]].as_text()
    numbers = (re.fullmatch(r"\d+(?:[.,]\d+)?", text) for text in texts)
    return float(np.median([float(n[0].replace(",", ".")) if n else 0 for n in numbers] or [0]))


def check_is_no_gas(sheet: Sheet) -> None:
    """Refuse a heating value that stands nearer to a gas's species than to a fuel's analysis."""
    gases: dict[int, str] = {}
    for column in sheet.columns.all:
        species = _GAS.match(unicodedata.normalize("NFKC", column.header))
        if species and not column.meaning:
            gases[column.position] = species[1]
    if len(set(gases.values())) < 2:
        return
    fuel = sheet.columns.of_group("fuel")
    analysis = [column.position for column in fuel if column.used.name not in _HEATING_VALUES]
    for column in sheet.columns.named(*_HEATING_VALUES):
        _, nearest = min((abs(n - column.position), n) for n in (*analysis, *gases))
        if nearest in gases and not column.mapped:
            named = ", ".join(dict.fromkeys(gases.values()))
            raise RefusedError(sheet.about(OF_A_GAS(header=column.header, gases=named)))
