"""A Gaussian process over all four points, with source and atmosphere effects.

It learns from tests with only some points, takes over-range readings as bounds, and gives less
weight to tests that disagree with their neighbours. Its cost is cubic: callers cap the tests.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from app.arrays import Bools, Floats, Ints, Names
from app.melting.features import squared_distances

_POINT_LIKENESS = np.exp(-np.abs(np.arange(4)[:, None] - np.arange(4)) / 2.5)
# How far results in each atmosphere may stray from what all atmospheres share.
_ATMOSPHERE_C = {"reducing": 15.0, "unknown": 15.0, "inert": 45.0, "oxidizing": 55.0}
_BOUND_SPREAD_C = 50.0
_ROUNDS = 3


@dataclass(frozen=True)
class Settings:
    """Standard deviations in °C, and the distance in features over which ashes are alike."""

    composition_c: float
    length: float
    noise_c: float
    offset_c: float
    own: float
    """The share of the offset's and the composition's variance that differs between sources."""
    apart: float
    """The share of each effect's variance that differs between the four points."""


def between_points(apart: float) -> Floats:
    """(4, 4): how an effect is correlated between IT, ST, HT and FT."""
    return 1 - apart + apart * _POINT_LIKENESS


@dataclass(frozen=True)
class Sites:
    """Where, in which atmosphere and by whom n tests were made, or are asked for."""

    features: Floats
    gain: Floats
    """(n,): multiplies the effect of composition, where the mean is known to be weaker."""
    atmosphere: Names
    source: Names

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, f.name)[rows] for f in fields(self)))

    def same_source(self, source: str) -> Floats:
        """(n,). A source that made none of the tests is like one that made nearly all of them.

        Where many sources share the tests, it is like none: their quirks are their own.
        """
        if (same := self.source == source).any():
            return same.astype(float)
        _, which, counts = np.unique(self.source, return_inverse=True, return_counts=True)
        return (counts[which] / len(self.source)) ** 2

    def conditions(self) -> list[tuple[str, str, Bools]]:
        """Each pair of atmosphere and source, with its rows."""
        pairs = dict.fromkeys(zip(self.atmosphere.tolist(), self.source.tolist(), strict=True))
        return [(a, s, (self.atmosphere == a) & (self.source == s)) for a, s in pairs]


def likeness(a: Floats, b: Floats, length: float) -> Floats:
    """The Matérn 3/2 kernel, which has a slope everywhere."""
    scaled = np.sqrt(squared_distances(a, b))
    scaled *= -np.sqrt(3) / length
    decay = np.exp(scaled)
    scaled -= 1
    scaled *= decay
    return np.negative(scaled, out=scaled)


def _shared(
    settings: Settings, tests: Sites, atmosphere: str, source: str
) -> tuple[Floats, Floats]:
    """(n,) variances that a condition shares with each test: of composition, and of the offset."""
    of_atmosphere = _ATMOSPHERE_C[atmosphere] ** 2 * (tests.atmosphere == atmosphere)
    share = 1 - settings.own + settings.own * tests.same_source(source)
    return (
        share * settings.composition_c**2 + of_atmosphere,
        share * settings.offset_c**2 + of_atmosphere,
    )


