"""Which sample each row belongs to, and under which conditions it was measured."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.arrays import Bools, Ints
from app.errors import RefusedError
from app.intake.formats.grid import Objects, first_of_each, last_where
from app.intake.tables.advice import MAP, give
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.data_rows import exported_rows
from app.intake.tables.headers import units
from app.intake.tables.rows.sample_names import own_names, with_default_names, with_row_names
from app.intake.tables.sheet import Sheet, given, only, or_else, quoted, read_name
from app.intake.tables.values.conditions import (
    hinted,
    option_atmosphere,
    read_atmosphere_cell,
    read_moisture_basis,
)
from app.intake.tables.values.dates import AmbiguousDatesError, read_dates
from app.intake.tables.values.numbers import Numbers
from app.intake.validate import far_from_replicates
from app.notices import Message

# Readings of one sample that differ by more than this, in °C or wt%, are no replicates.
_REPLICATE_SPREAD: dict[units.Dimension | None, float] = {
    units.TEMPERATURE: 50.0,
    units.PERCENT: 2.0,
}
# What a study varies between rows that bear one fuel's name.
_TREATMENT = re.compile(
    r"(?i)(?:blend\w*|mix\w*|sludge|biomass|coal|mass|flux) (?:ratio|share|fraction)"
    r"|additi(?:on|ve)\b|dos(?:ag)?e|^temp|pyrolysis|torrefaction"
    r"|ashing|ashed|particle size|size fraction|sieve|screen|添加|掺|灰化"
)

NOT_NAMES = Message(
    "not_sample_names",
    "{name} also stands in {place} with other values, so this column may not name samples. Add a"
    " column headed sample, or if these are replicates {how}.",
)
NO_NAME = Message(
    "no_sample_name", "the sample has no name. Give it one in a column headed sample, or {how}."
)
DATES_UNUSED = Message("dates_unused", "the dates were not used: {why}")


def _refuse_false_repeats(
    sheet: Sheet,
    numbers: Mapping[TableColumn, Numbers],
    conditions: Mapping[str, Objects],
    names: Objects,
    head: Ints,
    is_carried: Bools,
) -> Bools:
    """Refuse rows that only seem to repeat a sample. Returns those that had no name."""
    column = sheet.columns.first("sample")
    if column and column.guessed:
        head = first_of_each(pd.factorize(names)[0], given(names))
    elif not is_carried.any():
        return is_carried
    is_unlike = np.zeros(len(sheet), bool)
    for measured, found in numbers.items():
        quantity = measured.used.quantity
        if quantity.group in ("ash", "fuel", "melting") and quantity.dimension in _REPLICATE_SPREAD:
            is_far = (
                np.abs(found.values - found.values[head]) > _REPLICATE_SPREAD[quantity.dimension]
            )
            same = conditions.get(quantity.group, names)
            is_unlike |= is_far & (same == same[head])
    lost = is_carried & is_unlike
    lost = is_carried & lost[last_where(lost | ~is_carried)]
    sheet.refuse(
        lost,
        column,
        lambda i: (
            "the sample has no name, and its values are too unlike those of"
            f" {quoted(names[i] or '')} above to be a repeat. Fill in the name."
        ),
    )
    if column and column.guessed:
        sheet.refuse(
            is_unlike & ~is_carried,
            column,
            lambda i: NOT_NAMES(
                name=quoted(names[i]),
                place=sheet.place(head[i]),
                how=MAP(header=column.header, column="sample"),
            ),
        )
    repeats = is_carried & ~lost & sheet.holds("ash", "fuel", "melting")
    sheet.notice("rows with no sample name were read as more of the sample above", repeats)
    return lost


@dataclass(frozen=True)
class Identity:
    """A value or None for each row of a sheet."""

    sample: Objects
    material: Objects
    sampled_at: Objects
    source: Objects
    atmosphere: Objects
    moisture_basis: Objects
    is_carried: Bools
    """The row has no name of its own, and continues the sample above."""


def read_identity(
    sheet: Sheet, numbers: Mapping[TableColumn, Numbers], is_recipe: Bools
) -> Identity:
    """Return each row's sample and conditions, and refuse the rows that have no sample."""
    has_values = sheet.holds("ash", "fuel", "melting", "viscosity")
    own_row = has_values | ~is_recipe
    material, source, dates = sheet.names("material"), sheet.names("source"), _dates(sheet)
    names, is_faulty = own_names(sheet, material, dates)
    is_blank = ~given(names) & ~is_faulty
    head = last_where(~is_blank)
    is_carried = is_blank & has_values & ~is_recipe & ~is_blank[head]
    if sheet.options.for_prediction and not sheet.columns.first("sample"):
        is_carried = is_blank & has_values & ~is_recipe & ~sheet.holds("ash", "fuel")
        head = last_where(~is_carried)
    names = with_default_names(sheet, names, is_blank & ~is_carried & has_values & ~is_recipe)
    names = np.where(is_carried, names[head], names)

    atmosphere, basis = (
        cells[last_where(given(cells) | ~is_carried)]
        for cells in (
            sheet.parse(sheet.columns.first("atmosphere"), read_atmosphere_cell),
            sheet.parse(sheet.columns.first("moisture_basis"), read_moisture_basis),
        )
    )
    conditions = {"melting": atmosphere, "fuel": basis}
    names = _told_apart(sheet, numbers, names, conditions)
    names[_refuse_false_repeats(sheet, numbers, conditions, names, head, is_carried)] = None
    if sheet.options.for_prediction:
        names = with_row_names(sheet, names, is_recipe & sheet.holds("ash", "fuel"))
    is_series = sheet.columns.first("sampled_at") and not sheet.columns.first("sample")
    is_measured = sheet.holds("ash", "fuel", "melting") | (has_values & ~is_recipe)
    sheet.refuse(
        is_measured & ~given(names) & ~sheet.bad,
        sheet.columns.first("sample"),
        NO_NAME(how=give("material" if is_series else "sample")),
    )
    _leave_out_empty_rows(sheet, names, dates, ~has_values & ~is_recipe)
    names = only(sheet.is_data & own_row, names)

    options = sheet.options
    default = options.atmosphere and option_atmosphere(options.atmosphere)
    titled = hinted(
        sheet, sheet.hints.atmospheres, "atmosphere", atmosphere, "melting", "viscosity"
    )
    atmosphere = or_else(atmosphere, titled or default or "unknown")
    sheet.settled |= {"atmosphere": only(atmosphere != "unknown", atmosphere)}
    return Identity(names, material, dates, source, atmosphere, basis, is_carried)


