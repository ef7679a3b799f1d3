"""Temperatures against time, laid out for the SVG of `printed_parts.html`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from app.services.lab.timeline import as_date
from app.services.limits.limit import Limit
from app.services.reports.material_trends import MaterialTrend
from app.services.reports.period_report import PeriodReport
from app.services.reports.periods import ReportPeriod

_LEFT, _RIGHT, _TOP, _BOTTOM = 36, 326, 8, 126
_LEAST_RANGE_C = 60
_MOST_DATES = 5
_STEPS_C = (10, 20, 50, 100, 200, 500, 1000, 2000)


@dataclass
class TimePlot:
    """Everything is in the picture's own units, and what would be drawn twice is kept once."""

    title: str
    start: datetime
    end: datetime
    low_c: float
    high_c: float
    intervals: set[tuple[float, float, float, float, float]] = field(default_factory=set)
    """Left, right, then the heights of the value, the low end and the high end."""
    readings: set[tuple[float, float, str]] = field(default_factory=set)
    """Each with its class: "read", "missed", or "over" for one beyond the furnace's range."""
    limits: list[float] = field(default_factory=list)
    divide: float | None = None
    """Where the period begins, if the plot begins before it."""

    @classmethod
    def around(cls, title: str, start: datetime, end: datetime, all_c: list[float]) -> "TimePlot":
        """Return an empty plot that has room for these temperatures."""
        room_c = max(0.05 * np.ptp(all_c), (_LEAST_RANGE_C - np.ptp(all_c)) / 2)
        return cls(title, start, end, min(all_c) - room_c, max(all_c) + room_c)

    def x(self, moment: datetime) -> float:
        """Return a moment's place along the plot."""
        part = min(max((moment - self.start) / (self.end - self.start), 0), 1)
        return round(_LEFT + part * (_RIGHT - _LEFT), 1)

    def y(self, temperature_c: float) -> float:
        """Return a temperature's height in the plot."""
        part = (temperature_c - self.low_c) / (self.high_c - self.low_c)
        return round(_BOTTOM - part * (_BOTTOM - _TOP), 1)

    @property
    def temperatures(self) -> list[tuple[float, int]]:
        step = next((s for s in _STEPS_C if (self.high_c - self.low_c) / s <= 5), _STEPS_C[-1])
        ticks = range(int(np.ceil(self.low_c / step)) * step, int(self.high_c) + 1, step)
        return [(self.y(tick), tick) for tick in ticks]

    @property
    def dates(self) -> list[tuple[float, str]]:
        days = max((self.end - self.start).days, 1)
        ticks = (self.start + timedelta(n) for n in range(0, days, -(-days // _MOST_DATES)))
        return [(self.x(t), f"{t:%b %Y}" if days > 400 else f"{t.day} {t:%b}") for t in ticks]


def trend_plot(
    trend: MaterialTrend, period: ReportPeriod, until: datetime, limits: Iterable[Limit]
) -> TimePlot | None:
    """Return the measured FTs, also of the period before, over what the plant was told."""
    ends = [*(row.predicted_at for row in trend.served[1:]), until]
    served = [
        (max(row.predicted_at, period.start), end, row.value, row.low, row.high)
        for row, end in zip(trend.served, ends, strict=False)
        if row.value is not None and end > period.start
    ]
    all_c = [*trend.tests["ft_c"], *(each for row in served for each in row[2:])]
    if not all_c:
        return None
    bounds_c = [limit.bound for limit in limits if limit.quantity == "ft_c"]
    dates = [as_date(time) or until for time in trend.tests["known_at"]]
    start = period.previous().start if min(dates, default=until) < period.start else period.start
    plot = TimePlot.around(trend.material, start, period.end, all_c + bounds_c)
    for first, last, *numbers_c in served:
        _add_interval(plot, first, last, numbers_c)
    for date, ft_c, over in zip(dates, trend.tests["ft_c"], trend.tests["ft_over"], strict=True):
        plot.readings.add((plot.x(date), plot.y(ft_c), "over" if over else "read"))
    plot.limits = [plot.y(bound) for bound in bounds_c]
    plot.divide = plot.x(period.start) if start < period.start else None
    return plot


def check_plots(report: PeriodReport, most: int) -> list[TimePlot]:
    """Return predicted and measured FT by sampling date, for the materials tested most."""
    checks = report.checks[report.checks["quantity"] == "ft_c"]
    names = checks["material"].value_counts().index[:most]
    return [_check_plot(name, checks[checks["material"] == name], report.period) for name in names]


def _check_plot(name: str, checks: pd.DataFrame, period: ReportPeriod) -> TimePlot:
    all_c = checks[["low", "high", "measured"]].to_numpy().ravel().tolist()
    plot = TimePlot.around(name, period.start, period.end, all_c)
    for row in checks.to_dict("records"):
        _add_interval(plot, row["dated"], row["dated"], [row["value"], row["low"], row["high"]])
        kind = "over" if row["over_range"] else "read" if row["covered"] else "missed"
        plot.readings.add((plot.x(row["dated"]), plot.y(row["measured"]), kind))
    return plot


def _add_interval(plot: TimePlot, first: datetime, last: datetime, all_c: Sequence[float]) -> None:
    """One that lasted a moment is still wide enough to see."""
    left, right, (value, low, high) = plot.x(first), plot.x(last), map(plot.y, all_c)
    wider = 3 if first == last else 0.5
    plot.intervals.add((round(left - wider, 1), round(right + wider, 1), value, low, high))
