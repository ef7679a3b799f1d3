"""A slag's own measured points pin its curve: a small cubic is added to the method's."""

import numpy as np

from app.arrays import Floats, Ints, Names
from app.ash.composition import FE2O3
from app.learning.method import Estimate, Parameters
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.measured_runs import agrees, look_up
from app.viscosity.melt import melt_pct
from app.viscosity.physics import coldness
from app.viscosity.runs import Runs

# Standard deviations in log10 Pa·s: a reading, until a lab's curves show their own scatter; how
# far a method's curve may be off, by power of `coldness`; what even a smooth run leaves open;
# another sample of the same analysis; another atmosphere, per wt% of iron.
_READING, _LEAST_READING = 0.02, 0.003
_OFF = _LEVEL, _SLOPE, _CURVATURE, _TWIST = 1.0, 0.2, 0.12, 0.05
_SAME_RUN, _OTHER_SAMPLE = 0.008, 0.05
_OTHER_ATMOSPHERE = 0.01
_PRIOR_READINGS = 2


def _basis(offset: Floats) -> Floats:
    """A cubic that goes on straight far from the points, where its bends mean nothing."""
    near = np.clip(offset, -1, 1)
    bends = [near * (2 * offset - near), near * near * (3 * offset - 2 * near)]
    return np.stack([np.ones_like(offset), offset, *bends], axis=-1)


def fit_pins(data: ViscosityData, runs: Runs, residual: Floats) -> Floats:
    """(runs, 7): four coefficients, the points' middle and half-span, and their scatter."""
    cold = coldness(data.temperature_c)
    basis = _basis(runs.centred(cold))
    spare = np.maximum(runs.sizes - 3, 0)

    def fit(reading: Floats) -> tuple[Floats, Floats]:
        """The less a run's readings scatter, the more closely its curve follows them."""
        noise = reading[runs.of_point]
        coefficients = runs.regress(basis / noise[:, None], residual / noise, np.power(_OFF, -2))
        return coefficients, runs.sum(
            (residual - (basis * coefficients[runs.of_point]).sum(1)) ** 2
        )

    _, squares = fit(np.full(len(runs), _LEAST_READING))
    usual = _source_scatter(data.source[runs.first], squares, spare)
    scatter = np.sqrt((squares + _PRIOR_READINGS * usual**2) / (spare + _PRIOR_READINGS))
    half_span = np.sqrt(2 * runs.mean(basis[:, 1] ** 2))
    return np.column_stack([fit(scatter)[0], runs.mean(cold), half_span, scatter])


def _source_scatter(source: Names, squares: Floats, spare: Ints) -> Floats:
    """(runs,): the geometric mean over its source's runs that have readings to spare."""
    which, telling = np.unique(source, return_inverse=True)[1], spare > 1
    own = np.maximum(np.sqrt(squares / np.maximum(spare, 1)), _LEAST_READING)
    logs = np.bincount(which, telling * np.log(own / _READING)) / (np.bincount(which, telling) + 1)
    return _READING * np.exp(logs)[which]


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
    middle, half_span, scatter = pins[:, len(_OFF) :].T[..., None]
    offset = coldness(query.grid_c()[rows]) - middle
    beyond = np.maximum(np.abs(offset) - half_span, 0)
    slope_doubt = np.minimum(_SLOPE, 2 * scatter / np.maximum(half_span, 1e-6))
    other_sample = ~agrees(parameters, query, "sample", rows, entries)
    other_atmosphere = ~agrees(parameters, query, "atmosphere", rows, entries)
    elsewhere = np.hypot(
        _OTHER_SAMPLE * other_sample,
        _OTHER_ATMOSPHERE * other_atmosphere * melt_pct(query.ashes[rows])[:, FE2O3],
    )
    value, spread = estimate.value.copy(), estimate.spread.copy()
    value[rows] += (_basis(offset) * pins[:, None, : len(_OFF)]).sum(axis=-1)
    spread[rows] = np.sqrt(
        2 * scatter**2
        + _SAME_RUN**2
        + (slope_doubt * beyond) ** 2
        + (_CURVATURE * beyond * np.abs(offset)) ** 2
        + elsewhere[:, None] ** 2
    )
    return Estimate(value, spread)
