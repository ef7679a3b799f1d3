"""The best recipe on a lattice, under limits, for a function that is cheapest in large batches.

A scatter over all recipes finds the promising regions. From several of them at once, sequential
linear programming slides along the limits. The last steps are taken on the lattice itself.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats, Ints
from app.learning.lattice import WHOLE, Lattice, grid

_SCATTERED = 1500
_DIVISIONS = {2: 1000, 3: 50}
_STARTS = 10
_STARTS_APART = 0.15
_ROUNDS = 16
_FIRST_REACH = 0.12
_STRIDES = np.array([1.0, 0.5, 0.2, 0.05])
_PROBE = 5e-4
# What a unit of broken limit costs, in units of the loss.
_PENALTY = 30.0
_POLISHES, _NEIGHBOURS, _TRIED = 6, 3000, 50
# The shortfall of a limit that has no number: worse than any that has one.
_NO_NUMBER = 1e6


@dataclass(frozen=True)
class Verdict:
    """n recipes, in units that vary by about 1 over all recipes. NaN is no number."""

    loss: Floats
    """(n,), to be made small."""
    slack: Floats
    """(n, m): a limit holds at 0 or more."""

    @property
    def shortfall(self) -> Floats:
        each = np.nan_to_num(np.maximum(-self.slack, 0), nan=_NO_NUMBER)
        return each.sum(axis=1) + _NO_NUMBER * np.isnan(self.loss)

    @property
    def merit(self) -> Floats:
        return np.nan_to_num(self.loss) + _PENALTY * self.shortfall

    def ranking(self) -> Ints:
        """Within the limits first, then by loss; of equals, the farthest from any limit."""
        room = self.slack.min(axis=1, initial=np.inf)
        return np.lexsort((-room, self.loss.round(12), self.shortfall))


Goal = Callable[[Floats], Verdict]
"""From the (n, c) figures of n recipes."""


class Search:
    """Remembers every recipe tried, so that a second goal starts from what the first learned."""

    def __init__(
        self, lattice: Lattice, figures: Callable[[Floats], Floats], near: Ints | None = None
    ) -> None:
        """`figures` takes (n, k) fractions to (n, c) numbers. `near` replaces the scatter."""
        self._lattice, self._figures = lattice.tightened(), figures
        self._rng = np.random.default_rng(0)
        self.points = np.unique(self._survey(), axis=0) if near is None else near[None]
        self.figures = figures(self.points / WHOLE)

    def _survey(self) -> Ints:
        lattice, k = self._lattice, len(self._lattice.low)
        if k not in _DIVISIONS:
            return lattice.scattered(_SCATTERED, self._rng)
        spare = WHOLE - lattice.low.sum()
        even = lattice.nearest(lattice.low + spare * grid(k, _DIVISIONS[k]) / _DIVISIONS[k])
        return np.vstack([even, lattice.scattered(_SCATTERED // 5, self._rng)])

    def best(self, goal: Goal) -> Ints:
        """(n, k): all recipes tried, the best first."""
        self._descend(goal, self._starts(goal))
        for _ in range(_POLISHES):
            if not self._polish(goal):
                break
        return self.points[goal(self.figures).ranking()]

    def _try(self, points: Ints) -> Floats:
        figures = self._figures(points / WHOLE)
        self.points = np.vstack([self.points, points])
        self.figures = np.vstack([self.figures, figures])
        return figures

    def _starts(self, goal: Goal) -> Ints:
        """Rows far apart: the best so far, and near misses that promise more."""
        verdict = goal(self.figures)
        hopeful = np.argsort(np.nan_to_num(verdict.loss) + 2 * verdict.shortfall)
        orders = (verdict.ranking(), hopeful)
        scaled = self.points / np.maximum(self._lattice.high - self._lattice.low, 1)
        free = np.ones(len(scaled), bool)
        rows: list[int] = []
        while len(rows) < _STARTS and free.any():
            order = orders[len(rows) % 2]
            rows.append(order[free[order].argmax()])
            free &= np.abs(scaled - scaled[rows[-1]]).max(axis=1) > _STARTS_APART
        return np.array(rows)

    def _descend(self, goal: Goal, rows: Ints) -> None:
        points, merit = self.points[rows], goal(self.figures[rows]).merit
        reach = np.full(len(rows), _FIRST_REACH * WHOLE)
        for _ in range(_ROUNDS):
            steps = _linear_steps(self._lattice, points, reach, *self._slopes(goal, points))
            trials = points[:, None] + steps[:, None] * _STRIDES[:, None]
            trials = self._lattice.nearest(trials.reshape(-1, points.shape[1]))
            merits = goal(self._try(trials)).merit.reshape(len(points), -1)
            each, stride = np.arange(len(points)), merits.argmin(axis=1)
            better = merits[each, stride] < merit
            points = np.where(better[:, None], trials[each * len(_STRIDES) + stride], points)
            merit = np.minimum(merit, merits[each, stride])
            reach = np.abs(steps).max(axis=1) * np.where(better, 2 * _STRIDES[stride], 0.04)
            if not (going := reach >= 1).any():
                return
            points, merit, reach = points[going], merit[going], reach[going]

    def _slopes(self, goal: Goal, points: Ints) -> tuple[Floats, Floats]:
        """The loss and slacks, (s, 1 + m), and their change for a step more of each material."""
        count, k = points.shape
        here = points[:, None] / WHOLE
        towards = (np.eye(k) - here) * (self._lattice.high > 0)[:, None]
        probes = np.concatenate([here, here + _PROBE * towards], axis=1)
        verdict = goal(self._figures(probes.reshape(-1, k)))
        found = np.column_stack([verdict.loss, verdict.slack]).reshape(count, k + 1, -1)
        return found[:, 0], (found[:, 1:] - found[:, :1]) / (_PROBE * WHOLE)

    def _polish(self, goal: Goal) -> bool:
        """Try those neighbours of the best recipe that its slopes favour. Whether one is better."""
        known = len(self.points)
        point = self.points[goal(self.figures).ranking()[:1]]
        (values,), (slopes,) = self._slopes(goal, point)
        size = 0.5 * 2 ** self._rng.uniform(0, 7, (_NEIGHBOURS, 1))
        moves = size * self._rng.standard_normal((_NEIGHBOURS, point.shape[1]))
        near = np.unique(self._lattice.nearest(point + moves), axis=0)
        expected = values + (near - point) @ np.nan_to_num(slopes)
        favoured = Verdict(expected[:, 0], expected[:, 1:]).ranking()[:_TRIED]
        # Slopes say nothing of a jump, so some neighbours are tried whatever they say.
        self._try(near[np.union1d(favoured, self._rng.integers(len(near), size=_TRIED))])
        return bool(goal(self.figures).ranking()[0] >= known)


def _linear_steps(
    lattice: Lattice, points: Ints, reach: Floats, values: Floats, slopes: Floats
) -> Floats:
    """(s, k): each point's best step if all were linear, from one linear program for them all."""
    from scipy.linalg import block_diag  # Slow to import, and only a plan needs them.
    from scipy.optimize import linprog

    (count, k), m = points.shape, values.shape[1] - 1
    # More of a material that takes a number away is no step to take.
    barred = (np.isnan(slopes) & ~np.isnan(values[:, None])).any(axis=2)
    values, slopes = np.nan_to_num(values), np.nan_to_num(slopes) * WHOLE
    least = np.maximum(lattice.low - points, -reach[:, None]) / WHOLE
    most = np.minimum(lattice.high - points, reach[:, None] * ~barred) / WHOLE
    # Each point's unknowns are its k steps, then by how much it breaks each of its m limits.
    result = linprog(
        np.hstack([slopes[:, :, 0], np.full((count, m), _PENALTY)]).ravel(),
        A_ub=block_diag(*(-np.hstack([own[:, 1:].T, np.eye(m)]) for own in slopes)),
        b_ub=values[:, 1:].ravel(),
        A_eq=np.kron(np.eye(count), np.r_[np.ones(k), np.zeros(m)]),
        b_eq=np.zeros(count),
        bounds=np.column_stack(
            [
                np.hstack([least, np.zeros((count, m))]).ravel(),
                np.hstack([most, np.full((count, m), np.inf)]).ravel(),
            ]
        ),
    )
    return WHOLE * result.x.reshape(count, -1)[:, :k] if result.success else np.zeros((count, k))
