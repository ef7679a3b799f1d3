"""A Gaussian process on what the prior gets wrong in a lab's slags.

An error is the sum of a smooth function of composition that all sources share, an offset and a
smooth function of each source's own, and a part that belongs to the slag alone. Beyond
`MOST_CELLS` slags, neighbours are averaged, so the time is linear and the size is fixed.
"""

from dataclasses import dataclass, fields
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats
from app.learning.method import Parameters
from app.learning.network import Array
from app.melting.features import spread_out, squared_distances
from app.viscosity.runs import sum_by

MOST_CELLS = 200
_BETWEEN_SOURCES = 4.0
"""How far apart two sources count as, in the units of the places, when cells are formed."""
# The usual offset, smooth part and own part, as shares of the prior's error, and the usual
# length. The data choose among multiples of these, and pay for each step away from them.
_USUAL = np.array([0.6, 0.75, 0.25, 4.0])
_STEPS = np.array(list(product((0, 1.5), (-1, 0, 1, 2), (-1.5, -0.75, 0, 1, 2), (-1, 0, 1))))
_OUTLIER = 3.0


@dataclass(frozen=True)
class Cells:
    """Slags, or means of neighbouring slags."""

    places: Array
    source: NDArray[np.uint32]
    share: Floats
    """Of all slags. They total 1."""
    common: float
    """The share of an error's variance that all sources have in common."""

    @classmethod
    def gather(
        cls, places: Array, source: NDArray[np.uint32], common: float
    ) -> tuple[Self, NDArray[np.intp]]:
        """The cells, and the cell of each slag."""
        cell = np.arange(len(places))
        if len(places) > MOST_CELLS:
            # A source's hash gives it a corner of a cube: all are about equally far apart.
            corner = (source[:, None] >> np.arange(16, dtype=np.uint32)) & 1
            apart = np.hstack([places, corner * (_BETWEEN_SOURCES / np.sqrt(8))], dtype=np.float32)
            centres = apart[spread_out(apart, MOST_CELLS, 0.0)]
            nearest = squared_distances(apart, centres).argmin(axis=1)
            cell = np.unique(nearest, return_inverse=True)[1]
        _, first, count = np.unique(cell, return_index=True, return_counts=True)
        means = sum_by(cell, places, len(count)) / count[:, None]
        return cls(means.astype(np.float16), source[first], count / len(places), common), cell

    def to_parameters(self) -> Parameters:
        return {f"cells.{name}": np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        places, source, share, common = (parameters[f"cells.{f.name}"] for f in fields(cls))
        return cls(places, source, share, float(common))

    def relate(self, places: Array, source: NDArray[np.uint32]) -> tuple[Array, Array]:
        """(n, cells): distances, and how far each pair shares a source's effects.

        A slag of no known source will be measured by the lab: it takes after each source by that
        source's share of the slags.
        """
        same = source[:, None] == self.source
        of_source = (self.source[:, None] == self.source) @ self.share
        kinship = np.where(same.any(axis=1, keepdims=True), same, of_source.astype(np.float32))
        squares = squared_distances(places.astype(np.float32), self.places.astype(np.float32))
        return np.sqrt(squares), self.common + (1 - self.common) * kinship


def covariance(settings: Floats, distance: Array, kinship: Array) -> Array:
    """Matérn 3/2 in composition."""
    offset, smooth, _, length = settings.tolist()
    scaled = distance * (3**0.5 / length)
    return kinship * (offset**2 + smooth**2 * (1 + scaled) * np.exp(-scaled))


def fit_process(
    cells: Cells, count: Floats, errors: Floats, fresh: Floats, noise: Floats
) -> tuple[Floats, Floats, Floats]:
    """The settings, (cells, columns) coefficients, and the variance of each cell's mean.

    `errors` has a column for each group of the prior. The settings suit `fresh`: the errors of
    members that never saw the slag. All are in units of the prior's usual error.
    """
    from scipy.linalg import cho_solve, cholesky  # Slow to import, and predicting needs none.

    distance, kinship = (part.astype(float) for part in cells.relate(cells.places, cells.source))

    def variances(settings: Floats) -> Floats:
        return (settings[2] ** 2 + noise) / count

    def surprise(steps: Floats) -> float:
        settings = _USUAL * 2**steps
        matrix = covariance(settings, distance, kinship) + np.diag(variances(settings) + 1e-3)
        root = cholesky(matrix, lower=True, check_finite=False)
        fit = fresh @ cho_solve((root, True), fresh, check_finite=False)
        return float(fit / 2 + np.log(root.diagonal()).sum() + steps @ steps / 2)

    settings = _USUAL * 2 ** min(_STEPS, key=surprise)
    signal, variance = covariance(settings, distance, kinship), variances(settings) + 1e-3
    inverse = np.linalg.inv(signal + np.diag(variance))
    # A slag that its neighbours cannot explain, such as a slip of a decimal point, counts less.
    left_out, left_out_variance = inverse @ fresh / inverse.diagonal(), 1 / inverse.diagonal()
    variance += np.maximum(left_out**2 - _OUTLIER**2 * left_out_variance, 0)
    return settings, np.linalg.solve(signal + np.diag(variance), errors), variance


def remaining_variance(cells: Cells, settings: Floats, variance: Floats, across: Array) -> Floats:
    """(n,): what is still unknown of new slags, from their (n, cells) covariance with the cells."""
    matrix = covariance(settings, *cells.relate(cells.places, cells.source)) + np.diag(variance)
    whitened = across @ np.linalg.inv(np.linalg.cholesky(matrix)).T.astype(np.float32)
    explained = np.einsum("ij,ij->i", whitened, whitened)
    return np.maximum(settings[:2] @ settings[:2] - explained, 0) + settings[2] ** 2
