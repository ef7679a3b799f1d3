"""The questions that a plan puts to the search: the best recipe, the nearest, the best familiar."""

from copy import copy
from functools import cached_property, partial

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.errors import RefusedError
from app.learning.simplex_search.lattice import WHOLE, Lattice
from app.learning.simplex_search.search import PENALTY, Fitness, Goal, Search, linear_steps
from app.learning.simplex_search.support import best_support
from app.notices import Message
from app.services.limits.limit import Limit
from app.services.planning.evaluate import AMPLE_SLACK, Evaluator
from app.services.planning.tonnage import RateLimit

_FINALISTS = 8
_SHARPNESS = 20.0
_TRACE = 10
# Of the aim's spread: about one step of a share.
_NEGLIGIBLE = 7e-4
_GAINS_REACH = 0.3 * WHOLE
_FEW_MATERIALS, _SLOW_SEEDS, _SLOW_STARTS = 2, 200, 4
_LEAST_SELECTIONS, _MOST_SELECTIONS = 2, 6

NO_SELECTION = Message(
    "no_selection",
    "No recipe of at most {most} materials fits the shares' bounds and the feeders' least rates.",
)


class Goals:
    """Searches the recipes that an evaluator's request allows."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._lattice = evaluator, evaluator.request.lattice
        quick = evaluator.without_slow_limits()
        self._quick = Goals(quick) if quick else None
        """The best recipe without the slow limits is the best of all, if it meets them too."""

    @cached_property
    def _search(self) -> Search:
        figures = partial(self._figures, exact=False)
        if self._quick is None or len(self._lattice.low) <= _FEW_MATERIALS:
            return Search(self._lattice, figures)
        seeds = self._quick._search.promising(self._quick._aim, _SLOW_SEEDS)
        return Search(self._lattice, figures, seeds, _SLOW_STARTS)

    @cached_property
    def _scales(self) -> Floats:
        return np.array([_spread(column) for column in self._search.figures.T[:-1]])

    @property
    def _polishes(self) -> int:
        return 2 if self._evaluator.is_slow else 5

    def best_near(self, point: Ints, evaluator: Evaluator) -> Ints:
        """Return the best recipe close to this one, for a request that differs a little."""
        if self._quick and (quick := evaluator.without_slow_limits()):
            found = self._quick.best_near(point, quick)
            if evaluator(found[None] / WHOLE).feasible[0]:
                return found
        goals = copy(self)
        goals._scales, goals._evaluator = self._scales, evaluator
        return goals._without(goals._aim, point, self._left_out(point))

    def gains(self, point: Ints, evaluator: Evaluator, more_slack: Floats) -> Floats:
        """Return how far the loss would fall with each (r, m) row of more slack, by the slopes."""
        face = Lattice(self._lattice.low, np.where(self._left_out(point), 0, self._lattice.high))
        goals = copy(self)
        goals._evaluator = evaluator
        search = Search(face, partial(goals._figures, exact=False), point[None])
        (values,), (slopes,) = search.slopes(lambda f: Fitness(f[:, 0], f[:, 1:-1]), point[None])
        scales = np.maximum(np.ptp(np.nan_to_num(slopes), axis=0) * WHOLE, 1e-12)
        count, cases = len(more_slack) + 1, np.pad(more_slack, [(1, 0), (1, 0)])
        steps, _ = linear_steps(
            face,
            np.tile(point, (count, 1)),
            np.full(count, _GAINS_REACH),
            (values + cases) / scales,
            np.tile(slopes / scales, (count, 1, 1)),
        )
        losses = steps @ np.nan_to_num(slopes[:, 0])
        return losses[0] - losses[1:]

    def _left_out(self, point: Ints) -> Bools:
        """Where materials had to be chosen, the choice stands."""
        request = self._evaluator.request
        is_chosen = request.most_materials < len(point) or any(c.if_used for c in request.feeders)
        return (point == 0) & is_chosen

    def _figures(self, shares: Floats, *, exact: bool = True) -> Floats:
        """The loss, each limit's slack, and whether the recipe lies outside the data."""
        evaluation = self._evaluator(shares, exact=exact)
        return np.column_stack([evaluation.loss, evaluation.slack, evaluation.outside])

    def _scaled(self, figures: Floats) -> tuple[Floats, Floats]:
        scaled = figures[:, :-1] / self._scales
        return scaled[:, 0], scaled[:, 1:]

    def _aim(self, figures: Floats) -> Fitness:
        loss, slack = self._scaled(figures)
        if self._evaluator.request.objective is None:
            # The least slack, with its corners rounded off so that the search can follow it.
            with np.errstate(invalid="ignore"):
                loss = np.logaddexp.reduce(-_SHARPNESS * slack, axis=1) / _SHARPNESS
        return Fitness(loss, slack)

    def best(self) -> Ints:
        """Return the best recipe within the limits, else the one that breaks them least in all."""
        if self._quick and self._evaluator((point := self._quick.best())[None] / WHOLE).feasible[0]:
            return point
        return self._settled(self._aim)

    def best_within_data(self) -> Ints | None:
        """Return the best recipe found of which no model warns."""
        if self._quick:
            if (point := self._quick.best_within_data()) is None:
                return None
            evaluation = self._evaluator(point[None] / WHOLE)
            if evaluation.feasible[0] and not evaluation.outside[0]:
                return point

        def goal(figures: Floats) -> Fitness:
            fitness = self._aim(figures)
            return Fitness(np.where(figures[:, -1] > 0, np.nan, fitness.loss), fitness.slack)

        search = self._search
        # Where no mix at all is familiar, a pure material is all that there is to choose from.
        if (search.points[search.figures[:, -1] == 0].max(axis=1) == WHOLE).all():
            point = search.points[goal(search.figures).ranking()[0]]
        else:
            point = self._settled(goal)
        return point if self._holds(goal, point) and self._is_allowed(point) else None

    def can_hold_alone(self, limit: int) -> bool:
        """Return whether any recipe meets this limit, with the others set aside."""

        def goal(figures: Floats) -> Fitness:
            return Fitness(np.zeros(len(figures)), self._scaled(figures)[1][:, [limit]])

        if not (self._search.figures[:, 1 + limit] >= 0).any():
            self._search.best(goal)
        return bool((self._search.figures[:, 1 + limit] >= 0).any())

    def nearest(self, hopeless: Bools) -> Ints:
        """Return the recipe within the other limits that is closest to the hopeless ones."""

        def goal(figures: Floats) -> Fitness:
            slack = self._scaled(figures)[1]
            missed = Fitness(np.zeros(len(figures)), slack[:, hopeless]).shortfall()
            return Fitness(missed, slack[:, ~hopeless])

        return self._settled(goal)

    def _settled(self, goal: Goal) -> Ints:
        """The search's best, by the versions that will serve it, and with no needless trace."""
        relaxed = partial(self._without_least_rates, goal)
        points = self._search.best(relaxed, polishes=self._polishes)
        if not self._is_allowed(points[0]):
            point = self._best_selection(goal, relaxed, points[0])
        elif self._evaluator.is_approximate(points[:1] / WHOLE)[0]:
            point = self._without(goal, points[0], points[0] == 0)
        else:
            point = self._first_holding(goal, points)
        if (traces := is_trace(point, self._lattice)).any():
            simpler = self._without(goal, point, traces | (point == 0))
            fitness = goal(self._figures(np.array([point, simpler]) / WHOLE))
            no_worse = np.diff(fitness.loss)[0] <= _NEGLIGIBLE and np.diff(fitness.shortfall()) <= 0
            return simpler if no_worse else point
        return point

    def _without_least_rates(self, goal: Goal, figures: Floats) -> Fitness:
        """A feeder's least rate applies only if its material is used, so no slope leads past it."""
        conditional = [False, *map(_is_conditional, self._evaluator.constraints), False]
        return goal(np.where(conditional, AMPLE_SLACK, figures))

    def _is_allowed(self, point: Ints) -> bool:
        request = self._evaluator.request
        if (point > 0).sum() > request.most_materials:
            return False
        conditional = np.array(list(map(_is_conditional, self._evaluator.constraints)), bool)
        return (
            not conditional.any()
            or self._evaluator(point[None] / WHOLE).holds[0, conditional].all()
        )

    def _best_selection(self, goal: Goal, relaxed: Goal, point: Ints) -> Ints:
        """Choose sets of materials by the slopes at the last recipe, and search within each."""
        tried: list[Bools] = []
        found, least_merit = [], np.inf
        for number in range(_MOST_SELECTIONS):
            (values,), (slopes,) = self._search.slopes(relaxed, point[None])
            least = np.maximum(self._evaluator.least_shares(point / WHOLE), _TRACE / WHOLE)
            most = self._evaluator.request.most_materials
            chosen = best_support(self._lattice, point, values, slopes, most, least, tried)
            if chosen is None or (number >= _LEAST_SELECTIONS and chosen[1] > least_merit):
                break
            tried.append(chosen[0] > 0)
            found.append(point := self._without(goal, chosen[0], ~tried[-1]))
            least_merit = min(
                least_merit, goal(self._figures(point[None] / WHOLE)).merit(PENALTY)[0]
            )
        if not found:
            raise RefusedError(NO_SELECTION(most=self._evaluator.request.most_materials))
        return found[goal(self._figures(np.array(found) / WHOLE)).ranking()[0]]

    def _without(self, goal: Goal, point: Ints | Floats, absent: Bools) -> Ints:
        """The best recipe near this one that leaves these materials out, if the bounds allow."""
        face = Lattice(self._lattice.low, np.where(absent, 0, self._lattice.high))
        if face.high.sum() < WHOLE:
            return self._lattice.nearest(point[None])[0]
        search = Search(face, self._figures, face.nearest(point[None]))
        return self._first_holding(goal, search.best(goal, polishes=self._polishes))

    def _first_holding(self, goal: Goal, points: Ints) -> Ints:
        """A recipe must also hold when it is predicted alone, as it will be when it is served."""
        points = points[(points > 0).sum(axis=1) <= self._evaluator.request.most_materials]
        return next((point for point in points[:_FINALISTS] if self._holds(goal, point)), points[0])

    def _holds(self, goal: Goal, point: Ints) -> bool:
        return bool(goal(self._figures(point[None] / WHOLE)).shortfall()[0] == 0)


def _is_conditional(limit: Limit) -> bool:
    return isinstance(limit, RateLimit) and limit.if_used


def is_trace(point: Ints, lattice: Lattice) -> Bools:
    """Mark the shares that are too small to dose, and that nobody asked for."""
    return (point > 0) & (point < _TRACE) & (lattice.low == 0)


def _spread(values: Floats) -> float:
    """How much a figure varies over the recipes, whatever a few extreme ones do."""
    known = values[np.isfinite(values)]
    if not len(known):
        return 1.0
    return float(np.ptp(np.quantile(known, (0.1, 0.9))) / 2 or np.ptp(known) or 1.0)
