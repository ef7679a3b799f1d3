"""The ratios and indices that operators use, in wt% with all iron as Fe2O3."""

from dataclasses import replace

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.ash.blending import Streams
from app.ash.composition import Ashes, by_oxide, spread_from_doubt

_MOST_DOUBT = 0.15
_SULFUR_G_MOL, _CHLORINE_G_MOL = 32.06, 35.453
# A fuel with no chlorine that was found has this S/Cl, so that a lower limit on it holds.
_LARGEST_SULFUR_CHLORINE = 1000.0
# Clay holds up to about a third as much K2O as Al2O3. Coal ash has little phosphorus.
_MOST_POTASH_PER_ALUMINA, _MOST_PHOSPHATE_SHARE = 0.5, 0.05
# With less alkali than this there is nothing to glue a bed, whatever the iron.
_LEAST_ALKALI_SHARE = 0.02


def _all_ratios(streams: Streams) -> dict[str, Floats]:
    oxide = by_oxide(streams.ashes.with_total_iron().wt_pct)
    alkalis = oxide["Na2O"] + oxide["K2O"]
    fluxes = oxide["Fe2O3"] + oxide["CaO"] + oxide["MgO"]
    base_acid = _ratio(fluxes + alkalis, oxide["SiO2"] + oxide["Al2O3"] + oxide["TiO2"])
    sulfur = streams.dry_sulfur_pct / _SULFUR_G_MOL
    chlorine = np.maximum(
        streams.dry_chlorine_pct / _CHLORINE_G_MOL, sulfur / _LARGEST_SULFUR_CHLORINE
    )
    return {
        "base_acid_ratio": base_acid,
        "silica_ratio": _ratio(100 * oxide["SiO2"], oxide["SiO2"] + fluxes),
        "silica_alumina_ratio": _ratio(oxide["SiO2"], oxide["Al2O3"]),
        "basicity": _ratio(oxide["CaO"], oxide["SiO2"]),
        "slagging_index": base_acid * streams.dry_sulfur_pct,
        "fouling_index": base_acid * alkalis,
        # Per cent of a per cent of a tonne is 0.1 kg, and a MJ/kg is a GJ/t.
        "alkali_index": _ratio(0.1 * streams.dry_ash_pct * alkalis, streams.dry_hhv_mj_kg),
        "bed_agglomeration_index": _ratio(oxide["Fe2O3"], alkalis),
        "sulfur_chlorine_ratio": _ratio(sulfur, chlorine),
    }


def is_bituminous(ashes: Ashes) -> Bools:
    """Return which ashes have more iron than lime and magnesia, and are otherwise like a coal's."""
    oxide = by_oxide(ashes.with_total_iron().normalised() / 100)
    return (
        (oxide["Fe2O3"] > oxide["CaO"] + oxide["MgO"])
        & (oxide["K2O"] < _MOST_POTASH_PER_ALUMINA * oxide["Al2O3"])
        & (oxide["P2O5"] < _MOST_PHOSPHATE_SHARE)
    )


def measured_ratios(streams: Streams) -> dict[str, Floats]:
    """Return the ratios that follow from the analyses.

    One is NaN where it does not apply, or would rest on the estimate of an oxide that matters.
    """
    ashes = streams.ashes
    unknown = by_oxide(ashes.doubtful() & ~ashes.measured)
    named = _all_ratios(streams)

    def as_columns(altered: Ashes, rows: Ints) -> Floats:
        return np.column_stack(list(_all_ratios(replace(streams[rows], ashes=altered)).values()))

    values = np.column_stack(list(named.values()))
    values[spread_from_doubt(ashes, values, as_columns) > _MOST_DOUBT * values] = np.nan
    ratios = dict(zip(named, values.T, strict=True))
    main, alkalis = ("SiO2", "Al2O3", "CaO", "Fe2O3"), ("Na2O", "K2O")
    needs = dict.fromkeys(named, main) | {
        "fouling_index": (*main, *alkalis),
        "alkali_index": ("K2O",),
        "bed_agglomeration_index": ("Fe2O3", "K2O"),
        "sulfur_chlorine_ratio": (),
    }
    for name, oxides in needs.items():
        for oxide in oxides:
            ratios[name][unknown[oxide]] = np.nan
    share = by_oxide(ashes.normalised() / 100)
    ratios["slagging_index"][~is_bituminous(ashes)] = np.nan
    ratios["bed_agglomeration_index"][share["Na2O"] + share["K2O"] < _LEAST_ALKALI_SHARE] = np.nan
    return ratios


def lignitic_slagging_index(ashes: Ashes, it_c: Floats, ht_c: Floats) -> Floats:
    """Return (HT + 4·IT) / 5 in °C; NaN for a bituminous ash, which has `slagging_index`."""
    return np.where(is_bituminous(ashes), np.nan, (ht_c + 4 * it_c) / 5)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.full_like(above, np.nan), where=below > 0)
