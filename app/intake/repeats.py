"""Tells more rows of a sample from rows of another sample that lack their name."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from app.arrays import Bools, Ints
from app.intake import units
from app.intake.columns import Column
from app.intake.fills import first_of_each, last_where
from app.intake.grid import Objects
from app.intake.numbers import Numbers
from app.intake.sheet import Sheet, given, quoted

# Readings of one sample that differ by more than this, in °C or wt%, are no replicates.
_REPLICATE_SPREAD = {units.TEMPERATURE: 50.0, units.PERCENT: 2.0}


def unlike_their_sample(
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
    repeats = is_carried & ~lost & sheet.holds("ash", "fuel", "melting")
    sheet.notice("rows with no sample name were read as more of the sample above", repeats)
    return lost
