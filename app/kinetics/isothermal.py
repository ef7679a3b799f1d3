"""The time to reach a conversion at a constant temperature: Eq. 8.9 of ICTAC 2011."""

import numpy as np

from app.arrays import Floats
from app.kinetics.arrhenius import KELVIN, R_KJ_MOL_K, temperature_integral
from app.kinetics.conversion import Conversions
from app.kinetics.isoconversional import HALF_SPAN, advanced_vyazovkin

_BURNT_OUT = 0.98
_EDGES = np.linspace(0, 0.99, 100)
_COLD_K = 100.0
_BLURRED = 0.06
"""Of α·(1 − α): how far off a conversion may be. Between two stages that is a long time."""
_HIDDEN, _FAR_MOL_KJ = 0.15, 0.022
"""A reaction may hide under a step's own. It adds this part of the range of the energies to the
doubt, and twice as much where 1 / (R·T) is so far above the ramps'."""
_RUN_TO_RUN = 0.15
"""Half the 90% interval of ln time, at the very temperature where a ramp measured the step."""


def measured_range_c(runs: Conversions) -> tuple[float, float]:
    """Return the temperatures between which the runs saw the material react."""
    first_k, last_k = runs.at(np.array([0.05, _BURNT_OUT])).T
    return float(first_k.min() - KELVIN), float(last_k.max() - KELVIN)


def minutes_to(
    runs: Conversions,
    temperature_c: float,
    conversion: Floats,
    still_to_lose: float = 0.0,
    doubt_c: float = 0.0,
) -> Floats:
    """Return (3, n) minutes to n conversions of at most 0.98: the value and its 90% interval.

    NaN from the first step whose energy the runs do not fix, nor those of its neighbours. The
    interval allows for steps that run side by side, for a part that the ramps left unburnt, and for
    curves that may all lie `doubt_c` earlier or later.
    """
    middles = (_EDGES[1:] + _EDGES[:-1]) / 2
    found = advanced_vyazovkin(runs, middles.clip(2 * HALF_SPAN, 1 - 2 * HALF_SPAN))
    fixed = np.isfinite(found.kj_mol)
    if not fixed.any():
        return np.full((3, len(conversion)), np.nan)
    energy, half_width = (
        np.interp(middles, middles[fixed], each[fixed])
        for each in (found.kj_mol, found.half_width_kj_mol)
    )
    gap = np.abs(middles[:, None] - middles[fixed]).min(axis=1)
    half_width = np.where(fixed, half_width, np.maximum(half_width, energy / 2))
    hidden = _HIDDEN * np.ptp(np.quantile(energy, [0.1, 0.9]))
    edges_k, inverse_held_k = runs.at(_EDGES), 1 / (temperature_c + KELVIN)

    def minutes_from(from_k: Floats) -> Floats:
        logs, inverse_k = temperature_integral(energy, from_k, edges_k[:, 1:])
        logs = (logs - np.log(runs.rates_c_min)[:, None]).mean(axis=0)
        logs = np.where(gap < 0.1, logs + energy * inverse_held_k / R_KJ_MOL_K, np.nan)
        lever = (inverse_held_k - inverse_k.mean(axis=0)) / R_KJ_MOL_K
        unknown = np.hypot(half_width, hidden * (1 + (lever.clip(min=0) / _FAR_MOL_KJ) ** 2))
        of_curves = energy / R_KJ_MOL_K * inverse_k.mean(axis=0) ** 2 * doubt_c
        doubt = np.hypot(unknown * lever, np.hypot(_RUN_TO_RUN, of_curves)).clip(max=50)
        return np.exp([logs, logs - doubt, logs + doubt])

    in_turn = minutes_from(edges_k[:, :-1]).cumsum(axis=1)
    # Side by side, each step reacts from the start, and the steps may finish in another order.
    side_by_side = np.sort(minutes_from(np.full_like(edges_k[:, 1:], _COLD_K)), axis=1)
    blur = _BLURRED * conversion * (1 - conversion)

    def at(levels: Floats, minutes: Floats) -> Floats:
        return np.exp(np.interp(levels, _EDGES[1:], np.log(minutes), right=np.nan))

    return np.array([
        at(conversion, in_turn[0]),
        at(conversion - blur, np.fmin(in_turn[1], side_by_side[1])),
        at((conversion + blur) * (1 + still_to_lose), np.fmax(in_turn[2], side_by_side[2])),
    ])  # fmt: skip
