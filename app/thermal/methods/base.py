"""What every blend method shares."""

from collections.abc import Callable

import numpy as np

from app.arrays import Floats
from app.learning.method import Estimate, Method, Parameters
from app.thermal.averaged_runs import Series, missing_runs, series_of, usable_blends
from app.thermal.data import BlendData, BlendQuery
from app.thermal.intervals import doubt, scatter_of
from app.thermal.physics import limits_of, linear_mix

BlendMethod = Method[BlendData, BlendQuery]


def blend_method(
    name: str,
    summary: str,
    learn: Callable[[Series, int], Parameters],
    tg_pct: Callable[[Parameters, Floats], Floats],
    least_blends: int = 0,
) -> BlendMethod:
    """A method from how it learns from measured blends and gives (n, T) masses for (n, k) shares.

    With no measured blend there is nothing to learn, and every method is the linear mix.
    """

    def fit(data: BlendData, seed: int) -> Parameters:
        series = series_of(data)
        return {
            "grid_c": series.grid_c,
            "heating_rate_c_min": np.array(series.heating_rate_c_min),
            "pure": series.pure,
            "shares": series.shares,
            "replicates": series.replicates,
            **limits_of(series),
            **scatter_of(series),
            **(learn(series, seed) if len(series.shares) else {}),
        }

    def predict(parameters: Parameters, query: BlendQuery) -> Estimate:
        curves = tg_pct if len(parameters["shares"]) else linear_mix
        return Estimate(curves(parameters, query.shares), doubt(parameters, query.shares))

    def needs(data: BlendData) -> str | None:
        if missing := missing_runs(data):
            return missing
        if len(usable_blends(data)) < least_blends:
            return f"Run at least {least_blends} blends of these fuels, at different shares."
        return None

    return Method(name, summary, fit, predict, needs)


def compact(masses_pct: Floats) -> np.ndarray:
    """Round to 0.001% of the mass, far below a balance's noise, so that versions pack small."""
    return (np.round(masses_pct * 1024) / 1024).astype(np.float32)
