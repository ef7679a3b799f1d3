"""What a plan would gain if a limit were relaxed, or a material were steadier."""

import math
from dataclasses import replace

import numpy as np

from app.arrays import Ints
from app.learning.simplex_search.lattice import WHOLE
from app.notices import as_text
from app.services.limits.limit import Limit
from app.services.planning.evaluate import Evaluator, slack_of
from app.services.planning.result import LimitReport, TradeOff, Variation
from app.services.planning.search_goals import Goals
from app.vocabulary import LOGARITHMIC

_STEP_C, _STEP_OF_BOUND = 10.0, 0.05
_STEPS_DRAWN = (-2, 0, 1, 4)
_MOST_RELAXED = 6


def objective_value(evaluator: Evaluator, point: Ints) -> float | None:
    """Return a recipe's value of the aim; None with no aim or no number."""
    aim = evaluator.request.objective
    if aim is None:
        return None
    if aim.material:
        return 100 * int(point[evaluator.request.materials.index(aim.material)]) / WHOLE
    value = float(evaluator(point[None] / WHOLE).values[aim.subject].value[0, 0])
    return float(f"{value:.6g}") if math.isfinite(value) else None


def with_savings(
    goals: Goals, evaluator: Evaluator, point: Ints, reports: list[LimitReport]
) -> list[LimitReport]:
    """Add what one step more of each binding limit would gain, by the slopes at the recipe."""
    aim, best, binding = (
        evaluator.request.objective,
        objective_value(evaluator, point),
        _binding(reports),
    )
    if aim is None or best is None or not binding:
        return reports
    limits, reports = evaluator.constraints, list(reports)
    bounds = [_moved(limits[column], 1) for column in binding]
    more_slack = np.zeros((len(binding), len(limits)))
    for row, (column, bound) in enumerate(zip(binding, bounds, strict=True)):
        more_slack[row, column] = -slack_of(limits[column], np.array(bound))
    gains = goals.gains(point, evaluator, more_slack).clip(0)
    if aim.subject.quantity in LOGARITHMIC:
        gains = abs(best * np.expm1(-aim.sign * gains))
    for column, bound, gain in zip(
        binding, bounds, gains * (100 if aim.material else 1), strict=True
    ):
        reports[column] = replace(reports[column], relaxed_to=bound, saves=float(f"{gain:.3g}"))
    return reports


def trade_offs(
    goals: Goals, evaluator: Evaluator, point: Ints, reports: list[LimitReport]
) -> list[TradeOff]:
    """Plan again at several bounds of each binding limit."""
    return [
        TradeOff(reports[c].limit, reports[c].unit, *_relaxed(goals, evaluator, point, c))
        for c in (_binding(reports) if evaluator.request.objective else ())
    ]


def variations(evaluator: Evaluator, point: Ints, reports: list[LimitReport]) -> list[Variation]:
    """Return what each material's scatter takes from each limit, the most costly first."""
    shares, found = point[None] / WHOLE, []
    with_all = evaluator(shares).checks
    for column in sorted({each.column for each in evaluator.deliveries if point[each.column]}):
        steady = evaluator.varied(scatter=evaluator.scatter.without(column))(shares).checks
        for before, after, report in zip(with_all, steady, reports, strict=True):
            limit, step = before.limit, _step(before.limit)
            if (takes := float(abs(before.worst - after.worst)[0])) > step / 100:
                costs = (
                    None if report.saves is None else float(f"{report.saves * takes / step:.3g}")
                )
                name = evaluator.request.materials[column]
                variation = Variation(
                    name, as_text(limit), float(f"{takes:.3g}"), limit.unit, costs
                )
                found.append(((costs or 0, report.binding, takes / step), variation))
    return [variation for _, variation in sorted(found, key=lambda each: each[0], reverse=True)]


def _binding(reports: list[LimitReport]) -> list[int]:
    return [column for column, report in enumerate(reports) if report.binding][:_MOST_RELAXED]


def _step(limit: Limit) -> float:
    """Return a round amount by which a plant might move the bound."""
    return (
        _STEP_C if limit.unit == "°C" else float(f"{_STEP_OF_BOUND * abs(limit.bound) or 0.1:.1g}")
    )


def _moved(limit: Limit, steps: int) -> float:
    return float(f"{limit.bound + limit.sign * steps * _step(limit):.10g}")


def _relaxed(
    goals: Goals, evaluator: Evaluator, point: Ints, column: int
) -> tuple[list[float], list[float | None]]:
    limit, values = evaluator.constraints[column], []
    bounds = [_moved(limit, steps) for steps in _STEPS_DRAWN]
    for bound in bounds:
        constraints = list(evaluator.constraints)
        constraints[column] = replace(limit, bound=bound)
        relaxed = evaluator.varied(constraints=constraints)
        best = point if bound == limit.bound else goals.best_near(point, relaxed)
        values.append(
            objective_value(relaxed, best) if relaxed(best[None] / WHOLE).feasible[0] else None
        )
    return bounds, values
