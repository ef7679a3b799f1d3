"""The Arrhenius line through runs at several heating rates, and its interval."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats

R_KJ_MOL_K = 8.314462618e-3
KELVIN = 273.15
LEAST_RATES = 3
"""ICTAC asks for three to five heating rates: two always lie on a line."""
POSSIBLE_KJ_MOL = (5.0, 700.0)

# Three points can lie on a line by luck, so the usual error of a run counts for two more.
_USUAL_ERROR_K, _WEIGHT_OF_USUAL = 1.0, 2


@dataclass(frozen=True)
class Energies:
    """Activation energies with their 90% intervals; NaN where the runs do not fix one."""

    kj_mol: Floats
    half_width_kj_mol: Floats
    r_squared: Floats
    """Of the Arrhenius line."""


def fit_line(inverse_k: Floats, logs: Floats, log_error: float = 0.0) -> Energies:
    """Fit logs = constant − E / (R·T) to each column of (rates, n) values.

    `log_error` is the usual error of a log, beyond what a wrong temperature causes.
    """
    from scipy.special import stdtrit

    x, y = (each - each.mean(axis=0) for each in (inverse_k / R_KJ_MOL_K, logs))
    x_squares = (x**2).sum(axis=0) + 1e-30
    energy = -(x * y).sum(axis=0) / x_squares
    squares = ((y + energy * x) ** 2).sum(axis=0)
    usual = energy / R_KJ_MOL_K * inverse_k.mean(axis=0) ** 2 * _USUAL_ERROR_K
    freedom = len(x) - 2 + _WEIGHT_OF_USUAL
    variance = (squares + _WEIGHT_OF_USUAL * (usual**2 + log_error**2)) / freedom
    half_width = stdtrit(freedom, 0.95) * np.sqrt(variance / x_squares)
    fixed = (energy > POSSIBLE_KJ_MOL[0]) & (energy < POSSIBLE_KJ_MOL[1]) & (half_width < energy)
    r_squared = 1 - squares / ((y**2).sum(axis=0) + 1e-30)
    return Energies(*(np.where(fixed, each, np.nan) for each in (energy, half_width, r_squared)))


def temperature_integral(kj_mol: Floats, from_k: Floats, to_k: Floats) -> tuple[Floats, Floats]:
    """Return ln ∫ exp(−E / (R·T)) dT, exactly, and the mean of 1/T under that integrand."""
    from scipy.special import expn

    lower, upper = (kj_mol / (R_KJ_MOL_K * each) for each in (from_k, to_k))
    integral = np.maximum(to_k * expn(2, upper) - from_k * expn(2, lower), 1e-300)
    return np.log(integral), (expn(1, upper) - expn(1, lower)) / integral
