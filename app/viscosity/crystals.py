"""Where a measured curve turns sharply upward on cooling, the slag has begun to crystallise."""

import numpy as np

from app.arrays import Bools, Floats
from app.viscosity.data import ViscosityData
from app.viscosity.physics import celsius, coldness
from app.viscosity.runs import Runs, sum_by

# A glassy curve also steepens on cooling, but by less than this, and not to 480 kJ/mol.
_STEEPER = 2.5
_LEAST_COLD_SLOPE = 2.5
_LEAST_EXCESS = 0.25
"""log10 Pa·s above the liquid's line, at the coldest point: well beyond a reading's scatter."""
_MOST_STEPS = 60


def critical_temperatures_c(data: ViscosityData, runs: Runs) -> Floats:
    """(runs, 3): the reading before the turn, and its colder and hotter neighbours; else NaN."""
    cold, log = coldness(data.temperature_c), np.log10(data.viscosity_pa_s)
    x, y = runs.centred(cold), runs.centred(log)
    slope = runs.sum(x * y) / np.maximum(runs.sum(x * x), 1e-12)
    bent = runs.sum(1.0 * (np.abs(y - slope[runs.of_point] * x) > _LEAST_EXCESS / 5)) > 0
    order, ends = np.argsort(runs.of_point, kind="stable"), np.cumsum(runs.sizes)
    starts = ends - runs.sizes
    critical = np.full((len(runs), 3), np.nan)
    for run in np.flatnonzero(bent):
        rows = order[starts[run] : ends[run]]
        steps, logs = _steps(cold[rows], log[rows])
        liquid = len(steps)
        while turn := _turn(steps[:liquid], logs[:liquid]):
            liquid = turn + 1
            critical[run] = celsius(steps[[turn, turn + 1, turn - 1]])
    return critical


def liquid_points(data: ViscosityData, runs: Runs, critical_c: Floats) -> Bools:
    return ~(data.temperature_c < critical_c[runs.of_point, 0] - 1e-6)


def _steps(cold: Floats, log: Floats) -> tuple[Floats, Floats]:
    """Hottest first. Readings close together are averaged, or their scatter would pass as turns."""
    width = max(float(np.ptp(cold)) / _MOST_STEPS, 0.015)
    _, step, count = np.unique(np.round(cold / width), return_inverse=True, return_counts=True)
    means = sum_by(step, np.column_stack([cold, log]), len(count)) / count[:, None]
    return means[:, 0], means[:, 1]


def _turn(x: Floats, y: Floats) -> int | None:
    """The corner of the best broken line through the points, if it is a sharp one."""
    if len(x) < 3:
        return None
    beyond = np.maximum(x - x[1:-1, None], 0)
    basis = np.stack(np.broadcast_arrays(1.0, x, beyond), axis=1)
    lines = np.linalg.solve(basis @ basis.swapaxes(1, 2), (basis @ y)[..., None])
    best = int((((lines * basis).sum(axis=1) - y) ** 2).sum(axis=1).argmin())
    _, hot, added = lines[best, :, 0]
    sharp = hot + added > max(_STEEPER * hot, _LEAST_COLD_SLOPE)
    return best + 1 if sharp and added * beyond[best, -1] > _LEAST_EXCESS else None
