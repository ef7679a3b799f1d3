"""Where a measured curve turns sharply upward on cooling, the slag has begun to crystallise."""

import numpy as np

from app.arrays import Bools, Floats
from app.viscosity.data import ViscosityData
from app.viscosity.physics import inverse_temperature, to_celsius
from app.viscosity.runs import Runs, sum_by

# A glassy curve also steepens on cooling, but by less than this, and not to 480 kJ/mol.
_STEEPER = 2.5
_LEAST_COLD_SLOPE = 2.5
_LEAST_EXCESS = 0.25
"""log10 Pa·s above the liquid's line, at the coldest point: well beyond a reading's scatter."""
_LEAST_FIRST_EXCESS = 0.1
_MOST_STEPS = 60


def critical_temperatures_c(data: ViscosityData, runs: Runs) -> Floats:
    """Return (runs, 3): the reading before the turn, and those on either side of it; else NaN."""
    inverse, log = inverse_temperature(data.temperature_c), np.log10(data.viscosity_pa_s)
    x, y = runs.centred(inverse), runs.centred(log)
    slope = runs.sum(x * y) / np.maximum(runs.sum(x * x), 1e-12)
    bent = runs.sum(1.0 * (np.abs(y - slope[runs.of_point] * x) > _LEAST_EXCESS / 5)) > 0
    order, ends = np.argsort(runs.of_point, kind="stable"), np.cumsum(runs.sizes)
    starts = ends - runs.sizes
    critical = np.full((len(runs), 3), np.nan)
    for run in np.flatnonzero(bent):
        rows = order[starts[run] : ends[run]]
        steps, logs = _steps(inverse[rows], log[rows])
        liquid = len(steps)
        while turn := _turn(steps[:liquid], logs[:liquid]):
            liquid = turn + 1
        if liquid < len(steps):
            while _is_past_turn(steps[:liquid], logs[:liquid]):
                liquid -= 1
            critical[run] = to_celsius(steps[[liquid - 1, liquid, liquid - 2]])
    return critical


def liquid_points(data: ViscosityData, runs: Runs, critical_c: Floats) -> Bools:
    """Return which points are not below their run's turn."""
    return ~(data.temperature_c < critical_c[runs.of_point, 0] - 1e-6)


def _steps(inverse: Floats, log: Floats) -> tuple[Floats, Floats]:
    """Hottest first. Readings close together are averaged, or their scatter would pass as turns."""
    width = max(float(np.ptp(inverse)) / _MOST_STEPS, 0.015)
    _, step, count = np.unique(np.round(inverse / width), return_inverse=True, return_counts=True)
    means = sum_by(step, np.column_stack([inverse, log]), len(count)) / count[:, None]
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
    sharp = _is_sharp(hot, hot + added)
    return best + 1 if sharp and added * beyond[best, -1] > _LEAST_EXCESS else None


def _is_past_turn(x: Floats, y: Floats) -> bool:
    """Tell whether the coldest point has already begun to rise, as it has in a rounded turn."""
    if len(x) < 3:
        return False
    hot, step = np.polyfit(x[:-1], y[:-1], 1)[0], x[-1] - x[-2]
    cold = (y[-1] - y[-2]) / step
    return _is_sharp(hot, cold) and (cold - hot) * step > _LEAST_FIRST_EXCESS


def _is_sharp(hot_slope: float, cold_slope: float) -> bool:
    return bool(cold_slope > max(_STEEPER * hot_slope, _LEAST_COLD_SLOPE))
