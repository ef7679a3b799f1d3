"""Whether runs at several heating rates can be of one delivery, by their kinetics."""

import numpy as np

from app.kinetics.rate_series import RateSeries
from app.thermal.curves import STEP_C, dtg, grid_between
from app.thermal.data import Replicates
from app.thermal.heating_rates import rate_series
from app.thermal.mislabelled import ALIKE_PCT

_LEAST_SPAN_C = 100.0
_DEVIATIONS = 2.0


def _series(runs: Replicates, others: Replicates = ()) -> RateSeries | None:
    """Over the temperatures that the others reach too. None if those are too few to tell."""
    firsts, lasts = zip(*(run.temperature_c[[0, -1]] for run in runs + others), strict=True)
    grid_c = grid_between(max(firsts), min(lasts))
    return rate_series(grid_c, runs, None) if len(grid_c) * STEP_C >= _LEAST_SPAN_C else None


def misfit_c(runs: Replicates) -> float:
    """Return how far the runs stray from one Arrhenius line. Two rates never do."""
    series = _series(runs)
    return series.misfit_c if series else np.inf


def fits_study(runs: Replicates, study: Replicates) -> bool:
    """Return whether runs at one rate are like replicates of what a study predicts for it."""
    own, known, whole = _series(runs, study), _series(study, runs), _series(study + runs)
    if not (own and known and whole):
        return True
    rate = float(own.rates_c_min[0])
    # Self-heating sets in at the faster rates, and the slower ones cannot foretell it.
    if own.overshoots or (rate > known.rates_c_min[-1] and whole.self_heats):
        return True
    moved, burning = known.at(rate), slice(known.dried, None)
    found, expected = (
        100 * tg[burning] / max(tg[known.dried], 1) for tg in (own.tg_pct[0], moved.tg_pct)
    )
    std_pct = np.hypot(moved.std_c * dtg(moved.tg_pct, 1.0), moved.std_pct)[burning]
    allowed = ALIKE_PCT**2 + np.mean((_DEVIATIONS * std_pct) ** 2)
    return bool(np.mean((found - expected) ** 2) < allowed)
