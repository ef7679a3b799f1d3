"""Columns that only qualify a neighbour's values: their units, or a < or > before them."""

import re
from dataclasses import replace

import numpy as np

from app.intake.formats.grid import Cells, Objects, is_value, unambiguous_text
from app.intake.tables.columns.column import Column, Columns
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import key_of

_SIGNS = {"<", ">", "≤", "≥", "<=", ">="}
UNIT_HEADER = re.compile(r".*units?|uom|einheit|单位")
_DIMENSIONS = (units.PERCENT, units.TEMPERATURE, units.VISCOSITY, units.HEATING_VALUE)
_UNITS = {key for dimension in _DIMENSIONS for key in dimension.units}
_MOLES = "molpct"


def join_side_columns(columns: Columns) -> None:
    """Write them into the cells that they qualify."""
    free = [c for c in columns.all if not c.meaning and not c.mapped and c.cells.has_text.any()]
    numeric = columns.numeric()
    for side in free:
        beside = [c for c in numeric if abs(c.position - side.position) == 1]
        if beside and holds_signs(side.cells):
            # A sign stands before its value, unless its header names the column on its left.
            named = [c for c in beside if key_of(side.header).startswith(key_of(c.header))]
            target = (named or beside)[-1]
            target.cells = with_signs(target.cells, side.cells)
            side.remark = f'read with "{target.header}"'
    sides = [column for column in free if _holds_units(column)]
    for side in sides:
        left = [c for c in numeric if c.position == side.position - 1]
        named = [c for c in numeric if key_of(side.header).startswith(key_of(c.header))]
        targets = named or (left if len(sides) > 1 or not side.header else numeric)
        for target in targets:
            _add_units(target, side.cells.texts)
        side.remark = "read as the unit of the values"


def holds_signs(cells: Cells) -> bool:
    texts = cells.texts[cells.has_text]
    return (
        bool(len(texts))
        and texts[0].strip() in {*_SIGNS, "="}
        and ({text.strip() for text in set(texts)} <= {*_SIGNS, "=", ""})
    )


def with_signs(values: Cells, signs: Cells) -> Cells:
    rows = values.filled & np.array([text.strip() in _SIGNS for text in signs.texts], bool)
    texts = _texts(values)
    for index in np.flatnonzero(rows):
        texts[index] = signs.texts[index].strip() + texts[index].lstrip("<>")
    return Cells(np.full(len(texts), np.nan), texts)


def _holds_units(column: Column) -> bool:
    if column.header and not UNIT_HEADER.fullmatch(key_of(column.header)):
        return False
    # A plant's units may be called A, B and C, and an unheaded column may name the samples.
    keys = {key_of(text) for text in set(column.cells.texts)} - {""}
    return bool(keys) and keys <= {*_UNITS, _MOLES} and bool(column.header or column.position)


def _add_units(column: Column, written: Objects) -> None:
    meaning = column.used
    dimension = meaning.quantity.dimension
    assert dimension is not None
    fitting = {*dimension.units, *([_MOLES] if dimension is units.PERCENT else [])}
    keys = {text: key for text in set(written) if (key := key_of(text)) in fitting}
    if not keys or meaning.unit:
        return
    used = {dimension.units.get(keys.get(text, "")) for text in set(written[column.cells.filled])}
    if len(used) == 1 and None not in used:
        column.meaning = replace(meaning, unit=used.pop())
        return
    texts = _texts(column.cells)
    for index, (text, unit_text) in enumerate(zip(texts, written, strict=True)):
        if unit_text in keys and is_value(text) and text.rstrip()[-1] in "0123456789+":
            texts[index] = f"{text} {unit_text}"
    column.cells = Cells(np.full(len(texts), np.nan), texts)


def _texts(cells: Cells) -> Objects:
    texts, is_number = cells.texts.copy(), ~np.isnan(cells.numbers)
    texts[is_number] = [unambiguous_text(number) for number in cells.numbers[is_number].tolist()]
    return texts
