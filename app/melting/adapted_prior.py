"""The default method: the prior, corrected by a Gaussian process on the lab's own readings."""

from collections.abc import Callable
from dataclasses import astuple, replace
from functools import cache, partial

import numpy as np

from app.arrays import Floats, Ints
from app.learning.method import Estimate, Method, Parameters
from app.melting.coverage import fly_ash_likeness, places
from app.melting.data import MeltingData, MeltingQuery
from app.melting.features import spread_out
from app.melting.gaussian_process import Process, Readings, Settings, Sites
from app.melting.prior.liquidus import USUAL_LIQUIDUS_C
from app.melting.prior.surface import Surface, shipped_prior

PRIOR_PLUS_LOCAL, PRIOR_ALONE = "prior_plus_local", "prior"

_MOST_TESTS = 600
_TUNING_READINGS = 400
_USUAL = Settings(composition_c=45, length=1.5, noise_c=25, offset_c=30, own=0.48, apart=0.4)
# Each setting is tried at these multiples of the usual, and a doubling costs this much evidence.
_MULTIPLES = {
    "noise_c": (0.25, 0.5, 1, 1.7),
    "length": (0.6, 1, 2, 4, 8),
    "composition_c": (0.25, 0.5, 1, 2, 4),
    "own": (0.25, 1, 2),
}
_COST_OF_DOUBLING = 1.0
_USUAL_PRIOR_SPREAD_C = 80.0
_PRIOR_STEP_C = 100.0
# Ashes are predicted this many at a time, which bounds the memory and stays in the cache.
_BATCH = 500
# The prior is this much less sure of a fly ash mix, so the lab's readings move it further.
_FLY_ASH_GAIN = 1.0
# The prior's spread counts for this many tests of the same ash.
_WEIGHT_OF_PRIOR_SPREAD = 1.0


def _fit_prior(prior: Parameters, data: MeltingData) -> Parameters:
    return prior | {"member": np.array(Surface(prior).member_blind_to(data.withheld))}


def _predict_prior(parameters: Parameters, query: MeltingQuery) -> Estimate:
    return Surface(parameters).predict(int(parameters["member"]), query.ashes, query.atmosphere)


def _prior_and_sites(parameters: Parameters, query: MeltingQuery) -> tuple[Estimate, Sites]:
    estimate = _predict_prior(parameters, query)
    fly_ash = fly_ash_likeness(query.ashes)
    # With the prior's own value as a feature, the lab can undo a slope that the prior has wrong.
    expected = (estimate.value.mean(axis=1) - USUAL_LIQUIDUS_C) / _PRIOR_STEP_C
    place = np.column_stack([places(query.ashes), fly_ash, expected])
    gain = estimate.spread.mean(axis=1) / _USUAL_PRIOR_SPREAD_C + _FLY_ASH_GAIN * fly_ash
    return estimate, Sites(place, gain, query.atmosphere, query.source)


def _kept_tests(data: MeltingData) -> Ints:
    """All, or else the latest together with the earlier ones that differ most."""
    rows = np.arange(len(data))
    if len(data) <= _MOST_TESTS:
        return rows
    varied = spread_out(places(data.ashes), _MOST_TESTS // 3, 0.0)
    # The last few of each atmosphere stay, however many tests in another have followed.
    recent = [rows[data.atmosphere == name][-20:] for name in np.unique(data.atmosphere)]
    kept = np.union1d(varied, np.concatenate(recent))
    return np.union1d(kept, np.setdiff1d(rows, kept)[len(kept) - _MOST_TESTS :])


def _tune(tests: Sites, residual_c: Floats, data: MeltingData) -> Settings:
    """The settings under which an even selection of the readings is most probable."""
    stride = int(np.ceil((~np.isnan(residual_c)).sum() / _TUNING_READINGS))
    rows = np.arange(len(data))[::stride]
    readings = Readings(tests[rows], residual_c[rows], data.over_range[rows])

    @cache
    def merit(settings: Settings) -> float:
        doublings = np.log2(np.divide(astuple(settings), astuple(_USUAL)))
        return readings.log_evidence(settings) - _COST_OF_DOUBLING * float(doublings @ doublings)

    best = _USUAL
    for name, multiples in 3 * list(_MULTIPLES.items()):
        tried = (replace(best, **{name: getattr(_USUAL, name) * each}) for each in multiples)
        best = max(tried, key=merit)
    return best


def _fit(prior: Parameters, data: MeltingData) -> Parameters:
    parameters = _fit_prior(prior, data)
    if not len(data):
        return parameters
    data = data[_kept_tests(data)]
    estimate, tests = _prior_and_sites(parameters, data.query())
    # Rounded before the fit, so that the stored features are those that the weights belong to.
    features = tests.features.astype(np.float16)
    tests = replace(tests, features=features.astype(float))
    residual_c = data.points_c - estimate.value
    settings = _tune(tests, residual_c, data)
    process = Process.fit(Readings(tests, residual_c, data.over_range), settings)
    return parameters | {
        "settings": np.array(astuple(settings), dtype=float),
        "features": features,
        "gain": tests.gain,
        "atmosphere": tests.atmosphere,
        "source": tests.source,
        "weights": process.weights,
        "square_error": process.square_error.astype(np.float32),
    }


def _predict(parameters: Parameters, query: MeltingQuery) -> Estimate:
    prior, asked = _prior_and_sites(parameters, query)
    if "weights" not in parameters:
        return prior
    tests = Sites(
        parameters["features"].astype(float),
        *(parameters[name] for name in ("gain", "atmosphere", "source")),
    )
    process = Process(
        Settings(*parameters["settings"]), tests, parameters["weights"], parameters["square_error"]
    )
    correction, support, square_error = process.predict(asked)
    variance = (_WEIGHT_OF_PRIOR_SPREAD * prior.spread**2 + square_error[:, None]) / (
        _WEIGHT_OF_PRIOR_SPREAD + support[:, None]
    )
    return Estimate(prior.value + correction, np.sqrt(variance))


def _in_batches(
    predict: Callable[[Parameters, MeltingQuery], Estimate],
    parameters: Parameters,
    query: MeltingQuery,
) -> Estimate:
    starts = range(0, max(len(query.ashes), 1), _BATCH)
    parts = [predict(parameters, query[start : start + _BATCH]) for start in starts]
    return Estimate(np.vstack([p.value for p in parts]), np.vstack([p.spread for p in parts]))


def prior_methods(
    prior: Callable[[], Parameters] = shipped_prior,
) -> tuple[Method[MeltingData, MeltingQuery], ...]:
    """The default method, and the prior alone."""
    return (
        Method(
            PRIOR_PLUS_LOCAL,
            "A prior from public ashes and melts, corrected by the lab's own readings",
            lambda data, seed: _fit(prior(), data),
            partial(_in_batches, _predict),
            lambda data: None,
        ),
        Method(
            PRIOR_ALONE,
            "The prior from public ashes and melts, without the lab's readings",
            lambda data, seed: _fit_prior(prior(), data),
            partial(_in_batches, _predict_prior),
            lambda data: None,
        ),
    )
