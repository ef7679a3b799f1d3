"""The default method: the prior's curve, with its level and slope adapted to the lab's slags."""

from collections.abc import Callable
from functools import partial

import numpy as np

from app.arrays import Floats
from app.learning.method import Estimate, Method, Parameters
from app.learning.network import Array
from app.viscosity import fingerprints
from app.viscosity.curves import ViscosityMethod
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.gaussian_process import Cells, covariance, fit_process, remaining_variance
from app.viscosity.paper.inputs import usual_cooling_rate
from app.viscosity.physics import coldness
from app.viscosity.prior.build import PriorView, shipped_prior, spread_growth, voted
from app.viscosity.prior.ensemble import Curves
from app.viscosity.runs import Runs, sum_by

# In log10 Pa·s: a reading's scatter, and the prior's usual errors in level and in slope.
_READING, _LEVEL_ERROR, _SLOPE_ERROR = 0.02, 0.17, 0.15
# Shares of the variance of the prior's error: what all sources have in common, and what stays in
# an interval however well the level is known, as the slope and the settings are estimates too.
_COMMON, _STAYING = 0.3, 0.4


def _places(view: PriorView, query: ViscosityQuery, usual_rate: float) -> Array:
    """The prior's features, and the cooling rate where the lab has given any."""
    rate = np.nan_to_num(query.cooling_rate_c_min, nan=usual_rate)
    pace = np.log(np.abs(rate) + 0.5) - np.log(abs(usual_rate) + 0.5)
    return np.column_stack([view.features, pace * (usual_rate != 0)])


def _news(prior: Parameters, data: ViscosityData) -> ViscosityData:
    """Public melts that the prior already holds must not outvote the lab's own slags."""
    runs = Runs.of(data)
    unseen = PriorView.of(prior, data[runs.first].query()).group < 0
    return data[np.isin(data.source, data.source[runs.first][unseen])] if unseen.any() else data


def _fit(load_prior: Callable[[], Parameters], data: ViscosityData, seed: int) -> Parameters:
    prior = load_prior()
    if not len(data):
        return dict(prior)
    data = _news(prior, data)
    runs = Runs.of(data)
    query = data[runs.first].query()
    view, rate = PriorView.of(prior, query), usual_cooling_rate(query.cooling_rate_c_min)
    # Of melts that the prior holds, only what is each source's own is left to learn.
    common = _COMMON if (view.group < 0).any() else 0.0
    sources = fingerprints.of_names(query.source)
    cells, cell = Cells.gather(_places(view, query, rate), sources, common)
    count = np.bincount(cell).astype(float)
    related = cells.relate(cells.places, cells.source)
    parameters = prior | cells.to_parameters() | {"usual_rate": np.array(rate)}

    def learn(name: str, errors: Floats, noise: Floats, unit: float) -> Floats:
        """Stores a process for (runs, groups) errors, and returns what it makes of each."""
        fresh = (errors * view.votes(held_out=True).T).sum(axis=1)
        weight = 1 / (noise + 0.1 * unit**2)
        total = np.bincount(cell, weight)
        means = sum_by(cell, np.column_stack([fresh, errors]) * weight[:, None], len(count))
        means /= unit * total[:, None]
        typical = np.bincount(cell, weight * noise) / total / unit**2
        settings, weights, variance = fit_process(cells, count, means[:, 1:], means[:, 0], typical)
        parameters[f"{name}.settings"], parameters[f"{name}.variance"] = settings, variance
        parameters[f"{name}.weights"] = (unit * weights).astype(np.float32)
        return (covariance(settings, *related) @ (unit * weights))[cell]

    parts = (view.curves.level, view.curves.slope, view.curves.bend)
    curves = Curves(*(part.T[runs.of_point] for part in parts))
    cold = coldness(data.temperature_c)[:, None]
    errors = np.log10(data.viscosity_pa_s)[:, None] - curves.at(cold[..., None])[..., 0]
    shape = cold / (1 - curves.bend.mean(axis=1, keepdims=True) * cold)
    middle, offset = runs.mean(shape), runs.centred(shape)
    span = runs.sum(offset**2) + 1e-6
    slope_error, slope_noise = runs.sum(offset * errors) / span, _READING**2 / span[:, 0]
    slope = learn("slope", slope_error, slope_noise, _SLOPE_ERROR)
    # A level is carried from the middle of the run to the anchor, the less surely the farther.
    level_noise = _READING**2 / runs.sizes + (0.3 * _SLOPE_ERROR * middle[:, 0]) ** 2
    learn("level", runs.mean(errors) - slope * middle, level_noise, _LEVEL_ERROR)
    return parameters


def _predict(parameters: Parameters, query: ViscosityQuery) -> Estimate:
    view = PriorView.of(parameters, query)
    votes = view.votes(query.held_out)
    curves, spread = voted(view.curves, votes), view.spread
    if "level.weights" in parameters:
        cells = Cells.from_parameters(parameters)
        places = _places(view, query, float(parameters["usual_rate"]))
        related = cells.relate(places, fingerprints.of_names(query.source))
        across = {n: covariance(parameters[f"{n}.settings"], *related) for n in ("level", "slope")}
        level, slope = (
            (matrix @ parameters[f"{name}.weights"] * votes.T).sum(axis=1)
            for name, matrix in across.items()
        )
        steepened = np.maximum(curves.slope + slope, 0.3 * curves.slope)
        curves = Curves(curves.level + level, steepened, curves.bend)
        settings, variance = parameters["level.settings"], parameters["level.variance"]
        remaining = remaining_variance(cells, settings, variance, across["level"])
        spread = spread * np.sqrt(_STAYING + (1 - _STAYING) * remaining)
    cold = coldness(query.temperature_c)
    return Estimate(curves.at(cold), spread[:, None] * spread_growth(cold))


def prior_methods(load_prior: Callable[[], Parameters]) -> tuple[ViscosityMethod, ViscosityMethod]:
    """Benchmarks give a prior that was refitted without the data that they score on."""
    return (
        Method(
            "adapted_prior",
            "Curves from public melts, adapted to the lab's slags and pinned by their own points",
            partial(_fit, load_prior),
            _predict,
            needs=lambda data: None,
        ),
        Method(
            "prior_alone",
            "Curves from public melts, changed only by a slag's own points",
            lambda data, seed: dict(load_prior()),
            _predict,
            needs=lambda data: None,
        ),
    )


PRIOR_METHODS = prior_methods(shipped_prior)
