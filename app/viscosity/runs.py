"""Measured points grouped into runs: one sample, in one atmosphere, at one cooling rate."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.viscosity.data import ViscosityData


@dataclass(frozen=True)
class Runs:
    """Numbered from the oldest."""

    of_point: Ints
    first: Ints
    """The row of each run's first point."""

    @classmethod
    def of(cls, data: ViscosityData) -> Self:
        """Group the points."""
        key = np.zeros(len(data), dtype=np.int64)
        for column in (data.sample, data.atmosphere, data.cooling_rate_c_min):
            values, codes = np.unique(column, return_inverse=True)
            key = key * len(values) + codes
        _, first, of_point = np.unique(key, return_index=True, return_inverse=True)
        return cls(np.argsort(np.argsort(first))[of_point], np.sort(first))

    def __len__(self) -> int:
        return len(self.first)

    def only(self, rows: Bools) -> Self:
        """Return the same runs for some of the points, which must include one of each run."""
        return type(self)(self.of_point[rows], np.unique(self.of_point[rows], return_index=True)[1])

    @property
    def sizes(self) -> Ints:
        """Return each run's number of points."""
        return np.bincount(self.of_point, minlength=len(self))

    def sum(self, values: Floats) -> Floats:
        """Sum over each run's points, which lie along the first axis."""
        return sum_by(self.of_point, values, len(self))

    def mean(self, values: Floats) -> Floats:
        """Average over each run's points."""
        return (self.sum(values).T / self.sizes).T

    def centred(self, values: Floats) -> Floats:
        """Return each point's value less its run's mean."""
        return values - self.mean(values)[self.of_point]

    def regress(
        self, basis: Floats, target: Floats, ridge: Floats, pull: Floats | float = 0.0
    ) -> Floats:
        """Fit (runs, p) by least squares on (n, p), drawn to `pull` by (p,) penalties."""
        gram = self.sum(basis[:, :, None] * basis[:, None, :]) + np.diag(ridge)
        right = self.sum(basis * target[:, None]) + ridge * pull
        return np.linalg.solve(gram, right[..., None])[..., 0]

    def thinned(self, most: int) -> Ints:
        """Return rows that leave each run at most so many points, evenly spaced."""
        order = np.argsort(self.of_point, kind="stable")
        size = self.sizes[self.of_point[order]]
        place = np.arange(len(order)) - (np.cumsum(self.sizes) - self.sizes)[self.of_point[order]]
        steps = (most - 1) / np.maximum(size - 1, 1)
        return np.sort(order[(size <= most) | (place * steps // 1 > (place - 1) * steps // 1)])


def sum_by(group: Ints, values: Floats, groups: int) -> Floats:
    """Sum the rows of each group."""
    columns = values.reshape(len(values), int(np.prod(values.shape[1:]))).T
    sums = [np.bincount(group, column, minlength=groups) for column in columns]
    return np.stack(sums, axis=-1, dtype=float).reshape(groups, *values.shape[1:])


def needs_slags(least: int, data: ViscosityData) -> str | None:
    """Return what the lab must measure to have so many slags; None if it has."""
    count = len(np.unique(data.sample))
    if count >= least:
        return None
    return f"Measure the viscosity of at least {least} slags; there are {count}."
