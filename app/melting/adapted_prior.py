"""The default method: the prior, corrected by a Gaussian process on the lab's own readings."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, field, replace
from functools import cache, lru_cache

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learning.kernels import spread_out
from app.learning.method import Estimate, Method, Parameters
from app.melting.coverage import fly_ash_likeness, ignored_std_c
from app.melting.data import MeltingData, MeltingQuery
from app.melting.features import places
from app.melting.gaussian_process import Hyperparameters, Posterior, Readings, Sites, covariance
from app.melting.local_spread import LocalSpread
from app.melting.prior.surface import predict_prior, shipped_prior
from app.melting.sources import record_levels

PRIOR_PLUS_LOCAL, PRIOR_ALONE = "prior_plus_local", "prior"

_MOST_TESTS = 500
_RECENT_TESTS, _MOST_CONDITIONS = 20, 10
_TUNING_READINGS = 400
_USUAL = Hyperparameters(
    composition_c=45, length=1.2, noise_c=32, offset_c=10, source_offset_c=30, own=0.3, apart=0.35
)
# Each setting is tried at these multiples of the usual, and a doubling costs this much evidence.
_MULTIPLES = {
    "noise_c": (0.2, 0.3, 0.45, 0.7, 1, 1.4, 2),
    "length": (0.6, 1, 2, 4, 8),
    "composition_c": (0.25, 0.5, 1, 2, 4),
    "own": (0.25, 1, 3),
}
_COST_OF_DOUBLING = 1.0
_USUAL_SPREAD_C, _USUAL_POINT_C, _POINT_STEP_C = 80.0, 1330.0, 100.0
# Ashes are predicted this many at a time, which bounds the memory and stays in the cache.
_BATCH = 250
# The prior is this much less sure of a fly ash mix, so the lab's readings move it further.
_FLY_ASH_GAIN = 1.0


@dataclass(frozen=True)
class CheckedEstimate(Estimate):
    """An estimate whose spread already follows the errors on the lab's nearby tests."""

    checked: Floats
    """From 0 to 1: how far it does. A contest's scale applies to the rest."""


def _fit_prior(prior: Parameters, data: MeltingData) -> Parameters:
    return prior | {"held_out": np.array(data.in_fold)}


def _predict_prior(parameters: Parameters, query: MeltingQuery) -> Estimate:
    return predict_prior(parameters, query.ashes, query.atmosphere, bool(parameters["held_out"]))


def _prior_and_sites(parameters: Parameters, query: MeltingQuery) -> tuple[Estimate, Sites]:
    estimate = _predict_prior(parameters, query)
    fly_ash = fly_ash_likeness(query.ashes)
    # With the prior's own value as a feature, the lab can undo a slope that the prior has wrong.
    expected = (estimate.value.mean(axis=1) - _USUAL_POINT_C) / _POINT_STEP_C
    ignored = ignored_std_c(query.ashes) / _POINT_STEP_C
    place = np.column_stack([places(query.ashes), fly_ash, ignored, expected])
    gain = estimate.spread.mean(axis=1) / _USUAL_SPREAD_C + _FLY_ASH_GAIN * fly_ash
    return estimate, Sites(place, gain, query.atmosphere, query.source)


