"""The learners behind the prior: a support vector machine and a forest, and the phase model.

They are too large, slow and rough to ship, so they only teach the prior's network.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import Bools, Floats, Ints, Names
from app.ash.composition import FLUXES, Ashes
from app.learning.kernels import kernel, squared_distances
from app.learning.weights import group_weights
from app.melting.data import MeltingData
from app.melting.features import CONSTITUENTS, balances, constituents_pct, places_of
from app.melting.gaussian_process import between_points
from app.melting.physics import ABOVE_IT_C, FURNACE_LIMIT_C
from app.melting.prior.surface import oxidation_c
from app.phases.cooling import cool

_SOLID_PCT = [0.0, 6.0, 20.0, 40.0, 62.0]
# How much each input counts in the machine's kernel: the constituents, their balances, and the
# temperatures at `_SOLID_PCT`. Rounded from the most likely lengths of a Gaussian process.
_RELEVANCE = np.array([
    0.9, 0.4, 0.2, 0.5, 0.2, 0.2, 0.3, 0.3, 0.2, 0.15, 0.1, 0.4, 0.25, 0.6,
    0.4, 0.3, 0.3, 0.2, 0.6, 0.6, 0.4, 0.45, 0.3, 0.3, 0.25, 0.35,
    0.45, 1.5, 0.45, 0.35, 0.25,
])  # fmt: skip
_PENALTY, _TOLERANCE_C, _LENGTH, _APART, _BOUND_ROUNDS = 55.0, 10.0, 2.0, 0.15, 2
_TREES = 100
# An over-range reading is taken to lie at least this far above its bound.
_EXCESS_C = 15.0
_USUAL_FT_C, _USUAL_MELTED_C, _TREND_SLOPE = 1330.0, 1350.0, 0.35
# The distance from measured ashes at which an ash is novel. Those with salts lie further apart.
_SALTS = ("K2O", "Na2O", "SO3", "P2O5", "B2O3", "F", "Li2O")
_SALTS_PCT, _REACH = (3.0, 6.0), (1.9, 5.2)
# The distance at which the phases count as much as the learners. The phase model has no molten
# carbonates or sulfates, so it is long for a salty ash, unless the liquidus is well known or
# there is more flux than any melting test had.
_PHASES_REACH, _LIQUIDUS_STD_C, _FLUXES_PCT = (1.9, 7.0), (45.0, 110.0), (24.0, 36.0)
_NEIGHBOURS = 3
# Lime-rich cones slump far below their liquidus, so a third of what lies past a furnace counts.
_SHARE_PAST_FURNACE = 1 / 3


@dataclass(frozen=True)
class Described:
    """n ashes as the teachers see them."""

    pct: Floats
    """Of `CONSTITUENTS`."""
    freezing_c: Floats
    """Where the reduced melt holds each of `_SOLID_PCT`."""
    liquidus_std_c: Floats

    @classmethod
    def of(cls, ashes: Ashes) -> Self:
        """Describe ashes, which takes a cooling path for each."""
        cooling = cool(ashes, "reducing")
        freezing_c = cooling.temperature_at(_SOLID_PCT)
        return cls(constituents_pct(ashes), freezing_c, cooling.liquidus.std_c)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return type(self)(self.pct[rows], self.freezing_c[rows], self.liquidus_std_c[rows])

    def total_pct(self, *names: str) -> Floats:
        """Return (n,) totals of some constituents."""
        return self.pct[:, np.isin(CONSTITUENTS, names)].sum(axis=1)

    def chemistry(self) -> Floats:
        """Return the inputs that need no phase model."""
        return np.column_stack([np.log1p(self.pct), balances(self.pct)])

    def trend_c(self) -> Floats:
        """Return (n, 4) points that follow the nearly molten ash in part, as measured ones do."""
        above_c = self.freezing_c[:, 1:2] - _USUAL_MELTED_C
        above_c = np.where(above_c > 0, 350 * np.tanh(above_c / 350), above_c)
        return _USUAL_FT_C + _TREND_SLOPE * above_c + ABOVE_IT_C - ABOVE_IT_C[-1]

    def reach_of_learners(self) -> Floats:
        """Return (n,) distances from measured ashes at which the phases are as good a guide."""
        reaches = (
            np.interp(self.total_pct(*_SALTS), _SALTS_PCT, _PHASES_REACH),
            np.interp(self.liquidus_std_c, _LIQUIDUS_STD_C, _PHASES_REACH),
            np.interp(self.total_pct(*FLUXES), _FLUXES_PCT, _PHASES_REACH[::-1]),
        )
        return np.min(reaches, axis=0)

    def by_phases_c(self) -> Floats:
        """Return (n, 4) points from the phases alone: a cone flows with about 13% solids left."""
        flow_c = self.freezing_c[:, 1:3].mean(axis=1, keepdims=True)
        range_c = np.clip((flow_c - self.freezing_c[:, -1:]) / 2, 20, 250)
        flow_c -= (1 - _SHARE_PAST_FURNACE) * np.maximum(flow_c - FURNACE_LIMIT_C, 0)
        return flow_c - range_c * (1 - ABOVE_IT_C / ABOVE_IT_C[-1])


@dataclass(frozen=True)
class Lesson:
    """What the teachers say of n ashes."""

    points_c: Floats
    """(n, 4): the learners' near the measured ashes, and the phases' far from them."""
    disagreement_c: Floats
    """(n,): the standard deviation among the trees and the machine."""
    distance: Floats
    """(n,): to the nearest measured ashes, in `places`."""
    novelty: Floats
    """(n,): that distance over the one at which an ash is novel."""
    from_phases_c: Floats
    """(n, 4): how far the learners lie from the phases."""


def share_of_phases(novelty: Floats) -> Floats:
    """Return the weight of the phases against the learners, which is a half at a novelty of 1."""
    return novelty**8 / (1 + novelty**8)


def weights_by_lab(source: Names, power: float) -> Floats:
    """Return `group_weights` of the labs.

    Sources whose names begin with the same word and a hyphen are one lab.
    """
    return group_weights(np.array([name.partition("-")[0] for name in source.tolist()]), power)


def teach(data: MeltingData, described: Described, asked: Described, seed: int) -> Lesson:
    """Fit the learners to the tests, and return their answers for the ashes asked."""
    above_c = data.points_c + _EXCESS_C * data.over_range - described.trend_c()
    above_c -= oxidation_c(data.ashes, data.atmosphere)
    machine_c = _machine(data, described, above_c, asked)
    trees_c = _trees(data, described, above_c, asked, seed)
    trees_c.sort(axis=0)
    forest_c = trees_c[3 * _TREES // 10 : 7 * _TREES // 10].mean(axis=0, dtype=float)
    variance = (trees_c.var(axis=0) + (forest_c - machine_c) ** 2).mean(axis=1)
    learned_c, phases_c = asked.trend_c() + (machine_c + forest_c) / 2, asked.by_phases_c()

    squares = squared_distances(places_of(asked.pct), np.unique(places_of(described.pct), axis=0))
    squares.partition(_NEIGHBOURS - 1, axis=1)
    distance = np.sqrt(squares[:, :_NEIGHBOURS]).mean(axis=1)
    novelty = distance / np.interp(asked.total_pct(*_SALTS), _SALTS_PCT, _REACH)
    of_phases = share_of_phases(distance / asked.reach_of_learners())
    points_c = learned_c + of_phases[:, None] * (phases_c - learned_c)
    return Lesson(points_c, np.sqrt(variance), distance, novelty, learned_c - phases_c)


def _machine(data: MeltingData, described: Described, target_c: Floats, asked: Described) -> Floats:
    """Return (asked, 4), by least absolute error. A bound that the fit exceeds stops pulling it."""
    from sklearn.svm import SVR  # Slow to import.

    known, wanted = (np.column_stack([d.chemistry(), d.freezing_c]) for d in (described, asked))
    weight = weights_by_lab(data.source, 0.7)
    centre = np.average(known, axis=0, weights=weight)
    scale = np.sqrt(np.average((known - centre) ** 2, axis=0, weights=weight) + 1e-3)
    # Squashed, so that an extreme ash stays within reach of its nearest neighbours.
    known, wanted = (_RELEVANCE * np.tanh(0.8 * (x - centre) / scale) for x in (known, wanted))

    test, point = np.nonzero(~np.isnan(target_c))
    points, given_c = between_points(_APART), target_c[test, point]
    gram = (kernel(known, known, _LENGTH) + 0.5)[np.ix_(test, test)] * points[np.ix_(point, point)]
    machine = SVR(kernel="precomputed", C=_PENALTY, epsilon=_TOLERANCE_C, tol=1.0)
    raised_c, weight = given_c, weights_by_lab(data.source[test], 0.5)
    for _ in range(_BOUND_ROUNDS):
        fitted_c = machine.fit(gram, raised_c, sample_weight=weight).predict(gram)
        raised_c = np.where(data.over_range[test, point], np.maximum(given_c, fitted_c), given_c)
    weights = np.zeros_like(target_c)
    weights[test[machine.support_], point[machine.support_]] = machine.dual_coef_[0]
    weights = weights @ points
    parts = np.array_split(wanted, len(wanted) // 500 + 1)
    sums = [(kernel(part, known, _LENGTH) + 0.5) @ weights for part in parts]
    return np.vstack(sums) + machine.intercept_


def _trees(
    data: MeltingData, described: Described, target_c: Floats, asked: Described, seed: int
) -> Floats:
    """Return (trees, asked, 4): each tree's answer, with the point as one more input."""
    from sklearn.ensemble import ExtraTreesRegressor  # Slow to import.

    test, point = np.nonzero(~np.isnan(target_c))
    forest = ExtraTreesRegressor(_TREES, max_features=0.25, min_samples_leaf=2, random_state=seed)
    known = np.column_stack([described.chemistry()[test], point])
    forest.fit(known, target_c[test, point], weights_by_lab(data.source[test], 0.8))
    count = target_c.shape[1]
    rows = np.repeat(asked.chemistry(), count, axis=0)
    rows = np.column_stack([rows, np.arange(len(rows)) % count]).astype(np.float32)
    answers = [tree.predict(rows, check_input=False).astype(np.float32) for tree in forest]
    return np.reshape(answers, (_TREES, -1, count))
