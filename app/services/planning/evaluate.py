"""How recipes stand to a request's limits and aim."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from app.arrays import Bools, Floats
from app.learning.intervals import UNSCORED, Z90
from app.notice_arrays import Warnings
from app.services.limits.limit import Limit
from app.services.planning.request import PlanRequest, Subject, subject_of
from app.services.planning.tg_conditions import one_conditions
from app.services.planning.trial_blends import Mixer, Reading, check_materials
from app.services.predicting.predictor import Predictor
from app.thermal.warnings import no_oxygen
from app.viscosity.quantities import LEVELS_PA_S
from app.vocabulary import RATIOS

# Their errors are proportional.
_PROPORTIONAL = ("viscosity_pa_s", "peak_rate_pct_min", "combustion_index")
# A cost of exactly 50 must not break cost<=50 by a rounding error.
_ROUNDING = 1e-12
# These warnings say nothing of where a recipe lies.
_OF_NO_PLACE = (str(UNSCORED()), str(no_oxygen("inert")), str(no_oxygen("reducing")))


@dataclass(frozen=True)
class Evaluation:
    """n recipes against m limits. NaN is no number."""

    readings: dict[Subject, Reading]
    tested: Floats
    """(n, m): what each quantity may reach, at the confidence asked for."""
    slack: Floats
    """(n, m): how far inside each limit that is."""
    slack_as_predicted: Floats
    """(n, m): the same for the predicted values themselves."""
    loss: Floats
    """(n,): the aim, as a figure to make small."""
    doubts: dict[Subject, Warnings]
    """For each number that the plan rests on, (n,) warnings that the model has seen no such."""

    @property
    def outside(self) -> Bools:
        return np.sum([np.zeros(len(self.loss)), *(d != "" for d in self.doubts.values())], 0) > 0

    @property
    def holds(self) -> Bools:
        """(n, m). With no number, a limit does not hold."""
        return self.slack >= 0

    @property
    def feasible(self) -> Bools:
        return self.holds.all(axis=1) & ~np.isnan(self.loss)


class Evaluator:
    def __init__(self, predictor: Predictor, request: PlanRequest) -> None:
        check_materials(predictor.lab, request.materials)
        burns = any(subject.model == "dtg" for subject in request.subjects)
        runs = one_conditions(predictor.scene, request.materials, request.runs) if burns else None
        self.request = request
        self.mixer = Mixer(predictor, request.materials, request.basis, runs)
        self._witnesses = [*map(_witness, request.limits), *request.aimed_at]
        self._subjects = list(dict.fromkeys([*request.subjects, *self._witnesses]))

    def __call__(self, shares: Floats, *, exact: bool = True) -> Evaluation:
        """For (n, k) fractions. `exact` is that of `Mixer.read`."""
        request = self.request
        readings = self.mixer.read(shares, self._subjects, exact=exact)
        tested, slack, as_predicted = np.empty((3, len(shares), len(request.limits)))
        for column, limit in enumerate(request.limits):
            reading = readings[subject_of(limit)]
            tested[:, column] = at_confidence(reading, limit, request.confidence)
            slack[:, column] = _slack(limit, tested[:, column])
            as_predicted[:, column] = _slack(limit, reading.value)
        doubts = {subject: _doubts(readings[subject]) for subject in self._witnesses}
        return Evaluation(
            readings, tested, slack, as_predicted, self._loss(shares, readings), doubts
        )

    def _loss(self, shares: Floats, readings: dict[Subject, Reading]) -> Floats:
        aim = self.request.objective
        if aim is None:
            return np.zeros(len(shares))
        if aim.material:
            return aim.sign * shares[:, self.request.materials.index(aim.material)]
        value = readings[aim.subject].value
        by_factor = aim.subject.quantity in _PROPORTIONAL
        return aim.sign * (np.log(np.maximum(value, 1e-100)) if by_factor else value)


def _witness(limit: Limit) -> Subject:
    """t25_c<=1400 claims that the slag flows at 1400 °C, so that is where the model must know."""
    if limit.quantity in LEVELS_PA_S and limit.bound > 0:
        return Subject("viscosity_pa_s", limit.bound)
    return subject_of(limit)


def _doubts(reading: Reading) -> Warnings:
    said = {warning: of_place(warning) for warning in set(reading.warning)}
    doubts = np.array([said[warning] for warning in reading.warning], dtype=object)
    return np.where(np.isnan(reading.value), "", doubts)


def of_place(warning: str) -> str:
    """What a model's warning says of a recipe lying outside what the model has seen."""
    for sentence in _OF_NO_PLACE:
        warning = warning.replace(sentence, "")
    return " ".join(warning.split())


def at_confidence(reading: Reading, limit: Limit, confidence: float) -> Floats:
    """The predicted value at 50, the 90% interval's end at 95, and a normal curve otherwise."""
    part = NormalDist().inv_cdf(confidence / 100) / Z90
    end = reading.high if limit.sign > 0 else reading.low
    if limit.quantity in _PROPORTIONAL:
        with np.errstate(divide="ignore", invalid="ignore"):
            return reading.value * (end / reading.value) ** part
    return reading.value + part * (end - reading.value)


def _slack(limit: Limit, values: Floats) -> Floats:
    """What spans decades is compared on a scale like the logarithm that also takes 0."""
    bound = limit.bound
    if limit.quantity in (*_PROPORTIONAL, *RATIOS):
        knee = abs(bound) / 100 or 1e-12
        bound, values = np.arcsinh(bound / knee), np.arcsinh(values / knee)
    return limit.sign * (bound - values) + _ROUNDING * abs(bound)
