"""The liquid's curve by any method: through the lab's measured curves, and the physics step."""

from dataclasses import replace

import numpy as np

from app.arrays import Floats, Ints, Names
from app.ash.composition import Ashes, spread_from_doubt
from app.ash.melt import IGNORED, ignored_pct
from app.learning.method import Estimate, Method, Parameters
from app.viscosity import measured_curves, physics
from app.viscosity.crystals import critical_temperatures_c, liquid_points
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.inputs import assumed_atmosphere, missing_main_oxides
from app.viscosity.neighbours import MeasuredSlags, Neighbours
from app.viscosity.runs import Runs

ViscosityMethod = Method[ViscosityData, ViscosityQuery]

_ANCHOR = np.array([physics.ANCHOR_C])
# Errors in composition tell more in a colder, stiffer slag.
_DOUBT_GROWTH = np.exp(0.3 * physics.inverse_temperature(physics.KNOTS_C))
# In log10 Pa·s for each wt%: about what a known oxide does, and less for what mostly boils off.
_PER_IGNORED_PCT = np.array([0.005 if name in ("SO3", "Cl") else 0.03 for name in IGNORED])
_BLOCK = 2000


def usable(data: ViscosityData) -> ViscosityData:
    """Return the readings of slags whose main oxides are known, at a melt's temperatures."""
    coldest_c, hottest_c = physics.KNOTS_C[[0, -1]]
    molten = (data.temperature_c >= coldest_c) & (data.temperature_c <= hottest_c)
    return data[molten & ~missing_main_oxides(data.ashes).any(axis=1)]


def curve_readings(data: ViscosityData) -> ViscosityData:
    """Return the usable readings that are points of analysed samples' curves."""
    return usable(data[~np.isnan(data.viscosity_pa_s) & data.own_analysis])


def liquid_readings(data: ViscosityData) -> ViscosityData:
    """Return the points that methods learn from and are scored on: those above any sharp turn."""
    data = curve_readings(data)
    runs = Runs.of(data)
    return data[liquid_points(data, runs, critical_temperatures_c(data, runs))]


def remember_runs(
    method: ViscosityMethod,
    parameters: Parameters,
    liquid: ViscosityData,
    runs: Runs,
    samples: Names,
    held_out: bool = False,
) -> tuple[Parameters, Floats]:
    """Return what a version stores of each run, and (runs, knots) the curves through its points.

    With `held_out`, the residuals suit the curves that `at_points` asks for.
    """
    slags = liquid[runs.first]
    query = _common_footing(replace(slags.query(), held_out=held_out))
    curves = _raw(method, parameters, query).value
    fitted = physics.interpolate(curves[runs.of_point], liquid.temperature_c[:, None])[:, 0]
    residual = np.log10(liquid.viscosity_pa_s) - fitted
    residuals = measured_curves.fit_residual_curves(liquid, runs, residual)
    stored = MeasuredSlags.of(slags, samples).to_parameters("runs.")
    stored |= measured_curves.to_parameters(residuals) | {"runs.own_analysis": slags.own_analysis}
    return stored, physics.falling(curves + measured_curves.at_knots(residuals).value)


def nearest_runs(parameters: Parameters, query: ViscosityQuery) -> Neighbours | None:
    """Return the runs that each slag is like; None if the version remembers no run."""
    if "runs.residuals" not in parameters:
        return None
    return MeasuredSlags.from_parameters(parameters, "runs.").nearest(query)


def liquid_curves(
    method: ViscosityMethod,
    parameters: Parameters,
    query: ViscosityQuery,
    near: Neighbours | None,
    widening: float = 1.0,
) -> Estimate:
    """Return (n, knots) log10 Pa·s after the physics step, and its spread.

    `widening` comes from errors on slags that were never measured, so it leaves the others be.
    """
    raw = _raw(method, parameters, query)
    ignored = (ignored_pct(query.ashes) @ _PER_IGNORED_PCT)[:, None]
    doubt = np.hypot(_doubt(method, parameters, query, raw.value), ignored)
    value, spread = raw.value, widening * np.hypot(raw.spread, doubt * _DOUBT_GROWTH)
    if near is not None and len(rows := near.rows):
        base = _raw(method, parameters, _common_footing(query[rows])).value
        near = near.only(parameters["runs.own_analysis"])
        residual = measured_curves.measured_residual(parameters, near)
        # On public series of slags, the method is as good as a neighbour beyond about 1.5 wt%.
        share = near.similarity.max(axis=1, keepdims=True) ** 6
        value[rows] += share * (base + residual.value - value[rows])
        spread[rows] = np.sqrt(share * residual.spread**2 + (1 - share) * spread[rows] ** 2)
    return Estimate(physics.falling(value), spread)


def at_points(
    method: ViscosityMethod, parameters: Parameters, data: ViscosityData, *, remembering: bool
) -> Estimate:
    """Return (points,): the liquid's curves at held-out readings, with or without like runs."""
    runs = Runs.of(data)
    query = replace(data[runs.first].query(), held_out=True)
    near = nearest_runs(parameters, query) if remembering else None
    estimate = liquid_curves(method, parameters, query, near)
    value, spread = (
        physics.interpolate(part[runs.of_point], data.temperature_c[:, None])[:, 0]
        for part in (estimate.value, estimate.spread)
    )
    return Estimate(value, spread)


def at_anchor(method: ViscosityMethod, parameters: Parameters, query: ViscosityQuery) -> Floats:
    """Return (n, 1): the method's own value, for comparing compositions."""
    return _raw(method, parameters, replace(query, held_out=False), _ANCHOR).value


def _common_footing(query: ViscosityQuery) -> ViscosityQuery:
    """Return the question whose curve residuals are taken from: that of no particular lab."""
    atmosphere = assumed_atmosphere(query.ashes, query.atmosphere)
    return replace(query, source=np.full(len(query), ""), atmosphere=atmosphere)


def _raw(
    method: ViscosityMethod,
    parameters: Parameters,
    query: ViscosityQuery,
    temperature_c: Floats = physics.KNOTS_C,
) -> Estimate:
    """Ask the method in blocks, which stay in the processor's cache and bound the memory."""
    query = query.at(temperature_c)
    value, spread = np.empty((2, len(query), len(temperature_c)))
    for start in range(0, len(query), _BLOCK):
        rows = slice(start, start + _BLOCK)
        estimate = method.predict(parameters, query[rows])
        value[rows], spread[rows] = estimate.value, estimate.spread
    return Estimate(value, spread)


def _doubt(
    method: ViscosityMethod, parameters: Parameters, query: ViscosityQuery, curves: Floats
) -> Floats:
    """Return (n, 1): the spread that unmeasured oxides add to the method's curves."""

    def altered(ashes: Ashes, rows: Ints) -> Floats:
        return _raw(method, parameters, replace(query[rows], ashes=ashes), _ANCHOR).value

    return spread_from_doubt(query.ashes, physics.interpolate(curves, _ANCHOR), altered)
