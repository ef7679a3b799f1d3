"""How the predictions fared against later measurements, and what the plant was told when."""

from fastapi import APIRouter, Response

from app.services.reports.accuracy import Period
from app.services.reports.look_back import look_back
from app.store import lists
from app.store.as_of import last_instant
from app.store.prediction_queries import QUANTITIES, Filter, Row
from app.web.charts.figure import Chart
from app.web.charts.material import burning_charts
from app.web.charts.models import parity_chart, record_charts
from app.web.charts.slag import slag_charts
from app.web.page_request import Analyst, FieldError, Visit

router = APIRouter(prefix="/models")
_MOST_POINTS = 500
_MONTHS_BY_DAY = 2


@router.get("/accuracy")
def accuracy(
    visit: Analyst, quantity: str = "", material: str = "", period: Period | None = None
) -> Response:
    """Show predictions beside later measurements."""
    totals: list[Row] = []
    charts: list[Chart] = []
    materials = (material,) if material else ()
    with visit.refusals():
        totals = visit.site.track_record(Filter(materials), "all")
        totals = sorted(totals, key=lambda row: QUANTITIES.index(row["quantity"]))
        checked = [row["quantity"] for row in totals]
        if checked and quantity not in checked:
            quantity = "ft_c" if "ft_c" in checked else checked[0]
        if checked:
            only = Filter(materials, (), (quantity,))
            is_long = len(visit.site.track_record(only, "month")) > _MONTHS_BY_DAY
            period = period or ("month" if is_long else "day")
            charts = _charts(visit, only, period)
    return visit.page("accuracy", totals=totals, charts=charts, quantity=quantity, period=period)


@router.get("/past")
def past(visit: Analyst, material: str = "") -> Response:
    """Show what the plant was told at a moment."""
    then, charts = None, []
    with visit.refusals(), visit.database.reading() as connection:
        if material:
            if (moment := visit.moment("at")) is None:
                raise FieldError("at", "Give a date and a time.")
            then = look_back(connection, material, last_instant(visit.typed("at"), moment))
            rows = then.card.rows
            charts = [*slag_charts(rows), *burning_charts(rows)]
    return visit.page("past", then=then, charts=charts)


def _charts(visit: Visit, only: Filter, period: Period) -> list[Chart]:
    checks = visit.site.until_next_change(
        ("checks", only), lambda connection: lists.newest_checks(connection, only, _MOST_POINTS)
    )
    periods = visit.site.track_record(only, period)
    if not checks or not periods:
        return []
    return [parity_chart(checks, only.quantities[0]), *record_charts(periods, period)]
