"""The whole days, in the plant's time zone, that a report covers."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from app.errors import RefusedError

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class ReportPeriod:
    first: date
    last: date
    zone: tzinfo

    @classmethod
    def parse(cls, month: str, first: str, last: str, zone: tzinfo) -> "ReportPeriod":
        """Read a month, or a first day and a last. With none, it is last month."""
        today = datetime.now(zone).date()
        if month and (first or last):
            raise RefusedError("Give a month, or a first and a last day, but not both.")
        if last and not first:
            raise RefusedError("Give the period's first day too.")
        if first:
            period = cls(_day(first), _day(last) if last else today, zone)
        else:
            start = _month(month) if month else (today.replace(day=1) - _DAY).replace(day=1)
            period = cls(start, _last_of_month(start), zone)
        if period.first > today:
            raise RefusedError(f"{period.first} is yet to come, so there is nothing to report.")
        if period.last < period.first:
            raise RefusedError(f"The last day, {period.last}, is before the first.")
        return period

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first, time(), self.zone)

    @property
    def end(self) -> datetime:
        """The first moment after it."""
        return datetime.combine(self.last + _DAY, time(), self.zone)

    @property
    def is_month(self) -> bool:
        return self.first.day == 1 and self.last == _last_of_month(self.first)

    @property
    def title(self) -> str:
        return f"{self.first:%B %Y}" if self.is_month else f"{self.first} to {self.last}"

    @property
    def file_name(self) -> str:
        days = f"{self.first:%Y-%m}" if self.is_month else f"{self.first}-to-{self.last}"
        return f"ashcast-report-{days}.html"

    def previous(self) -> "ReportPeriod":
        """Return the month before, or as many days before."""
        last = self.first - _DAY
        first = last.replace(day=1) if self.is_month else last - (self.last - self.first)
        return ReportPeriod(first, last, self.zone)


def _last_of_month(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def _month(text: str) -> date:
    if not re.fullmatch(r"(19|20)\d\d-(0?[1-9]|1[0-2])", text.strip()):
        raise RefusedError(f'"{text}" is no month. Write it like 2027-03.')
    year, month = map(int, text.split("-"))
    return date(year, month, 1)


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        day = date.min
    if not 1900 <= day.year < 2100:
        raise RefusedError(f'"{text}" is no date. Write it like 2027-03-14.')
    return day
