"""The default method: the prior, corrected by a Gaussian process on the lab's own readings."""

from dataclasses import astuple, replace
from itertools import product

import numpy as np

from app.arrays import Floats, Ints
from app.learning.method import Estimate, Method, Parameters
from app.melting.coverage import fly_ash_likeness, places
from app.melting.data import MeltingData, MeltingQuery
from app.melting.features import spread_out
from app.melting.process import Process, Readings, Settings, Sites
from app.melting.surface import Surface, shipped_prior

_MOST_TESTS = 600
_TUNING_READINGS = 400
_USUAL = Settings(composition_c=50, length=1.5, noise_c=25, offset_c=35, source_c=20, apart=0.4)
# Each setting is tried at these multiples of the usual, and a doubling costs this much evidence.
_COMPOSITION_STEPS, _LENGTH_STEPS, _NOISE_STEPS = (0.4, 1, 2), (0.4, 1, 2), (0.3, 0.6, 1, 1.7)
_COST_OF_DOUBLING = 0.7
# The prior is this much less sure of a fly ash mix, so the lab's readings move it further.
_FLY_ASH_GAIN = 2.0
# The prior's spread counts for this many tests of the same ash.
_WEIGHT_OF_PRIOR_SPREAD = 1.0


def _prior_and_sites(parameters: Parameters, query: MeltingQuery) -> tuple[Estimate, Sites]:
    member = int(parameters["member"])
    estimate, place = Surface(parameters).predict(member, query.ashes, query.atmosphere)
    fly_ash = fly_ash_likeness(query.ashes)
    place = np.column_stack([place, 0.5 * fly_ash])
    return estimate, Sites(place, 1 + _FLY_ASH_GAIN * fly_ash, query.atmosphere, query.source)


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
    merit = {}
    for composition, length in product(_COMPOSITION_STEPS, _LENGTH_STEPS):
        shape = replace(
            _USUAL, composition_c=_USUAL.composition_c * composition, length=_USUAL.length * length
        )
        signal = readings.signal(shape)
        for noise in _NOISE_STEPS:
            settings = replace(shape, noise_c=_USUAL.noise_c * noise)
            cost = _COST_OF_DOUBLING * (np.log2([composition, length, noise]) ** 2).sum()
            merit[settings] = readings.log_evidence(signal, settings) - cost
    return max(merit, key=merit.__getitem__)


def fit_on_prior(prior: Parameters, data: MeltingData) -> Parameters:
    parameters = prior | {"member": np.array(Surface(prior).member_blind_to(data.withheld))}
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
        return Estimate(prior.value, np.broadcast_to(prior.spread, prior.value.shape))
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
    return Estimate(prior.value + correction, np.broadcast_to(np.sqrt(variance), correction.shape))


def prior_plus_local(prior: Parameters | None = None) -> Method[MeltingData, MeltingQuery]:
    """On the shipped prior, unless another is given."""
    return Method(
        "prior_plus_local",
        "A prior from public ashes and melts, corrected by the lab's own readings",
        lambda data, seed: fit_on_prior(prior or shipped_prior(), data),
        _predict,
        lambda data: None,
    )


PRIOR_PLUS_LOCAL = prior_plus_local()
