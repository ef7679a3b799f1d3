"""Recipes on trial: shares to move, saving them, and what the lab should measure next."""

from itertools import combinations

from fastapi import APIRouter, Response

from app.services.limits.subject import Subject
from app.services.planning.explanation import worded
from app.services.planning.request import (
    ANY_RUNS,
    MOST_MATERIALS,
    RunChoice,
)
from app.services.planning.saving import prepare_saving, save
from app.services.planning.tg_conditions import fullest_conditions
from app.services.planning.what_if import sweep, what_if
from app.services.planning.what_to_measure import what_to_measure
from app.services.reports.dashboard import Card
from app.vocabulary import UNITS
from app.web.charts.blends import sweep_charts
from app.web.charts.figure import Chart
from app.web.charts.material import burning_charts
from app.web.charts.slag import slag_charts
from app.web.forms import notice_of
from app.web.page_request import Anyone, FieldError, Operator, Visit
from app.web.recipe_fields import (
    fingerprint,
    limit_fields,
    liquidus_charts,
    n_rows,
    numbered,
    saving_fields,
    start_from,
    trial_address,
    typed_basis,
    typed_limits,
    typed_shares,
)
from app.web.rendering import url

router = APIRouter(prefix="/what-if")
_MOST_PAIRS = 6
_SWEPT = [Subject(q) for m, own in UNITS.items() for q in own if m != "trend" and own[q] == "°C"]


@router.get("")
def trial(visit: Anyone, blend: str = "") -> Response:
    """Show the predictions for a recipe that is being tried."""
    start_from(visit, blend)
    card, charts, shares, limits = None, [], {}, {}
    with visit.refusals():
        limits = limit_fields(typed_limits(visit))
        if shares := typed_shares(visit):
            rate = visit.number("heating_rate_c_min")
            found = what_if(
                visit.site.predictor(),
                shares,
                typed_basis(visit),
                limits=typed_limits(visit),
                heating_rate_c_min=rate,
            )
            rows, card = found.rows, Card(worded(shares), found.rows, None, found.verdicts, True)
            charts = [*_sweep(visit, shares), *liquidus_charts(visit, shares)]
            charts += [*slag_charts(rows), *burning_charts(rows)]
    pairs = list(combinations(shares, 2))[:_MOST_PAIRS] if len(shares) > 2 else []
    return visit.page(
        "what_if",
        card=card,
        charts=charts,
        shares=shares,
        saving=saving_fields(visit, shares, card),
        pairs={" + ".join(pair): trial_address(visit, dict.fromkeys(pair, 50)) for pair in pairs},
        n_rows=n_rows(visit, "material", MOST_MATERIALS, 3),
        limits=limits,
        planner=url(
            "/what-if/plan",
            basis=typed_basis(visit),
            heating_rate_c_min=visit.typed("heating_rate_c_min") or None,
            **numbered("material", list(shares)) | limits,
        ),
    )


@router.post("")
def save_trial(visit: Operator) -> Response:
    """Predict again, and ask first if the numbers have moved or a blend would be replaced."""
    with visit.refusals():
        if not (name := visit.name("name")):
            raise FieldError("name", "Give the blend a name.")
        shares, predictor = typed_shares(visit), visit.site.predictor()
        saving = prepare_saving(predictor, name, shares, typed_basis(visit), typed_limits(visit))
        card = Card(worded(shares), saving.trial.rows, None, saving.trial.verdicts, True)
        fields = saving_fields(visit, shares, card)
        has_moved = visit.typed("shown", fingerprint(card)) != fingerprint(card)
        if has_moved or (saving.replaces and visit.typed("replace") != name):
            fields |= {"name": name, "replace": name if saving.replaces else ""}
            return visit.page(
                "save_recipe", card=card, saving=saving, fields=fields, has_moved=has_moved
            )
        receipt = save(visit.database, saving, visit.author())
        return visit.done(url("/material", name=name), notice_of(receipt))
    return trial(visit)


@router.get("/measure")
def measure(visit: Anyone, blend: str = "", find: str = "") -> Response:
    """Show which blends are most worth measuring."""
    suggestions = None
    with visit.refusals():
        if find:
            suggestions = what_to_measure(visit.site.predictor(), [blend] if blend else [])
    return visit.page("measure", suggestions=suggestions, worded=worded)


def _sweep(visit: Visit, shares: dict[str, float]) -> list[Chart]:
    if len(shares) != 2:
        return []
    (first, second), basis = shares, typed_basis(visit)
    predictor, rate = visit.site.predictor().about(shares), visit.number("heating_rate_c_min")
    burns = rate and fullest_conditions(predictor.scene, [first, second], ANY_RUNS)
    runs = RunChoice(None, rate) if burns else ANY_RUNS
    rows = visit.site.until_next_model(
        ("sweep", first, second, basis, runs),
        lambda: sweep(predictor, first, second, basis, subjects=_SWEPT, runs=runs),
    )
    return list(sweep_charts(rows, shares[second]))
