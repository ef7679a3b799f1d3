"""The best recipe within limits, or the nearest and the limit to blame."""

from itertools import compress

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.errors import RefusedError
from app.learning.simplex_search.lattice import STEPS_PER_PCT, WHOLE
from app.notices import Message, Notice, Notices, WordedText
from app.readable import readable
from app.services.evidence.records import SIMULATED
from app.services.models.values import or_none, rounded
from app.services.planning import dosing
from app.services.planning.evaluate import Evaluation, Evaluator
from app.services.planning.request import PlanRequest
from app.services.planning.result import Alternative, Blame, LimitReport, Plan
from app.services.planning.search_goals import Goals, is_trace
from app.services.planning.what_if import what_if
from app.services.predicting.predictor import Predictor

_TRACE = Message(
    "trace_share", '"{material}" is only a trace, which is hard to dose. Try a plan without it.'
)
_OUTSIDE = Message("outside_data", "This recipe lies outside what the models have seen. {details}")
_BEST_INSIDE = Message("best_inside_data", "The best found inside their data is {recipe}.")
_NONE_INSIDE = Message(
    "none_inside_data", "No recipe inside their data was found within the limits and bounds."
)
_ABOUT = Message("about", "{subjects}: {warning}")
_LEFT_OUT = Message(
    "left_out", '"{material}" is left out: with it, {subject} has no number. {reason}'
)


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
    warned = Notices.of(values.warning[0, 0] for values in evaluation.values.values())
    warnings = [
        *_outside_warnings(evaluation, within_data),
        *_unusable(evaluator, point),
        *(
            _TRACE(material=m)
            for m in compress(request.materials, is_trace(point, request.lattice))
        ),
        *([SIMULATED()] if SIMULATED in warned else []),
    ]
    return Plan(
        feasible=feasible,
        shares_pct=chosen.shares_pct,
        basis=request.basis,
        confidence=request.confidence,
        objective=str(request.objective) if request.objective else None,
        objective_value=chosen.objective_value,
        cost_per_t=plain(evaluator.feeds(point[None] / WHOLE).streams.price_per_t)[0],
        run_conditions=str(evaluator.question.runs) if evaluator.question.runs else None,
        limits=reports,
        dosing=dosing.tolerances(evaluator, point) if feasible and request.limits else [],
        blame=_blame(request, evaluation, reports, hopeless),
        outside_data=outside,
        within_data=within_data,
        warnings=list(map(WordedText.of, warnings)),
        predictions=what_if(
            predictor,
            chosen.shares_pct,
            request.basis,
            name=name,
            limits=request.limits,
            heating_rate_c_min=request.runs.heating_rate_c_min,
        ).rows,
    )


def plain(values: Floats, unit: str = "") -> list[float | None]:
    """Round as published, with None for no number."""
    return or_none(rounded(values, unit))


def _alternative(evaluator: Evaluator, point: Ints) -> Alternative:
    aim = evaluator.request.objective
    shares_pct = dict(
        zip(evaluator.request.materials, (point / STEPS_PER_PCT).tolist(), strict=True)
    )
    if aim is None or aim.material:
        return Alternative(shares_pct, shares_pct[aim.material] if aim and aim.material else None)
    value = evaluator(point[None] / WHOLE).values[aim.subject].value[0]
    return Alternative(shares_pct, plain(value, aim.subject.unit)[0])


def _limit_reports(evaluator: Evaluator, point: Ints, evaluation: Evaluation) -> list[LimitReport]:
    binding = dosing.binding(evaluator, point)
    reports = []
    for column, limit in enumerate(evaluator.request.limits):
        subject, holds = limit.subject, bool(evaluation.holds[0, column])
        reading, tested = evaluation.values[subject], evaluation.checks[column].worst
        # A limit that holds has no negative margin, whatever a rounding error says.
        margin = (limit.sign * (limit.bound - tested)).clip(0 if holds else -np.inf)
        numbers = np.concatenate(
            [reading.value[0], reading.low[0], reading.high[0], tested, margin]
        )
        value, low, high, at_confidence, rounded_margin = plain(numbers, subject.unit)
        reports.append(
            LimitReport(
                str(limit), value, low, high, at_confidence, rounded_margin, subject.unit, holds,
                binding[column], WordedText.of(reading.warning[0, 0]) or None,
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
            else f"Its number cannot be relied on. {report.warning}"
            if report.margin is not None and report.margin >= 0
            else f"The nearest recipe reaches {reached}{confidence}."
        )
        blame.append(Blame(report.limit, alone, f"{verdict} {nearest}"))
    if request.objective and np.isnan(evaluation.loss[0]):
        why = evaluation.values[request.objective.subject].warning[0, 0]
        reason = f"There is no number for {request.objective.subject}. {why}"
        blame.append(Blame(str(request.objective), not request.limits, reason))
    return sorted(blame, key=lambda each: not each.alone)


def _outside_warnings(evaluation: Evaluation, within_data: Alternative | None) -> list[Notice]:
    if not evaluation.outside[0]:
        return []
    said: dict[Notices, list[str]] = {}
    for subject, (warning,) in evaluation.extrapolations.items():
        if warning:
            said.setdefault(warning, []).append(str(subject))
    details = Notices(*(_ABOUT(subjects=", ".join(s), warning=w) for w, s in said.items()))
    warnings = [_OUTSIDE(details=details)]
    if within_data:
        warnings.append(_BEST_INSIDE(recipe=worded(within_data.shares_pct)))
    elif evaluation.feasible[0]:
        warnings.append(_NONE_INSIDE())
    return warnings


def _unusable(evaluator: Evaluator, point: Ints) -> list[Notice]:
    """A material that the lab has too little on is left out, and that must not pass unsaid."""
    absent = np.flatnonzero((point == 0) & (evaluator.request.lattice.high > 0))
    if not len(absent):
        return []
    recipe = point / WHOLE
    trials = np.vstack([recipe, 0.999 * recipe + 0.001 * np.eye(len(point))[absent]])
    reasons: dict[str, Notice] = {}
    for subject, values in evaluator(trials, exact=False).values.items():
        gap = np.isnan(values.value[:, 0])
        for row in np.flatnonzero(gap[1:] & ~gap[0]):
            name, reason = evaluator.request.materials[absent[row]], values.warning[1 + row, 0]
            reasons.setdefault(name, _LEFT_OUT(material=name, subject=str(subject), reason=reason))
    return list(reasons.values())


def worded(shares_pct: dict[str, float]) -> str:
    return " + ".join(f"{share:g}% {name}" for name, share in shares_pct.items() if share)
