"""The questions that a plan puts to the search: the best recipe, the nearest, the best familiar."""

from functools import partial

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learning.lattice import WHOLE, Lattice
from app.learning.recipe_search import Goal, Search, Verdict
from app.services.planning.judge import Judge

_FINALISTS = 20


class Goals:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._search = Search(judge.request.lattice, partial(self._figures, exact=False))
        self._scales = np.array([_spread(column) for column in self._search.figures.T[:-1]])

    def _figures(self, shares: Floats, *, exact: bool = True) -> Floats:
        """The loss, each limit's slack, and whether the recipe lies outside the data."""
        standing = self._judge(shares, exact=exact)
        return np.column_stack([standing.loss, standing.slack, standing.outside])

    def _scaled(self, figures: Floats) -> tuple[Floats, Floats]:
        scaled = figures[:, :-1] / self._scales
        return scaled[:, 0], scaled[:, 1:]

    def _aim(self, figures: Floats) -> Verdict:
        loss, slack = self._scaled(figures)
        return Verdict(loss if self._judge.request.objective else -slack.min(axis=1), slack)

    def best(self) -> Ints:
        """Within the limits if any recipe is, else the one that breaks them least in all."""
        return self._settled(self._aim)

    def best_within_data(self) -> Ints | None:
        def goal(figures: Floats) -> Verdict:
            verdict = self._aim(figures)
            return Verdict(np.where(figures[:, -1] > 0, np.nan, verdict.loss), verdict.slack)

        if self._search.figures[:, -1].all():
            return None
        point = self._settled(goal)
        return point if self._holds(goal, point) else None

    def can_hold_alone(self, limit: int) -> bool:
        def goal(figures: Floats) -> Verdict:
            return Verdict(np.zeros(len(figures)), self._scaled(figures)[1][:, [limit]])

        if not (self._search.figures[:, 1 + limit] >= 0).any():
            self._search.best(goal)
        return bool((self._search.figures[:, 1 + limit] >= 0).any())

    def nearest(self, hopeless: Bools) -> Ints:
        """Within the other limits, and as close as can be to those that no recipe meets."""

        def goal(figures: Floats) -> Verdict:
            slack = self._scaled(figures)[1]
            missed = Verdict(np.zeros(len(figures)), slack[:, hopeless]).shortfall
            return Verdict(missed, slack[:, ~hopeless])

        return self._settled(goal)

    def _settled(self, goal: Goal) -> Ints:
        """The search's best that still holds when it is predicted alone, as it will be served."""
        search = self._search
        points = search.best(goal)
        if self._judge.mixer.stands_in(points[:1] / WHOLE)[0]:
            lattice = self._judge.request.lattice
            face = Lattice(lattice.low, np.where(points[0] > 0, lattice.high, 0))
            search = Search(face, self._figures, near=points[0])
            points = search.best(goal)
        holding = (goal(search.figures).shortfall == 0).sum()
        finalists = points[: min(holding, _FINALISTS)]
        return next((point for point in finalists if self._holds(goal, point)), points[0])

    def _holds(self, goal: Goal, point: Ints) -> bool:
        return bool(goal(self._figures(point[None] / WHOLE)).shortfall[0] == 0)


def _spread(values: Floats) -> float:
    """How much a figure varies over the recipes, whatever a few extreme ones do."""
    known = values[np.isfinite(values)]
    if not len(known):
        return 1.0
    return float(np.ptp(np.quantile(known, (0.1, 0.9))) / 2 or np.ptp(known) or 1.0)
