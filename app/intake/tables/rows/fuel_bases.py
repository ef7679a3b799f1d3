"""The moisture basis of each fuel value: as stated, or as the totals of its row show."""

from collections.abc import Mapping

import numpy as np

from app.arrays import Bools, Floats
from app.intake.formats.grid import Objects
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.data_rows import exported_rows
from app.intake.tables.rows.identity import Identity, hinted_basis
from app.intake.tables.sheet import Sheet, given, only, or_else
from app.intake.tables.values.numbers import Numbers
from app.intake.validate import PROXIMATE, ULTIMATE

# How far from 100 rounding may leave a total, and the least moisture or ash that stands out.
_ROUNDING_PCT, _LEAST_PCT = 0.25, 1.0
_NONE = np.array(None)


def bases_of(
    sheet: Sheet, found: Mapping[TableColumn, Numbers], identity: Identity
) -> dict[TableColumn, Objects]:
    """Return the basis of each column in each row."""
    stated = or_else(identity.moisture_basis, hinted_basis(sheet, identity))
    sheet.settled["moisture_basis"] = stated
    is_open = ~given(stated) & sheet.is_data

    def values(name: str, basis: str | None = None) -> Floats:
        own = [v.values for c, v in found.items() if (c.used.name, c.used.basis) == (name, basis)]
        return own[0] if own else np.full(len(sheet), np.nan)

    plain, total, inherent = (values("moisture_pct", b) for b in (None, "as_received", "air_dried"))
    # Beside a total moisture, a smaller one is that of the air-dried sample.
    is_inherent = (plain < total) & (is_open | (stated == "air_dried"))
    total, inherent = np.fmax(total, plain), np.where(is_inherent, plain, inherent)
    has_rest = np.zeros(len(sheet), bool)
    for column, numbers in found.items():
        if not column.used.basis and column.used.name not in (
            "moisture_pct",
            "lhv_mj_kg",
            "price_per_t",
        ):
            has_rest |= numbers.given
    rest = sum(values(name) for name in PROXIMATE[1:])
    proximate = _proximate_basis(sheet, is_open & has_rest, np.asarray(rest), total, inherent)
    proximate = or_else(or_else(stated, proximate), "as_received")

    moisture = np.select([proximate == "as_received", proximate == "air_dried"], [total, inherent])
    ash = values("ash_pct")
    with np.errstate(divide="ignore", invalid="ignore"):
        dry_ash = np.fmax(values("ash_pct", "dry"), ash / (1 - moisture / 100))
    elements = sum(values(n) if n != "sulfur_pct" else np.nan_to_num(values(n)) for n in ULTIMATE)
    ultimate = _ultimate_basis(
        sheet, is_open, np.asarray(elements), np.where(moisture, ash, np.nan), dry_ash
    )
    ultimate = or_else(ultimate, proximate)

    by_name = {
        **dict.fromkeys((*ULTIMATE, "chlorine_pct"), ultimate),
        # The trade quotes a net heating value as received, whatever the rest of a certificate is.
        "lhv_mj_kg": np.where(is_open & (proximate == "air_dried"), "as_received", proximate),
        "moisture_pct": np.where(is_inherent, "air_dried", _moisture_basis(sheet, stated, plain)),
        # The basis of a lab's analysis says nothing of the price beside it.
        "price_per_t": or_else(
            only(exported_rows(sheet.columns, len(sheet)), stated), "as_received"
        ),
    }
    return {
        column: np.full(len(sheet), column.used.basis, object)
        if column.used.basis
        else by_name.get(column.used.name, proximate)
        for column in found
    }


def _proximate_basis(
    sheet: Sheet, rows: Bools, rest: Floats, total: Floats, inherent: Floats
) -> Objects:
    """`rest` is the sum of ash, volatiles and fixed carbon."""
    is_dry = rows & (abs(rest - 100) < _ROUNDING_PCT) & (np.fmin(total, inherent) >= _LEAST_PCT)
    is_as_received = abs(rest + total - 100) < abs(rest + inherent - 100)
    is_air_dried = rows & ~np.isnan(inherent) & ~is_dry & ~is_as_received
    sheet.notice("ash, volatiles and fixed carbon total 100, so they were read as dry", is_dry)
    sheet.notice(
        "beside an inherent moisture, values that state no basis were read as air-dried, but for"
        " a net heating value",
        is_air_dried,
    )
    return np.where(is_dry, "dry", np.where(is_air_dried, "air_dried", _NONE))


def _ultimate_basis(
    sheet: Sheet, rows: Bools, elements: Floats, moist_ash: Floats, dry_ash: Floats
) -> Objects:
    """`elements` is the sum of C, H, N, S and O."""
    ash = np.fmax(moist_ash, dry_ash)
    is_ash_free = rows & (abs(elements - 100) < _ROUNDING_PCT) & (ash >= _LEAST_PCT)
    # ASTM counts the moisture's hydrogen and oxygen in, so that moist fuel may total 100 too.
    is_moist = abs(elements + moist_ash - 100) < _ROUNDING_PCT
    is_dry = rows & (abs(elements + dry_ash - 100) < _ROUNDING_PCT) & ~is_moist & ~is_ash_free
    sheet.notice("C, H, N, S and O total 100, so they were read as dry ash-free", is_ash_free)
    sheet.notice("C, H, N, S, O and the dry ash total 100, so they were read as dry", is_dry)
    return np.where(is_ash_free, "dry_ash_free", np.where(is_dry, "dry", _NONE))


def _moisture_basis(sheet: Sheet, stated: Objects, moisture: Floats) -> Objects:
    """Dry fuel has none, so the moisture beside a dry analysis is that of the fuel as it came."""
    bases = or_else(stated, "as_received")
    moved = (moisture > 0) & ((bases == "dry") | (bases == "dry_ash_free"))
    bases[moved] = "as_received"
    sheet.notice("the moisture beside dry values was read as as-received", moved)
    return bases
