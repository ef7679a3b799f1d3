"""A measured curve holds for its slag, and for slags like it.

What a run's readings differ by from the method's curve is fitted with a small cubic, its residual
curve. That is added to the method's curve, in full for the same slag and less with distance.
"""

import numpy as np

from app.arrays import Floats, Ints, Names
from app.learning.method import Estimate, Parameters
from app.viscosity.data import ViscosityData
from app.viscosity.neighbours import Neighbours
from app.viscosity.physics import KNOTS_C, inverse_temperature
from app.viscosity.runs import Runs

# Standard deviations in log10 Pa·s: a reading, until a lab's curves show their own scatter; how
# far a method's curve may be off, by power of the inverse temperature; what even a smooth run
# leaves open; and how much a residual may differ for each wt% of distance.
_READING, _LEAST_READING = 0.02, 0.003
_OFF = _LEVEL, _SLOPE, _CURVATURE, _TWIST = 1.0, 0.2, 0.12, 0.05
_SAME_RUN, _PER_PCT = 0.008, 0.04
# A run this far off in log10 Pa·s for each wt% gives way to a nearer one.
_PREFERENCE_PER_PCT = 0.15
_PRIOR_READINGS = 2
_THOUSANDTHS = 1000


def _basis(offset: Floats) -> Floats:
    """Return a cubic that goes on straight far from the points, where its bends mean nothing."""
    near = np.clip(offset, -1, 1)
    bends = [near * (2 * offset - near), near * near * (3 * offset - 2 * near)]
    return np.stack([np.ones_like(offset), offset, *bends], axis=-1)


def fit_residual_curves(data: ViscosityData, runs: Runs, residual: Floats) -> Floats:
    """Return (runs, 7): four coefficients, the points' middle and half-span, and their scatter."""
    inverse = inverse_temperature(data.temperature_c)
    basis = _basis(runs.centred(inverse))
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
    return np.column_stack([fit(scatter)[0], runs.mean(inverse), half_span, scatter])


def _source_scatter(source: Names, squares: Floats, spare: Ints) -> Floats:
    """Return (runs,): the geometric mean over its source's runs that have readings to spare."""
    which, telling = np.unique(source, return_inverse=True)[1], spare > 1
    own = np.maximum(np.sqrt(squares / np.maximum(spare, 1)), _LEAST_READING)
    logs = np.bincount(which, telling * np.log(own / _READING)) / (np.bincount(which, telling) + 1)
    return _READING * np.exp(logs)[which]


def to_parameters(residual_curves: Floats) -> Parameters:
    """Return the curves in thousandths, a column at a time, which compress well."""
    whole = np.clip(np.round(_THOUSANDTHS * residual_curves.T), -32767, 32767)
    return {"runs.residuals": whole.astype(np.int16)}


def at_knots(residual_curves: Floats) -> Estimate:
    """Return (runs, knots): each residual, and its spread, which grows away from the readings."""
    middle, half_span, scatter = residual_curves[:, len(_OFF) :].T[..., None]
    offset = inverse_temperature(KNOTS_C) - middle
    beyond = np.maximum(np.abs(offset) - half_span, 0)
    slope_doubt = np.minimum(_SLOPE, 2 * scatter / np.maximum(half_span, 1e-6))
    variance = 2 * scatter**2 + _SAME_RUN**2 + (slope_doubt * beyond) ** 2
    return Estimate(
        (_basis(offset) * residual_curves[:, None, : len(_OFF)]).sum(axis=-1),
        np.sqrt(variance + (_CURVATURE * beyond * offset) ** 2),
    )


def measured_residual(parameters: Parameters, near: Neighbours) -> Estimate:
    """Return (r, knots): the neighbours' residual. Its spread includes their disagreement."""
    entries, which = np.unique(near.entries, return_inverse=True)
    curves = at_knots(parameters["runs.residuals"][:, entries].T / _THOUSANDTHS)
    which = which.reshape(near.entries.shape)
    value, variance = curves.value[which], curves.spread[which] ** 2
    weights = near.weights(variance, _PREFERENCE_PER_PCT)
    mean = (weights * value).sum(axis=1)
    variance += (_PER_PCT * near.distance_pct[..., None]) ** 2 + (value - mean[:, None]) ** 2
    return Estimate(mean, np.sqrt((weights * variance).sum(axis=1)))
