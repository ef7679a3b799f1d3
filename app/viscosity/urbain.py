"""Urbain's model of slag viscosity, the classical baseline."""

import numpy as np

from app.arrays import Floats
from app.ash.composition import by_oxide
from app.learning.method import Estimate, Method, Parameters
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.melt import melt_fractions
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
SPREAD = 0.35
"""Its standard error on published melts, in log10 Pa·s."""


def log_viscosity(fractions: Floats, temperature_c: Floats) -> Floats:
    """(n, k) log10 Pa·s, from (n, 12) mole fractions and (k,) or (n, k) temperatures."""
    x = by_oxide(fractions)
    modifiers = x["CaO"] + x["MgO"] + x["Na2O"] + x["K2O"] + x["FeO"] + x["MnO"] + 2 * x["TiO2"]
    alpha = modifiers / np.maximum(modifiers + x["Al2O3"] + x["Fe2O3"], 1e-12)
    formers = (x["SiO2"] + x["P2O5"]) / (1 + x["Fe2O3"] + x["TiO2"])
    b = np.polynomial.polynomial.polyval2d(formers, alpha, _B)[:, None]
    kelvin = temperature_c + KELVIN
    return (np.log(0.1 * kelvin) - 0.2693 * b - 11.6725 + 1000 * b / kelvin) / np.log(10)


def _predict(parameters: Parameters, query: ViscosityQuery) -> Estimate:
    value = log_viscosity(melt_fractions(query.ashes, query.atmosphere), query.temperature_c)
    return Estimate(value, np.full(value.shape, SPREAD))


URBAIN: Method[ViscosityData, ViscosityQuery] = Method(
    "urbain",
    "Urbain's classical formula, which learns nothing from the lab's data",
    fit=lambda data, seed: {},
    predict=_predict,
    needs=lambda data: None,
)
