"""Dates as people write them."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from zoneinfo import ZoneInfo

import numpy as np

from app.errors import RefusedError
from app.intake.formats.grid import Objects
from app.intake.names import clean_name
from app.intake.tables.advice import DATE_ORDER
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.sheet import Sheet, UnreadableError, given, quoted
from app.intake.tables.values.placeholders import is_placeholder
from app.notices import Message

_YEAR_LAST = re.compile(r"(\d\d?)([./ -]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])[.,T ]*(.*)")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[./年-] ?(\d\d?) ?[./月-] ?(\d\d?)(?!\d) ?日?[,T ]*(.*)")
_TIME = re.compile(
    r"(\d\d?)(?:[:.h](\d\d)(?:[:.](\d\d)(?:\.\d+)?)?|(?= ?[ap]m)) ?([ap]m)?", re.IGNORECASE
)
# Of a monthly composite, which is dated to the first.
_MONTH_FORMATS = ("%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y", "%Y年%m月")
_GERMAN_MONTHS = {
    "januar": "jan", "februar": "feb", "märz": "mar", "mär": "mar", "mrz": "mar", "mai": "may",
    "juni": "jun", "juli": "jul", "oktober": "oct", "okt": "oct", "dezember": "dec", "dez": "dec",
}  # fmt: skip
_SERIAL_ZERO = dt.datetime.fromisoformat("1899-12-30")  # of Excel and LibreOffice
_YEARS = range(1950, 2101)
_DAYS_FROM_1900_TO_1904 = 1462

AMBIGUOUS_DATES = Message(
    "ambiguous_dates",
    "{date} could have the day or the month first, and no other date settles it. {how}.",
)


class AmbiguousDatesError(Exception):
    """No date of the column shows whether the day or the month comes first."""


def time_zone(name: str) -> dt.tzinfo:
    """Return the zone of a name such as Europe/Berlin."""
    try:
        return dt.UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise RefusedError(f'"{name}" is no time zone. Give one such as Europe/Berlin.') from None


def read_dates(sheet: Sheet, column: TableColumn | None) -> Objects:
    """Return a datetime with its zone, or None, for each row."""
    if column is None:
        return np.full(len(sheet), None)
    stated = re.search(r"(?i)\b(dd?.mm?|mm?.dd?).yy", f"{column.header} {column.heading.below}")
    order = (
        sheet.options.date_order
        or (stated and ("dmy" if stated[1][0] in "dD" else "mdy"))
        or _order_shown(set(column.cells.texts[sheet.is_data]))
    )
    zone = dt.UTC if "utc" in column.header.casefold() else time_zone(sheet.options.time_zone)
    more_days = _DAYS_FROM_1900_TO_1904 * sheet.layout.counts_days_from_1904
    dates = sheet.parse(column, partial(_read_date, order=order, zone=zone, more_days=more_days))
    if column.used.name == "sampled_at" and (clock := sheet.columns.first("time")):
        times = sheet.parse(clock, read_time)
        for index in np.flatnonzero(given(dates) & given(times)):
            dates[index] = dt.datetime.combine(dates[index], times[index], dates[index].tzinfo)
    return dates


def read_lone_date(text: str, zone: dt.tzinfo) -> dt.datetime | None:
    """Return a date that has no others beside it to show the order of day and month."""
    try:
        return _read_date(text, _order_shown([text]), zone)
    except AmbiguousDatesError:
        raise UnreadableError(
            f"{quoted(text)} could have the day or the month first. Write it like 2026-03-14."
        ) from None


def _order_shown(texts: Iterable[str]) -> str | None:
    """None if the dates show both orders; then each must speak for itself."""
    dates = [found for text in texts if (found := _YEAR_LAST.match(_plain(text)))]
    shown = {order for date in dates if (order := _own_order(date))}
    if shown:
        return shown.pop() if len(shown) == 1 else None
    # Only those who put the day first write dates with dots.
    doubtful = [date[0] for date in dates if int(date[1]) != int(date[3]) and date[2] != "."]
    if doubtful:
        raise AmbiguousDatesError(AMBIGUOUS_DATES(date=quoted(min(doubtful)), how=DATE_ORDER()))
    return "dmy"


def _own_order(date: re.Match[str]) -> str | None:
    first, second = int(date[1]), int(date[3])
    return "dmy" if first > 12 >= second else "mdy" if second > 12 >= first else None


def _plain(text: str) -> str:
    return text.strip() if text.isascii() else clean_name(unicodedata.normalize("NFKC", text))


def _read_date(
    text: str, order: str | None, zone: dt.tzinfo, more_days: int = 0
) -> dt.datetime | None:
    try:
        moment = _moment(_plain(text), order, more_days)
    except (ValueError, OverflowError):
        if is_placeholder(text):
            return None
        how = f" in the order {order}" if order and _YEAR_LAST.match(text) else ""
        raise UnreadableError(
            f"{quoted(text)} is no date{how}. Write it like 2026-03-14."
        ) from None
    if moment.year not in _YEARS:
        raise UnreadableError(f"{quoted(text)} is in the year {moment.year}. Correct the date.")
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _moment(text: str, order: str | None, more_days: int) -> dt.datetime:
    if re.fullmatch(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.Z+-]*)?|\d{8}", text):
        return dt.datetime.fromisoformat(text)
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
        return _SERIAL_ZERO + dt.timedelta(more_days, round(float(text.replace(",", ".")) * 86_400))
    if date := _YEAR_FIRST.fullmatch(text):
        return _on_day(int(date[1]), int(date[2]), int(date[3]), date[4])
    if date := _YEAR_LAST.fullmatch(text):
        first, second, year = int(date[1]), int(date[3]), int(date[4])
        order = order or _own_order(date)
        if order is None and first != second:
            raise UnreadableError(
                f"{quoted(text)} is ambiguous, as the column has both day-first and month-first"
                " dates. Write it like 2026-03-14."
            )
        year += 0 if year > 99 else 2000 if year < 70 else 1900
        return _on_day(year, *((first, second) if order == "mdy" else (second, first)), date[5])
    for month_format in _MONTH_FORMATS:
        with suppress(ValueError):
            return dt.datetime.strptime(text, month_format)  # noqa: DTZ007
    return _with_month_name(re.sub(r"[^\W\d]+", _in_english, text))


def _in_english(word: re.Match[str]) -> str:
    return _GERMAN_MONTHS.get(word[0].casefold(), word[0])


def _on_day(year: int, month: int, day: int, rest: str) -> dt.datetime:
    clock = _TIME.fullmatch(rest)
    if clock or not rest:
        return dt.datetime.combine(dt.date(year, month, day), _clock(clock) if clock else dt.time())
    return dt.datetime.fromisoformat(f"{dt.date(year, month, day)} {rest.replace(' UTC', 'Z')}")


def _clock(found: re.Match[str]) -> dt.time:
    hour = int(found[1])
    if found[4]:
        hour = hour % 12 + 12 * (found[4].casefold() == "pm")
    return dt.time(hour, int(found[2] or 0), int(found[3] or 0))


def read_time(text: str) -> dt.time | None:
    """Return a time of day; None for a placeholder."""
    try:
        if found := _TIME.fullmatch(_plain(text)):
            return _clock(found)
    except ValueError:
        pass
    if is_placeholder(text):
        return None
    raise UnreadableError(f"{quoted(text)} is no time of day. Write it like 14:30.")


def _with_month_name(text: str) -> dt.datetime:
    from dateutil import parser

    if len(text) > 60 or not re.search(r"[A-Za-z]{3}", text):
        raise ValueError(text)

    def zone(name: str | None, offset_s: int | None) -> dt.tzinfo | None:
        if name and offset_s is None:
            raise ValueError(f"{name} is the name of several zones")
        return None if offset_s is None else dt.timezone(dt.timedelta(seconds=offset_s))

    # dateutil fills in whatever the text lacks, so a whole date reads the same on two defaults.
    one, other = (
        parser.parse(text, default=dt.datetime.fromisoformat(default), dayfirst=True, tzinfos=zone)
        for default in ("2000-01-01", "2004-03-03")
    )
    if one != other:
        raise ValueError(text)
    return one
