"""Fuel figures from one moisture basis to another (ASTM D3180)."""

from collections.abc import Mapping

import numpy as np

from app.arrays import Floats


def first_known(*candidates: Floats) -> Floats:
    known = candidates[0]
    for candidate in candidates[1:]:
        known = np.where(np.isfinite(known), known, candidate)
    return np.where(np.isfinite(known), known, np.nan)


def on_dry_basis(
    value: Mapping[str, Floats], moisture_pct: Mapping[str, Floats], dry_ash_pct: Floats | float
) -> Floats:
    """From the first basis that allows it. Both mappings are by moisture basis."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return first_known(
            value["dry"],
            value["as_received"] / (1 - moisture_pct["as_received"] / 100),
            value["air_dried"] / (1 - moisture_pct["air_dried"] / 100),
            value["dry_ash_free"] * (1 - dry_ash_pct / 100),
        )
