"""What a report on a month, or any period, says."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

import pandas as pd

from app.services.predicting.predictor import Predictor
from app.services.reports.accuracy import read_checks, summarised
from app.services.reports.labs import lab_offsets
from app.services.reports.material_trends import MaterialTrend, material_trends
from app.services.reports.periods import ReportPeriod
from app.services.reports.time_within_limits import LimitRecord, time_within_limits
from app.store import alarms
from app.store.database import now
from app.store.prediction_queries import QUANTITIES, Row


@dataclass(frozen=True)
class PeriodReport:
    period: ReportPeriod
    made_at: datetime
    trends: list[MaterialTrend]
    limits: list[LimitRecord]
    alarms: list[Row]
    """As each was at its worst, with its `answers`: the events of its acknowledgements."""
    checks: pd.DataFrame
    """Served predictions beside the measurements of the samples taken in the period."""
    accuracy: list[Row]
    accuracy_by_lab: list[Row]
    labs: list[Row]
    """Each lab's offset, as the live version has learned it from all tests."""

    @property
    def until(self) -> datetime:
        return min(self.period.end, self.made_at)

    @property
    def usual_answer(self) -> timedelta | None:
        """The median time from an alarm's opening to its first acknowledgement."""
        answered = (alarm for alarm in self.alarms if alarm["answers"])
        waits = [
            (a["answers"][0]["happened_at"] - a["opened_at"]).total_seconds() for a in answered
        ]
        return timedelta(seconds=median(waits)) if waits else None


def read_period_report(predictor: Predictor, period: ReportPeriod) -> PeriodReport:
    """Return the report, from the records as they stand now."""
    with predictor.database.reading() as connection:
        moment = now(connection)
        until = min(period.end, moment)
        limits = time_within_limits(connection, period.start, until)
        limited = {record.material for record in limits}
        trends = material_trends(
            connection, predictor.lab, predictor.atmosphere, period, until, limited
        )
        raised, events = alarms.alarms_during(connection, period.start, period.end), []
        if raised:
            events = alarms.events_of(connection, raised[0]["alarm"], raised[-1]["alarm"])
        checks = read_checks(connection, period.start, period.end)
    by_alarm = defaultdict(list)
    for event in events:
        by_alarm[event["alarm"]].append(event)
    return PeriodReport(
        period,
        moment,
        trends,
        limits,
        [_with_history(alarm, by_alarm[alarm["alarm"]]) for alarm in raised],
        checks,
        sorted(summarised(checks, ["quantity"]), key=lambda row: QUANTITIES.index(row["quantity"])),
        summarised(checks[checks["model"] == "melting"], ["measured_source", "quantity"]),
        lab_offsets(predictor),
    )


def _with_history(alarm: Row, events: list[Row]) -> Row:
    worst = next((event for event in events if event["level"] == "problem"), events[0])
    answers = [event for event in events if event["event"] == "acknowledged"]
    return alarm | {"level": worst["level"], "message": worst["message"], "answers": answers}
