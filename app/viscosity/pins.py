"""A slag's own measured points pin its curve: a small parabola is added to the method's."""

import numpy as np

from app.arrays import Floats, Ints
from app.ash.composition import FE2O3
from app.learning.method import Estimate, Parameters
from app.viscosity.catalogue import agrees, look_up
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.melt import melt_pct
from app.viscosity.physics import coldness
from app.viscosity.runs import Runs

# Standard deviations in log10 Pa·s: a reading; how far a method's level, slope and curvature
# may be off, by `coldness`; another sample of the same analysis; another atmosphere, per wt% iron.
_READING = 0.02
_LEVEL, _SLOPE, _CURVATURE = 1.0, 0.2, 0.08
_OTHER_SAMPLE = 0.05
_OTHER_ATMOSPHERE = 0.01


def _basis(offset: Floats) -> Floats:
    """A parabola that goes on straight far from the points, where its bend means nothing."""
    near = np.clip(offset, -1, 1)
    return np.stack([np.ones_like(offset), offset, near * (2 * offset - near)], axis=-1)


def fit_pins(data: ViscosityData, runs: Runs, residual: Floats) -> Floats:
    """(runs, 6): three coefficients, the points' middle and half-span, and their scatter."""
    cold = coldness(data.temperature_c)
    basis = _basis(runs.centred(cold))
    ridge = (_READING / np.array([_LEVEL, _SLOPE, _CURVATURE])) ** 2
    coefficients = runs.regress(basis, residual, ridge)
    left = residual - (basis * coefficients[runs.of_point]).sum(axis=1)
    scatter = np.sqrt((runs.sum(left**2) + 2 * _READING**2) / np.maximum(runs.sizes, 2))
    half_span = np.sqrt(2 * runs.mean(basis[:, 1] ** 2))
    return np.column_stack([coefficients, runs.mean(cold), half_span, scatter])


def stored_pins(pins: Floats, kept: Ints) -> Parameters:
    """Thousandths, a column at a time, which compress well."""
    return {"runs.pins": np.clip(np.round(1000 * pins[kept].T), -32767, 32767).astype(np.int16)}


def without_pins(parameters: Parameters) -> Parameters:
    return {name: array for name, array in parameters.items() if name != "runs.pins"}


def pinned(parameters: Parameters, query: ViscosityQuery, estimate: Estimate) -> Estimate:
    if "runs.pins" not in parameters:
        return estimate
    rows, entries = look_up(parameters, query)
    pins = parameters["runs.pins"][:, entries].T / 1000
    middle, half_span, scatter = pins[:, 3:].T[..., None]
    offset = coldness(query.grid_c()[rows]) - middle
    beyond = np.maximum(np.abs(offset) - half_span, 0)
    slope_doubt = np.minimum(_SLOPE, 1.5 * scatter / np.maximum(half_span, 1e-6))
    other_sample = ~agrees(parameters, query, "sample", rows, entries)
    other_atmosphere = ~agrees(parameters, query, "atmosphere", rows, entries)
    elsewhere = np.hypot(
        _OTHER_SAMPLE * other_sample,
        _OTHER_ATMOSPHERE * other_atmosphere * melt_pct(query.ashes[rows])[:, FE2O3],
    )
    value, spread = estimate.value.copy(), estimate.spread.copy()
    value[rows] += (_basis(offset) * pins[:, None, :3]).sum(axis=-1)
    spread[rows] = np.sqrt(
        1.5 * scatter**2
        + (slope_doubt * beyond) ** 2
        + (_CURVATURE * beyond * np.abs(offset)) ** 2
        + elsewhere[:, None] ** 2
    )
    return Estimate(value, spread)
