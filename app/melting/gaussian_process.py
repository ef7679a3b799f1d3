"""A Gaussian process over all four points, with source and atmosphere effects.

It learns from tests with only some points, takes over-range readings as bounds, and gives less
weight to tests that disagree with their neighbours. Its cost is cubic: callers cap the tests.
SciPy is imported where it is used, as that is slow and predicting needs none.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from app.arrays import Bools, Floats, Ints, Names
from app.learning.kernels import kernel
from app.melting.sources import membership

_POINT_CORRELATION = np.exp(-np.abs(np.arange(4)[:, None] - np.arange(4)) / 2.5)
# How far results in each atmosphere may stray from those in a reducing one. Tests that name no
# atmosphere are nearly always the standard, reducing ones.
_ATMOSPHERE_C = {"reducing": 0.0, "unknown": 7.0, "inert": 45.0, "oxidizing": 55.0}
_BOUND_STD_C = 50.0
_ROUNDS = 3


@dataclass(frozen=True)
class Hyperparameters:
    """Standard deviations in °C, and the kernel's length."""

    composition_c: float
    length: float
    noise_c: float
    offset_c: float
    """Of all labs together from the mean."""
    source_offset_c: float
    own: float
    """The share of the composition's variance that differs between sources."""
    apart: float
    """The share of each effect's variance that differs between the four points."""


def between_points(apart: float) -> Floats:
    """Return (4, 4) correlations of an effect between IT, ST, HT and FT."""
    return 1 - apart + apart * _POINT_CORRELATION


@dataclass(frozen=True)
class Sites:
    """Where, in which atmosphere and by whom n tests were made, or are asked for."""

    features: Floats
    gain: Floats
    """(n,): multiplies the effect of composition, where the mean is known to be weaker."""
    atmosphere: Names
    source: Names

    def __len__(self) -> int:
        return len(self.gain)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, f.name)[rows] for f in fields(self)))

    def same_scale(self, asked: "Sites") -> Floats:
        """Return (asked, n): the weight of each test's lab in the scale asked for."""
        names, which = np.unique(asked.source, return_inverse=True)
        weights = [membership(self.source, name) for name in names.tolist()]
        return np.reshape(weights, (len(names), len(self)))[which]

    def same_source(self) -> Floats:
        """Return (n, n): 1 where one lab made both tests."""
        which = np.unique(self.source, return_inverse=True)[1]
        return (which[:, None] == which).astype(float)


def _atmosphere_variance(atmosphere: Names) -> Floats:
    return np.array([_ATMOSPHERE_C[name] for name in atmosphere.tolist()]) ** 2


def covariance(settings: Hyperparameters, a: Sites, b: Sites, same_source: Floats) -> Floats:
    """Return the (a, b) covariance of one point's true values."""
    composition = kernel(a.features, b.features, settings.length)
    composition *= a.gain[:, None]
    composition *= b.gain
    variance = settings.composition_c**2
    total = composition * (variance * (1 - settings.own)) + settings.offset_c**2
    total += same_source * (composition * (variance * settings.own) + settings.source_offset_c**2)
    for name in np.intersect1d(a.atmosphere, b.atmosphere).tolist():
        if _ATMOSPHERE_C[name]:
            both = np.ix_(a.atmosphere == name, b.atmosphere == name)
            total[both] += _ATMOSPHERE_C[name] ** 2 * (1 + composition[both])
    return total


def prior_variance(settings: Hyperparameters, sites: Sites) -> Floats:
    """Return (n,) variances of one point's true value on one lab's scale, before any test."""
    offsets = settings.offset_c**2 + settings.source_offset_c**2
    of_atmosphere = _atmosphere_variance(sites.atmosphere) * (1 + sites.gain**2)
    return (settings.composition_c * sites.gain) ** 2 + offsets + of_atmosphere