class Readings:
    """The readings of some tests, less a mean, as one vector."""

    def __init__(self, tests: Sites, residual_c: Floats, over_range: Bools) -> None:
        self.tests = tests
        self.test, self.point = np.nonzero(~np.isnan(residual_c))
        self.given_c = residual_c[self.test, self.point]
        self.over = over_range[self.test, self.point]
        self.pairs = np.nonzero(self.test[:, None] == self.test)

    def values(self, expected_c: Floats | float) -> Floats:
        """The readings, with each bound replaced by the mean of what lies above it."""
        from scipy.special import erfcx  # Slow to import, and predicting needs none.

        gap = (self.given_c - expected_c) / _BOUND_SPREAD_C
        above = expected_c + _BOUND_SPREAD_C * np.sqrt(2 / np.pi) / erfcx(gap / np.sqrt(2))
        return np.where(self.over, above, self.given_c)

    def signal(self, settings: Settings) -> Floats:
        tests = self.tests
        amplitude, offset = np.empty((2, len(tests.gain), len(tests.gain)))
        for atmosphere, source, rows in tests.conditions():
            amplitude[rows], offset[rows] = _shared(settings, tests, atmosphere, source)
        alike = likeness(tests.features, tests.features, settings.length)
        between = alike * np.outer(tests.gain, tests.gain) * amplitude + offset
        points = between_points(settings.apart)
        return between[self.test][:, self.test] * points[self.point][:, self.point]

    def noise(self, settings: Settings, doubt: Floats | float = 1.0) -> Floats:
        """The covariance of each of `pairs`: one test's readings err together."""
        a, b = self.point[self.pairs[0]], self.point[self.pairs[1]]
        variance = settings.noise_c**2 * (0.6 + 0.33 * _POINT_LIKENESS[a, b] + 0.07 * (a == b))
        return variance * np.broadcast_to(doubt, self.test.shape)[self.pairs[0]]

    def factor(self, signal: Floats, noise: Floats) -> Floats:
        from scipy.linalg import cholesky

        covariance = signal.copy()
        covariance[self.pairs] += noise
        return cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)

    def log_evidence(self, settings: Settings) -> float:
        from scipy.linalg import solve_triangular

        factor = self.factor(self.signal(settings), self.noise(settings))
        whitened = solve_triangular(factor, self.values(0.0), lower=True, check_finite=False)
        return float(-whitened @ whitened / 2 - np.log(factor.diagonal()).sum())

    def mean_by_test(self, values: Floats) -> Floats:
        return np.bincount(self.test, values) / np.bincount(self.test)


@dataclass(frozen=True)
class Process:
    settings: Settings
    tests: Sites
    weights: Floats
    """(n, 4)."""
    square_error: Floats
    """(n,): of each test, predicted from the others."""

    @classmethod
    def fit(cls, readings: Readings, settings: Settings) -> Self:
        """By expectation-maximisation, over the bounds and each test's noise (Student's t)."""
        from scipy.linalg import cho_solve

        signal = readings.signal(settings)
        values, doubt = readings.values(0.0), np.ones(len(readings.test))
        for _ in range(_ROUNDS):
            factor = readings.factor(signal, readings.noise(settings, doubt))
            for _ in range(_ROUNDS):
                solution = cho_solve((factor, True), values, check_finite=False)
                expected = signal @ solution
                misfit, values = values - expected, readings.values(expected)
            doubt = (
                0.5 + 0.7 * readings.mean_by_test(misfit**2)[readings.test] / settings.noise_c**2
            )
        weights = np.zeros((len(readings.tests.gain), len(_POINT_LIKENESS)))
        weights[readings.test, readings.point] = solution
        errors = readings.mean_by_test(_left_out_errors(readings, factor, solution) ** 2)
        return cls(settings, readings.tests, weights @ between_points(settings.apart), errors)

    def predict(self, asked: Sites) -> tuple[Floats, Floats, Floats]:
        """The (n, 4) mean; how many tests speak for each site; and their summed square errors."""
        tests, settings = self.tests, self.settings
        mean = np.empty((len(asked.gain), self.weights.shape[1]))
        evidence = np.empty((len(asked.gain), 2))
        for atmosphere, source, rows in asked.conditions():
            amplitude, offset = _shared(settings, tests, atmosphere, source)
            alike = likeness(asked.features[rows], tests.features, settings.length)
            amplitude *= tests.gain
            mean[rows] = asked.gain[rows, None] * (alike @ (amplitude[:, None] * self.weights))
            mean[rows] += offset @ self.weights
            comparable = tests.same_source(source) * np.where(
                tests.atmosphere == atmosphere,
                1,
                _ATMOSPHERE_C["unknown"] / _ATMOSPHERE_C[atmosphere] / 2,
            )
            alike *= alike
            evidence[rows] = alike @ np.column_stack([comparable, comparable * self.square_error])
        return mean, evidence[:, 0], evidence[:, 1]


def _left_out_errors(readings: Readings, factor: Floats, solution: Floats) -> Floats:
    """Each reading's error when its whole test is left out (Rasmussen and Williams, Eq. 5.12)."""
    from scipy.linalg.lapack import dtrtri

    inverse = dtrtri(factor, lower=True)[0]
    starts = np.flatnonzero(np.diff(readings.test)) + 1
    blocks = zip(np.split(inverse, starts, axis=1), np.split(solution, starts), strict=True)
    return np.concatenate([np.linalg.solve(block.T @ block, part) for block, part in blocks])
