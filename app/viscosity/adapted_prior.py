"""The default method: the prior's curve, with its level and slope adapted to the lab's slags."""

from collections.abc import Callable
from functools import partial

import numpy as np

from app.arrays import Floats
from app.learning.method import Estimate, Method, Parameters
from app.learning.network import Array
from app.viscosity.curves import ViscosityMethod
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.gaussian_process import Clusters, covariance, fit_process, remaining_variance
from app.viscosity.inputs import name_hashes
from app.viscosity.paper.inputs import usual_cooling_rate
from app.viscosity.physics import inverse_temperature
from app.viscosity.prior.build import PriorEstimate, shipped_prior, spread_growth, voted
from app.viscosity.prior.ensemble import VftCurves
from app.viscosity.runs import Runs, sum_by

# In log10 Pa·s: a reading's scatter, and the prior's usual errors in level and in slope.
_READING, _LEVEL_ERROR, _SLOPE_ERROR = 0.02, 0.17, 0.15
# Shares of the variance of the prior's error: what all sources have in common, and what stays in
# an interval however well the level is known, as the slope and the settings are estimates too.
_COMMON, _STAYING = 0.3, 0.4


def _features(view: PriorEstimate, query: ViscosityQuery, usual_rate: float) -> Array:
    """The prior's features, and the cooling rate where the lab has given any."""
    rate = np.nan_to_num(query.cooling_rate_c_min, nan=usual_rate)
    pace = np.log(np.abs(rate) + 0.5) - np.log(abs(usual_rate) + 0.5)
    return np.column_stack([view.features, pace * (usual_rate != 0)])


def _without_public_melts(prior: Parameters, data: ViscosityData) -> ViscosityData:
    """Public melts that the prior already holds must not outvote the lab's own slags."""
    runs = Runs.of(data)
    unseen = PriorEstimate.of(prior, data[runs.first].query()).group < 0
    return data[np.isin(data.source, data.source[runs.first][unseen])] if unseen.any() else data


def _fit(load_prior: Callable[[], Parameters], data: ViscosityData, seed: int) -> Parameters:
    prior = load_prior()
    if not len(data):
        return dict(prior)
    data = _without_public_melts(prior, data)
    runs = Runs.of(data)
    query = data[runs.first].query()
    view, rate = PriorEstimate.of(prior, query), usual_cooling_rate(query.cooling_rate_c_min)
    # Of melts that the prior holds, only what is each source's own is left to learn.
    common = _COMMON if (view.group < 0).any() else 0.0
    sources = name_hashes(query.source)
    clusters, cluster = Clusters.gather(_features(view, query, rate), sources, common)
    count = np.bincount(cluster).astype(float)
    related = clusters.relate(clusters.features, clusters.source)
    parameters = prior | clusters.to_parameters() | {"usual_rate": np.array(rate)}

    def learn(name: str, errors: Floats, noise: Floats, unit: float) -> Floats:
        """Stores a process for (runs, groups) errors, and returns what it makes of each."""
        fresh = (errors * view.votes(held_out=True).T).sum(axis=1)
        weight = 1 / (noise + 0.1 * unit**2)
        total = np.bincount(cluster, weight)
        means = sum_by(cluster, np.column_stack([fresh, errors]) * weight[:, None], len(count))
        means /= unit * total[:, None]
        typical = np.bincount(cluster, weight * noise) / total / unit**2
        settings, weights, variance = fit_process(
            clusters, count, means[:, 1:], means[:, 0], typical
        )
        parameters[f"{name}.settings"], parameters[f"{name}.variance"] = (
            settings,
            variance.astype(np.float32),
        )
        # Outside a score the groups vote equally, so their mean does as well in far less space.
        kept = weights if data.for_scoring else weights.mean(axis=1, keepdims=True)
        parameters[f"{name}.weights"] = (unit * kept).astype(np.float32)
        return (covariance(settings, *related) @ (unit * weights))[cluster]

    parts = (view.curves.level, view.curves.slope, view.curves.bend)
    curves = VftCurves(*(part.T[runs.of_point] for part in parts))
    inverse = inverse_temperature(data.temperature_c)[:, None]
    errors = np.log10(data.viscosity_pa_s)[:, None] - curves.at(inverse[..., None])[..., 0]
    shape = inverse / (1 - curves.bend.mean(axis=1, keepdims=True) * inverse)
    middle, offset = runs.mean(shape), runs.centred(shape)
    span = runs.sum(offset**2) + 1e-6
    slope_error, slope_noise = runs.sum(offset * errors) / span, _READING**2 / span[:, 0]
    slope = learn("slope", slope_error, slope_noise, _SLOPE_ERROR)
    # A level is carried from the middle of the run to the anchor, the less surely the farther.
    level_noise = _READING**2 / runs.sizes + (0.3 * _SLOPE_ERROR * middle[:, 0]) ** 2
    learn("level", runs.mean(errors) - slope * middle, level_noise, _LEVEL_ERROR)
    return parameters


def _predict(parameters: Parameters, query: ViscosityQuery) -> Estimate:
    view = PriorEstimate.of(parameters, query)
    votes = view.votes(query.held_out)
    curves, spread = voted(view.curves, votes), view.spread
    if "level.weights" in parameters:
        clusters = Clusters.from_parameters(parameters)
        features = _features(view, query, float(parameters["usual_rate"]))
        related = clusters.relate(features, name_hashes(query.source))
        across = {n: covariance(parameters[f"{n}.settings"], *related) for n in ("level", "slope")}
        level, slope = (
            (matrix @ parameters[f"{name}.weights"] * votes.T).sum(axis=1)
            for name, matrix in across.items()
        )
        steepened = np.maximum(curves.slope + slope, 0.3 * curves.slope)
        curves = VftCurves(curves.level + level, steepened, curves.bend)
        settings, variance = parameters["level.settings"], parameters["level.variance"]
        remaining = remaining_variance(clusters, settings, variance, across["level"])
        spread = spread * np.sqrt(_STAYING + (1 - _STAYING) * remaining)
    inverse = inverse_temperature(query.temperature_c)
    return Estimate(curves.at(inverse), spread[:, None] * spread_growth(inverse))


def prior_methods(load_prior: Callable[[], Parameters]) -> tuple[ViscosityMethod, ViscosityMethod]:
    """Return the methods that use a prior. Benchmarks give one refitted without their test data."""
    return (
        Method(
            "adapted_prior",
            "Curves from public melts, adapted to the lab's slags",
            partial(_fit, load_prior),
            _predict,
            needs=lambda data: None,
        ),
        Method(
            "prior_alone",
            "Curves from public melts, with no process fitted to the lab's slags",
            lambda data, seed: dict(load_prior()),
            _predict,
            needs=lambda data: None,
        ),
    )


PRIOR_METHODS = prior_methods(shipped_prior)
