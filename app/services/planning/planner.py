"""The best recipe within limits, or the nearest and the limit to blame."""

from itertools import compress

import numpy as np

from app.arrays import Bools, Ints
from app.errors import RefusedError
from app.learning.simplex_search.lattice import STEPS_PER_PCT, WHOLE
from app.readable import readable
from app.services.models.forecasts import lab_warning
from app.services.planning import dosing
from app.services.planning.evaluate import Evaluation, Evaluator
from app.services.planning.request import PlanRequest, subject_of
from app.services.planning.result import Alternative, Blame, LimitReport, Plan
from app.services.planning.search_goals import Goals, is_trace
from app.services.planning.what_if import plain, what_if
from app.services.predicting.predictor import Predictor


def plan(predictor: Predictor, request: PlanRequest, name: str = "plan") -> Plan:
    """`name` is the material in the rows of its predictions."""
    if not request.limits and not request.objective:
        raise RefusedError("Give a plan a limit, or something to maximize or minimize.")
    evaluator = Evaluator(predictor, request)
    goals = Goals(evaluator)
    point = goals.best()
    evaluation = evaluator(point[None] / WHOLE)
    hopeless = np.zeros(len(request.limits), bool)
    if not evaluation.holds.all():
        hopeless = np.array([not goals.can_hold_alone(i) for i in range(len(hopeless))])
        if hopeless.any() and not hopeless.all():
            point = goals.nearest(hopeless)
            evaluation = evaluator(point[None] / WHOLE)
    feasible, outside = bool(evaluation.feasible[0]), bool(evaluation.outside[0])
    reports = _limit_reports(evaluator, point, evaluation)
    familiar = goals.best_within_data() if feasible and outside else None
    within_data = None if familiar is None else _alternative(evaluator, familiar)
    chosen = _alternative(evaluator, point)
    asked_c = [s.temperature_c for s in request.subjects if s.model == "viscosity"]
    return Plan(
        feasible=feasible,
        shares_pct=chosen.shares_pct,
        basis=request.basis,
        confidence=request.confidence,
        objective=str(request.objective) if request.objective else None,
        objective_value=chosen.objective_value,
        cost_per_t=plain(evaluator.mixer.streams(point[None] / WHOLE).price_per_t)[0],
        run_conditions=str(evaluator.mixer.conditions) if evaluator.mixer.conditions else None,
        limits=reports,
        dosing=dosing.tolerances(evaluator, point) if feasible and request.limits else [],
        blame=_blame(request, evaluation, reports, hopeless),
        outside_data=outside,
        within_data=within_data,
        warnings=[
            *_outside_warnings(evaluation, within_data),
            *_unusable(evaluator, point),
            *(
                f'"{material}" is only a trace, which is hard to dose. Try a plan without it.'
                for material in compress(request.materials, is_trace(point, request.lattice))
            ),
            *filter(None, [_of_lab(predictor, chosen)]),
        ],
        predictions=what_if(
            predictor,
            chosen.shares_pct,
            request.basis,
            name=name,
            temperatures_c=list(filter(None, asked_c)),
        ),
    )


def _alternative(evaluator: Evaluator, point: Ints) -> Alternative:
    aim = evaluator.request.objective
    shares_pct = dict(
        zip(evaluator.request.materials, (point / STEPS_PER_PCT).tolist(), strict=True)
    )
    if aim is None or aim.material:
        return Alternative(shares_pct, shares_pct[aim.material] if aim and aim.material else None)
    reading = evaluator.mixer.read(point[None] / WHOLE, [aim.subject])[aim.subject]
    return Alternative(shares_pct, plain(reading.value, aim.subject.unit)[0])


