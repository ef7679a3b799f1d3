"""The ratios that operators use, in wt% with all iron as Fe2O3. NaN where one is undefined."""

import numpy as np

from app.arrays import Floats, Ints
from app.ash.composition import Ashes, by_oxide, spread_from_doubt

_MOST_DOUBT = 0.15


def operator_ratios(ashes: Ashes, dry_sulfur_pct: Floats) -> dict[str, Floats]:
    """The slagging index is Attig and Duzy's (1969), and needs the fuel's sulfur."""
    oxide = by_oxide(ashes.with_total_iron().wt_pct)
    alkalis = oxide["Na2O"] + oxide["K2O"]
    fluxes = oxide["Fe2O3"] + oxide["CaO"] + oxide["MgO"]
    base_acid = _ratio(fluxes + alkalis, oxide["SiO2"] + oxide["Al2O3"] + oxide["TiO2"])
    return {
        "base_acid_ratio": base_acid,
        "silica_ratio": _ratio(100 * oxide["SiO2"], oxide["SiO2"] + fluxes),
        "silica_alumina_ratio": _ratio(oxide["SiO2"], oxide["Al2O3"]),
        "basicity": _ratio(oxide["CaO"], oxide["SiO2"]),
        "slagging_index": base_acid * dry_sulfur_pct,
        "fouling_index": base_acid * alkalis,
    }


def measured_ratios(ashes: Ashes, dry_sulfur_pct: Floats) -> dict[str, Floats]:
    """The same, but NaN where a ratio would rest on the estimate of an oxide that matters to it."""
    unknown = by_oxide(ashes.doubtful() & ~ashes.measured)
    main = unknown["SiO2"] | unknown["Al2O3"] | unknown["CaO"] | unknown["Fe2O3"]
    named = operator_ratios(ashes, dry_sulfur_pct)

    def as_columns(altered: Ashes, rows: Ints) -> Floats:
        return np.column_stack(list(operator_ratios(altered, dry_sulfur_pct[rows]).values()))

    values = np.column_stack(list(named.values()))
    is_loose = spread_from_doubt(ashes, values, as_columns) > _MOST_DOUBT * values
    values[main[:, None] | is_loose] = np.nan
    ratios = dict(zip(named, values.T, strict=True))
    ratios["fouling_index"][unknown["Na2O"] | unknown["K2O"]] = np.nan
    return ratios


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.full_like(above, np.nan), where=below > 0)
