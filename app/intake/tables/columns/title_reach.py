"""How far a title reaches: to the tables under its own, and to a heating value."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.intake.records import Fault
from app.intake.tables.advice import MAP, UnclearHeadersError
from app.intake.tables.columns.column import TableColumn, TableColumns
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import read_header
from app.intake.tables.headers.title_hints import TitleHints, sole
from app.intake.tables.layout.titles import begin_a_table
from app.intake.tables.layout.wide import TableLayout
from app.intake.tables.sheet import Sheet
from app.notices import Message, Notice

_OF_ALL = re.compile(r"(?i)\b(?:all|unless|throughout)\b")
_WHOLE_DEGREES = re.compile(r"[>+ ]*(\d?)[,. ]?(\d{3})(?!\d)")
# The hottest reading of a table of ashes or slags.
_USUAL_HOTTEST_C = (900, 1700)

UNCLEAR_UNIT = Message(
    "unit_of_table_above",
    "the title of this table names no unit, and the values could be in {units}, as a table above"
    " has a unit of its own. Add the unit to the title or the headers.",
)
UNCLEAR_BASIS = Message(
    "basis_of_other_values",
    'the basis "{basis}" is stated for another analysis or table, so that of this heating value is'
    " unclear. Add its basis to the header, or {how}.",
)
NET_AS_RECEIVED = Message(
    "net_as_received",
    'the basis "{basis}" is stated for another analysis or table, so this net heating value was'
    " read as as-received. If it is not, add its basis to the header.",
)


def inherited(
    name: str,
    layout: TableLayout,
    columns: TableColumns,
    own: TitleHints,
    wider_lines: Sequence[str],
    above: Sequence[Sheet],
) -> TitleHints:
    """Return a table's own hints, with those of its document that reach it.

    Under a title of its own, what was said over the tables `above` may have been about them alone.
    """
    hints = own.or_else(TitleHints.read(*wider_lines))
    if not (above and begin_a_table(layout.titles)):
        return hints
    sure = own.or_else(TitleHints.read(*filter(_OF_ALL.search, wider_lines)))
    if any(sheet.columns.of_group("fuel") for sheet in above):
        hints = replace(hints, gross_bases=sure.gross_bases, net_bases=sure.net_bases)
    settled = {}
    for kind, dimension in (
        ("temperature_units", units.TEMPERATURE),
        ("viscosity_units", units.VISCOSITY),
        ("content_units", units.PERCENT),
    ):
        found = [c for c in _measured_in(columns, dimension) if not c.used.doubtful]
        earlier = [c for sheet in above for c in _measured_in(sheet.columns, dimension)]
        if getattr(sure, kind) or not (earlier and found) or any(c.used.states_unit for c in found):
            settled[kind] = getattr(sure, kind) or getattr(hints, kind)
            continue
        keys = _possible_units(dimension, getattr(hints, kind), earlier[-1], found)
        if len(keys) > 1:
            named = " or ".join(dimension.units[key].name for key in keys)
            fault = Fault(layout.sheet, None, found[0].header, UNCLEAR_UNIT(units=named))
            raise UnclearHeadersError(fault.notice(name), suggestions={c.header: "" for c in found})
        settled[kind] = keys
    return replace(hints, **settled)


def _measured_in(columns: TableColumns, dimension: units.Dimension) -> list[TableColumn]:
    """Of contents, a title gives the unit of an ash's only."""
    among = columns.of_group("ash") if dimension is units.PERCENT else columns.numeric()
    return [column for column in among if column.used.quantity.dimension is dimension]


def _possible_units(
    dimension: units.Dimension, named: tuple[str, ...], last: TableColumn, found: list[TableColumn]
) -> tuple[str, ...]:
    """The usual unit, the document's and that round the table above, less any that cannot be."""
    possible = {dimension.units[key] for key in named[: len(named) == 1]}
    if last.used.unit and not ((header := read_header(last.header)) and header.states_unit):
        possible.add(last.used.unit)
    if dimension is units.PERCENT:
        possible &= {units.MOLE_PERCENT}
    if possible and dimension is not units.VISCOSITY:
        possible.add(dimension.stored)
    if dimension is units.TEMPERATURE:
        cells = (_WHOLE_DEGREES.match(text) for column in found for text in column.first_texts())
        hottest = np.array(max((int(cell[1] + cell[2]) for cell in cells if cell), default=0))
        low, high = _USUAL_HOTTEST_C
        possible = {unit for unit in possible if low <= unit.to_stored(hottest) <= high} or possible
    keys = {unit: key for key, unit in reversed(dimension.units.items()) if unit in possible}
    return tuple(sorted(keys.values()))


def settle_heating_bases(sheet: Sheet) -> list[Notice]:
    """Settle or refuse the heating values beside a basis that is stated for other values.

    Return the notices. The trade quotes a net value as received, and a gross one on any basis.
    """
    columns, notices = sheet.columns, []
    if (stated := columns.first("moisture_basis")) and stated.cells.filled[sheet.is_data].all():
        return []
    for column in columns.named("hhv_mj_kg", "lhv_mj_kg"):
        meaning = column.used
        near = sheet.hints.bases or TitleHints.read(column.heading.above).bases
        is_covered = sheet.hints.bases_for(meaning.name)
        if meaning.basis or is_covered or not column.cells.filled[sheet.is_data].any():
            continue
        has_inherent = any(c.used.basis == "air_dried" for c in columns.named("moisture_pct"))
        if set(near) <= {"as_received"} or (near == ("air_dried",) and has_inherent):
            basis = sole(near) and (sole(near) if meaning.name == "hhv_mj_kg" else "as_received")
            column.meaning = replace(meaning, basis=basis)
            continue
        words = " and ".join(near).replace("_", " ")
        if meaning.name == "hhv_mj_kg" or stated:
            likely = replace(meaning, basis=near[0]).spelling()
            problem = UNCLEAR_BASIS(basis=words, how=MAP(header=column.header, column=likely))
            raise UnclearHeadersError(
                sheet.about(problem, column), suggestions={column.header: likely}
            )
        column.meaning = replace(meaning, basis="as_received")
        notices.append(sheet.about(NET_AS_RECEIVED(basis=words), column))
    return notices
