"""The paper's Formula 1, η = a + b / (1 + exp((T − c) / d)), fitted to each run.

As printed, b and c cannot be told apart: c mostly lies below every reading. So a curve is
described by its `shape` (ln a, ln of η − a at the anchor, c, ln d), and the fit is drawn weakly
towards a usual shape.
"""

import numpy as np

from app.arrays import Floats
from app.viscosity.data import ViscosityData
from app.viscosity.physics import ANCHOR_C
from app.viscosity.runs import Runs

_LOWEST = np.array([-9.0, -9.0, 600.0, np.log(20)])
_HIGHEST = np.array([9.0, 14.0, 1300.0, np.log(500)])
# (A reading's scatter in ln η / how far each part of a shape usually strays)².
_RIDGE = (0.04 / np.array([0.7, 5.0, 60.0, 0.4])) ** 2
_ROUNDS = 40


def _sigmoid_part(shape: Floats, temperature_c: Floats) -> Floats:
    _, log_height, c, log_d = np.moveaxis(shape, -1, 0)
    at_anchor, here = (np.logaddexp(0, (t - c) / np.exp(log_d)) for t in (ANCHOR_C, temperature_c))
    return log_height + at_anchor - here


def ln_viscosity(shape: Floats, temperature_c: Floats) -> Floats:
    """Return ln Pa·s of (..., 4) shapes, broadcast against the temperatures."""
    shape = np.clip(shape, _LOWEST, _HIGHEST)
    return np.logaddexp(shape[..., 0], _sigmoid_part(shape, temperature_c))


def paper_parameters(shape: Floats) -> Floats:
    """Return (n, 4): a and b in Pa·s, c and d in °C."""
    log_a, log_height, c, log_d = np.clip(shape, _LOWEST, _HIGHEST).T
    b = np.exp(log_height) * (1 + np.exp((ANCHOR_C - c) / np.exp(log_d)))
    return np.column_stack([np.exp(log_a), b, c, np.exp(log_d)])


def fit_shapes(data: ViscosityData, runs: Runs) -> Floats:
    """Fit (runs, 4) shapes, by Gauss-Newton on ln η for all runs at once."""
    run, temperature_c, target = runs.of_point, data.temperature_c, np.log(data.viscosity_pa_s)
    level = runs.mean(target + (temperature_c - ANCHOR_C) / 150)
    usual = np.column_stack(np.broadcast_arrays(level - 2, level, 950.0, np.log(110)))
    shape = np.clip(usual, _LOWEST, _HIGHEST)
    nudges = 1e-5 * np.eye(4)

    def loss(shape: Floats) -> Floats:
        misfit = runs.sum((target - ln_viscosity(shape[run], temperature_c)) ** 2)
        return misfit + (shape - usual) ** 2 @ _RIDGE

    least, stride = loss(shape), np.ones(len(runs))
    for _ in range(_ROUNDS):
        value = ln_viscosity(shape[run], temperature_c)
        nudged = ln_viscosity(shape[run][:, None] + nudges, temperature_c[:, None])
        step = runs.regress((nudged - value[:, None]) / 1e-5, target - value, _RIDGE, usual - shape)
        trial = np.clip(shape + stride[:, None] * step, _LOWEST, _HIGHEST)
        trial_loss = loss(trial)
        better = trial_loss < least
        shape[better], least[better] = trial[better], trial_loss[better]
        stride = np.where(better, np.minimum(2 * stride, 1), stride / 4)
    return shape
