"""The fuel analyses of a table: a record for each moisture basis of each row."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from app.intake.records import frame_of, joined
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.headers import units
from app.intake.tables.headers.spellings import DRY_MATTER
from app.intake.tables.rows.fuel_bases import bases_of
from app.intake.tables.rows.identity import Identity
from app.intake.tables.rows.other_materials import check_is_no_gas
from app.intake.tables.sheet import Sheet
from app.intake.tables.values.numbers import Numbers, any_given, mark_texts, total_of
from app.intake.validate import PROXIMATE
from app.notices import Message
from app.vocabulary import MOISTURE_BASES

WATER_ROUNDING_PCT = 1.0

LITTLE_DRY_MATTER = Message(
    "little_dry_matter",
    "a dry matter of 1 or less is a fraction or a bound. Give the reading, and add (fraction) or"
    " (%) to the header.",
)
NOT_THE_MOISTURE = Message(
    "dry_matter_and_moisture",
    'this and "{other}" do not total 100%. Correct one, or add its basis to each header.',
)


def read_fuel(
    sheet: Sheet, numbers: Mapping[TableColumn, Numbers], identity: Identity
) -> pd.DataFrame:
    """Return a record for each moisture basis of each row."""
    check_is_no_gas(sheet)
    found = {column: numbers[column] for column in sheet.columns.of_group("fuel")}
    found = _from_dry_matter(sheet, _from_fractions(sheet, found))
    by_basis: dict[str, dict[str, Numbers]] = {}
    for column, bases in bases_of(sheet, found, identity).items():
        name, values = column.used.name, found[column]
        for basis in set(bases[values.given]):
            analysis = by_basis.setdefault(basis, {})
            part = values.only(bases == basis)
            analysis[name] = analysis[name].or_else(part) if name in analysis else part
    return joined(
        "fuel",
        (
            _analyses(sheet, identity, basis, by_basis[basis])
            for basis in MOISTURE_BASES
            if basis in by_basis
        ),
    )


def _from_fractions(sheet: Sheet, found: dict[TableColumn, Numbers]) -> dict[TableColumn, Numbers]:
    """Only a whole proximate analysis that totals 1 proves fractions: wood has 0.5% ash."""
    shares = [c for c in found if c.used.quantity.dimension is units.PERCENT]
    proximate = [found[column] for column in shares if column.used.name in PROXIMATE]
    if (
        len(proximate) < 3
        or any(found[c].states_unit or (found[c].values > 1).any() for c in shares)
        or not (np.abs(total_of(len(sheet), proximate) - 1) < 0.03).any()
    ):
        return found
    for column in shares:
        column.meaning = replace(column.used, unit=units.FRACTION)
    sheet.notice("the proximate analysis totals 1, so the fuel values were read as fractions")
    return found | {column: found[column].scaled(100) for column in shares}


def _from_dry_matter(sheet: Sheet, found: dict[TableColumn, Numbers]) -> dict[TableColumn, Numbers]:
    """Turn dry matter into moisture. A moisture that is given too must agree, and is kept."""
    found = dict(found)
    for column in sheet.columns.named(DRY_MATTER):
        dry = found.pop(column)
        is_unclear = (dry.marks != 0) | ((dry.values <= 1) & (not dry.states_unit))
        sheet.refuse(is_unclear, column, LITTLE_DRY_MATTER())
        moisture = Numbers(units.tidy(100 - dry.values), dry.marks).only(~is_unclear)
        basis = column.used.basis or "as_received"
        for other in [c for c in found if c.used.name == "moisture_pct"]:
            if (other.used.basis or "as_received") == basis:
                differs = np.abs(found[other].values - moisture.values) > WATER_ROUNDING_PCT
                sheet.refuse(differs, column, NOT_THE_MOISTURE(other=other.header))
                found[other] = found[other].or_else(moisture)
                break
        else:
            found[replace(column, meaning=replace(column.used, name="moisture_pct"))] = moisture
    return found


def _analyses(
    sheet: Sheet, identity: Identity, basis: str, found: Mapping[str, Numbers]
) -> pd.DataFrame:
    count = len(sheet)
    return frame_of(
        "fuel",
        any_given(count, list(found.values())),
        sample=identity.sample,
        moisture_basis=basis,
        marks=mark_texts(count, found),
        **{name: values.values for name, values in found.items()},
    )
