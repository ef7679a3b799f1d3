"""Bring an analysis and an ash content to one footing, whichever way a certificate gives them.

A limestone's oxides may be those of the raw stone, which total 100 with its loss on ignition (LOI),
or those of the ignited stone, which total 100 without. Its ash content may be given as 100, as 100
less the LOI, or not at all. Blending takes the oxides to be per cent of the ash.
"""

from dataclasses import replace

import numpy as np

from app.arrays import Bools, Floats
from app.ash.blending import Streams
from app.ash.composition import EXTRAS, OXYGEN_PER_F, Ashes, by_oxide
from app.ash.fuel import first_known
from app.notices import Message

TOTAL_CONTRADICTS_LOI = Message(
    "total_contradicts_loi",
    'The oxides of "{material}" total {total:.1f}% and its LOI is {loi:.1f}%. Those of a raw'
    " material total 100 with the LOI, and those of an ignited one without it. Correct one.",
)
ASH_CONTRADICTS_LOI = Message(
    "ash_contradicts_loi",
    '"{material}" has {ash:.1f}% ash when dry, but its LOI of {loi:.1f}% leaves {left:.1f}%.'
    " Give that as its ash_pct, or 100.",
)

_LEAST_IGNITED_TOTAL_PCT, _MOST_RAW_TOTAL_PCT = 90.0, 105.0
# How far an ash content may fall short of what the LOI leaves, and lie inside that and 100.
_SHORT_PCT, _BETWEEN_PCT = 3.0, 8.0
_MOST_UNREPORTED_PCT = 5.0
# Shares of the oxides. No fuel's ash is so pure, and so poor in what plants take up.
_LEAST_FLUX_SHARE, _LEAST_SILICA_SHARE, _MOST_NUTRIENT_SHARE = 0.8, 0.98, 0.03
# The CO2 that a gram of each holds as a carbonate, and how nearly two figures in wt% must agree.
_CO2_PER_CAO, _CO2_PER_MGO, _AGREEING_PCT = 0.785, 1.092, 3.0


def reconciled(streams: Streams, loi_pct: Floats) -> Streams:
    """Return the streams with oxides that are per cent of their ash. `loi_pct` may be NaN.

    A mineral becomes raw oxides and 100% ash. A fuel, whose ash content is far below what the
    LOI leaves, stays as it is: its analysis and its LOI are those of its ash.
    """
    ash = first_known(streams.dry_ash_pct, streams.ash_pct)
    ashes, loi_pct = _with_carbonate_loi(streams.ashes, loi_pct, ash)
    total = _total_pct(ashes)
    mineral = _is_mineral(ashes)
    loi = np.clip(first_known(loi_pct, np.where(mineral, 100 - total, 0)), 0, 99)
    left = 100 - loi
    assumed = mineral & np.isnan(ash) & (ashes.unreported_pct < _MOST_UNREPORTED_PCT)
    ash = np.where(assumed, 100.0, ash)

    as_fed = (ash >= left - _SHORT_PCT) & (total > 0)
    is_residue = ash < 100 - loi / 2
    ignited = (total > 100 - loi / 2) & (total >= _LEAST_IGNITED_TOTAL_PCT)
    # Salts boil off on ignition, so a fly ash may count them both as oxides and in its LOI.
    salts = 2 * ashes.column("Cl") + ashes.column("SO3")
    wrong_total = as_fed & ~ignited & (total - salts + loi > _MOST_RAW_TOTAL_PCT) & (loi > 0)
    wrong_ash = mineral & (ash > left + _BETWEEN_PCT) & (ash < 100 - _BETWEEN_PCT)
    lacks = streams.lacks.copy()
    for row in np.flatnonzero(wrong_total | wrong_ash):
        facts = {"material": streams.name[row], "loi": loi[row]}
        lacks[row] += (
            TOTAL_CONTRADICTS_LOI(total=total[row], **facts)
            if wrong_total[row]
            else ASH_CONTRADICTS_LOI(ash=ash[row], left=left[row], **facts)
        )

    # The mass that the oxides, and the ash content, refer to: before ignition or after it.
    of_oxides = np.where(as_fed & ignited, left, 100)
    of_ash = np.where(as_fed & is_residue, left, 100)
    wanted = np.where(mineral, 100, of_ash)
    moisture = first_known(streams.moisture_pct, np.where(assumed, 0.0, np.nan))
    restored = wanted / of_ash
    return replace(
        streams,
        ashes=_scaled(ashes, of_oxides / wanted),
        lacks=lacks,
        moisture_pct=moisture,
        ash_pct=np.where(assumed, 100 - moisture, np.minimum(streams.ash_pct * restored, 100)),
        dry_ash_pct=np.where(assumed, 100, np.minimum(streams.dry_ash_pct * restored, 100)),
    )


def _with_carbonate_loi(ashes: Ashes, loi_pct: Floats, ash_pct: Floats) -> tuple[Ashes, Floats]:
    """Return the analyses and their LOI, with that of a raw carbonate rock filled in.

    Such a rock lacks of 100 just the CO2 of its lime and magnesia. Either its ash content is its
    total, or it is nearly pure. Its LOI then leaves no room for the oxides that are blank.
    """
    total, oxide = _total_pct(ashes), by_oxide(ashes.wt_pct * ashes.measured)
    gas = _CO2_PER_CAO * oxide["CaO"] + _CO2_PER_MGO * oxide["MgO"]
    pure = oxide["CaO"] + oxide["MgO"] > _LEAST_FLUX_SHARE * total
    rock = np.isnan(loi_pct) & (total < _LEAST_IGNITED_TOTAL_PCT)
    rock &= np.abs(total + gas - 100) < _AGREEING_PCT
    rock &= (np.abs(ash_pct - total) < _AGREEING_PCT) | (pure & (ash_pct > total))
    if not rock.any():
        return ashes, loi_pct
    loi_pct = np.where(rock, 100 - total, loi_pct)
    given = by_oxide(np.where(ashes.measured, ashes.wt_pct, np.nan))
    given |= {name: ashes.column(name) for name in EXTRAS}
    both = Ashes.stack([ashes, Ashes.from_columns(given | {"LOI": loi_pct})])
    return both[np.arange(len(ashes)) + len(ashes) * rock], loi_pct


def _total_pct(ashes: Ashes) -> Floats:
    """Return the total of what was measured, without the LOI."""
    measured = (ashes.wt_pct * ashes.measured).sum(axis=1) + ashes.extras_pct.sum(axis=1)
    return measured - OXYGEN_PER_F * ashes.column("F")


def _is_mineral(ashes: Ashes) -> Bools:
    """Return which analyses are of sand or of a flux, such as limestone, soda or borax."""
    oxide, fluxes = by_oxide(ashes.wt_pct * ashes.measured), ashes.fluxes_pct.sum(axis=1)
    total = ashes.wt_pct.sum(axis=1) + ashes.extras_pct.sum(axis=1)
    pure = (oxide["CaO"] + oxide["MgO"] + oxide["Na2O"] + fluxes > _LEAST_FLUX_SHARE * total) | (
        oxide["SiO2"] > _LEAST_SILICA_SHARE * total
    )
    return pure & (oxide["K2O"] + oxide["P2O5"] < _MOST_NUTRIENT_SHARE * total)


def _scaled(ashes: Ashes, factor: Floats) -> Ashes:
    return replace(
        ashes,
        wt_pct=ashes.wt_pct * factor[:, None],
        doubt_pct=ashes.doubt_pct * factor[:, None],
        extras_pct=ashes.extras_pct * factor[:, None],
        unreported_pct=ashes.unreported_pct * factor,
    )
