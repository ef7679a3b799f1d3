"""TG curves on one grid of temperatures, and their DTG."""

import numpy as np

from app.arrays import Floats, Ints
from app.thermal.data import Ramp

STEP_C = 2.5
SMOOTHING_WINDOW_C = 10.0
# Savitzky and Golay's quadratic through five points, which span the smoothing window.
_SMOOTHING = np.array([-3, 12, 17, 12, -3]) / 35


def grid_between(first_c: float, last_c: float) -> Floats:
    """Return the multiples of the step within the two temperatures."""
    return np.arange(np.ceil(first_c / STEP_C), np.floor(last_c / STEP_C) + 1) * STEP_C


def smoothed_tg(ramp: Ramp) -> tuple[Floats, Floats]:
    """Return the grid that a run covers, and its mass on that grid in %."""
    grid_c = grid_between(ramp.temperature_c[0], ramp.temperature_c[-1])
    # Averaging over each step uses every reading of a dense export.
    within_step = STEP_C * (np.arange(10) - 4.5) / 10
    mass = np.interp(grid_c[:, None] + within_step, ramp.temperature_c, ramp.mass_pct).mean(axis=1)
    if len(mass) >= len(_SMOOTHING):
        mass[2:-2] = np.convolve(mass, _SMOOTHING, mode="valid")
    if len(mass) and mass.min() < 0 < mass[0]:
        # A drifting balance can end below zero. Scaling the loss keeps the curve's shape.
        mass = (mass - mass.min()) * mass[0] / (mass[0] - mass.min())
    return grid_c, mass


def tg_on(grid_c: Floats, ramp: Ramp) -> Floats:
    """Return a run's smoothed mass on any grid; NaN where the run does not reach."""
    return np.interp(grid_c, *smoothed_tg(ramp), left=np.nan, right=np.nan)


def dtg(tg_pct: Floats, heating_rate_c_min: float) -> Floats:
    """Return %/min, positive for a loss. Its trapezoid integral is exactly the loss."""
    return -np.gradient(tg_pct, STEP_C, axis=-1) * heating_rate_c_min + 0.0


def mean_tg(runs: Floats) -> Floats:
    """Average (runs, T) curves, with no jump where a shorter run ends; NaN where none is."""
    steps = _known_mean(np.diff(runs, axis=1))
    shape = np.concatenate([[0.0], np.nancumsum(steps)])
    offset = _known_mean(_known_mean((runs - shape).T)[:, None])
    return np.where(np.isnan(runs).all(axis=0), np.nan, shape + offset)


def _known_mean(values: Floats) -> Floats:
    known = np.isfinite(values).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(known, known, np.nan)


def held_at_ends(curve: Floats) -> Floats:
    """Fill the NaNs of a curve with its nearest known values."""
    known = np.flatnonzero(np.isfinite(curve))
    return np.interp(np.arange(len(curve)), known, curve[known])


def completed(runs: Floats, usual: Floats) -> Floats:
    """Return (runs, T) curves that follow the usual one where they do not reach."""
    whole: list[Floats] = [
        usual + held_at_ends(run - usual) for run in runs if np.isfinite(run).any()
    ]
    return np.array(whole or [usual])


def blurred(curves: Floats, width_c: float) -> Floats:
    """Return a Gaussian average along temperature, with `width_c` as its standard deviation."""
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(curves, width_c / STEP_C, axis=-1, mode="nearest", truncate=3)


def nearby_maximum(curves: Floats, reach_c: float) -> Floats:
    """Return the highest value within `reach_c` of each temperature."""
    from scipy.ndimage import maximum_filter1d

    return maximum_filter1d(curves, 2 * round(reach_c / STEP_C) + 1, axis=-1, mode="nearest")


def top_of_parabola(curves: Floats, tops: Ints) -> tuple[Floats, Floats]:
    """Return how many steps from its top point each of (n, T) curves peaks, and how high."""
    rows, inner = np.arange(len(curves)), tops.clip(1, curves.shape[1] - 2)
    left, middle, right = (curves[rows, inner + side] for side in (-1, 0, 1))
    bend = np.minimum(left - 2 * middle + right, -1e-12)
    offset = np.where(tops == inner, ((left - right) / (2 * bend)).clip(-0.5, 0.5), 0)
    return offset, curves[rows, tops] + (right - left) * offset / 4