def _limit_reports(evaluator: Evaluator, point: Ints, evaluation: Evaluation) -> list[LimitReport]:
    binding = dosing.binding(evaluator, point)
    reports = []
    for column, limit in enumerate(evaluator.request.limits):
        subject, holds = subject_of(limit), bool(evaluation.holds[0, column])
        reading, tested = evaluation.readings[subject], evaluation.tested[:, column]
        # The margin's sign is the verdict's, whatever a rounding error says.
        margin = np.abs(limit.bound - tested) * (1 if holds else -1)
        numbers = np.concatenate([reading.value, reading.low, reading.high, tested, margin])
        value, low, high, at_confidence, rounded_margin = plain(numbers, subject.unit)
        reports.append(
            LimitReport(
                str(limit), value, low, high, at_confidence, rounded_margin, subject.unit, holds,
                binding[column], reading.warning[0] or None,
            )
        )  # fmt: skip
    return reports


def _blame(
    request: PlanRequest, evaluation: Evaluation, reports: list[LimitReport], hopeless: Bools
) -> list[Blame]:
    blame = []
    for report, alone in zip(reports, hopeless.tolist(), strict=True):
        if report.holds:
            continue
        others = [r.limit for r in reports if r is not report and (r.binding or not r.holds)]
        verdict = (
            f"No recipe within the bounds meets {report.limit}."
            if alone
            else f"{report.limit} can be met, but not with {' and '.join(others) or 'the others'}."
        )
        reached = f"{readable(report.at_confidence)} {report.unit}".strip()
        confidence = "" if report.low == report.high else f" at {request.confidence:g}% confidence"
        nearest = (
            f"There is no number to hold against it. {report.warning}"
            if report.value is None
            else f"The nearest recipe reaches {reached}{confidence}."
        )
        blame.append(Blame(report.limit, alone, f"{verdict} {nearest}"))
    if request.objective and np.isnan(evaluation.loss[0]):
        why = evaluation.readings[request.objective.subject].warning[0]
        reason = f"There is no number for {request.objective.subject}. {why}"
        blame.append(Blame(str(request.objective), not request.limits, reason))
    return sorted(blame, key=lambda each: not each.alone)


def _outside_warnings(evaluation: Evaluation, within_data: Alternative | None) -> list[str]:
    if not evaluation.outside[0]:
        return []
    said: dict[str, list[str]] = {}
    for subject, (warning,) in evaluation.doubts.items():
        if warning:
            said.setdefault(warning, []).append(str(subject))
    details = " ".join(f"{', '.join(subjects)}: {warning}" for warning, subjects in said.items())
    warnings = [f"This recipe lies outside what the models have seen. {details}"]
    if within_data:
        warnings.append(f"The best found inside their data is {worded(within_data.shares_pct)}.")
    elif evaluation.feasible[0]:
        warnings.append("No recipe inside their data was found within the limits and bounds.")
    return warnings


def _unusable(evaluator: Evaluator, point: Ints) -> list[str]:
    """A material that the lab has too little on is left out, and that must not pass unsaid."""
    absent = np.flatnonzero((point == 0) & (evaluator.request.lattice.high > 0))
    if not len(absent):
        return []
    recipe = point / WHOLE
    trials = np.vstack([recipe, 0.999 * recipe + 0.001 * np.eye(len(point))[absent]])
    reasons: dict[str, str] = {}
    for subject, reading in evaluator(trials, exact=False).readings.items():
        for row in np.flatnonzero(np.isnan(reading.value[1:]) & ~np.isnan(reading.value[0])):
            reason = f"with it, {subject} has no number. {reading.warning[1 + row]}"
            reasons.setdefault(evaluator.request.materials[absent[row]], reason)
    return [f'"{material}" is left out: {reason}' for material, reason in reasons.items()]


def _of_lab(predictor: Predictor, recipe: Alternative) -> str:
    used = (name for name, share in recipe.shares_pct.items() if share)
    return lab_warning(
        predictor.lab, dict.fromkeys(p for n in used for p in predictor.lab.parts(n))
    )


def worded(shares_pct: dict[str, float]) -> str:
    return " + ".join(f"{share:g}% {name}" for name, share in shares_pct.items() if share)
