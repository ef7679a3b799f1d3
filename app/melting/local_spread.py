"""How far a new reading may lie from the corrected prior, given the lab's tests near that ash.

Far from them, that is the prior's spread. Amid them, it is the scatter of the lab's readings,
rescaled by the errors that nearby tests had when each was left out.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import Bools, Floats
from app.learning.kernels import kernel
from app.melting.gaussian_process import Hyperparameters, Sites, covariance, prior_variance

# The spread as the process has it counts for this many tests of the same ash.
_WEIGHT_OF_PROCESS = 3.0
# One mistyped test must not widen the interval of all the others.
_LARGEST_SQUARE_ERROR = 4.0**2
# A test that is over range says no more than one with this much noise.
_BOUND_NOISE_C = 100.0
# This many tests that read a point halve what the other points leave unknown of it.
_TESTS_OF_A_POINT = 0.3


@dataclass(frozen=True)
class LocalSpread:
    """The variance of a Gaussian process with one value for each test."""

    settings: Hyperparameters
    tests: Sites
    exact: Bools
    """(n, 4): the points that were read within range."""
    inverse_factor: Floats
    noise_variance: Floats

    @classmethod
    def of(cls, settings: Hyperparameters, tests: Sites, exact: Bools) -> Self:
        """Factor the tests' covariance."""
        noise = np.where(exact.any(axis=1), settings.noise_c, _BOUND_NOISE_C) ** 2
        total = covariance(settings, tests, tests, tests.same_source()) + np.diag(noise)
        return cls(settings, tests, exact, np.linalg.inv(np.linalg.cholesky(total)), noise)

    def _variance(self, prior_spread_c: Floats, unknown: Floats) -> Floats:
        return unknown * prior_spread_c**2 + (1 - unknown) * self.settings.noise_c**2

    def standardise(self, left_out_errors_c: Floats, prior_spread_c: Floats) -> Floats:
        """Return the tests' (n, 4) square errors over their variances; 0 where not read."""
        left = 1 / (self.inverse_factor**2).sum(axis=0) - self.noise_variance
        unknown = left / prior_variance(self.settings, self.tests)
        squares = left_out_errors_c**2 / self._variance(prior_spread_c, unknown[:, None])
        return np.where(self.exact, np.minimum(squares, _LARGEST_SQUARE_ERROR), 0.0)

    def predict(
        self, asked: Sites, prior_spread_c: Floats, square_errors: Floats
    ) -> tuple[Floats, Floats]:
        """Return (n, 4) standard deviations, and the share of each that the lab's errors set."""
        settings, same_scale = self.settings, self.tests.same_scale(asked)
        whitened = covariance(settings, asked, self.tests, same_scale) @ self.inverse_factor.T
        known = np.einsum("ij,ij->i", whitened, whitened) / prior_variance(settings, asked)
        nearness = kernel(asked.features, self.tests.features, settings.length) ** 2
        nearness *= same_scale * (_in_air(asked)[:, None] == _in_air(self.tests))
        support, of_any = nearness @ self.exact, nearness @ self.exact.any(axis=1, keepdims=True)
        unread = _TESTS_OF_A_POINT / (_TESTS_OF_A_POINT + support)
        unread -= _TESTS_OF_A_POINT / (_TESTS_OF_A_POINT + of_any)
        unknown = 1 - known[:, None] * (1 - settings.apart * unread)
        weight = _WEIGHT_OF_PROCESS + support
        scale = (_WEIGHT_OF_PROCESS + nearness @ square_errors) / weight
        return np.sqrt(scale * self._variance(prior_spread_c, unknown)), support / weight


def _in_air(sites: Sites) -> Bools:
    return sites.atmosphere == "oxidizing"
