"""Activation energy against conversion, with no reaction model assumed.

The methods follow the ICTAC recommendations: Vyazovkin et al. 2011, doi:10.1016/j.tca.2011.03.034.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from app.arrays import Floats
from app.kinetics.arrhenius import (
    POSSIBLE_KJ_MOL,
    R_KJ_MOL_K,
    Energies,
    fit_line,
    temperature_integral,
)
from app.kinetics.conversion import Conversions

CONVERSIONS = np.arange(1, 20) / 20
"""ICTAC: from 0.05 to 0.95, in steps of at most 0.05."""
HALF_SPAN = 0.02
"""The differential methods look this far to either side of a conversion."""
_RATE_ERROR = 0.03
_DOYLE, _DOYLE_ERROR = 1.052, 0.05
_COLD_K = 100.0
_NEWTON_STEPS = 30


def friedman(runs: Conversions, conversion: Floats) -> Energies:
    """Fit ln(dα/dt) = constant − E / (R·T). Friedman 1964."""
    rises_k = runs.at(conversion + HALF_SPAN) - runs.at(conversion - HALF_SPAN)
    logs = np.log(runs.rates_c_min[:, None] / rises_k)
    return fit_line(1 / runs.at(conversion), logs, _RATE_ERROR)


def kissinger_akahira_sunose(runs: Conversions, conversion: Floats) -> Energies:
    """Fit ln(β / T²) = constant − E / (R·T). Akahira and Sunose 1971."""
    return kissinger(runs.rates_c_min, runs.at(conversion))


def kissinger(rates_c_min: Floats, temperature_k: Floats) -> Energies:
    """Fit ln(β / T²) = constant − E / (R·T) to (rates, n) peaks. Kissinger 1957."""
    return fit_line(1 / temperature_k, np.log(rates_c_min[:, None] / temperature_k**2))


def flynn_wall_ozawa(runs: Conversions, conversion: Floats) -> Energies:
    """Fit ln β = constant − 1.052·E / (R·T). Ozawa 1965, with Doyle's approximation."""
    logs = np.log(runs.rates_c_min)[:, None] * np.ones(len(conversion))
    line = fit_line(1 / runs.at(conversion), logs / _DOYLE)
    # Doyle's line holds for E / (R·T) from 20 to 60. Below, it errs by about its gap to KAS.
    gap = abs(line.kj_mol - kissinger_akahira_sunose(runs, conversion).kj_mol)
    half_width = np.hypot(line.half_width_kj_mol, np.fmax(_DOYLE_ERROR * line.kj_mol, gap))
    return replace(line, half_width_kj_mol=half_width)


def vyazovkin(runs: Conversions, conversion: Floats) -> Energies:
    """Find the E that makes the runs' temperature integrals most alike. Vyazovkin 1997."""
    to_k = runs.at(conversion)
    return _equal_integrals(runs.rates_c_min, np.full_like(to_k, _COLD_K), to_k, 0.0)


def advanced_vyazovkin(runs: Conversions, conversion: Floats) -> Energies:
    """Do the same over a short span of conversion, so that E may vary. Vyazovkin 2001."""
    spans_k = runs.at(conversion - HALF_SPAN), runs.at(conversion + HALF_SPAN)
    return _equal_integrals(runs.rates_c_min, *spans_k, _RATE_ERROR)


def _equal_integrals(rates: Floats, from_k: Floats, to_k: Floats, log_error: float) -> Energies:
    """Minimise Σᵢ Σⱼ Jᵢ / Jⱼ by Newton steps, at all conversions at once."""
    energy = np.full(to_k.shape[1], 150.0)
    for _ in range(_NEWTON_STEPS):
        logs, inverse_k = temperature_integral(energy, from_k, to_k)
        logs = logs - np.log(rates)[:, None]
        logs -= logs.mean(axis=0)
        x = (inverse_k - inverse_k.mean(axis=0)) / R_KJ_MOL_K
        # The slope of ln Σ J + ln Σ 1/J, over a curvature that is exact where all J are equal.
        large, small = (np.exp(sign * logs) / np.exp(sign * logs).sum(axis=0) for sign in (1, -1))
        step = ((large - small) * x).sum(axis=0) / (2 * (x**2).mean(axis=0) + 1e-30)
        before, energy = energy, (energy + step).clip(1, 1.2 * POSSIBLE_KJ_MOL[1])
        if np.abs(energy - before).max() < 1e-3:
            break
    line = fit_line(inverse_k, -logs - before * x, log_error)
    return replace(line, kj_mol=np.where(np.isnan(line.kj_mol), np.nan, energy))


METHODS: dict[str, Callable[[Conversions, Floats], Energies]] = {
    "friedman": friedman,
    "kas": kissinger_akahira_sunose,
    "flynn_wall_ozawa": flynn_wall_ozawa,
    "vyazovkin": vyazovkin,
    "advanced_vyazovkin": advanced_vyazovkin,
}
PUBLISHED = "advanced_vyazovkin"
"""It stays right where the energy changes with conversion, as it does in every fuel."""