def _told_apart(
    sheet: Sheet,
    numbers: Mapping[TableColumn, Numbers],
    names: Objects,
    conditions: dict[str, Objects],
) -> Objects:
    """Rows of one name that are no replicates may differ in another column, such as "Fraction"."""
    codes = pd.factorize(names)[0] + 1
    if np.bincount(codes)[1:].max(initial=0) < 2 or exported_rows(sheet.columns, len(sheet)).any():
        return names
    is_far, is_unlike = np.zeros((2, len(sheet)), bool)
    replicates = {"ash": pd.factorize(codes)[0]} | {
        group: pd.factorize(codes * (len(sheet) + 1) + pd.factorize(cells)[0] + 1)[0]
        for group, cells in conditions.items()
        if sheet.columns.of_group(group)
    }
    for column, found in numbers.items():
        if (group := column.used.quantity.group) in replicates:
            is_far |= far_from_replicates(column.used.name, found.values, replicates[group])
            first = found.values[first_of_each(replicates[group], found.given)]
            spread = _REPLICATE_SPREAD.get(column.used.quantity.dimension, np.inf)
            is_unlike |= abs(found.values - first) > spread
    far, unlike = (
        (np.bincount(codes, each)[codes] > 0) & given(names) for each in (is_far, is_unlike)
    )
    for column in sheet.columns.all if (far | unlike).any() else ():
        is_treatment = bool(_TREATMENT.search(column.header))
        rows = far | unlike if is_treatment else far
        if column.meaning or column.mapped or not rows.any():
            continue
        if not is_treatment and column.holds() != "text":
            continue
        longer = _longer(names[rows], column.cells[rows].as_text())
        if len(set(longer)) == len(longer):
            # What tells one name's rows apart does so for the others, however alike they are.
            pairs = pd.Series(column.cells.as_text()).groupby(codes)
            is_told = (pairs.transform("nunique") == pairs.transform("size")).to_numpy()
            rows = rows | (is_told & (np.bincount(codes)[codes] > 1) & given(names))
            longer = _longer(names[rows], column.cells[rows].as_text())
            names[rows], column.part_of = longer, "sample"
            column.remark = "added to the names that it tells apart"
            sheet.notice(
                f"rows of one name differ widely, so they were named like {quoted(names[rows][0])}",
                rows,
                column,
            )
            return names
    if sheet.options.for_prediction:
        problem = "rows of this name differ too widely to be one sample. Give each its own name."
        sheet.refuse(far, sheet.columns.first("sample"), problem)
    return names


def _longer(names: Objects, texts: Objects) -> list[str | None]:
    return [read_name(f"{n} {t}"[:200]) for n, t in zip(names, texts, strict=True)]


def hinted_basis(sheet: Sheet, identity: Identity) -> str | None:
    """Return the moisture basis that the words around the table name."""
    return hinted(sheet, sheet.hints.bases, "basis", identity.moisture_basis, "fuel")


def _dates(sheet: Sheet) -> Objects:
    column = sheet.columns.first("sampled_at")
    try:
        return read_dates(sheet, column)
    except AmbiguousDatesError as error:
        assert column is not None
        needed = not sheet.columns.first("sample") or sheet.columns.of_group("recipes")
        if needed:
            raise RefusedError(sheet.about(error.args[0], column)) from None
        column.drop("the order of day and month is unclear")
        sheet.notices.append(sheet.about(DATES_UNUSED(why=error.args[0]), column))
        return np.full(len(sheet), None)


def _leave_out_empty_rows(sheet: Sheet, names: Objects, dates: Objects, is_empty: Bools) -> None:
    """A sample with no values counts if it is dated, or if the table only lists samples."""
    counts = given(dates) | exported_rows(sheet.columns, len(sheet)) | (not sheet.columns.numeric())
    left_out = sheet.is_data & is_empty & ~(counts & given(names)) & ~sheet.bad
    sheet.notice("rows with no values were left out", left_out)
    sheet.is_data &= ~left_out
