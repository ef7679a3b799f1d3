"""Urbain's model of slag viscosity, the classical baseline."""

import numpy as np

from app.arrays import Floats
from app.ash.melt import COMPONENTS, melt_pct, mole_fractions
from app.learning.method import Estimate, Method, Parameters
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.physics import KELVIN

# B = Σ coefficient[i, j] · N^i · α^j
_B = np.array(
    [
        [13.8, 39.9355, -44.049],
        [30.481, -117.1505, 129.9978],
        [-40.9429, 234.0486, -300.04],
        [60.7619, -153.9276, 211.1616],
    ]
)
# Moles of network formers, amphoteric oxides and modifiers in a mole of each component. The
# fluxes count as modifiers, two F as one.
_ROLES = {"SiO2": (1, 0, 0), "P2O5": (1, 0, 0), "Al2O3": (0, 1, 0), "Fe2O3": (0, 1, 0)}
_ROLES_OF_COMPONENTS = np.array(
    [_ROLES.get(name, (0, 0, {"TiO2": 2, "F": 0.5}.get(name, 1))) for name in COMPONENTS], float
)
_FERRIC = COMPONENTS.index("Fe2O3")
SPREAD = 0.35
"""Its standard error on published melts, in log10 Pa·s."""


def log_viscosity(melts_pct: Floats, temperature_c: Floats | float) -> Floats:
    """Return log10 Pa·s of melts in wt% of `COMPONENTS`, broadcast against the temperatures."""
    fractions = mole_fractions(melts_pct)
    formers, amphoteric, modifiers = np.moveaxis(fractions @ _ROLES_OF_COMPONENTS, -1, 0)
    alpha = modifiers / np.maximum(modifiers + amphoteric, 1e-12)
    total = np.maximum(formers + amphoteric + modifiers + fractions[..., _FERRIC], 1e-12)
    b = np.polynomial.polynomial.polyval2d(formers / total, alpha, _B)
    kelvin = temperature_c + KELVIN
    return (np.log(0.1 * kelvin) - 0.2693 * b - 11.6725 + 1000 * b / kelvin) / np.log(10)


def _predict(parameters: Parameters, query: ViscosityQuery) -> Estimate:
    value = log_viscosity(melt_pct(query.ashes, query.atmosphere)[:, None], query.temperature_c)
    return Estimate(value, np.full(value.shape, SPREAD))


URBAIN: Method[ViscosityData, ViscosityQuery] = Method(
    "urbain",
    "Urbain's classical formula, which learns nothing from the lab's data",
    fit=lambda data, seed: {},
    predict=_predict,
    needs=lambda data: None,
)
