"""What every blend method shares."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from app.arrays import Floats
from app.learning.method import Estimate, Method, Parameters
from app.thermal.averaged_runs import AveragedRuns, average_runs, missing_runs, usable_blends
from app.thermal.data import BlendData, BlendQuery
from app.thermal.heating_rates import to_parameters
from app.thermal.intervals import scatter_of, untested_interaction
from app.thermal.physics import limits_of, linear_mix, physical
from app.thermal.residuals import residuals_of

BlendMethod = Method[BlendData, BlendQuery]


def blend_method(
    name: str,
    summary: str,
    learn: Callable[[AveragedRuns, int], Parameters],
    tg_pct: Callable[[Parameters, Floats], Floats],
    least_blends: int = 0,
) -> BlendMethod:
    """Make a method from how it learns from blends and gives (n, T) masses for (n, k) shares.

    With no measured blend there is nothing to learn, and every method is the linear mix.
    """

    def fit(data: BlendData, seed: int) -> Parameters:
        runs = average_runs(data)
        parameters = {
            "grid_c": runs.grid_c,
            "heating_rate_c_min": np.array(runs.heating_rate_c_min),
            "pure": runs.pure,
            "shares": runs.shares,
            "replicates": runs.replicates,
            **to_parameters(runs.rate_series, runs.run_at_c_min, runs.borrowed),
            **limits_of(runs),
            **scatter_of(runs),
            **(learn(runs, seed) if len(runs.shares) else {}),
        }
        return parameters | residuals_of(runs, as_made(predict, parameters, runs))

    def predict(parameters: Parameters, query: BlendQuery) -> Estimate:
        curves = tg_pct if len(parameters["shares"]) else linear_mix
        return Estimate(
            curves(parameters, query.shares), untested_interaction(parameters, query.shares)
        )

    def needs(data: BlendData) -> str | None:
        if missing := missing_runs(data):
            return missing
        if len(usable_blends(data)) < least_blends:
            return f"Run at least {least_blends} blends of these fuels, at different shares."
        return None

    return Method(name, summary, fit, predict, needs)


def as_made(
    predict: Callable[[Parameters, BlendQuery], Estimate],
    parameters: Parameters,
    runs: AveragedRuns,
) -> Floats:
    """Return (b, T) masses for measured blends, from the fuels that each was made of."""
    tg_pct, lots = np.zeros_like(runs.linear), defaultdict(list)
    for n, pure in enumerate(runs.blend_pure):
        lots[pure.tobytes()].append(n)
    for rows in lots.values():
        made, shares = parameters | {"pure": runs.blend_pure[rows[0]]}, runs.shares[rows]
        tg_pct[rows] = physical(made, shares, predict(made, BlendQuery(shares)).value)
    return tg_pct


def compact(masses_pct: Floats) -> np.ndarray:
    """Round to 0.001% of the mass, far below a balance's noise, so that versions pack small."""
    return (np.round(masses_pct * 1024) / 1024).astype(np.float32)
