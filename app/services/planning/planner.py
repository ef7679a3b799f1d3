"""The best recipe within limits, or the nearest and the limit to blame."""

from dataclasses import replace

import numpy as np

from app.arrays import Bools, Ints
from app.errors import RefusedError
from app.learning.simplex_search.lattice import STEPS_PER_PCT, WHOLE
from app.notices import Severity, WordedText, as_text
from app.services.lab.recipes import Recipe
from app.services.models.values import plain
from app.services.planning import dosing, explanation, sensitivity
from app.services.planning.evaluate import Evaluation, Evaluator
from app.services.planning.explanation import ONLY_WIDTH, TEST, worded
from app.services.planning.request import PlanRequest
from app.services.planning.result import Alternative, LimitReport, Plan
from app.services.planning.search_goals import Goals
from app.services.planning.tonnage import tonnage
from app.services.planning.what_if import what_if
from app.services.planning.what_to_measure import tests_near
from app.services.predicting.predictor import Predictor

_SCATTER_ROUNDS = 2
_TESTS, _TESTS_WITHIN_PCT = 3, 3.0


def plan(
    predictor: Predictor,
    request: PlanRequest,
    name: str = "plan",
    *,
    trade_offs: bool = False,
    brief: bool = False,
) -> Plan:
    """Find the best recipe. `name` is the material in the rows of its predictions.

    A `brief` plan has no predictions or dosing, and asks only the models that the request names.
    """
    if not request.limits and not request.objective:
        raise RefusedError("Give a plan a limit, or something to maximize or minimize.")
    predictor = predictor.about(request.materials)
    evaluator = Evaluator(predictor, request).allowing_for_scatter_at(request.lattice.middle)
    goals = Goals(evaluator)
    point = goals.best()
    for _ in range(_SCATTER_ROUNDS if evaluator.deliveries else 0):
        evaluator = evaluator.allowing_for_scatter_at(point / WHOLE)
        point = goals.best_near(point, evaluator)
    evaluation = evaluator(point[None] / WHOLE)
    found = Plan(
        feasible=bool(evaluation.feasible[0]),
        shares_pct={},
        basis=request.basis,
        confidence=request.confidence,
        objective=str(request.objective) if request.objective else None,
        run_conditions=str(evaluator.question.runs) if evaluator.question.runs else None,
    )
    hopeless = np.zeros(len(evaluator.constraints), bool)
    has_no_tonnes = (
        request.operation
        and np.isnan(request.operation.rates_t_h(evaluator.feeds(point[None] / WHOLE))).any()
    )
    if (not found.feasible or has_no_tonnes) and (missing := explanation.missing_data(evaluator)):
        return replace(found, feasible=False, missing=[WordedText.of(each) for each in missing])
    if not evaluation.holds.all():
        hopeless = np.array([not goals.can_hold_alone(i) for i in range(len(hopeless))])
        if hopeless.any() and not hopeless.all():
            point = goals.nearest(hopeless)
        found = _as_predicted(predictor, goals, evaluator, point, found)
    found = _described(goals, evaluator, point, hopeless, found)
    if brief:
        return found
    if found.feasible and found.limits:
        found = replace(found, dosing=dosing.tolerances(evaluator, point))
    if trade_offs and found.feasible:
        found = replace(
            found, trade_offs=sensitivity.trade_offs(goals, evaluator, point, found.limits)
        )
    rate = request.runs.heating_rate_c_min
    rows = what_if(
        predictor, found.shares_pct, request.basis, name=name, limits=request.limits,
        heating_rate_c_min=rate,
    ).rows  # fmt: skip
    return replace(found, predictions=rows)


def _described(
    goals: Goals, evaluator: Evaluator, point: Ints, hopeless: Bools, found: Plan
) -> Plan:
    request, shares = evaluator.request, point[None] / WHOLE
    evaluation, feeds = evaluator(shares), evaluator.feeds(shares)
    feasible, outside = bool(evaluation.feasible[0]), bool(evaluation.outside[0])
    reports = _limit_reports(evaluator, point, evaluation)
    if feasible:
        reports = sensitivity.with_savings(goals, evaluator, point, reports)
    familiar = goals.best_within_data() if feasible and outside else None
    within_data = None if familiar is None else _alternative(evaluator, familiar)
    scatter = sensitivity.variations(evaluator, point, reports) if evaluator.deliveries else []
    warnings = explanation.warnings(evaluator, point, evaluation, within_data, scatter)
    return replace(
        found,
        **vars(_alternative(evaluator, point)),
        feasible=feasible,
        cost_per_t=plain(feeds.streams.price_per_t)[0],
        tonnes=tonnage(request.operation, feeds) if request.operation else None,
        limits=reports,
        scatter=scatter,
        blame=explanation.blame(evaluator, evaluation, reports, hopeless),
        outside_data=outside,
        within_data=within_data,
        warnings=[*found.warnings, *map(WordedText.of, warnings)],
    )


def _as_predicted(
    predictor: Predictor, goals: Goals, evaluator: Evaluator, nearest: Ints, found: Plan
) -> Plan:
    """Add the best recipe by the predicted values, if there is one, and the tests to settle it."""
    request = evaluator.request
    if request.confidence == 50 or not any(limit.subject.model for limit in request.limits):
        return found
    hopeful = evaluator.varied(request=replace(request, confidence=50))
    point = goals.best_near(nearest, hopeful)
    if not hopeful(point[None] / WHOLE).feasible[0]:
        return found
    holds, best = evaluator(point[None] / WHOLE).holds[0], _alternative(evaluator, point)
    models = [
        each.subject.model for each, held in zip(request.limits, holds, strict=False) if not held
    ]
    names = tuple(name for name, share in best.shares_pct.items() if share)
    recipe = Recipe("plan", request.basis, names, point[point > 0] / WHOLE)
    to_test = list(filter(None, models))
    tests = tests_near(predictor, [recipe], to_test, _TESTS, _TESTS_WITHIN_PCT) if to_test else []
    said = [
        ONLY_WIDTH(recipe=worded(best.shares_pct)),
        *(TEST(recipe=worded(each.shares_pct), test=each.test) for each in tests),
    ]
    return replace(found, as_predicted=best, tests=tests, warnings=list(map(WordedText.of, said)))


def _alternative(evaluator: Evaluator, point: Ints) -> Alternative:
    shares_pct = zip(evaluator.request.materials, (point / STEPS_PER_PCT).tolist(), strict=True)
    return Alternative(dict(shares_pct), sensitivity.objective_value(evaluator, point))


def _limit_reports(evaluator: Evaluator, point: Ints, evaluation: Evaluation) -> list[LimitReport]:
    binding = dosing.binding(evaluator, point)
    reports = []
    for column, limit in enumerate(evaluator.constraints):
        holds = bool(evaluation.holds[0, column])
        found, tested = evaluation.values[limit.subject], evaluation.checks[column].worst
        # A limit that holds has no negative margin, whatever a rounding error says.
        margin = (limit.sign * (limit.bound - tested)).clip(0 if holds else -np.inf)
        numbers = np.concatenate([found.value[0], found.low[0], found.high[0], tested, margin])
        value, low, high, at_confidence, rounded_margin = plain(numbers, limit.unit)
        warning = WordedText.of(found.warning[0, 0].at_least(Severity.CAUTION)) or None
        reports.append(
            LimitReport(
                as_text(limit), value, low, high, at_confidence, rounded_margin, limit.unit, holds,
                binding[column] and bool(np.isfinite(tested[0])), warning,
            )
        )  # fmt: skip
    return reports
