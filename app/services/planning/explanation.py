"""Why a plan is as it is: the data that it lacks, the limits to blame, and its warnings."""

from collections.abc import Iterator, Mapping
from itertools import compress

import numpy as np

from app.arrays import Bools, Ints
from app.learning.simplex_search.lattice import WHOLE
from app.notice_arrays import flagged
from app.notices import NONE, Message, Notice, Notices, Severity, WordedText, as_text, notices_in
from app.readable import readable
from app.services.evidence.records import SIMULATED
from app.services.models.values import Values
from app.services.planning.evaluate import NO_RATE, Evaluation, Evaluator
from app.services.planning.result import Alternative, Blame, LimitReport, Variation
from app.services.planning.search_goals import is_trace

_HOPELESS = Message("limit_hopeless", "No recipe within the bounds meets {limit}.")
_CONFLICTS = Message("limits_conflict", "{limit} can be met, but not with {others}.")
_AND = Message("and", "{first} and {second}")
_NO_NUMBER = Message("no_number", "There is no number for {subject}. {reason}")
_UNRELIABLE = Message("unreliable", "Its number cannot be relied on. {reason}")
_REACHES = Message("nearest_reaches", "The nearest recipe reaches {reached}.")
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
_DISTRUSTED = Message(
    "left_out", '"{material}" is left out: with it, {subject} is unreliable. {reason}'
)
ONLY_WIDTH = Message(
    "only_interval_width",
    "Only the width of the intervals is in the way. As predicted, the best recipe is {recipe}.",
)
TEST = Message("test_to_settle", "To settle it, measure {recipe}: {test}.")
VARIES = Message(
    "scatter_costs_most",
    'The variation of "{material}" costs most: it takes {takes} from the margin of {limit}.',
)


def worded(shares_pct: Mapping[str, float]) -> str:
    """Return a recipe as people write it."""
    return " + ".join(f"{share:g}% {name}" for name, share in shares_pct.items() if share)


def missing_data(evaluator: Evaluator) -> Notices:
    """Return why a recipe of all the materials has no number for something that the plan needs."""
    even = evaluator.request.lattice.middle
    feeds, reasons = evaluator.feeds(even[None]), NONE
    for values in evaluator(even[None], exact=False).values.values():
        if _is_unknown(values)[0] and NO_RATE not in values.warning[0, 0]:
            reasons += Notices(*(n for n in values.warning[0, 0] if n.message != SIMULATED))
    if evaluator.request.operation and np.isnan(feeds.fed_shares).any():
        reasons += NO_RATE()
    return reasons


def _is_unknown(point: Values) -> Bools:
    """A slag that does not flow has no number, but nothing about it is unknown."""
    return (np.isnan(point.value) & (point.low != np.inf) & (point.high != -np.inf))[:, 0]


def blame(
    evaluator: Evaluator, evaluation: Evaluation, reports: list[LimitReport], hopeless: Bools
) -> list[Blame]:
    """Return the limits that the nearest recipe breaks, those that no recipe meets first."""
    request, found = evaluator.request, []
    capped = [f"at most {request.most_materials} materials"] * (
        request.most_materials < len(request.uses)
    )
    for limit, report, alone in zip(evaluator.constraints, reports, hopeless.tolist(), strict=True):
        if report.holds:
            continue
        tight = (r.binding or not r.holds for r in reports)
        others: list = [each for each in compress(evaluator.constraints, tight) if each != limit]
        listed, *rest = [*others, *capped] or ["the others"]
        for each in rest:
            listed = _AND(first=listed, second=each)
        verdict = _HOPELESS(limit=limit) if alone else _CONFLICTS(limit=limit, others=listed)
        warning = evaluation.values[limit.subject].warning[0, 0]
        if report.value is None:
            nearest = _NO_NUMBER(subject=limit.subject, reason=warning)
        elif report.margin is not None and report.margin >= 0:
            nearest = _UNRELIABLE(reason=warning.at_least(Severity.UNRELIABLE))
        else:
            reached = f"{readable(report.at_confidence)} {report.unit}".strip()
            sure = report.value == report.at_confidence
            nearest = _REACHES(
                reached=reached + ("" if sure else f" at {request.confidence:g}% confidence")
            )
        found.append(Blame(report.limit, alone, WordedText.of(Notices(verdict, nearest))))
    if (aim := request.objective) and np.isnan(evaluation.loss[0]):
        reason = _NO_NUMBER(
            subject=aim.subject, reason=evaluation.values[aim.subject].warning[0, 0]
        )
        found.append(Blame(as_text(aim), not reports, WordedText.of(reason)))
    return sorted(found, key=lambda each: not each.alone)


def warnings(
    evaluator: Evaluator,
    point: Ints,
    evaluation: Evaluation,
    within_data: Alternative | None,
    scatter: list[Variation],
) -> Iterator[Notice]:
    """Yield what the reader of a plan must know."""
    request = evaluator.request
    if evaluation.outside[0]:
        said: dict[Notices, list[str]] = {}
        for subject, (warning,) in evaluation.extrapolations.items():
            said.setdefault(warning, []).append(str(subject))
        details = (_ABOUT(subjects=", ".join(s), warning=w) for w, s in said.items() if w)
        yield _OUTSIDE(details=Notices(*details))
        if within_data:
            yield _BEST_INSIDE(recipe=worded(within_data.shares_pct))
        elif evaluation.feasible[0]:
            yield _NONE_INSIDE()
    yield from _unusable(evaluator, point)
    for each in scatter[:1]:
        takes = f"{readable(each.takes)} {each.unit}".strip()
        yield VARIES(material=each.material, takes=takes, limit=notices_in(each.limit))
    for material in compress(request.materials, is_trace(point, request.lattice)):
        yield _TRACE(material=material)
    if any(SIMULATED in values.warning[0, 0] for values in evaluation.values.values()):
        yield SIMULATED()


def _unusable(evaluator: Evaluator, point: Ints) -> list[Notice]:
    """A material that the lab has too little on is left out, and that must not pass unsaid."""
    absent = np.flatnonzero((point == 0) & (evaluator.request.lattice.high > 0))
    recipe = point / WHOLE
    trials = np.vstack([recipe, 0.999 * recipe + 0.001 * np.eye(len(point))[absent]])
    reasons: dict[str, Notice] = {}
    for subject, values in evaluator(trials, exact=False).values.items():
        gap, unreliable = _is_unknown(values), flagged(values.warning[:, 0], Severity.UNRELIABLE)
        for row in np.flatnonzero((gap | unreliable)[1:] & ~(gap | unreliable)[0]):
            name, reason = evaluator.request.materials[absent[row]], values.warning[1 + row, 0]
            message = _LEFT_OUT if gap[1 + row] else _DISTRUSTED
            reason = reason if gap[1 + row] else reason.at_least(Severity.UNRELIABLE)
            reasons.setdefault(name, message(material=name, subject=subject, reason=reason))
    return list(reasons.values())
