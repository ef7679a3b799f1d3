"""How recipes stand to a request's limits and aim."""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.arrays import Bools, Floats
from app.notice_arrays import Warnings, filled, flagged, mapped
from app.notices import Message, Severity
from app.services.lab.feeds import Feeds
from app.services.limits.limit import Limit
from app.services.limits.subject import Subject
from app.services.limits.verdict import Check, check
from app.services.models.values import Values
from app.services.planning.request import PlanRequest
from app.services.planning.scatter import NO_SCATTER, past_deliveries, scatter_at
from app.services.planning.tg_conditions import one_conditions
from app.services.planning.tonnage import RateLimit
from app.services.predicting.predictor import Predictor
from app.services.predicting.route import read_subjects
from app.viscosity.quantities import LEVELS_PA_S
from app.vocabulary import LOGARITHMIC, RATIOS

# The slack of a limit that holds whatever its bound, such as on a glass's critical temperature.
AMPLE_SLACK = 100.0
_LEAST_SHORTFALL = 1e-9
# The melting model and the feed's own figures take a tenth of the time of a slag or a TG curve.
_QUICK = (None, "melting")

NO_RATE = Message(
    "no_feed_rate",
    "Tonnes need each material's ash content and moisture and, for a heat input, a feed that gives"
    " net heat.",
)


@dataclass(frozen=True)
class Evaluation:
    """n recipes against m limits. NaN is no number."""

    values: dict[Subject, Values]
    checks: list[Check]
    slack: Floats
    """(n, m): how far inside each limit a recipe is. Negative unless the limit is `within`."""
    slack_as_predicted: Floats
    """(n, m): the same for the predicted values themselves."""
    loss: Floats
    """(n,): the aim, as a figure to make small."""
    extrapolations: dict[Subject, Warnings]
    """For each number that the plan rests on, (n,) warnings that the model has seen no such."""

    @property
    def outside(self) -> Bools:
        """(n,): whether a model warns that it has seen no such recipe."""
        warned = [flagged(each) for each in self.extrapolations.values()]
        return np.sum([np.zeros(len(self.loss)), *warned], axis=0) > 0

    @property
    def holds(self) -> Bools:
        """(n, m). With no number, a limit does not hold."""
        return self.slack >= 0

    @property
    def feasible(self) -> Bools:
        """(n,): whether all limits hold and the aim has a number."""
        return self.holds.all(axis=1) & ~np.isnan(self.loss)