def _kept_tests(data: MeltingData) -> Ints:
    """Return all rows, or else the latest together with the earlier ones that differ most."""
    rows = np.arange(len(data))
    if len(data) <= _MOST_TESTS:
        return rows
    varied = spread_out(places(data.ashes), _MOST_TESTS // 3, 0.0)
    # The last few of each lab and atmosphere stay, however many others have followed.
    _, condition, sizes = np.unique(
        data.atmosphere + data.source, return_inverse=True, return_counts=True
    )
    largest = np.argsort(-sizes, kind="stable")[:_MOST_CONDITIONS]
    recent = [rows[condition == which][-_RECENT_TESTS:] for which in largest]
    kept = np.union1d(varied, np.concatenate(recent))
    return np.union1d(kept, np.setdiff1d(rows, kept)[len(kept) - _MOST_TESTS :])


def _tune(tests: Sites, residual_c: Floats, data: MeltingData) -> Hyperparameters:
    """Return the settings under which an even selection of the readings is most probable."""
    stride = int(np.ceil((~np.isnan(residual_c)).sum() / _TUNING_READINGS))
    rows = np.arange(len(data))[::stride]
    readings = Readings(tests[rows], residual_c[rows], data.over_range[rows])
    # Gross outliers would otherwise pass for noise in every test.
    inflation = Posterior.fit(readings, _USUAL).inflation
    inflation = np.maximum(inflation / (4 * np.median(inflation)), 1) ** 2

    @cache
    def cost(settings: Hyperparameters) -> float:
        doublings = np.log2(np.divide(astuple(settings), astuple(_USUAL)))
        penalty = _COST_OF_DOUBLING * float(doublings @ doublings)
        return readings.negative_log_likelihood(settings, inflation) + penalty

    best = _USUAL
    for name, multiples in 3 * list(_MULTIPLES.items()):
        tried = (replace(best, **{name: getattr(_USUAL, name) * each}) for each in multiples)
        best = min(tried, key=cost)
    return best


def _local_spread(settings: Hyperparameters, tests: Sites, exact: Bools) -> LocalSpread:
    """Return it with the usual reach: one material's tests can tune a far longer one."""
    return LocalSpread.of(replace(_USUAL, noise_c=settings.noise_c), tests, exact)


def _fit(prior: Parameters, data: MeltingData) -> Parameters:
    parameters = _fit_prior(prior, data)
    if not len(data):
        return parameters
    data = data.replicates_merged()
    data = data[_kept_tests(data)]
    # The lab's own tests meet the whole prior, in a fold too, as they do when it is served.
    estimate, tests = _prior_and_sites(parameters | {"held_out": np.array(False)}, data.query())
    # Rounded before the fit, so that the stored features are those that the weights belong to.
    features, gain = tests.features.astype(np.float16), tests.gain.astype(np.float16)
    tests = replace(tests, features=features.astype(float), gain=gain.astype(float))
    residual_c = data.points_c - estimate.value
    settings = _tune(tests, residual_c, data)
    posterior = Posterior.fit(Readings(tests, residual_c, data.over_range), settings)
    spread = _local_spread(settings, tests, data.exact())
    square_errors = spread.standardise(posterior.left_out_errors(), estimate.spread)
    return (
        parameters
        | record_levels(tests.source, *posterior.source_levels())
        | {
            "settings": np.array(astuple(settings), dtype=float),
            "features": features,
            "gain": gain,
            "atmosphere": tests.atmosphere,
            "source": tests.source,
            "exact": spread.exact,
            "weights": posterior.weights().astype(np.float32),
            # They are about 1 and only ever averaged, so sixteenths do, and compress well.
            "square_errors": (np.round(16 * square_errors) / 16).astype(np.float16),
        }
    )


@dataclass(frozen=True)
class _Stored:
    """A fit's parameters, known again by the content of those that its spread depends on."""

    content: bytes
    parameters: Parameters = field(compare=False)


_FACTORED = ("settings", "features", "gain", "atmosphere", "source", "exact")


@lru_cache(maxsize=4)
def _factored(stored: _Stored) -> LocalSpread:
    """Return the spread of a fit. It is cubic in the tests, and a search asks many times."""
    settings, features, gain, atmosphere, source, exact = (stored.parameters[n] for n in _FACTORED)
    tests = Sites(features.astype(float), gain.astype(float), atmosphere, source)
    return _local_spread(Hyperparameters(*settings), tests, exact)


def _predict(parameters: Parameters, query: MeltingQuery) -> Estimate:
    prior, asked = _prior_and_sites(parameters, query)
    if "weights" not in parameters:
        return prior
    local = _factored(_Stored(b"".join(parameters[n].tobytes() for n in _FACTORED), parameters))
    settings, tests = Hyperparameters(*parameters["settings"]), local.tests
    value, spread, checked = np.full((3, *prior.value.shape), np.nan)
    for start in range(0, len(asked), _BATCH):
        rows = np.arange(start, min(start + _BATCH, len(asked)))
        shared = covariance(settings, asked[rows], tests, tests.same_scale(asked[rows]))
        value[rows] = prior.value[rows] + shared @ parameters["weights"]
        if query.wants_spread:
            spread[rows], checked[rows] = local.predict(
                asked[rows], prior.spread[rows], parameters["square_errors"]
            )
    return CheckedEstimate(value, spread, checked)


def prior_methods(
    prior: Callable[[], Parameters] = shipped_prior,
) -> tuple[Method[MeltingData, MeltingQuery], ...]:
    """Return the default method, and the prior alone."""
    return (
        Method(
            PRIOR_PLUS_LOCAL,
            "A prior from public ashes and the phase model, corrected by the lab's own readings",
            lambda data, seed: _fit(prior(), data),
            _predict,
            lambda data: None,
        ),
        Method(
            PRIOR_ALONE,
            "The prior from public ashes and the phase model, without the lab's readings",
            lambda data, seed: _fit_prior(prior(), data),
            _predict_prior,
            lambda data: None,
        ),
    )
