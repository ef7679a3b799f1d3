"""Which sample each row belongs to, and under which conditions it was measured."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.arrays import Bools
from app.errors import RefusedError
from app.intake.columns import Column
from app.intake.conditions import (
    hinted,
    option_atmosphere,
    read_atmosphere_cell,
    read_moisture_basis,
)
from app.intake.data_rows import exported_rows
from app.intake.dates import AmbiguousDatesError, read_dates
from app.intake.fills import last_where
from app.intake.grid import Objects
from app.intake.numbers import Numbers
from app.intake.repeats import unlike_their_sample
from app.intake.sample_names import own_names, with_default_names, with_row_names
from app.intake.sheet import Sheet, given, only, or_else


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


def read_identity(sheet: Sheet, numbers: Mapping[Column, Numbers], is_recipe: Bools) -> Identity:
    has_values = sheet.holds("ash", "fuel", "melting", "viscosity")
    own_row = has_values | ~is_recipe
    material, source, dates = sheet.names("material"), sheet.names("source"), _dates(sheet)
    names, is_faulty = own_names(sheet, material, dates)
    is_blank = ~given(names) & ~is_faulty
    head = last_where(~is_blank)
    is_carried = is_blank & has_values & ~is_recipe & ~is_blank[head] & (not sheet.layout.from_form)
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
    names[unlike_their_sample(sheet, numbers, conditions, names, head, is_carried)] = None
    if sheet.options.for_prediction:
        names = with_row_names(sheet, names, is_recipe & sheet.holds("ash", "fuel"))
    is_series = sheet.columns.first("sampled_at") and not sheet.columns.first("sample")
    is_measured = sheet.holds("ash", "fuel", "melting") | (has_values & ~is_recipe)
    sheet.refuse(
        is_measured & ~given(names) & ~sheet.bad,
        sheet.columns.first("sample"),
        "the sample has no name. Give it one in a column headed sample, or pass "
        + ("--material." if is_series else "--sample."),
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


def hinted_basis(sheet: Sheet, identity: Identity) -> str | None:
    return hinted(sheet, sheet.hints.bases, "basis", identity.moisture_basis, "fuel")


def _dates(sheet: Sheet) -> Objects:
    column = sheet.columns.first("sampled_at")
    try:
        return read_dates(sheet, column)
    except AmbiguousDatesError as error:
        assert column is not None
        needed = not sheet.columns.first("sample") or sheet.columns.of_group("recipes")
        if needed or sheet.layout.from_form:
            raise RefusedError(sheet.about(f"{error}.", column)) from None
        column.drop(str(error))
        sheet.notice(f"the dates were not used: {error}", column=column)
        return np.full(len(sheet), None)


def _leave_out_empty_rows(sheet: Sheet, names: Objects, dates: Objects, is_empty: Bools) -> None:
    """A sample with no values counts if it is dated, or if the table only lists samples."""
    counts = given(dates) | exported_rows(sheet.columns, len(sheet)) | (not sheet.columns.numeric())
    left_out = sheet.is_data & is_empty & ~(counts & given(names)) & ~sheet.bad
    if sheet.layout.from_form:
        sheet.refuse(left_out, None, "there is no value. Fill in at least one.")
    else:
        sheet.notice("rows with no values were left out", left_out)
        sheet.is_data &= ~left_out
