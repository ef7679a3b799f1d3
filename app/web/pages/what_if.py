"""Recipes on trial: shares to move, the planner, and what the lab should measure next."""

import hashlib
from itertools import combinations

from fastapi import APIRouter, Response

from app.errors import NotFoundError, RefusedError
from app.notices import notices_in
from app.services.limits.limit import Limit
from app.services.limits.subject import MODEL_OF, Subject
from app.services.limits.verdict import CONFIDENCE
from app.services.planning.liquidus_map import liquidus_map
from app.services.planning.planner import plan, worded
from app.services.planning.region import feasible_region
from app.services.planning.request import (
    ANY_RUNS,
    MOST_MATERIALS,
    Objective,
    PlanRequest,
    RunChoice,
    Use,
)
from app.services.planning.saving import prepare_saving, save
from app.services.planning.tg_conditions import fullest_conditions
from app.services.planning.what_if import sweep, what_if
from app.services.planning.what_to_measure import what_to_measure
from app.services.reports.dashboard import Card
from app.vocabulary import CURVES, FEED_UNITS, UNITS
from app.web.charts.blends import liquidus_chart, region_chart, sweep_charts
from app.web.charts.figure import Chart
from app.web.charts.material import burning_charts
from app.web.charts.slag import slag_charts
from app.web.display.labels import figure
from app.web.forms import notice_of
from app.web.limit_fields import quantity_choices, typed_limit
from app.web.page_request import Anyone, FieldError, Operator, Visit
from app.web.rendering import url

router = APIRouter(prefix="/what-if")
_MOST_LIMITS = 8
_MOST_PAIRS = 6
_PLANNED = [*(name for name, model in MODEL_OF.items() if model != "trend"), *FEED_UNITS]
_SWEPT = [Subject(q) for m, own in UNITS.items() for q in own if m != "trend" and own[q] == "°C"]


@router.get("")
def trial(visit: Anyone, blend: str = "") -> Response:
    _start_from(visit, blend)
    card, charts, shares = None, [], {}
    with visit.refusals():
        if shares := _shares(visit):
            rate = visit.number("heating_rate_c_min")
            found = what_if(
                visit.site.predictor(),
                shares,
                _basis(visit),
                limits=_limits(visit),
                heating_rate_c_min=rate,
            )
            rows, card = found.rows, Card(worded(shares), found.rows, None, found.verdicts, True)
            charts = [*_sweep(visit, shares), *_liquidus_map(visit, shares)]
            charts += [*slag_charts(rows), *burning_charts(rows)]
    pairs = list(combinations(shares, 2))[:_MOST_PAIRS] if len(shares) > 2 else []
    return visit.page(
        "what_if",
        card=card,
        charts=charts,
        shares=shares,
        saving=_saving_fields(visit, shares, card),
        pairs={" + ".join(pair): _trial_address(visit, dict.fromkeys(pair, 50)) for pair in pairs},
        n_rows=_n_rows(visit, "material", MOST_MATERIALS, 3),
        planner=url("/what-if/plan", basis=_basis(visit), **_numbered("material", list(shares))),
    )


@router.get("/plan")
def planner(visit: Anyone, blend: str = "") -> Response:
    _start_from(visit, blend)
    found, card, maps = None, None, []
    with visit.refusals():
        if visit.typed("find"):
            request, predictor = _request(visit), visit.site.predictor()
            found = plan(predictor, request)
            card = Card(worded(found.shares_pct), found.predictions, None, [], True)
            if len(request.uses) == 3 and request.limits:
                maps = [region_chart(feasible_region(predictor, request), found)]
            maps += _liquidus_map(visit, found.shares_pct)
    return visit.page(
        "plan",
        plan=found,
        saving=found and _saving_fields(visit, found.shares_pct, card),
        warnings=[text for w in found.warnings if (text := notices_in(w).worded("page"))]
        if found
        else [],
        card=card,
        maps=maps,
        limited=quantity_choices(_PLANNED),
        aims=quantity_choices([name for name in _PLANNED if name not in CURVES]),
        n_rows=_n_rows(visit, "material", MOST_MATERIALS, 3),
        n_limits=_n_rows(visit, "bound", _MOST_LIMITS, 2),
        trial=found and _trial_address(visit, found.shares_pct),
        alternative=found
        and found.within_data
        and _trial_address(visit, found.within_data.shares_pct),
    )


@router.post("")
def save_trial(visit: Operator) -> Response:
    """Predict again, and ask first if the numbers have moved or a blend would be replaced."""
    with visit.refusals():
        if not (name := visit.name("name")):
            raise FieldError("name", "Give the blend a name.")
        shares, predictor = _shares(visit), visit.site.predictor()
        saving = prepare_saving(predictor, name, shares, _basis(visit), _limits(visit))
        card = Card(worded(shares), saving.trial.rows, None, saving.trial.verdicts, True)
        fields = _saving_fields(visit, shares, card)
        has_moved = visit.typed("shown", _fingerprint(card)) != _fingerprint(card)
        if has_moved or (saving.replaces and visit.typed("replace") != name):
            fields |= {"name": name, "replace": name if saving.replaces else ""}
            return visit.page(
                "save_recipe", card=card, saving=saving, fields=fields, has_moved=has_moved
            )
        receipt = save(visit.database, saving, visit.author())
        return visit.done(url("/material", name=name), notice_of(receipt))
    return trial(visit)


def _saving_fields(visit: Visit, shares: dict[str, float], card: Card | None) -> dict[str, object]:
    """Return the hidden fields that carry a recipe, its limits and the numbers shown."""
    if card is None:
        return {}
    recipe = _numbered("material", list(shares)) | _numbered("share", list(shares.values()))
    return (
        {"basis": _basis(visit), "shown": _fingerprint(card)}
        | recipe
        | _limit_fields(_limits(visit))
    )


