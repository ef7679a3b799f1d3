"""The planner's page."""

import math

import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from app.errors import RefusedError
from app.services.limits.verdict import CONFIDENCE
from app.services.planning.explanation import worded
from app.services.planning.planner import plan
from app.services.planning.region import feasible_region
from app.services.planning.request import (
    MOST_MATERIALS,
    Objective,
    PlanRequest,
    RunChoice,
    Use,
)
from app.services.planning.tonnage import Operation
from app.services.reports.dashboard import Card
from app.vocabulary import CURVES
from app.web.charts.blends import region_chart, trade_off_chart
from app.web.display.labels import for_page
from app.web.limit_fields import quantity_choices
from app.web.page_request import Anyone, FieldError, Visit
from app.web.printed.documents import plan_sheet_html
from app.web.recipe_fields import (
    MOST_TYPED_LIMITS,
    PLANNED,
    liquidus_charts,
    n_rows,
    saving_fields,
    start_from,
    trial_address,
    typed_basis,
    typed_limits,
    typed_materials,
)

router = APIRouter(prefix="/what-if")


@router.get("/plan")
def planner(visit: Anyone, blend: str = "") -> Response:
    """Show the planner's form, and the recipe that it finds."""
    start_from(visit, blend)
    found, card, maps = None, None, []
    with visit.refusals():
        if visit.typed("find"):
            request, predictor = _request(visit), visit.site.predictor()
            found = plan(predictor, request, trade_offs=not visit.typed("sheet"))
            if found.shares_pct:
                card = Card(worded(found.shares_pct), found.relevant_predictions, None, [], True)
                if visit.typed("sheet"):
                    return HTMLResponse(plan_sheet_html(predictor, found, card))
                maps = [trade_off_chart(each, _aim_title(request)) for each in found.trade_offs]
                if len(request.uses) == 3 and request.limits:
                    near = np.array(list(found.shares_pct.values())) / 100
                    maps.append(region_chart(feasible_region(predictor, request, near), found))
                maps += liquidus_charts(visit, found.shares_pct)
    return visit.page(
        "plan",
        plan=found,
        saving=found and saving_fields(visit, found.shares_pct, card),
        aim=found and _aim_title(request),
        most=MOST_MATERIALS,
        most_limits=MOST_TYPED_LIMITS,
        hopeful=found
        and found.as_predicted
        and trial_address(visit, found.as_predicted.shares_pct),
        card=card,
        maps=maps,
        limited=quantity_choices(PLANNED),
        aims=quantity_choices([name for name in PLANNED if name not in CURVES]),
        n_rows=n_rows(visit, "material", MOST_MATERIALS, 3),
        n_limits=n_rows(visit, "bound", MOST_TYPED_LIMITS, 2),
        trial=found and trial_address(visit, found.shares_pct),
        alternative=found
        and found.within_data
        and trial_address(visit, found.within_data.shares_pct),
    )


def _request(visit: Visit) -> PlanRequest:
    materials, uses = typed_materials(visit), []
    for number, name in materials.items():
        low, high = (visit.number(f"{end}.{number}") for end in ("low", "high"))
        try:
            uses.append(Use(name, low or 0, 100 if high is None else high))
        except RefusedError as error:
            raise FieldError(f"low.{number}", for_page(error.notices[0])) from None
    confidence = visit.number("confidence")
    return PlanRequest(
        tuple(uses),
        tuple(typed_limits(visit)),
        typed_basis(visit),
        _objective(visit, materials),
        CONFIDENCE if confidence is None else confidence,
        RunChoice(visit.name("gas"), visit.number("heating_rate_c_min")),
        _operation(visit, materials),
        int(visit.number("max_materials") or MOST_MATERIALS),
        visit.typed("lots") != "present",
    )


def _operation(visit: Visit, materials: dict[int, str]) -> Operation:
    stocks_t, feeders_t_h = {}, {}
    for number, name in materials.items():
        stock, least, most = (
            visit.number(f"{field}.{number}") for field in ("stock", "least", "most")
        )
        if stock is not None:
            stocks_t[name] = stock
        if least is not None or most is not None:
            feeders_t_h[name] = (least or 0, math.inf if most is None else most)
    throughput, heat, days = map(visit.number, ("throughput_t_h", "heat_input_mw", "days"))
    return Operation(throughput, heat, stocks_t, feeders_t_h, days)


def _aim_title(request: PlanRequest) -> str:
    if (aim := request.objective) is None:
        return ""
    if aim.material:
        return f"Share of {aim.material}, %"
    return quantity_choices([aim.subject.quantity])[aim.subject.quantity]


def _objective(visit: Visit, materials: dict[int, str]) -> Objective | None:
    if not (aim := visit.typed("aim")):
        return None
    sign = 1 if visit.typed("way") == "least" else -1
    if not aim.startswith("material."):
        return Objective.parse(aim, sign, [])
    if (name := visit.name(aim)) is None:
        raise FieldError("aim", "That row names no material.")
    return Objective.parse(name, sign, list(materials.values()))
