"""The best recipe on a lattice, under limits, for a function that is cheapest in large batches.

A scatter over all recipes finds the promising regions. From several of them at once, sequential
linear programming slides along the limits. The last steps are taken on the lattice itself.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learning.simplex_search.lattice import WHOLE, Lattice, grid
from app.learning.simplex_search.linear_program import Rows, minimise

_SCATTERED = 1500
_DIVISIONS = {2: 1000, 3: 50}
_STARTS = 10
_STARTS_APART = 0.15
_ROUNDS = 16
_FIRST_REACH = 0.12
_STRIDES = np.array([1.0, 0.5, 0.2, 0.05])
_PROBE = 1e-3
# Moves shorter than this many steps are left to the polish.
_LEAST_REACH = 8
# A start is dropped if this many rounds like its last would not bring it up to the leader.
_ROUNDS_TO_CATCH_UP = 6
# A round that gains less of the loss than this is the last.
_SETTLED = 3e-4
_SAME_PLACE, _ALIKE = 30, 300
# The most and the least that a unit of broken limit costs, in units of the loss.
PENALTY, _LEAST_WEIGHT = 1000.0, 0.5
_ENDS_POLISHED, _POLISHES, _NEIGHBOURS, _TRIED = 3, 5, 1500, 25
# The shortfall of a limit that has no number: worse than any that has one.
_NO_NUMBER = 1e7


@dataclass(frozen=True)
class Fitness:
    """n recipes, in units that vary by about 1 over all recipes. NaN is no number."""

    loss: Floats
    """(n,), to be made small."""
    slack: Floats
    """(n, m): a limit holds at 0 or more."""

    def shortfall(self, weights: Floats | float = 1.0) -> Floats:
        each = np.nan_to_num(weights * np.maximum(-self.slack, 0), nan=_NO_NUMBER)
        return each.sum(axis=1) + _NO_NUMBER * np.isnan(self.loss)

    def merit(self, weights: Floats | float) -> Floats:
        """Return the loss, with a weight on what each limit is broken by."""
        return np.nan_to_num(self.loss) + self.shortfall(weights)

    def ranking(self) -> Ints:
        """Within the limits first, then by loss; of equals, the farthest from any limit."""
        room = self.slack.min(axis=1, initial=np.inf)
        return np.lexsort((-room, self.loss.round(12), self.shortfall()))


Goal = Callable[[Floats], Fitness]
"""From the (n, c) figures of n recipes."""


class Search:
    """Remembers every recipe tried, so that a second goal starts from what the first learned."""

    def __init__(
        self,
        lattice: Lattice,
        figures: Callable[[Floats], Floats],
        seeds: Ints | None = None,
        starts: int = _STARTS,
    ) -> None:
        """`figures` takes (n, k) fractions to (n, c) numbers. `seeds` replace the scatter."""
        self._lattice, self._figures, self._most_starts = lattice.tightened(), figures, starts
        self._rng = np.random.default_rng(0)
        self.points = np.unique(self._survey() if seeds is None else seeds, axis=0)
        self.figures = figures(self.points / WHOLE)

    def _survey(self) -> Ints:
        lattice, k = self._lattice, len(self._lattice.low)
        if k not in _DIVISIONS:
            return lattice.scattered(_SCATTERED, self._rng)
        spare = WHOLE - lattice.low.sum()
        even = lattice.nearest(lattice.low + spare * grid(k, _DIVISIONS[k]) / _DIVISIONS[k])
        return np.vstack([even, lattice.scattered(_SCATTERED // 5, self._rng)])

    def best(self, goal: Goal, *, polishes: int = _POLISHES) -> Ints:
        """Return (n, k) all recipes tried, the best first."""
        self._polish(goal, self._descend(goal, self._starts(goal))[:_ENDS_POLISHED])
        polished = None
        for _ in range(polishes):
            if (leader := goal(self.figures).ranking()[0]) == polished:
                break
            self._polish(goal, self.points[[polished := leader]])
        return self.points[goal(self.figures).ranking()]

    def promising(self, goal: Goal, count: int) -> Ints:
        """Return recipes to seed another search: the best that are not alike, and some others."""
        order = np.argsort(goal(self.figures).merit(2.0), kind="stable")
        _, firsts = np.unique(self.points[order] // _ALIKE, axis=0, return_index=True)
        distinct = order[np.sort(firsts)]
        others = self._rng.permutation(distinct[count:])[:count]
        return self.points[np.r_[goal(self.figures).ranking()[0], distinct[:count], others]]

    def _try(self, points: Ints) -> Floats:
        figures = self._figures(points / WHOLE)
        self.points = np.vstack([self.points, points])
        self.figures = np.vstack([self.figures, figures])
        return figures

    def _starts(self, goal: Goal) -> Ints:
        """Rows far apart: the best so far, and near misses that promise more."""
        fitness = goal(self.figures)
        hopeful = np.argsort(fitness.merit(2.0))
        orders = (fitness.ranking(), hopeful)
        scaled = self.points / np.maximum(self._lattice.high - self._lattice.low, 1)
        free = np.ones(len(scaled), bool)
        rows: list[int] = []
        while len(rows) < self._most_starts and free.any():
            order = orders[len(rows) % 2]
            rows.append(order[free[order].argmax()])
            free &= np.abs(scaled - scaled[rows[-1]]).max(axis=1) > _STARTS_APART
        return np.array(rows)

    def _descend(self, goal: Goal, rows: Ints) -> Ints:
        """Where the starts end, the most promising first. They may break a limit by a hair."""
        points, merit = self.points[rows], np.full(len(rows), np.inf)
        reach, going = np.full(len(rows), _FIRST_REACH * WHOLE), np.arange(len(rows))
        for _ in range(_ROUNDS):
            before = merit.copy()
            found = self._step(goal, points[going], reach[going])
            points[going], reach[going], merit[going] = found
            gain = before - merit
            reach[(gain > 0) & (merit - _ROUNDS_TO_CATCH_UP * gain > merit.min())] = 0
            reach[(gain > 0) & (gain < _SETTLED)] = 0
            order = np.argsort(merit)
            apart = np.abs(points[order, None] - points[order]).max(axis=2)
            # A start that has run into a better one has nothing more to find.
            reach[order[np.tril(apart < _SAME_PLACE, -1).any(axis=1)]] = 0
            if not len(going := np.flatnonzero(reach >= _LEAST_REACH)):
                break
        return points[np.argsort(merit)]

    def _step(self, goal: Goal, points: Ints, reach: Floats) -> tuple[Ints, Floats, Floats]:
        """The next points, how far the step after may go, and their merit."""
        count, k = points.shape
        values, slopes = self.slopes(goal, points)
        steps, prices = linear_steps(self._lattice, points, reach, values, slopes)
        of = np.arange(count).repeat(len(_STRIDES))
        trials = self._lattice.nearest(points[of] + np.tile(_STRIDES, count)[:, None] * steps[of])
        first = goal(self._try(trials))
        mended = _back_to_limits(self._lattice, trials, first.slack, slopes[of], prices[of] > 0)
        second = goal(self._try(mended))
        weights = 2 * prices + _LEAST_WEIGHT
        merits = np.hstack(
            [
                Fitness(values[:, 0], values[:, 1:]).merit(weights)[:, None],
                *(each.merit(weights[of]).reshape(count, -1) for each in (first, second)),
            ]
        )
        choices = np.hstack([each.reshape(count, -1, k) for each in (points, trials, mended)])
        chosen = merits.argmin(axis=1)
        growth = np.r_[_STRIDES[-1] / 2, 2 * _STRIDES, 2 * _STRIDES][chosen]
        return choices[np.arange(count), chosen], np.abs(steps).max(axis=1) * growth, merits.min(1)

    def slopes(self, goal: Goal, points: Ints) -> tuple[Floats, Floats]:
        """Return (s, 1 + m) losses and slacks, and their change by a step of each material."""
        count, k = points.shape
        here = points[:, None] / WHOLE
        towards = (np.eye(k) - here) * (self._lattice.high > 0)[:, None]
        probes = np.concatenate([here, here + _PROBE * towards], axis=1)
        fitness = goal(self._figures(probes.reshape(-1, k)))
        found = np.column_stack([fitness.loss, fitness.slack]).reshape(count, k + 1, -1)
        return found[:, 0], (found[:, 1:] - found[:, :1]) / (_PROBE * WHOLE)

    def _polish(self, goal: Goal, points: Ints) -> None:
        """Try those neighbours of each recipe that its slopes favour."""
        trials = []
        for point, values, slopes in zip(points, *self.slopes(goal, points), strict=True):
            size = 0.5 * 2 ** self._rng.uniform(0, 6, (_NEIGHBOURS, 1))
            moves = size * self._rng.standard_normal((_NEIGHBOURS, len(point)))
            # Most neighbours stay on the bounds at which the recipe stands.
            bound = (point == self._lattice.low) | (point == self._lattice.high)
            moving = ~bound | (self._rng.random(moves.shape) < 0.15)
            moves -= (moves * moving).sum(1, keepdims=True) / moving.sum(1, keepdims=True).clip(1)
            near = np.unique(self._lattice.nearest(point + moves * moving), axis=0)
            expected = values + (near - point) @ np.nan_to_num(slopes)
            favoured = Fitness(expected[:, 0], expected[:, 1:]).ranking()[:_TRIED]
            # Slopes say nothing of a jump, so some neighbours are tried whatever they say.
            trials.append(near[np.union1d(favoured, self._rng.integers(len(near), size=_TRIED))])
        self._try(np.vstack(trials))


def _back_to_limits(
    lattice: Lattice, points: Ints, slack: Floats, slopes: Floats, binding: Bools
) -> Ints:
    """A straight step leaves a curved limit. The shortest move back that keeps to the bounds."""
    free = (lattice.low < points) & (points < lattice.high)
    wanted = (binding | (slack < 0)) & ~np.isnan(slack)
    rates = np.nan_to_num(slopes[:, :, 1:]) * free[..., None] * wanted[:, None]
    rates -= free[..., None] * rates.sum(axis=1, keepdims=True) / free.sum(1).clip(1)[:, None, None]
    moves = np.einsum("nmk,nm->nk", np.linalg.pinv(rates, 1e-4), np.where(wanted, -slack, 0))
    return lattice.nearest(points + moves.clip(-WHOLE, WHOLE))


def linear_steps(
    lattice: Lattice, points: Ints, reach: Floats, values: Floats, slopes: Floats
) -> tuple[Floats, Floats]:
    """Return each point's best (s, k) step if all were linear, and (s, m) shadow prices."""
    (count, k), m = points.shape, values.shape[1] - 1
    # More of a material that takes a number away is no step to take.
    barred = (np.isnan(slopes) & ~np.isnan(values[:, None])).any(axis=2)
    values, slopes = np.nan_to_num(values), np.nan_to_num(slopes) * WHOLE
    least = np.maximum(lattice.low - points, -reach[:, None]) / WHOLE
    most = np.minimum(lattice.high - points, reach[:, None] * ~barred) / WHOLE
    # One program for all points. Each one's unknowns are its k steps, then its m shortfalls.
    slacks = np.concatenate([slopes[:, :, 1:].swapaxes(1, 2), np.tile(np.eye(m), (count, 1, 1))], 2)
    blocks = np.einsum("pq,pij->piqj", np.eye(count), slacks).reshape(count * m, count * (k + m))
    found = minimise(
        np.hstack([slopes[:, :, 0], np.full((count, m), PENALTY)]).ravel(),
        np.hstack([least, np.zeros((count, m))]).ravel(),
        np.hstack([most, np.full((count, m), np.inf)]).ravel(),
        Rows(blocks, least=-values[:, 1:].ravel()),
        Rows(np.kron(np.eye(count), np.r_[np.ones(k), np.zeros(m)]), 0, 0),
    )
    if found is None:
        return np.zeros((count, k)), np.full((count, m), PENALTY)
    return WHOLE * found.x.reshape(count, -1)[:, :k], found.duals[: count * m].reshape(count, m)
