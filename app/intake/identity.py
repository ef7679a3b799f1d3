"""Which sample each row belongs to, and under which conditions it was measured."""

import datetime as dt
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from app.arrays import Bools, Ints
from app.errors import RefusedError
from app.intake import spellings, units
from app.intake.atmospheres import read_atmosphere
from app.intake.columns import Column
from app.intake.data_rows import exported_rows
from app.intake.dates import AmbiguousDatesError, read_dates
from app.intake.grid import Objects
from app.intake.headers import key_of
from app.intake.hints import sole
from app.intake.names import clean_name
from app.intake.numbers import Numbers
from app.intake.sheet import Sheet, UnreadableError, given, only, or_else, quoted, read_name

# Readings of one sample that differ by more than this, in °C or wt%, are no replicates.
_REPLICATE_SPREAD = {units.TEMPERATURE: 50.0, units.PERCENT: 2.0}
_NO_SAMPLE = re.compile(r"(?:result|value|conc|concentration|content)?(?:wt|mass|m)?(?:pct)?")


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


def last_where(rows: Bools) -> Ints:
    """For each row, the nearest of `rows` at or above it; failing that, the first row."""
    return np.maximum.accumulate(np.where(rows, np.arange(len(rows)), 0))


def first_of_each(codes: Ints, rows: Bools) -> Ints:
    """For each row, the first of `rows` that has its code; failing that, itself."""
    first = np.full(len(codes) + 1, -1)
    chosen = np.flatnonzero(rows)[::-1]
    first[codes[chosen]] = chosen
    return np.where(first[codes] < 0, np.arange(len(codes)), first[codes])


def read_identity(sheet: Sheet, numbers: Mapping[Column, Numbers], is_recipe: Bools) -> Identity:
    has_values = _holds(sheet, "ash", "fuel", "melting", "viscosity")
    own_row = has_values | ~is_recipe
    material, source, dates = sheet.names("material"), sheet.names("source"), _dates(sheet)
    names, is_faulty = _own_names(sheet, material, dates)
    is_blank = ~given(names) & ~is_faulty
    head = last_where(~is_blank)
    is_carried = is_blank & has_values & ~is_recipe & ~is_blank[head] & (not sheet.layout.from_form)
    if sheet.options.for_prediction and not sheet.columns.first("sample"):
        is_carried = is_blank & has_values & ~is_recipe & ~_holds(sheet, "ash", "fuel")
        head = last_where(~is_carried)
    names = _with_default_names(sheet, names, is_blank & ~is_carried & has_values & ~is_recipe)
    names = np.where(is_carried, names[head], names)

    atmosphere, basis = (
        cells[last_where(given(cells) | ~is_carried)]
        for cells in (
            sheet.parse(sheet.columns.first("atmosphere"), _read_atmosphere),
            sheet.parse(sheet.columns.first("moisture_basis"), _read_moisture_basis),
        )
    )
    conditions = {"melting": atmosphere, "fuel": basis}
    names[_unlike_their_sample(sheet, numbers, conditions, names, head, is_carried)] = None
    if sheet.options.for_prediction:
        names = _with_row_names(sheet, names, is_recipe & _holds(sheet, "ash", "fuel"))
    is_measured = _holds(sheet, "ash", "fuel", "melting") | (has_values & ~is_recipe)
    sheet.refuse(
        is_measured & ~given(names) & ~sheet.bad,
        sheet.columns.first("sample"),
        "the sample has no name. Give it one in a column headed sample, or pass --sample.",
    )
    _leave_out_empty_rows(sheet, names, dates, ~has_values & ~is_recipe)
    names = only(sheet.is_data & own_row, names)

    options = sheet.options
    default = options.atmosphere and _option_atmosphere(options.atmosphere)
    hinted = _hinted(
        sheet, sheet.hints.atmospheres, "atmosphere", atmosphere, "melting", "viscosity"
    )
    atmosphere = or_else(atmosphere, hinted or default or "unknown")
    sheet.settled |= {"atmosphere": only(atmosphere != "unknown", atmosphere)}
    return Identity(names, material, dates, source, atmosphere, basis, is_carried)


def hinted_basis(sheet: Sheet, identity: Identity) -> str | None:
    return _hinted(sheet, sheet.hints.bases, "basis", identity.moisture_basis, "fuel")


def _holds(sheet: Sheet, *groups: str) -> Bools:
    found = np.zeros(len(sheet), bool)
    for group in groups:
        for column in sheet.columns.of_group(group):
            found |= column.cells.filled
    return found & sheet.is_data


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


def _own_names(sheet: Sheet, material: Objects, dates: Objects) -> tuple[Objects, Bools]:
    """The name that each row gives, and the rows whose name is at fault."""
    options, columns = sheet.options, sheet.columns
    if column := columns.first("sample"):
        known = len(sheet.faults)
        names = sheet.parse(column, _read_column_name if sheet.layout.transposed else read_name)
        return names, ~given(names) & sheet.bad & column.cells.filled & (len(sheet.faults) > known)
    is_faulty = np.zeros(len(sheet), bool)
    if options.sample or _titled(sheet, "sample") or columns.of_group("recipes"):
        return np.full(len(sheet), None), is_faulty
    if not columns.first("sampled_at"):
        named = material[given(material)]
        if len(set(named)) < len(named) and not columns.of_group("viscosity"):
            sheet.notice(
                "with no sample or date column, the rows of one material are replicates of one"
                " sample. Add either column if they are different samples"
            )
        return material.copy(), is_faulty
    default = default_name(sheet, "material")
    is_repeat = given(dates) & ~given(material)
    material[is_repeat] = default or material[last_where(given(material))][is_repeat]
    is_faulty = given(material) & ~given(dates)
    if options.for_prediction:
        return or_else(_dated_names(material, dates), material), is_faulty & False
    sheet.refuse(
        is_faulty & ~sheet.bad,
        columns.first("sampled_at"),
        "the date is missing, and with no sample column it names the sample. Fill it in.",
    )
    return _dated_names(material, dates), is_faulty