class Readings:
    """The readings of some tests, less a mean, as one vector."""

    def __init__(self, tests: Sites, residual_c: Floats, over_range: Bools) -> None:
        self.tests = tests
        self.test, self.point = np.nonzero(~np.isnan(residual_c))
        self.given_c = residual_c[self.test, self.point]
        self.over = over_range[self.test, self.point]
        self.pairs = np.nonzero(self.test[:, None] == self.test)

    def values(self, expected_c: Floats | float) -> Floats:
        """Return the readings, with each bound replaced by the mean of what lies above it."""
        from scipy.special import erfcx

        gap = (self.given_c - expected_c) / _BOUND_STD_C
        above = expected_c + _BOUND_STD_C * np.sqrt(2 / np.pi) / erfcx(gap / np.sqrt(2))
        return np.where(self.over, above, self.given_c)

    def signal(self, settings: Hyperparameters) -> Floats:
        """Return the covariance of the readings' true values."""
        between = covariance(settings, self.tests, self.tests, self.tests.same_source())
        points = between_points(settings.apart)
        return between[self.test][:, self.test] * points[self.point][:, self.point]

    def factor(self, signal: Floats, noise_variance: Floats) -> Floats:
        """Return the Cholesky factor with each test's noise added. Its readings err together."""
        from scipy.linalg import cholesky

        a, b = self.point[self.pairs[0]], self.point[self.pairs[1]]
        correlation = 0.6 + 0.33 * _POINT_CORRELATION[a, b] + 0.07 * (a == b)
        total = signal.copy()
        total[self.pairs] += correlation * noise_variance[self.test[self.pairs[0]]]
        return cholesky(total.T, lower=True, overwrite_a=True, check_finite=False)

    def negative_log_likelihood(self, settings: Hyperparameters, inflation: Floats) -> float:
        """Return it up to a constant, with each test's noise variance times its `inflation`."""
        from scipy.linalg import solve_triangular

        factor = self.factor(self.signal(settings), settings.noise_c**2 * inflation)
        whitened = solve_triangular(factor, self.values(0.0), lower=True, check_finite=False)
        return float(whitened @ whitened / 2 + np.log(factor.diagonal()).sum())

    def by_test(self, values: Floats, missing: float) -> Floats:
        """Return the readings' values as (n, 4)."""
        table = np.full((len(self.tests), len(_POINT_CORRELATION)), missing)
        table[self.test, self.point] = values
        return table


@dataclass(frozen=True)
class Posterior:
    """A fitted process."""

    settings: Hyperparameters
    readings: Readings
    factor: Floats
    solution: Floats
    inflation: Floats
    """(n,): each test's noise variance over the usual. An outlier's is large."""

    @classmethod
    def fit(cls, readings: Readings, settings: Hyperparameters) -> Self:
        """Fit by expectation-maximisation, over the bounds and each test's noise (Student's t)."""
        from scipy.linalg import cho_solve

        signal = readings.signal(settings)
        values, inflation = readings.values(0.0), np.ones(len(readings.tests))
        for _ in range(_ROUNDS):
            factor = readings.factor(signal, settings.noise_c**2 * inflation)
            for _ in range(_ROUNDS):
                solution = cho_solve((factor, True), values, check_finite=False)
                expected = signal @ solution
                misfit, values = values - expected, readings.values(expected)
            square = np.nanmean(readings.by_test(misfit**2, np.nan), axis=1)
            inflation = 0.5 + 0.7 * square / settings.noise_c**2
        return cls(settings, readings, factor, solution, inflation)

    def weights(self) -> Floats:
        """Return (n, 4) weights, which `covariance` with the tests turns into the mean."""
        return self.readings.by_test(self.solution, 0.0) @ between_points(self.settings.apart)

    def left_out_errors(self) -> Floats:
        """Return (n, 4) errors with each whole test left out (Rasmussen and Williams, Eq. 5.12)."""
        from scipy.linalg.lapack import dtrtri

        inverse = dtrtri(self.factor, lower=True)[0]
        starts = np.flatnonzero(np.diff(self.readings.test)) + 1
        blocks = zip(
            np.split(inverse, starts, axis=1), np.split(self.solution, starts), strict=True
        )
        errors = [np.linalg.solve(block.T @ block, part) for block, part in blocks]
        return self.readings.by_test(np.concatenate(errors), np.nan)

    def source_levels(self) -> tuple[Floats, Floats]:
        """Return (labs, 4) means of the labs' own effects, and their (4, labs, labs) covariance.

        A lab's effect varies with composition, so it is averaged over the ashes of all the tests.
        """
        from scipy.linalg import solve_triangular

        settings, readings, tests = self.settings, self.readings, self.readings.tests
        own = kernel(tests.features, tests.features, settings.length) @ tests.gain / len(tests)
        own = settings.own * settings.composition_c**2 * own * tests.gain
        own += settings.source_offset_c**2
        in_lab = np.unique(tests.source)[:, None] == tests.source
        points = between_points(settings.apart)[:, None, readings.point]
        with_readings = (in_lab * own)[:, readings.test] * points
        whitened = solve_triangular(
            self.factor, with_readings.reshape(-1, len(self.solution)).T, lower=True
        ).T.reshape(with_readings.shape)
        explained = whitened @ whitened.swapaxes(1, 2)
        return (with_readings @ self.solution).T, own.mean() * np.eye(len(in_lab)) - explained
