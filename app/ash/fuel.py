"""Fuel figures between moisture bases (ASTM D3180), and between gross and net (ISO 1928)."""

from collections.abc import Mapping

import numpy as np

from app.arrays import Floats
from app.vocabulary import FUEL_VALUES

FED_FIGURES = tuple(n for n in FUEL_VALUES if n not in ("moisture_pct", "ash_pct", "price_per_t"))
"""The further figures of a fuel, which mix by mass as fed."""
# MJ/kg to evaporate one per cent of water at 25 °C.
_EVAPORATION = 0.02443


def net_value_with(dry_mj_kg: Floats, moisture_pct: Floats) -> Floats:
    """Return the net heating value of a fuel at a moisture, from that of its dry matter."""
    return dry_mj_kg * (1 - moisture_pct / 100) - _EVAPORATION * moisture_pct


def dry_net_value(
    lhv_mj_kg: Mapping[str, Floats], moisture_pct: Mapping[str, Floats], dry_ash_pct: Floats
) -> Floats:
    """Return the net heating value of the dry matter. Both mappings are by moisture basis."""
    moist = {b: lhv_mj_kg[b] + _EVAPORATION * moisture_pct[b] for b in ("as_received", "air_dried")}
    return on_dry_basis({**lhv_mj_kg, **moist}, moisture_pct, dry_ash_pct)


def gross_less_net(hydrogen_pct: Floats, oxygen_pct: Floats, nitrogen_pct: Floats) -> Floats:
    """Return by how many MJ/kg a dry fuel's gross value exceeds its net value.

    Oxygen and nitrogen make under 0.05 MJ/kg of it, and count as 0 where they are not known.
    """
    return 0.2122 * hydrogen_pct + 0.0008 * (
        np.nan_to_num(oxygen_pct) + np.nan_to_num(nitrogen_pct)
    )


def first_known(*candidates: Floats) -> Floats:
    """Return for each row the first candidate that is a number."""
    known = candidates[0]
    for candidate in candidates[1:]:
        known = np.where(np.isfinite(known), known, candidate)
    return np.where(np.isfinite(known), known, np.nan)


def on_dry_basis(
    value: Mapping[str, Floats], moisture_pct: Mapping[str, Floats], dry_ash_pct: Floats | float
) -> Floats:
    """Convert to dry from the first basis that allows it. Both mappings are by basis."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return first_known(
            value["dry"],
            value["as_received"] / (1 - moisture_pct["as_received"] / 100),
            value["air_dried"] / (1 - moisture_pct["air_dried"] / 100),
            value["dry_ash_free"] * (1 - dry_ash_pct / 100),
        )
