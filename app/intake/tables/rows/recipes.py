"""The recipes of a table. A recipe is one blend's rows of one date, and stands or falls whole."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats, Ints
from app.errors import RefusedError
from app.intake.bases import RECIPE_BASES
from app.intake.formats.grid import Objects, first_of_each, last_where
from app.intake.records import frame_of, joined
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.headers import units
from app.intake.tables.rows.identity import Identity
from app.intake.tables.rows.sample_names import default_name
from app.intake.tables.sheet import Sheet, given, only, or_else, quoted
from app.intake.tables.values.conditions import read_basis
from app.intake.tables.values.dates import AmbiguousDatesError, read_dates
from app.intake.tables.values.numbers import Numbers


def recipe_rows(sheet: Sheet) -> Bools:
    """Return the rows that give a component or a share."""
    rows = np.zeros(len(sheet), bool)
    for column in sheet.columns.named("component", "share_pct"):
        rows |= column.cells.filled
    return rows & sheet.is_data


def read_recipes(
    sheet: Sheet, numbers: Mapping[TableColumn, Numbers], identity: Identity, rows: Bools
) -> tuple[pd.DataFrame, Objects]:
    """Return the recipes, and the blend of each row."""
    if not rows.any():
        return joined("recipes", []), np.full(len(sheet), None)
    columns = sheet.columns
    own_blend, component = sheet.names("blend"), sheet.names("component")
    is_carried = ~given(own_blend)
    default = default_name(sheet, "material") or default_name(sheet, "sample")
    blend = or_else(
        own_blend[last_where(~is_carried)],
        default or ("blend" if sheet.options.for_prediction else None),
    )
    dates = _dates(sheet, identity)
    dates = dates[last_where(given(dates) | ~is_carried)]
    keys = np.fromiter(zip(blend, dates, strict=True), object, len(sheet))
    recipe = pd.factorize(only(rows, keys))[0] + 1
    sheet.recipe_codes = recipe
    share_column = columns.named("share_pct")[0]
    share = numbers[share_column]

    for values, name in (
        (given(blend), "blend"),
        (given(component), "component"),
        (share.given, "share_pct"),
    ):
        column = columns.first(name)
        is_blank = ~column.cells.filled if column else np.ones(len(sheet), bool)
        missing = rows & ~values & (is_blank | ~sheet.bad)
        sheet.refuse(missing, column, f"the {name.removesuffix('_pct')} is missing. Fill it in.")
    basis = _bases(sheet, recipe, rows, share_column)
    counted = rows & ~_repeats(sheet, recipe, component, share.values, rows)
    share_pct = _shares_pct(sheet, recipe, share_column, share, counted)

    dated_by = "valid_from" if columns.first("valid_from") else "sampled_at"
    sheet.settled |= {
        name: only(rows, values)
        for name, values in (
            ("blend", blend),
            ("basis", only(basis != "fuel", basis)),
            (dated_by, dates),
        )
    }
    frame = frame_of(
        "recipes", counted, blend=blend, valid_from=dates, basis=basis, component=component,
        share_pct=share_pct,
    )  # fmt: skip
    return frame, only(rows, blend)


def _dates(sheet: Sheet, identity: Identity) -> Objects:
    column = sheet.columns.first("valid_from")
    try:
        return read_dates(sheet, column) if column else identity.sampled_at
    except AmbiguousDatesError as error:
        raise RefusedError(sheet.about(error.args[0], column)) from None


def _bases(sheet: Sheet, recipe: Ints, rows: Bools, share_column: TableColumn) -> Objects:
    column = sheet.columns.first("basis")
    stated = sheet.parse(column, partial(read_basis, bases=RECIPE_BASES))
    first = first_of_each(recipe, rows & given(stated))
    sheet.refuse(
        rows & given(stated) & (stated != stated[first]),
        column,
        lambda i: (
            f"the recipe is on the {stated[first[i]]} basis in {sheet.place(first[i])}."
            " Give it one basis."
        ),
    )
    named = share_column.used.basis or next(iter(sheet.hints.recipe_bases), "fuel")
    if named not in ("as_received", *RECIPE_BASES):
        raise RefusedError(
            sheet.about("shares are on a fuel, dry or ash basis. Name one.", share_column)
        )
    return or_else(stated[first], "fuel" if named == "as_received" else named)


def _repeats(sheet: Sheet, recipe: Ints, component: Objects, share: Floats, rows: Bools) -> Bools:
    """A recipe may be written out again for each temperature. Any other repeat is a fault."""
    codes = pd.factorize(recipe * (len(sheet) + 1) + pd.factorize(component)[0])[0]
    first = first_of_each(codes, rows)
    is_repeat = rows & given(component) & (first != np.arange(len(sheet)))
    harmless = is_repeat & (share == share[first]) & bool(sheet.columns.first("temperature_c"))
    sheet.refuse(
        is_repeat & ~harmless,
        sheet.columns.first("component"),
        lambda i: (
            f"{quoted(component[i])} is already in this recipe, in {sheet.place(first[i])}."
            " List it once, or give each version of the recipe its date."
        ),
    )
    return harmless


def _shares_pct(
    sheet: Sheet, recipe: Ints, column: TableColumn, share: Numbers, rows: Bools
) -> Floats:
    total = np.bincount(recipe, np.where(rows, np.nan_to_num(share.values), 0))[recipe]
    if not share.states_unit and np.median(total[rows]) < 1.5 and not (share.values > 1).any():
        column.meaning = replace(column.used, unit=units.FRACTION)
        share = share.scaled(100)
    return share.values
