"""Fitting any method, and taking its curves through the physics step."""

from dataclasses import replace

import numpy as np

from app.arrays import Floats, Ints
from app.ash.composition import Ashes, spread_from_doubt
from app.learning.method import Estimate, Method, Parameters
from app.viscosity import coverage, measured_curves, physics
from app.viscosity.crystals import critical_temperatures_c, liquid_points
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.measured_runs import catalogue
from app.viscosity.melt import too_doubtful
from app.viscosity.runs import Runs

ViscosityMethod = Method[ViscosityData, ViscosityQuery]

_ANCHOR = np.array([physics.ANCHOR_C])
# Errors in composition tell more in a colder, stiffer slag.
_DOUBT_GROWTH = np.exp(0.3 * physics.coldness(physics.KNOTS_C))
_BLOCK = 2000


def analysed(data: ViscosityData) -> ViscosityData:
    """The points of slags whose main oxides are known, at temperatures where slag can be a melt."""
    molten = (data.temperature_c >= physics.KNOTS_C[0]) & (
        data.temperature_c <= physics.KNOTS_C[-1]
    )
    return data[molten & ~too_doubtful(data.ashes).any(axis=1)]


def glassy(data: ViscosityData) -> ViscosityData:
    """The points that methods learn from and are scored on."""
    data = analysed(data)
    runs = Runs.of(data)
    return data[liquid_points(data, runs, critical_temperatures_c(data, runs))]


def fit(
    method: ViscosityMethod, data: ViscosityData, seed: int, pin: bool, held_out: bool
) -> Parameters:
    """With `held_out`, the pins suit the curves that `at_points` asks for."""
    data = analysed(data)
    runs = Runs.of(data)
    critical_c = critical_temperatures_c(data, runs)
    rows = liquid_points(data, runs, critical_c)
    liquid = data[rows]
    parameters = method.fit(liquid, seed) | coverage.summarise(liquid)
    entries, kept = catalogue(data[runs.first], critical_c, np.full(len(runs), pin))
    if pin:
        query = replace(data[runs.first].query(), held_out=held_out)
        curves = _raw(method, parameters, query).value[runs.of_point[rows]]
        fitted = physics.read_off(curves, liquid.temperature_c[:, None])[:, 0]
        residual = np.log10(liquid.viscosity_pa_s) - fitted
        of_point = runs.of_point[rows]
        liquid_runs = Runs(of_point, np.unique(of_point, return_index=True)[1])
        entries |= measured_curves.stored_pins(
            measured_curves.fit_pins(liquid, liquid_runs, residual), kept
        )
    return parameters | entries


def curves(
    method: ViscosityMethod, parameters: Parameters, query: ViscosityQuery, widening: float = 1.0
) -> Estimate:
    """(n, knots): log10 Pa·s after the physics step, and its spread.

    `widening` comes from errors on slags that were never measured, so it leaves pinned curves be.
    """
    raw = _raw(method, parameters, query)
    doubt = _doubt(method, parameters, query)
    widened = Estimate(raw.value, widening * np.hypot(raw.spread, doubt * _DOUBT_GROWTH))
    estimate = measured_curves.pinned(parameters, query.at(physics.KNOTS_C), widened)
    return Estimate(physics.falling(estimate.value), estimate.spread)


def at_points(method: ViscosityMethod, parameters: Parameters, data: ViscosityData) -> Estimate:
    """(points,): the curves at held-out readings."""
    runs = Runs.of(data)
    estimate = curves(method, parameters, replace(data[runs.first].query(), held_out=True))
    value, spread = (
        physics.read_off(part[runs.of_point], data.temperature_c[:, None])[:, 0]
        for part in (estimate.value, estimate.spread)
    )
    return Estimate(value, spread)


def _raw(
    method: ViscosityMethod,
    parameters: Parameters,
    query: ViscosityQuery,
    temperature_c: Floats = physics.KNOTS_C,
) -> Estimate:
    """In blocks, which stay in the processor's cache and bound the memory."""
    query = query.at(temperature_c)
    value, spread = np.empty((2, len(query), len(temperature_c)))
    for start in range(0, len(query), _BLOCK):
        rows = slice(start, start + _BLOCK)
        estimate = method.predict(parameters, query[rows])
        value[rows], spread[rows] = estimate.value, estimate.spread
    return Estimate(value, spread)


def at_anchor(method: ViscosityMethod, parameters: Parameters, query: ViscosityQuery) -> Floats:
    """(n, 1): the method's own value, for comparing compositions."""
    return _raw(method, parameters, replace(query, held_out=False), _ANCHOR).value


def _doubt(method: ViscosityMethod, parameters: Parameters, query: ViscosityQuery) -> Floats:
    doubtful = np.asarray(query.ashes.doubtful().any(axis=1))
    some = query[doubtful]

    def altered(ashes: Ashes, rows: Ints) -> Floats:
        return at_anchor(method, parameters, replace(some[rows], ashes=ashes))

    doubt = np.zeros((len(query), 1))
    doubt[doubtful] = spread_from_doubt(some.ashes, at_anchor(method, parameters, some), altered)
    return doubt