def _fingerprint(card: Card) -> str:
    shown = [
        (
            row["quantity"],
            row["stale"],
            *(figure(row[n], row["unit"]) for n in ("value", "low", "high")),
        )
        for row in card.rows
        if row["temperature_c"] is None and row["quantity"] in MODEL_OF
    ]
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


def _limits(visit: Visit) -> list[Limit]:
    typed = (typed_limit(visit, f".{number}") for number in range(_MOST_LIMITS))
    return list(dict.fromkeys(filter(None, typed)))


def _limit_fields(limits: list[Limit]) -> dict[str, object]:
    return (
        _numbered("quantity", [limit.quantity for limit in limits])
        | _numbered("at", [limit.temperature_c for limit in limits])
        | _numbered("relation", [limit.relation for limit in limits])
        | _numbered("bound", [limit.bound for limit in limits])
    )


@router.get("/measure")
def measure(visit: Anyone, blend: str = "", find: str = "") -> Response:
    suggestions = None
    with visit.refusals():
        if find:
            suggestions = what_to_measure(visit.site.predictor(), [blend] if blend else [])
    return visit.page("measure", suggestions=suggestions, worded=worded)


def _start_from(visit: Visit, blend: str) -> None:
    """A blend's recipe and limits fill an empty form: the one named, or the plant page's first."""
    if "basis" in visit.form:
        return
    with visit.database.reading() as connection:
        board = visit.site.board(connection)
    blend = blend or next((name for name in board.materials if name in board.lab.blends), "")
    if not blend:
        return
    if (recipe := board.lab.recipe(blend)) is None:
        raise NotFoundError(f'There is no blend "{blend}".')
    limits: list[Limit] = [
        verdict.limit
        for verdict in board.verdicts.get(blend, ())
        if verdict.limit.quantity in _PLANNED
    ]
    visit.fill(
        {"basis": recipe.basis}
        | _numbered("material", list(recipe.components))
        | _numbered("share", [round(100 * share, 2) for share in recipe.shares.tolist()])
        | _limit_fields(limits)
    )


def _numbered(name: str, values: list) -> dict[str, object]:
    return {f"{name}.{number}": value for number, value in enumerate(values)}


def _trial_address(visit: Visit, shares: dict) -> str:
    fields = _numbered("material", list(shares)) | _numbered("share", list(shares.values()))
    if rate := visit.typed("heating_rate_c_min"):
        fields["heating_rate_c_min"] = rate
    return url("/what-if", basis=_basis(visit), **fields)


def _n_rows(visit: Visit, name: str, most: int, fewest: int) -> int:
    """With a spare one."""
    used = [number for number in range(most) if visit.typed(f"{name}.{number}")]
    return min(most, max(fewest, max(used, default=0) + 2))


def _basis(visit: Visit) -> str:
    return visit.typed("basis", "fuel")


def _materials(visit: Visit) -> dict[int, str]:
    named: dict[int, str] = {}
    for number in range(MOST_MATERIALS):
        if (name := visit.name(f"material.{number}")) in named.values():
            raise FieldError(f"material.{number}", "This material is already in the list.")
        if name:
            named[number] = name
    return named


def _shares(visit: Visit) -> dict[str, float]:
    return {name: visit.number(f"share.{n}") or 0 for n, name in _materials(visit).items()}


def _sweep(visit: Visit, shares: dict[str, float]) -> list[Chart]:
    if len(shares) != 2:
        return []
    (first, second), basis = shares, _basis(visit)
    predictor, rate = visit.site.predictor(), visit.number("heating_rate_c_min")
    burns = rate and fullest_conditions(predictor.scene, [first, second], ANY_RUNS)
    runs = RunChoice(None, rate) if burns else ANY_RUNS
    rows = visit.site.until_next_model(
        ("sweep", first, second, basis, runs),
        lambda: sweep(predictor, first, second, basis, subjects=_SWEPT, runs=runs),
    )
    return list(sweep_charts(rows, shares[second]))


def _liquidus_map(visit: Visit, shares: dict[str, float]) -> list[Chart]:
    if len(shares) != 3:
        return []
    materials, basis = tuple(shares), _basis(visit)
    found = visit.site.until_next_model(
        ("liquidus", materials, basis),
        lambda: liquidus_map(visit.site.predictor(), materials, basis),
    )
    return [liquidus_chart(found, shares)] if len(found.liquidus_c) else []


def _request(visit: Visit) -> PlanRequest:
    materials, uses = _materials(visit), []
    for number, name in materials.items():
        low, high = (visit.number(f"{end}.{number}") for end in ("low", "high"))
        try:
            uses.append(Use(name, low or 0, 100 if high is None else high))
        except RefusedError as error:
            raise FieldError(f"low.{number}", str(error).rpartition(": ")[2].capitalize()) from None
    confidence = visit.number("confidence")
    return PlanRequest(
        tuple(uses),
        tuple(_limits(visit)),
        _basis(visit),
        _objective(visit, materials),
        CONFIDENCE if confidence is None else confidence,
        RunChoice(visit.name("gas"), visit.number("heating_rate_c_min")),
    )


def _objective(visit: Visit, materials: dict[int, str]) -> Objective | None:
    if not (aim := visit.typed("aim")):
        return None
    sign = 1 if visit.typed("way") == "least" else -1
    if not aim.startswith("material."):
        return Objective.parse(aim, sign, [])
    if (name := visit.name(aim)) is None:
        raise FieldError("aim", "That row names no material.")
    return Objective.parse(name, sign, list(materials.values()))
