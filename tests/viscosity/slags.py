"""Simulated slags whose true curves are known."""

import numpy as np

from app.ash.composition import Ashes
from app.ash.melt import melt_pct
from app.learning.method import Fitted
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.model import MODEL, TEMPERATURES_C
from app.viscosity.urbain import log_viscosity
from app.vocabulary import OXIDES

COAL = {"SiO2": 50, "Al2O3": 22, "Fe2O3": 8, "CaO": 15, "MgO": 2, "TiO2": 1, "Na2O": 1, "K2O": 1}
SODA = COAL | {"SiO2": 45, "Na2O": 6}
READINGS_C = np.arange(1250.0, 1551.0, 60.0)


def ashes(*analyses):
    """Oxides that are not named were measured as 0."""
    return Ashes.of(*(dict.fromkeys(OXIDES, 0.0) | analysis for analysis in analyses))


def around(analysis, count, seed=0, spread=0.12):
    factors = np.random.default_rng(seed).lognormal(0, spread, (count, len(OXIDES)))
    wt_pct = ashes(analysis).wt_pct * factors
    return Ashes.from_reported(100 * wt_pct / wt_pct.sum(axis=1, keepdims=True))


def urbain(slags, temperature_c=READINGS_C):
    return log_viscosity(melt_pct(slags, "reducing")[:, None], temperature_c)


def measured(slags, logs=None, temperature_c=READINGS_C, rate=np.nan, gas="reducing", name="s"):
    """One run of each slag, with (slags, temperatures) log10 Pa·s: Urbain's unless given."""
    logs = urbain(slags, temperature_c) if logs is None else np.asarray(logs, dtype=float)
    slag = np.repeat(np.arange(len(slags)), len(temperature_c))
    sample = np.array([f"{name}{number}" for number in slag], dtype=str)
    return ViscosityData(
        slags[slag],
        np.tile(temperature_c, len(slags)).astype(float),
        10 ** logs.ravel(),
        np.broadcast_to(rate, len(slags))[slag].astype(float),
        np.broadcast_to(gas, len(slags))[slag],
        sample,
        sample,
        np.full(len(slag), "lab"),
        np.full(len(slag), True),
    )


NOTHING = measured(ashes(COAL))[:0]


def fitted(data=NOTHING, method=MODEL.default_method, seed=0):
    return Fitted(method, MODEL.fit(MODEL.method(method), data, seed))


def predict(
    version,
    slags,
    temperature_c=TEMPERATURES_C,
    rate=np.nan,
    gas="reducing",
    source="lab",
    fluid_c=np.nan,
):
    """The predictions by quantity."""
    columns = (np.full(len(slags), each) for each in (float(rate), gas, source, fluid_c, fluid_c))
    query = ViscosityQuery(slags, np.asarray(temperature_c, dtype=float), *columns)
    return {each.quantity: each for each in MODEL.predict(version, query)}


def curve(*arguments, **options):
    return predict(*arguments, **options)["liquid_viscosity_pa_s"]


def logs(*arguments, **options):
    return np.log10(curve(*arguments, **options).value)
