"""Read predictions, their history, and the record of the models."""

from bisect import bisect_right
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from app.errors import RefusedError
from app.services.reports.accuracy import Period
from app.store import history, lists
from app.store.as_of import last_instant, served_at
from app.store.prediction_queries import QUANTITIES, Filter, in_order, served_by_material
from app.store.views import current_predictions
from app.web.api.access import AnyCall
from app.web.api.shapes import REFUSALS, Model, Predictions, plain_json

router = APIRouter(prefix="/api", tags=["Predictions"], responses=REFUSALS)
TG_CURVES = ("tg_pct", "dtg_pct_min", "synergy_pct_min")
_MOST_NAMED = 500


def _filter(
    material: Annotated[list[str], Query(max_length=_MOST_NAMED, description="Repeatable.")] = [],  # noqa: B006
    model: Annotated[list[Model], Query(description="Repeatable.")] = [],  # noqa: B006
    quantity: Annotated[list[str], Query(description="Repeatable.")] = [],  # noqa: B006
) -> Filter:
    return Filter(tuple(material), tuple(model), tuple(quantity))


def _without_bulk(
    only: Annotated[Filter, Depends(_filter)],
    curves: Annotated[bool, Query(description="Include the TG and DTG curves.")] = False,
) -> Filter:
    wanted = only.quantities or tuple(q for q in QUANTITIES if curves or q not in TG_CURVES)
    return Filter(only.materials, only.models, wanted)


Only = Annotated[Filter, Depends(_without_bulk)]


@router.get("/predictions/latest", response_model=Predictions)
def latest_predictions_of(
    call: AnyCall,
    request: Request,
    only: Only,
    after: Annotated[str, Query(description="Start after this material's name.")] = "",
    limit: Annotated[int, Query(ge=1, le=1000, description="Materials in one answer.")] = 50,
) -> Response:
    """Return what the plant is told now, in the order of the materials' names."""
    view = current_predictions.c
    conditions = [view.quantity.in_(only.quantities)]
    if only.models:
        conditions.append(view.model.in_(only.models))
    with call.site.database.reading() as connection:
        only.check_materials(connection)
        names = sorted(set(only.materials) or call.site.board(connection).materials)
        rest = names[bisect_right(names, after) :]
        found = served_by_material(connection, rest[:limit], *conditions)
    rows = in_order([row for own in found.values() for row in own])
    following = _next(request, after=rest[limit - 1]) if len(rest) > limit else None
    return plain_json({"predictions": rows, "next": following})


@router.get("/predictions/history", response_model=Predictions)
def prediction_history(
    call: AnyCall,
    request: Request,
    only: Only,
    as_of: Annotated[
        datetime | None, Query(description="Only what was served then. Default zone: the plant's.")
    ] = None,
    before: Annotated[int | None, Query(description="Start before this batch.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000, description="Batches in one answer.")] = 50,
) -> Response:
    """List all predictions of one material, the newest batch first. See `live` in each row."""
    if len(only.materials) != 1:
        raise RefusedError("Name one material, as ?material=NAME.")
    with call.site.database.reading() as connection:
        if as_of:
            if not 1900 < as_of.year < 3000:
                raise RefusedError("Write as_of like 2027-03-14T08:30.")
            moment = as_of.replace(tzinfo=as_of.tzinfo or call.site.settings.time_zone)
            moment = last_instant(request.query_params["as_of"], moment)
            return plain_json({"predictions": served_at(connection, moment, only), "next": None})
        batches = lists.batches_of(connection, only)
        rest = [batch for batch in batches if before is None or batch < before]
        rows = in_order(lists.predicted_in(connection, rest[:limit], only))
    rows.sort(key=lambda row: (-row["batch"], not row["live"]))
    following = _next(request, before=rest[limit - 1]) if len(rest) > limit else None
    return plain_json({"predictions": rows, "next": following})


@router.get("/versions")
def versions(
    call: AnyCall,
    model: Model | None = None,
    scope: str | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> list[dict[str, Any]]:
    """Rows of the SQL view model_history, the newest first."""
    with call.site.database.reading() as connection:
        return history.versions(connection, [model] if model else [], scope, limit)


@router.get("/accuracy")
def accuracy(
    call: AnyCall, only: Annotated[Filter, Depends(_filter)], period: Period = "month"
) -> list[dict[str, Any]]:
    """Error, bias and interval coverage against later measurements, by quantity and period."""
    return call.site.track_record(only, period)


def _next(request: Request, **place: object) -> str:
    address = request.url.include_query_params(**place)
    return f"{address.path}?{address.query}"
