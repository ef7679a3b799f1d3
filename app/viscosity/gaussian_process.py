"""A Gaussian process on what the prior gets wrong in a lab's slags.

An error is the sum of a smooth function of composition that all sources share, an offset and a
smooth function of each source's own, and a part that belongs to the slag alone. Beyond
`MOST_CLUSTERS` slags, neighbours are averaged, so the time is linear and the size is fixed.
"""

from dataclasses import dataclass, fields
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats
from app.learning.kernels import matern, spread_out, squared_distances
from app.learning.method import Parameters
from app.learning.network import Array
from app.viscosity.runs import sum_by

MOST_CLUSTERS = 200
_BETWEEN_SOURCES = 4.0
"""How far apart two sources count as, in the units of the features, when clusters are formed."""
# The usual offset, smooth part and own part, as shares of the prior's error, and the usual
# length. The data choose among multiples of these, and pay for each step away from them.
_USUAL = np.array([0.6, 0.75, 0.25, 4.0])
_STEPS = np.array(list(product((0, 1.5), (-1, 0, 1, 2), (-1.5, -0.75, 0, 1, 2), (-1, 0, 1))))
_OUTLIER = 3.0


@dataclass(frozen=True)
class Clusters:
    """Slags, or means of neighbouring slags."""

    features: Array
    source: NDArray[np.uint32]
    share: Floats
    """Of all slags. They total 1."""
    common: float
    """The share of an error's variance that all sources have in common."""

    @classmethod
    def gather(
        cls, features: Array, source: NDArray[np.uint32], common: float
    ) -> tuple[Self, NDArray[np.intp]]:
        """Return the clusters, and the cluster of each slag."""
        cluster = np.arange(len(features))
        if len(features) > MOST_CLUSTERS:
            # A source's hash gives it a corner of a cube: all are about equally far apart.
            corner = (source[:, None] >> np.arange(16, dtype=np.uint32)) & 1
            apart = np.hstack(
                [features, corner * (_BETWEEN_SOURCES / np.sqrt(8))], dtype=np.float32
            )
            centres = apart[spread_out(apart, MOST_CLUSTERS, 0.0)]
            nearest = squared_distances(apart, centres).argmin(axis=1)
            cluster = np.unique(nearest, return_inverse=True)[1]
        _, first, count = np.unique(cluster, return_index=True, return_counts=True)
        means = sum_by(cluster, features, len(count)) / count[:, None]
        return cls(means.astype(np.float16), source[first], count / len(features), common), cluster

    def to_parameters(self) -> Parameters:
        """Return the arrays to store."""
        return {f"clusters.{name}": np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        """Read what `to_parameters` stored."""
        features, source, share, common = (parameters[f"clusters.{f.name}"] for f in fields(cls))
        return cls(features, source, share, float(common))

    def relate(self, features: Array, source: NDArray[np.uint32]) -> tuple[Array, Array]:
        """Return (n, clusters) distances, and how far each pair shares a source's effects.

        A slag of no known source will be measured by the lab: it takes after each source by that
        source's share of the slags.
        """
        same = source[:, None] == self.source
        of_source = (self.source[:, None] == self.source) @ self.share
        same_source = np.where(same.any(axis=1, keepdims=True), same, of_source.astype(np.float32))
        squares = squared_distances(features.astype(np.float32), self.features.astype(np.float32))
        return np.sqrt(squares), self.common + (1 - self.common) * same_source


def covariance(settings: Floats, distance: Array, same_source: Array) -> Array:
    """Return the covariance of two errors: an offset, and a Matérn kernel in composition."""
    offset, smooth, _, length = settings.tolist()
    return same_source * (offset**2 + smooth**2 * matern(distance, length))


def fit_process(
    clusters: Clusters, count: Floats, errors: Floats, fresh: Floats, noise: Floats
) -> tuple[Floats, Floats, Floats]:
    """Fit the settings, (clusters, columns) coefficients, and each cluster's variance.

    `errors` has a column for each group of the prior. The settings suit `fresh`: the errors of
    members that never saw the slag. All are in units of the prior's usual error.
    """
    from scipy.linalg import cho_solve, cholesky  # Slow to import, and predicting needs none.

    distance, same_source = (
        part.astype(float) for part in clusters.relate(clusters.features, clusters.source)
    )

    def variances(settings: Floats) -> Floats:
        return (settings[2] ** 2 + noise) / count

    def negative_log_posterior(steps: Floats) -> float:
        settings = _USUAL * 2**steps
        matrix = covariance(settings, distance, same_source) + np.diag(variances(settings) + 1e-3)
        root = cholesky(matrix, lower=True, check_finite=False)
        fit = fresh @ cho_solve((root, True), fresh, check_finite=False)
        return float(fit / 2 + np.log(root.diagonal()).sum() + steps @ steps / 2)

    settings = _USUAL * 2 ** min(_STEPS, key=negative_log_posterior)
    signal, variance = covariance(settings, distance, same_source), variances(settings) + 1e-3
    inverse = np.linalg.inv(signal + np.diag(variance))
    # A slag that its neighbours cannot explain, such as a slip of a decimal point, counts less.
    left_out, left_out_variance = inverse @ fresh / inverse.diagonal(), 1 / inverse.diagonal()
    variance += np.maximum(left_out**2 - _OUTLIER**2 * left_out_variance, 0)
    return settings, np.linalg.solve(signal + np.diag(variance), errors), variance


def remaining_variance(
    clusters: Clusters, settings: Floats, variance: Floats, across: Array
) -> Floats:
    """Return (n,): what is still unknown of new slags, from their (n, clusters) covariance."""
    matrix = covariance(settings, *clusters.relate(clusters.features, clusters.source)) + np.diag(
        variance
    )
    whitened = across @ np.linalg.inv(np.linalg.cholesky(matrix)).T.astype(np.float32)
    explained = np.einsum("ij,ij->i", whitened, whitened)
    return np.maximum(settings[:2] @ settings[:2] - explained, 0) + settings[2] ** 2
