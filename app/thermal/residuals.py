"""How far a fitted method lies from the very blends that it learned from.

Held-out errors set the intervals only at each contest. A run that contradicts the others pulls the
fit away from all of them at once, and these residuals widen the intervals from its first refit.
"""

import numpy as np

from app.arrays import Floats
from app.learning.method import Parameters
from app.thermal.averaged_runs import AveragedRuns
from app.thermal.characteristics import Burning
from app.thermal.intervals import ambiguities, on_error_scale, quantities_of
from app.thermal.mislabelled import APART_PCT


def residuals_of(averaged: AveragedRuns, fitted_pct: Floats) -> Parameters:
    """Return for each quantity and measured blend the root mean square miss of its runs.

    Those of the curves are bulky, and are kept only if some run is far from the fit.
    """
    counts = np.array([len(runs) for runs in averaged.blend_runs], int)
    of_run = np.repeat(np.arange(len(counts)), counts)
    runs_pct = np.vstack([fitted_pct[:0], *averaged.blend_runs])
    fitted, measured = (
        Burning.of(averaged.grid_c, each, averaged.heating_rate_c_min)
        for each in (fitted_pct[of_run], runs_pct)
    )
    mean = np.equal.outer(np.arange(len(counts)), of_run) / counts[:, None]
    is_far = ((fitted.tg_pct - runs_pct) ** 2).mean(axis=1) > APART_PCT**2
    found: Parameters = {"residual.contradicted": mean @ is_far > 0}
    values = quantities_of(fitted)
    ranges = ambiguities(fitted, values)
    for quantity, reading in quantities_of(measured).items():
        ends = ranges.get(quantity, (values[quantity], values[quantity]))
        reading, low, high = (on_error_scale(quantity, each) for each in (reading, *ends))
        misses = np.sqrt(mean @ np.nan_to_num(reading - reading.clip(low, high)) ** 2)
        if misses.ndim > 1 and not is_far.any():
            misses = np.zeros((len(counts), 1))
        found[f"residual.{quantity}"] = misses.astype(np.float32)
    return found
