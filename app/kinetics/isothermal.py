"""The time to reach a conversion at a constant temperature: Eq. 8.9 of ICTAC 2011."""

import numpy as np

from app.arrays import Floats
from app.kinetics.arrhenius import KELVIN, R_KJ_MOL_K, temperature_integral
from app.kinetics.conversion import Conversions
from app.kinetics.isoconversional import HALF_SPAN, advanced_vyazovkin

_EDGES = np.linspace(0, 0.98, 50)
_RUN_TO_RUN = 0.15
"""Half the 90% interval of ln time, at the very temperature where a ramp measured the step."""


def measured_range_c(runs: Conversions) -> tuple[float, float]:
    """Return the temperatures between which the runs saw the material react."""
    first_k, last_k = runs.at(np.array([0.05, _EDGES[-1]])).T
    return float(first_k.min() - KELVIN), float(last_k.max() - KELVIN)


def minutes_to(runs: Conversions, temperature_c: float, conversion: Floats) -> Floats:
    """Return (3, n) minutes to n conversions of at most 0.98: the value and its 90% interval.

    NaN from the first step whose energy the runs do not fix, nor those of its neighbours.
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
    edges_k, inverse_held_k = runs.at(_EDGES), 1 / (temperature_c + KELVIN)
    logs, inverse_k = temperature_integral(energy, edges_k[:, :-1], edges_k[:, 1:])
    logs = (logs - np.log(runs.rates_c_min)[:, None]).mean(axis=0)
    logs = np.where(gap < 0.1, logs + energy * inverse_held_k / R_KJ_MOL_K, np.nan)
    lever = (inverse_held_k - inverse_k.mean(axis=0)) / R_KJ_MOL_K
    doubt = np.hypot(half_width * lever, _RUN_TO_RUN)
    minutes = np.exp([logs, logs - doubt, logs + doubt]).cumsum(axis=1)
    return minutes[:, np.abs(_EDGES[1:, None] - conversion).argmin(axis=0)]
