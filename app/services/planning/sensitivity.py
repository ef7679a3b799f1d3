"""What a plan would gain if a limit were relaxed, or a material were steadier."""

import math
from collections.abc import Sequence
from dataclasses import replace

from app.arrays import Ints
from app.learning.simplex_search.lattice import WHOLE
from app.notices import as_text
from app.services.limits.limit import Limit
from app.services.planning.evaluate import Evaluator
from app.services.planning.result import LimitReport, TradeOff, Variation
from app.services.planning.search_goals import Goals

_STEP_C, _STEP_OF_BOUND = 10.0, 0.05
_STEPS_DRAWN = (-2, -1, 0, 1, 2, 4)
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
    """Plan again with each binding limit one step looser, and add what that gains."""
    aim, best = evaluator.request.objective, objective_value(evaluator, point)
    reports = list(reports)
    for column in _binding(reports) if aim and best is not None else ():
        (bound,), (value,) = _relaxed(goals, evaluator, point, column, [1])
        if aim and best is not None and value is not None:
            saves = float(f"{max(aim.sign * (best - value), 0):.4g}")
            reports[column] = replace(reports[column], relaxed_to=bound, saves=saves)
    return reports


def trade_offs(
    goals: Goals, evaluator: Evaluator, point: Ints, reports: list[LimitReport]
) -> list[TradeOff]:
    """Plan again at several bounds of each binding limit."""
    return [
        TradeOff(
            reports[c].limit, reports[c].unit, *_relaxed(goals, evaluator, point, c, _STEPS_DRAWN)
        )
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


def _relaxed(
    goals: Goals, evaluator: Evaluator, point: Ints, column: int, steps: Sequence[int]
) -> tuple[list[float], list[float | None]]:
    limit, values = evaluator.constraints[column], []
    bounds = [float(f"{limit.bound + limit.sign * n * _step(limit):.10g}") for n in steps]
    for bound in bounds:
        constraints = list(evaluator.constraints)
        constraints[column] = replace(limit, bound=bound)
        relaxed = evaluator.varied(constraints=constraints)
        best = point if bound == limit.bound else goals.best_near(point, relaxed)
        values.append(
            objective_value(relaxed, best) if relaxed(best[None] / WHOLE).feasible[0] else None
        )
    return bounds, values
