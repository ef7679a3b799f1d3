"""The fuel analyses of a table: a record for each moisture basis of each row."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from app.arrays import Bools
from app.intake.formats.grid import Objects
from app.intake.records import frame_of, joined
from app.intake.tables.columns.column import Column
from app.intake.tables.data_rows import exported_rows
from app.intake.tables.headers import units
from app.intake.tables.rows.identity import Identity, hinted_basis
from app.intake.tables.sheet import Sheet, given, only, or_else
from app.intake.tables.values.numbers import Numbers, any_given, mark_texts, total_of
from app.intake.validate import PROXIMATE
from app.vocabulary import MOISTURE_BASES


def read_fuel(sheet: Sheet, numbers: Mapping[Column, Numbers], identity: Identity) -> pd.DataFrame:
    found = {column: numbers[column] for column in sheet.columns.of_group("fuel")}
    if not found:
        return joined("fuel", [])
    found = _from_fractions(sheet, found)
    stated = or_else(identity.moisture_basis, hinted_basis(sheet, identity))
    stated[_add_up_dry(sheet, found, ~given(stated))] = "dry"
    sheet.settled["moisture_basis"] = stated
    # The basis of a lab's analysis says nothing of the price beside it.
    of_prices = only(exported_rows(sheet.columns, len(sheet)), identity.moisture_basis)
    by_basis: dict[str, dict[str, Numbers]] = {}
    for column, values in found.items():
        name = column.used.name
        bases = _bases(sheet, column, values, of_prices if name == "price_per_t" else stated)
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


def _from_fractions(sheet: Sheet, found: dict[Column, Numbers]) -> dict[Column, Numbers]:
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


def _add_up_dry(sheet: Sheet, found: dict[Column, Numbers], is_open: Bools) -> Bools:
    """Ash, volatiles and fixed carbon that total 100 beside a moisture are those of dry fuel."""
    parts = {c.used.name: values.values for c, values in found.items() if not c.used.basis}
    moistures = [v.values for c, v in found.items() if c.used.name == "moisture_pct"]
    if not moistures or not parts.keys() >= set(PROXIMATE[1:]):
        return np.zeros(len(sheet), bool)
    total = sum(parts[name] for name in PROXIMATE[1:])
    rows = is_open & (np.abs(total - 100) < 0.25) & (np.fmin.reduce(moistures) >= 1)
    sheet.notice("ash, volatiles and fixed carbon total 100, so they were read as dry", rows)
    return rows


def _bases(sheet: Sheet, column: Column, values: Numbers, stated: Objects) -> Objects:
    if column.used.basis:
        return np.full(len(sheet), column.used.basis, dtype=object)
    bases = or_else(stated, "as_received")
    if column.used.name == "moisture_pct":
        # Dry fuel has none, so the moisture beside a dry analysis is that of the fuel as it came.
        moved = (values.values > 0) & ((bases == "dry") | (bases == "dry_ash_free"))
        bases[moved] = "as_received"
        sheet.notice("the moisture beside dry values was read as as-received", moved, column)
    return bases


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
