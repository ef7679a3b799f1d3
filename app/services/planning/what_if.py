"""Predictions for recipes that are only being tried."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.errors import RefusedError
from app.services.lab.feeds import Feeds
from app.services.lab.tg_lots import Conditions
from app.services.lab.timeline import as_date
from app.services.limits.limit import Limit
from app.services.limits.state import LimitState, states_of
from app.services.limits.subject import Subject
from app.services.models.binding import Question
from app.services.models.values import or_none
from app.services.planning.request import ANY_RUNS, RunChoice, check_mix, check_subject
from app.services.planning.tg_conditions import checked_rate, fullest_conditions
from app.services.predicting.forecasts import (
    forecast_rows,
    forecasts_of,
    published_warnings,
    warning_columns,
)
from app.services.predicting.predictor import Predictor
from app.services.predicting.route import read_subjects
from app.store.prediction_queries import Row
from app.vocabulary import COST, CURVES, RATIOS, UNITS

SWEEP_COLUMNS = (
    "material", "share_pct", "quantity", "temperature_c", "value", "low", "high", "unit", "model",
    "atmosphere", "gas", "heating_rate_c_min", "warning", "warning_codes", "note",
)  # fmt: skip
_TOTAL_TOLERANCE_PCT = 0.5
_FINEST_STEP_PCT = 0.1


def checked_shares(shares_pct: Mapping[str, float], basis: str) -> dict[str, float]:
    """Return the materials that take part, with their shares."""
    check_mix(list(shares_pct), basis)
    for name, share in shares_pct.items():
        if not 0 <= share <= 100:
            raise RefusedError(f'"{name}" has a share of {share:g}%. Give one from 0 to 100.')
    if abs((total := sum(shares_pct.values())) - 100) > _TOTAL_TOLERANCE_PCT:
        raise RefusedError(f"The shares total {total:g}%. Make them total 100.")
    return {name: float(share) for name, share in shares_pct.items() if share > 0}


@dataclass(frozen=True)
class Trial:
    """What the plant would be told of a recipe, if it were stored with some limits."""

    rows: list[Row]
    """As in `latest_predictions`."""
    verdicts: list[LimitState]


def what_if(
    predictor: Predictor,
    shares_pct: Mapping[str, float],
    basis: str = "fuel",
    *,
    name: str = "what-if",
    limits: Sequence[Limit] = (),
    heating_rate_c_min: float | None = None,
) -> Trial:
    """Predict for a recipe, and hold it against limits."""
    predictor = predictor.about(shares_pct)
    predictor.feeds(list(shares_pct))
    used = checked_shares(shares_pct, basis)
    shares = np.array([list(used.values())])
    feeds = predictor.feeds(list(used)).mixed(shares / shares.sum(), basis)
    question = predictor.question(
        subjects=[limit.subject for limit in limits],
        heating_rate_c_min=checked_rate(heating_rate_c_min),
    )
    found = [each for _, each in forecasts_of(question, feeds, predictor.models, [name], [limits])]
    rows = [row for each in found for row in forecast_rows(each, as_date(predictor.lab.now))]
    return Trial(rows, states_of(limits, found))


def sweep(
    predictor: Predictor,
    first: str,
    second: str,
    basis: str = "fuel",
    *,
    step_pct: float = 5.0,
    span_pct: tuple[float, float] = (0.0, 100.0),
    subjects: Sequence[Subject] = (),
    runs: RunChoice = ANY_RUNS,
) -> list[Row]:
    """Return rows of `SWEEP_COLUMNS`, quantity by quantity, against the second material's share.

    Without `subjects`: every single value, and those ratios and the cost that the lab has the
    figures for. Burning comes once for each set of run conditions.
    """
    if not _FINEST_STEP_PCT <= step_pct <= 100:
        raise RefusedError(f"Give a step of {_FINEST_STEP_PCT:g} to 100 percentage points.")
    low_pct, high_pct = span_pct
    share_pct = np.unique(np.append(np.arange(low_pct, high_pct, step_pct), high_pct).round(6))
    check_mix([first, second], basis)
    shares = np.column_stack([100 - share_pct, share_pct]) / 100
    predictor = predictor.about([first, second])
    feeds = predictor.feeds([first, second]).mixed(shares, basis)
    for subject in subjects:
        check_subject(subject)
    wanted = list(dict.fromkeys(subjects)) or _single_values()
    of_ash = predictor.question(subjects=[s for s in wanted if s.model != "dtg"], whole=False)
    rows = _sweep_rows(of_ash, feeds, share_pct)
    if burning := [subject for subject in wanted if subject.model == "dtg"]:
        found = fullest_conditions(predictor.scene, feeds.materials, runs)
        unknown: list[Conditions | None] = [None] if subjects else []
        for conditions in found or unknown:
            question = predictor.question(subjects=burning, whole=False, runs=conditions)
            rows += _sweep_rows(question, feeds, share_pct)
    known = {row["quantity"] for row in rows if row["value"] is not None}
    return [row for row in rows if subjects or row["model"] or row["quantity"] in known]


def _single_values() -> list[Subject]:
    predicted = [q for model in Predictor.models for q in UNITS[model] if q not in CURVES]
    return [Subject(quantity) for quantity in (*predicted, *RATIOS, COST)]


def _sweep_rows(question: Question, feeds: Feeds, share_pct: Floats) -> list[Row]:
    rows = []
    for subject, found in read_subjects(question, feeds).items():
        shared = dict.fromkeys(SWEEP_COLUMNS) | subject._asdict()
        shared |= {"material": feeds.materials[1], "unit": subject.unit, "model": subject.model}
        if question.runs:
            shared |= question.runs._asdict()
        elif subject.model not in (None, "dtg"):
            shared["atmosphere"] = question.scene.atmosphere
        point = found.rounded()
        numbers = (or_none(each[:, 0]) for each in (point.value, point.low, point.high))
        rows += [
            shared
            | {"share_pct": at, "value": value, "low": low, "high": high, "note": note or None}
            | warning_columns(notices)
            for at, value, low, high, notices, note in zip(
                share_pct.tolist(),
                *numbers,
                published_warnings(point)[:, 0],
                point.note,
                strict=True,
            )
        ]
    return rows