def _read_column_name(text: str) -> str | None:
    """Above a lone column of values stands "Result" or "wt%", and not a name."""
    return None if key_of(text) and _NO_SAMPLE.fullmatch(key_of(text)) else read_name(text)


def _dated_names(material: Objects, dates: Objects) -> Objects:
    names = np.full(len(material), None)
    rows = given(material) & given(dates)
    names[rows] = [
        f"{name} {_when(date)}" for name, date in zip(material[rows], dates[rows], strict=True)
    ]
    return names


def _when(date: dt.datetime) -> str:
    text = date.isoformat(" ")[:19]
    return text.removesuffix(" 00:00:00").removesuffix(":00")


def _titled(sheet: Sheet, name: str) -> str | None:
    """From a line such as "Sample: S1" above the table."""
    pattern = rf"(?i){name}(?: (?:id|name|no\.?))? ?[:：=] ?([^:：]+)"
    found = [m[1] for title in sheet.layout.titles if (m := re.fullmatch(pattern, title))]
    return clean_name(found[0]) if len(found) == 1 else None


def default_name(sheet: Sheet, name: str) -> str | None:
    """The sample, material or source of rows that give none."""
    titled = name != "source" and not sheet.columns.first(name) and _titled(sheet, name)
    try:
        return read_name(getattr(sheet.options, name) or titled or "")
    except UnreadableError as error:
        raise RefusedError(f"--{name}: {error}") from None


def _with_default_names(sheet: Sheet, names: Objects, rows: Bools) -> Objects:
    names = np.where(rows, np.asarray(default_name(sheet, "sample"), dtype=object), names)
    return _with_row_names(sheet, names, rows) if sheet.options.for_prediction else names


def _with_row_names(sheet: Sheet, names: Objects, rows: Bools) -> Objects:
    unnamed = np.flatnonzero(rows & ~given(names))
    names[unnamed] = [f"{sheet.name_prefix}{sheet.place(index)}" for index in unnamed.tolist()]
    return names


def _unlike_their_sample(
    sheet: Sheet,
    numbers: Mapping[Column, Numbers],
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
            lambda i: (
                f"{quoted(names[i])} also stands in {sheet.place(head[i])} with other values, so"
                " this column may not name samples. Add a column headed sample, or if these are"
                f' replicates pass --map "{column.header}=sample".'
            ),
        )
    repeats = is_carried & ~lost & _holds(sheet, "ash", "fuel", "melting")
    sheet.notice("rows with no sample name were read as more of the sample above", repeats)
    return lost


def _leave_out_empty_rows(sheet: Sheet, names: Objects, dates: Objects, is_empty: Bools) -> None:
    """A sample with no values counts if it is dated, or if the table only lists samples."""
    counts = given(dates) | exported_rows(sheet.columns, len(sheet)) | (not sheet.columns.numeric())
    left_out = sheet.is_data & is_empty & ~(counts & given(names)) & ~sheet.bad
    if sheet.layout.from_form:
        sheet.refuse(left_out, None, "there is no value. Fill in at least one.")
    else:
        sheet.notice("rows with no values were left out", left_out)
        sheet.is_data &= ~left_out


def _hinted(
    sheet: Sheet, named: tuple[str, ...], what: str, cells: Objects, *groups: str
) -> str | None:
    """What the title or a note says, for values that state nothing themselves."""
    mute = [
        column
        for group in groups
        for column in sheet.columns.of_group(group)
        if getattr(column.used, what) is None
        and column.used.name not in ("temperature_c", "cooling_rate_c_min", "price_per_t")
    ]
    if not named or not any((c.cells.filled & sheet.is_data & ~given(cells)).any() for c in mute):
        return None
    words = " and ".join(named).replace("_", " ")
    if len(named) > 1:
        raise RefusedError(
            sheet.about(
                f"the titles and notes name both {words}, so the {what} of each value is unclear."
                f" Add a column headed {what}, or state it in each header."
            )
        )
    sheet.notice(f"the {what} was taken from the words around the table: {words}")
    return sole(named)


def _read_atmosphere(text: str) -> str | None:
    name = clean_name(text)
    found = read_atmosphere(name[:100])
    if found is None:
        raise UnreadableError(
            f"{quoted(text)} is no atmosphere. Write reducing, oxidizing, inert or the gas."
        )
    return found[0] if key_of(name) else None


def _option_atmosphere(text: str) -> str | None:
    try:
        return _read_atmosphere(text)
    except UnreadableError as error:
        raise RefusedError(f"--atmosphere: {error}") from None


def read_basis(text: str, bases: Mapping[str, str]) -> str | None:
    key = key_of(text[:100]).removesuffix("basis")
    if key and key not in bases:
        choices = ", ".join(dict.fromkeys(bases.values()))
        raise UnreadableError(f"{quoted(text)} is no basis. Write one of {choices}.")
    return bases.get(key)


_read_moisture_basis = partial(read_basis, bases=spellings.MOISTURE_BASES)
