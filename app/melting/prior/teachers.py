"""The learners behind the prior: a support vector machine and two forests, averaged.

They are too large and too rough to ship, so they only teach the prior's surfaces. Each source
counts once, however many ashes it has, since the prior is for a lab that it has not met.
"""

from dataclasses import dataclass

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learning.kernels import kernel
from app.melting.data import MeltingData
from app.melting.features import weights_by_source
from app.melting.gaussian_process import between_points
from app.melting.prior import surface
from app.vocabulary import MELTING_POINTS

_TREES = 200
# An over-range reading is taken to lie at least this far above its bound.
_EXCESS_C = 30.0
_PENALTY, _TOLERANCE_C, _LENGTH, _APART = 100.0, 10.0, 1.7, 0.3
_BOUND_ROUNDS = 3
_NOISE_C = 45.0


@dataclass(frozen=True)
class _Examples:
    """One for each reading, as if made in a reducing atmosphere."""

    description: Floats
    point: Ints
    value_c: Floats
    over: Bools
    weight: Floats

    def line_c(self) -> Floats:
        return surface.liquidus_line_c(self.description)[np.arange(len(self.point)), self.point]


def teach(
    data: MeltingData, described: Floats, asked: Floats, scaling: Floats, seed: int
) -> Floats:
    """(asked, 5): the four points above the liquidus line, and the log of their spread."""
    test, point = np.nonzero(~np.isnan(data.points_c))
    value_c = data.points_c + _EXCESS_C * data.over_range
    value_c -= surface.oxidation_c(data.ashes, data.atmosphere)
    examples = _Examples(
        described[test],
        point,
        value_c[test, point],
        data.over_range[test, point],
        weights_by_source(data.source[test], 1.0),
    )
    above_c = examples.value_c - examples.line_c()
    machine_c = _machine(examples, above_c, asked, scaling)
    # One forest leans on the liquidus line, and the other stays within the readings.
    forests = (
        _trees(examples, above_c, asked, seed),
        _trees(examples, examples.value_c, asked, seed) - surface.liquidus_line_c(asked),
    )
    middle = np.linspace(0.3, 0.7, 5)
    forest_c = np.mean([np.quantile(trees, middle, axis=0) for trees in forests], axis=(0, 1))
    variance = (np.concatenate(forests).var(axis=0) + (forest_c - machine_c) ** 2).mean(axis=1)
    spread_c = np.sqrt(variance + _NOISE_C**2)
    return np.column_stack([(machine_c + forest_c) / 2, np.log(spread_c / surface.BASE_SPREAD_C)])


def _machine(examples: _Examples, target_c: Floats, asked: Floats, scaling: Floats) -> Floats:
    """(asked, 4), by least absolute error. A bound that the fit exceeds stops pulling it down."""
    from sklearn.svm import SVR  # Slow to import.

    place, points = surface.features(examples.description, scaling), between_points(_APART)
    gram = (kernel(place, place, _LENGTH) + 0.5) * points[examples.point][:, examples.point]
    machine, raised_c = SVR(kernel="precomputed", C=_PENALTY, epsilon=_TOLERANCE_C), target_c
    for _ in range(_BOUND_ROUNDS):
        fitted_c = machine.fit(gram, raised_c, sample_weight=examples.weight).predict(gram)
        raised_c = np.where(examples.over, np.maximum(target_c, fitted_c), target_c)
    weights = machine.dual_coef_.T * points[examples.point[machine.support_]]
    alike = kernel(surface.features(asked, scaling), place[machine.support_], _LENGTH)
    return (alike + 0.5) @ weights + machine.intercept_


def _trees(examples: _Examples, target_c: Floats, asked: Floats, seed: int) -> Floats:
    """(trees, asked, 4): each tree's answer, with the point as one more input."""
    from sklearn.ensemble import ExtraTreesRegressor  # Slow to import.

    forest = ExtraTreesRegressor(_TREES, max_features=0.3, min_samples_leaf=3, random_state=seed)
    forest.fit(np.column_stack([examples.description, examples.point]), target_c, examples.weight)
    count = len(MELTING_POINTS)
    rows = np.column_stack([np.repeat(asked, count, axis=0), np.tile(np.arange(count), len(asked))])
    rows = rows.astype(np.float32)
    return np.array([tree.predict(rows).reshape(-1, count) for tree in forest.estimators_])
