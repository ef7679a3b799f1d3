"""The report on a period, and a material's sheet."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from app.services.reports.periods import ReportPeriod
from app.web.files import download
from app.web.page_request import Anyone, Visit
from app.web.printed.documents import material_sheet_html, report_html

router = APIRouter(prefix="/reports")


@router.get("")
def choices(visit: Anyone) -> Response:
    """Show the reports on offer."""
    last_month = ReportPeriod.parse("", "", "", visit.site.settings.time_zone)
    return visit.page("reports", last_month=f"{last_month.first:%Y-%m}")


@router.get("/period")
def period_report(visit: Anyone) -> Response:
    """Return the report on a period."""
    with visit.refusals():
        month, first, last = map(visit.typed, ("month", "first", "last"))
        period = ReportPeriod.parse(month, first, last, visit.site.settings.time_zone)
        return _handed(visit, period.file_name, report_html(visit.site.predictor(), period))
    return choices(visit)


@router.get("/sheet")
def sheet(visit: Anyone) -> Response:
    """Return a material's data sheet."""
    with visit.refusals():
        html = material_sheet_html(visit.site.predictor(), visit.name("material") or "")
        return _handed(visit, "ashcast-sheet.html", html)
    return choices(visit)


def _handed(visit: Visit, name: str, html: str) -> Response:
    return download(name, html.encode()) if visit.typed("save") else HTMLResponse(html)
