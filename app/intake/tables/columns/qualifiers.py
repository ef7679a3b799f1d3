"""Columns that only qualify a neighbour's values: their units or bases, or a < or > sign."""

import re
from dataclasses import replace

import numpy as np

from app.errors import RefusedError
from app.intake.bases import MOISTURE_BASES
from app.intake.formats.grid import CellArray, Objects, is_value
from app.intake.tables.columns.column import TableColumn, TableColumns
from app.intake.tables.headers import units
from app.intake.tables.headers.parse import condition_key, key_of, read_header
from app.intake.tables.headers.spellings import WATER_NAMES
from app.intake.tables.layout.flags import flagged_columns, with_signs
from app.intake.tables.layout.wide import TableLayout
from app.intake.validate import PROXIMATE, ULTIMATE

UNIT_HEADER = re.compile(r".*units?|uom|einheit|单位")
_BASIS_HEADER = re.compile(r"(.*?)(?:basis|base|state)(?:of|for)?(.*)")
# What a column of bases may be said to be for.
_GROUPS = {
    r"p|prox\w*": PROXIMATE,
    r"u|ult\w*|e|elem\w*|chno?s?o?": (*ULTIMATE, "Cl", "chlorine_pct"),
    r"h|q|cv|hv|heat\w*|energy|calorific\w*": ("hhv_mj_kg", "lhv_mj_kg"),
}


def join_side_columns(columns: TableColumns, layout: TableLayout) -> None:
    """Write them into the cells that they qualify."""
    free = [c for c in columns.all if not c.meaning and not c.mapped and c.cells.has_text.any()]
    numeric = columns.numeric()
    unknown = [c.position for c in columns.all if not c.meaning and not c.mapped]
    headers = [heading.header for heading in layout.headings]
    for position, (flagged, signs) in flagged_columns(headers, layout.body, unknown).items():
        side, values = columns.all[position], columns.all[flagged]
        if values in numeric:
            values.cells = with_signs(values.cells, signs)
            side.part_of, side.remark = "sign", f'of "{values.header}"'
    sides = [column for column in free if _holds_units(column)]
    for side in sides:
        left = [c for c in numeric if c.position == side.position - 1]
        named = [c for c in numeric if key_of(side.header).startswith(key_of(c.header))]
        targets = named or (left if len(sides) > 1 or not side.header else numeric)
        for target in targets:
            _add_units(target, side.cells.texts)
        side.part_of, side.remark = "unit", "of the values"
    _split_by_bases(columns)


def _split_by_bases(columns: TableColumns) -> None:
    """Where each group of values has a column of bases, make a column for each basis."""
    sides = [column for column in columns.all if _names_bases(column)]
    fuel = [*columns.of_group("fuel"), *columns.named("Cl")]
    if (
        not fuel
        or columns.named("component", "record")
        or (all(side.meaning for side in sides) and len(sides) < 2)
    ):
        return
    is_after = bool(sides) and sides[-1].position > max(column.position for column in fuel)
    side_of: dict[TableColumn, TableColumn] = {}
    # A column for one value outranks one for its group, and that one for its neighbours.
    for side in sorted(sides, key=lambda side: -len(_named_by(side) or range(99))):
        for column in fuel:
            if names := _named_by(side):
                is_target = column.used.name in names
            else:
                near = [s for s in sides if (s.position > column.position) == is_after]
                is_target = len(sides) == 1 or (bool(near) and side is near[0 if is_after else -1])
            if is_target and column.used.name != "price_per_t":
                side_of[column] = side
    for side in sides:
        side.drop("read as the basis of its values")
        side.part_of = "moisture_basis"
    for column, side in side_of.items():
        if not column.used.basis:
            place = columns.all.index(column)
            columns.all[place : place + 1] = _on_each_basis(column, side)


def _names_bases(column: TableColumn) -> bool:
    if column.meaning:
        return column.used.name in ("moisture_basis", "basis")
    keys = {condition_key(text) for text in column.first_texts()} if not column.mapped else set()
    return bool(_BASIS_HEADER.fullmatch(key_of(column.header)) and keys & MOISTURE_BASES.keys())


def _named_by(side: TableColumn) -> tuple[str, ...]:
    parts = _BASIS_HEADER.fullmatch(key_of(side.header))
    subject = (parts[1] or parts[2]).removesuffix("analysis") if parts else ""
    for pattern, names in _GROUPS.items():
        if re.fullmatch(pattern, subject):
            return names
    return (meaning.name,) if (meaning := read_header(subject)) else ()


def _on_each_basis(column: TableColumn, side: TableColumn) -> list[TableColumn]:
    texts = side.cells.as_text()
    known = {text: MOISTURE_BASES.get(condition_key(text)) for text in set(texts)}
    for text in set(texts[column.cells.filled]):
        if not known[text] and len(key_of(text)) > 2 and text != side.header:
            raise RefusedError(
                f'"{side.header}": "{text[:40]}" is no basis. Write ar, ad, db or daf.'
            )
    # A moisture that stands among dry values is that of the fuel as it came.
    if column.used.name in WATER_NAMES and len(_named_by(side)) != 1:
        known = {text: None if "dry" in (b or "").split("_") else b for text, b in known.items()}
    bases = np.array([known[text] for text in texts], object)
    parts = []
    for basis in dict.fromkeys(bases[column.cells.filled]):
        rows = bases == basis
        cells = CellArray(
            np.where(rows, column.cells.numbers, np.nan), np.where(rows, column.cells.texts, "")
        )
        parts.append(replace(column, cells=cells, meaning=replace(column.used, basis=basis)))
    return parts or [column]


def _holds_units(column: TableColumn) -> bool:
    if column.header and not UNIT_HEADER.fullmatch(key_of(column.header)):
        return False
    # A plant's units may be called A, B and C, and an unheaded column may name the samples.
    keys = {key_of(text) for text in set(column.cells.texts)} - {""}
    return bool(keys) and keys <= units.MEASURED_UNITS and bool(column.header or column.position)


def _add_units(column: TableColumn, written: Objects) -> None:
    meaning = column.used
    dimension = meaning.quantity.dimension
    assert dimension is not None
    keys = {text: key for text in set(written) if (key := key_of(text)) in dimension.units}
    if not keys or meaning.unit:
        return
    used = {dimension.units.get(keys.get(text, "")) for text in set(written[column.cells.filled])}
    if len(used) == 1 and None not in used:
        column.meaning = replace(meaning, unit=used.pop())
        return
    texts = column.cells.as_unambiguous_text()
    for index, (text, unit_text) in enumerate(zip(texts, written, strict=True)):
        if unit_text in keys and is_value(text) and text.rstrip()[-1] in "0123456789+":
            texts[index] = f"{text} {unit_text}"
    column.cells = CellArray(np.full(len(texts), np.nan), texts)
