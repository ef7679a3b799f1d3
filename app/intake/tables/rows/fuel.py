"""The fuel analyses of a table: a record for each moisture basis of each row."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats
from app.intake.formats.grid import Objects
from app.intake.records import frame_of, joined, suspicions
from app.intake.tables.columns.column import Column
from app.intake.tables.data_rows import exported_rows
from app.intake.tables.headers import units
from app.intake.tables.rows.identity import Identity, hinted_basis
from app.intake.tables.sheet import Sheet, given, only, or_else
from app.intake.tables.values.numbers import Numbers, any_given, mark_texts, no_numbers, total_of
from app.vocabulary import MOISTURE_BASES

_PROXIMATE = ("moisture_pct", "ash_pct", "volatile_pct", "fixed_carbon_pct")
_ULTIMATE = ("carbon_pct", "hydrogen_pct", "nitrogen_pct", "sulfur_pct", "oxygen_pct")
_HIGHEST_TOTAL_PCT = 103.0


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
    proximate = [found[column] for column in shares if column.used.name in _PROXIMATE]
    if (
        sheet.layout.from_form
        or len(proximate) < 3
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
    if sheet.layout.from_form or not moistures or not parts.keys() >= set(_PROXIMATE[1:]):
        return np.zeros(len(sheet), bool)
    total = sum(parts[name] for name in _PROXIMATE[1:])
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
    if column.used.name == "ash_pct":
        sheet.refuse(
            (values.values > 0) & (bases == "dry_ash_free"),
            column,
            'ash-free fuel has no ash. State the basis in this header, such as "Ash (dry)".',
        )
    return bases


def _analyses(
    sheet: Sheet, identity: Identity, basis: str, found: Mapping[str, Numbers]
) -> pd.DataFrame:
    count = len(sheet)
    proximate, ultimate = (
        [found[n] for n in names if n in found] for names in (_PROXIMATE, _ULTIMATE)
    )
    total = total_of(count, proximate)
    _refuse_above_100(sheet, total, "moisture, ash, volatiles and fixed carbon", basis)
    _refuse_above_100(sheet, total_of(count, ultimate), "C, H, N, S and O", basis)
    gross, net, volatile, ash, moisture = (
        found.get(name, no_numbers(count)).values
        for name in ("hhv_mj_kg", "lhv_mj_kg", "volatile_pct", "ash_pct", "moisture_pct")
    )
    sheet.refuse(
        net > gross + 0.05,
        sheet.columns.first("lhv_mj_kg"),
        "the net heating value is above the gross one. Check the two, and their bases.",
    )
    is_small = (total > 0) & (total <= 1.03) & ((volatile > 0) | ((ash > 0) & (moisture > 0)))
    return frame_of(
        "fuel",
        any_given(count, list(found.values())),
        sample=identity.sample,
        moisture_basis=basis,
        marks=mark_texts(count, found),
        suspicion=suspicions(
            count, (is_small, "The proximate values total 1% or less: they may be fractions.")
        ),
        **{name: values.values for name, values in found.items()},
    )


def _refuse_above_100(sheet: Sheet, total: Floats, parts: str, basis: str) -> None:
    sheet.refuse(
        total > _HIGHEST_TOTAL_PCT,
        None,
        lambda i: (
            f"{parts} total {total[i]:.1f}% on the {basis.replace('_', ' ')} basis. Correct them,"
            ' or if they are on different bases say so in the headers, such as "Ash (dry)".'
        ),
    )