class Evaluator:
    """Holds recipes of a request's materials against its limits."""

    def __init__(self, predictor: Predictor, request: PlanRequest) -> None:
        self.request, self._materials = request, predictor.feeds(request.materials)
        self.constraints, self.scatter = request.constraints, NO_SCATTER
        scatters = request.allows_for_scatter and request.limits and request.confidence > 50
        self.deliveries = (
            past_deliveries(predictor.scene.analyses, request.materials) if scatters else []
        )
        burns = any(subject.model == "dtg" for subject in request.subjects)
        runs = one_conditions(predictor.scene, request.materials, request.runs) if burns else None
        self._witnesses = [*map(_witness, request.limits), *request.aimed_at]
        subjects = list(dict.fromkeys([*request.subjects, *self._witnesses]))
        self.question = predictor.question(subjects=subjects, whole=False, runs=runs)
        self._known: dict[Hashable, dict[Subject, Values]] = {}
        """Shared with its variations, which often ask about the same recipes."""

    def feeds(self, shares: Floats) -> Feeds:
        """Return the recipes with these (n, k) fractions."""
        return self._materials.mixed(shares, self.request.basis)

    def varied(self, **changes: Any) -> "Evaluator":
        """Return an evaluator with another `request`, other `constraints` or another `scatter`."""
        other = copy(self)
        vars(other).update(changes)
        return other

    def without_slow_limits(self) -> "Evaluator | None":
        """Return an evaluator without the slow models; None if the aim needs one, or none is."""
        quick = [each for each in self.constraints if each.subject.model in _QUICK]
        aim = self.request.objective
        if aim is None or aim.subject.model not in _QUICK or quick == self.constraints:
            return None
        subjects = [subject for subject in self.question.subjects if subject.model in _QUICK]
        return self.varied(
            constraints=quick,
            question=replace(self.question, subjects=subjects),
            _witnesses=[subject for subject in self._witnesses if subject.model in _QUICK],
        )

    @property
    def is_slow(self) -> bool:
        """Whether it asks about a slag or about burning."""
        return any(subject.model not in _QUICK for subject in self.question.subjects)

    def allowing_for_scatter_at(self, shares: Floats) -> "Evaluator":
        """Return an evaluator that goes by the deliveries' effect on recipes near this one."""
        if not self.deliveries:
            return self
        # A TG run does not follow from an analysis.
        subjects = [each.subject for each in self.request.limits if each.subject.model != "dtg"]

        def read(feeds: Feeds) -> dict[Subject, Values]:
            values = read_subjects(replace(self.question, exact=False), feeds)
            return {subject: values[subject] for subject in subjects}

        return self.varied(scatter=scatter_at(self.feeds(shares[None]), self.deliveries, read))

    def least_shares(self, shares: Floats) -> Floats:
        """Return the (k,) shares at which the feeders, near this recipe, have their least rates."""
        least = np.zeros(len(shares))
        for limit in filter(lambda each: each.if_used, self.request.feeders):
            column = self.request.materials.index(limit.material)
            probe = 0.99 * shares + 0.01 * (np.arange(len(shares)) == column)
            rate = self.request.operation.rates_t_h(self.feeds(probe[None]))[0, column]
            least[column] = np.nan_to_num(limit.bound * probe[column] / rate)
        return least

    def is_approximate(self, shares: Floats) -> Bools:
        """Return the recipes whose evaluation depends on `exact`."""
        if self.question.runs is None:
            return np.zeros(len(shares), bool)
        from app.services.models.dtg import stands_in

        return stands_in(self.question, self.feeds(shares))

    def __call__(self, shares: Floats, *, exact: bool = True) -> Evaluation:
        """Evaluate (n, k) fractions. `exact` is that of `Question`."""
        request = self.request
        feeds = self.feeds(shares)
        values = self._read(feeds, exact=exact) | self._rates(feeds)
        checks = [
            check(each, self._tested(each, values[each.subject], shares), request.confidence)
            for each in self.constraints
        ]
        slack, as_predicted = np.empty((2, len(shares), len(checks)))
        for column, found in enumerate(checks):
            room = slack_of(found.limit, found.worst)
            within = found.status == "within"
            slack[:, column] = np.where(within, room.clip(0), room.clip(max=-_LEAST_SHORTFALL))
            room = slack_of(found.limit, found.likely)
            as_predicted[:, column] = np.where(found.status == "breaks", room, room.clip(0))
        outside = {subject: extrapolations(values[subject]) for subject in self._witnesses}
        return Evaluation(values, checks, slack, as_predicted, self._loss(shares, values), outside)

    def _read(self, feeds: Feeds, *, exact: bool) -> dict[Subject, Values]:
        question = replace(self.question, exact=exact or not self.is_slow)
        key = (*question.subjects, question.exact, np.asarray(feeds.shares).tobytes())
        if key not in self._known:
            self._known[key] = read_subjects(question, feeds)
        return self._known[key]

    def _rates(self, feeds: Feeds) -> dict[Subject, Values]:
        if not (feeders := self.request.feeders):
            return {}
        rates, reasons = self.request.operation.rates_t_h(feeds), filled(len(feeds), NO_RATE())
        column_of = feeds.materials.index
        return {
            each.subject: Values.certain(
                each.quantity, each.unit, rates[:, column_of(each.material)], reasons
            )
            for each in feeders
        }

    def _tested(self, limit: Limit, point: Values, shares: Floats) -> Values:
        if not (isinstance(limit, RateLimit) and limit.if_used):
            return self.scatter.widened(limit.subject, point, shares)
        # As a gap above every limit, a feeder that stands still meets its least rate.
        idle = point.value == 0
        return replace(
            point, value=np.where(idle, np.nan, point.value), low=np.where(idle, np.inf, point.low)
        )

    def _loss(self, shares: Floats, values: dict[Subject, Values]) -> Floats:
        aim = self.request.objective
        if aim is None:
            return np.zeros(len(shares))
        if aim.material:
            return aim.sign * shares[:, self.request.materials.index(aim.material)]
        value = values[aim.subject].value[:, 0]
        by_factor = aim.subject.quantity in LOGARITHMIC
        return aim.sign * (np.log(np.maximum(value, 1e-100)) if by_factor else value)


def _witness(limit: Limit) -> Subject:
    """t25_c<=1400 claims that the slag flows at 1400 °C, so that is where the model must know."""
    return (
        Subject("viscosity_pa_s", limit.bound) if limit.quantity in LEVELS_PA_S else limit.subject
    )


def extrapolations(point: Values) -> Warnings:
    """Return (n,) warnings that a number lies outside what its model has seen."""
    found = mapped(point.warning[:, 0], lambda notices: notices.at_least(Severity.EXTRAPOLATION))
    return np.where(np.isnan(point.value[:, 0]), filled(()), found)


def slack_of(limit: Limit, values: Floats) -> Floats:
    """Return how far inside a limit values are.

    What spans decades is compared on a scale like the logarithm that also takes 0.
    """
    bound = limit.bound
    if limit.quantity in (*LOGARITHMIC, *RATIOS):
        knee = abs(bound) / 100 or 1e-12
        bound, values = np.arcsinh(bound / knee), np.arcsinh(values / knee)
    return np.nan_to_num(
        limit.sign * (bound - values), nan=np.nan, posinf=AMPLE_SLACK, neginf=np.nan
    )
