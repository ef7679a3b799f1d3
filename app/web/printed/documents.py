"""Put the report and the sheets into HTML that needs no other file."""

from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from markupsafe import Markup

from app.readable import counted
from app.services.planning.result import Plan
from app.services.predicting.predictor import Predictor
from app.services.reports.dashboard import Card, read_dashboard
from app.services.reports.material_trends import FIGURES, material_trends
from app.services.reports.period_report import read_period_report
from app.services.reports.periods import ReportPeriod
from app.store.alarms import open_alarms, set_aside_since
from app.store.database import now
from app.store.lookup import material_id
from app.vocabulary import MELTING_POINTS
from app.web.printed.plots import check_plots, trend_plot
from app.web.rendering import STATIC, render

_MOST_PLOTS = 12
_DAYS_ON_A_SHEET = 45


def report_html(predictor: Predictor, period: ReportPeriod) -> str:
    """Return the report on a period."""
    report = read_period_report(predictor, period)
    plots = (
        trend_plot(
            trend,
            period,
            report.until,
            [record.limit for record in report.limits if record.material == trend.material],
        )
        for trend in report.trends
        if len(trend.tests) > 1 or len({row.predicted_at.date() for row in trend.served}) > 1
    )
    fluid = report.checks[report.checks["quantity"] == "ft_c"]
    return _document(
        "report",
        predictor,
        report.made_at,
        report=report,
        figures=[name for name in FIGURES if any(name in t.means for t in report.trends)],
        trend_plots=list(islice(filter(None, plots), _MOST_PLOTS)),
        check_plots=check_plots(report, _MOST_PLOTS),
        pairs=fluid.sort_values(["dated", "measured_sample"]).to_dict("records"),
        points=MELTING_POINTS,
        duration=_duration,
    )


def material_sheet_html(predictor: Predictor, name: str) -> str:
    """Return one page on how a material stands now."""
    lab, settings = predictor.about([name]).lab, predictor.settings
    with predictor.database.reading() as connection:
        material_id(connection, name)
        moment, board = now(connection), read_dashboard(connection, lab, settings.in_use_days)
        (card,), parts = board.cards(connection, [name]), board.lab.parts(name)
        today = moment.astimezone(settings.time_zone).date()
        period = ReportPeriod(today - timedelta(_DAYS_ON_A_SHEET), today, settings.time_zone)
        trend, *_ = material_trends(connection, lab, settings.atmosphere, period, moment, [name])
        alarms = [
            alarm
            for alarm in open_alarms(connection)
            if alarm["subject"] in parts or alarm["kind"] == "stale"
        ]
        aside = set_aside_since(connection, parts, period.start)
    plot = trend_plot(trend, period, moment, [verdict.limit for verdict in card.verdicts])
    return _document(
        "material_sheet", predictor, moment, card=card, alarms=alarms, aside=aside, plot=plot
    )


def plan_sheet_html(predictor: Predictor, plan: Plan, card: Card) -> str:
    """Return one page on what to feed."""
    with predictor.database.reading() as connection:
        return _document("plan_sheet", predictor, now(connection), plan=plan, card=card)


def _document(template: str, predictor: Predictor, made_at: datetime, **context: Any) -> str:
    style = "".join((STATIC / name).read_text("utf-8") for name in ("style.css", "printed.css"))
    return render(
        template,
        style=Markup(style),
        made_at=made_at,
        settings=predictor.settings,
        is_simulated=predictor.about(()).lab.simulated,
        **context,
    )


def _duration(length: timedelta) -> str:
    hours = length / timedelta(hours=1)
    if hours < 1.5:
        return f"{round(60 * hours)} min" if hours >= 1 / 60 else "under a minute"
    return f"{hours:.0f} h" if hours < 48 else counted(round(hours / 24), "day")
