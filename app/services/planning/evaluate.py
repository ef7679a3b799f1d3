"""How recipes stand to a request's limits and aim."""

from dataclasses import dataclass, replace

import numpy as np

from app.arrays import Bools, Floats
from app.notice_arrays import Warnings, filled, flagged, mapped
from app.notices import Severity
from app.services.lab.feeds import Feeds
from app.services.limits.limit import Limit
from app.services.limits.subject import Subject
from app.services.limits.verdict import Check, check
from app.services.models import dtg
from app.services.models.values import Values
from app.services.planning.request import PlanRequest
from app.services.planning.tg_conditions import one_conditions
from app.services.predicting.predictor import Predictor
from app.services.predicting.route import read_subjects
from app.viscosity.quantities import LEVELS_PA_S
from app.vocabulary import LOGARITHMIC, RATIOS

# The slack of a limit that holds whatever its bound, such as on a glass's critical temperature.
_AMPLE_SLACK = 100.0
_LEAST_SHORTFALL = 1e-9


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
        warned = [flagged(each) for each in self.extrapolations.values()]
        return np.sum([np.zeros(len(self.loss)), *warned], axis=0) > 0

    @property
    def holds(self) -> Bools:
        """(n, m). With no number, a limit does not hold."""
        return self.slack >= 0

    @property
    def feasible(self) -> Bools:
        return self.holds.all(axis=1) & ~np.isnan(self.loss)


class Evaluator:
    """Holds recipes of a request's materials against its limits."""

    def __init__(self, predictor: Predictor, request: PlanRequest) -> None:
        self.request, self._materials = request, predictor.feeds(request.materials)
        burns = any(subject.model == "dtg" for subject in request.subjects)
        runs = one_conditions(predictor.scene, request.materials, request.runs) if burns else None
        self._witnesses = [*map(_witness, request.limits), *request.aimed_at]
        subjects = list(dict.fromkeys([*request.subjects, *self._witnesses]))
        self.question = predictor.question(subjects=subjects, whole=False, runs=runs)

    def feeds(self, shares: Floats) -> Feeds:
        """Return the recipes with these (n, k) fractions."""
        return self._materials.mixed(shares, self.request.basis)

    def is_approximate(self, shares: Floats) -> Bools:
        """Return the recipes whose evaluation depends on `exact`."""
        return dtg.stands_in(self.question, self.feeds(shares))

    def __call__(self, shares: Floats, *, exact: bool = True) -> Evaluation:
        """Evaluate (n, k) fractions. `exact` is that of `Question`."""
        request = self.request
        values = read_subjects(replace(self.question, exact=exact), self.feeds(shares))
        checks = [check(each, values[each.subject], request.confidence) for each in request.limits]
        slack, as_predicted = np.empty((2, len(shares), len(checks)))
        for column, found in enumerate(checks):
            room = _slack(found.limit, found.worst)
            within = found.status == "within"
            slack[:, column] = np.where(within, room.clip(0), room.clip(max=-_LEAST_SHORTFALL))
            room = _slack(found.limit, found.likely)
            as_predicted[:, column] = np.where(found.status == "breaks", room, room.clip(0))
        outside = {subject: extrapolations(values[subject]) for subject in self._witnesses}
        return Evaluation(values, checks, slack, as_predicted, self._loss(shares, values), outside)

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


def _slack(limit: Limit, values: Floats) -> Floats:
    """What spans decades is compared on a scale like the logarithm that also takes 0."""
    bound = limit.bound
    if limit.quantity in (*LOGARITHMIC, *RATIOS):
        knee = abs(bound) / 100 or 1e-12
        bound, values = np.arcsinh(bound / knee), np.arcsinh(values / knee)
    return np.nan_to_num(
        limit.sign * (bound - values), nan=np.nan, posinf=_AMPLE_SLACK, neginf=np.nan
    )
