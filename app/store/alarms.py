"""Read and write alarms and their events."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from app.errors import NotFoundError
from app.notices import WordedText
from app.store import log
from app.store.database import now
from app.store.messages import stored_notices
from app.store.prediction_queries import Row, fetch
from app.store.schema import measurements as m
from app.store.schema.alarms import alarm_events, alarms
from app.store.schema.predictions import messages
from app.store.sql import Query, add, among

_IS_OPEN = alarms.c.closed_at.is_(None)
_LARGEST_ID = 2**31 - 1


def _with_messages(connection: Connection, query: Query) -> list[Row]:
    rows = fetch(connection, query.add_columns(*messages.c["text", "codes", "notices"]))
    for row in rows:
        text = row.pop("text")
        notices = stored_notices(text, row.pop("notices"))
        row["message"] = WordedText.of(notices) if notices else text
    return rows


def _alarms() -> Query:
    limit = m.material_limits.c["quantity", "temperature_c", "relation", "bound"]
    query = select(alarms.c.id.label("alarm"), alarms, *limit).join_from(alarms, messages)
    return query.outerjoin(m.material_limits, m.material_limits.c.id == alarms.c.limit_id)


def open_alarms(connection: Connection) -> list[Row]:
    """Return the open alarms: those that wait for an answer first, then the worst and newest."""
    order = (alarms.c.acknowledged_at.is_not(None), alarms.c.level, alarms.c.id.desc())
    return _with_messages(connection, _alarms().where(_IS_OPEN).order_by(*order))


def newest_alarms(connection: Connection, most: int, before: int | None = None) -> list[Row]:
    """Return open and closed alarms, the newest first."""
    query = _alarms().where(alarms.c.id < (before or _LARGEST_ID))
    return _with_messages(connection, query.order_by(alarms.c.id.desc()).limit(most))


def alarms_during(connection: Connection, start: datetime, end: datetime) -> list[Row]:
    """Return the alarms that were open at some time in a period, the oldest first."""
    during = (alarms.c.opened_at < end) & (_IS_OPEN | (alarms.c.closed_at >= start))
    return _with_messages(connection, _alarms().where(during).order_by(alarms.c.id))


def find_alarm(connection: Connection, number: int) -> Row:
    """Return the alarm of this number."""
    query = _alarms().where(alarms.c.id == number)
    if found := 0 < number <= _LARGEST_ID and _with_messages(connection, query):
        return found[0]
    raise NotFoundError(f"There is no alarm {number}.")


def unacknowledged(connection: Connection) -> int:
    """Return how many open alarms wait for an answer."""
    waits = _IS_OPEN & alarms.c.acknowledged_at.is_(None)
    return connection.scalar(select(func.count()).where(waits)) or 0


def last_occurrences(connection: Connection, causes: Collection[str]) -> dict[str, int]:
    """Return for each of these causes the last occurrence that has had an alarm."""
    query = select(alarms.c.cause, func.max(alarms.c.occurrence)).group_by(alarms.c.cause)
    return {row[0]: row[1] for row in among(connection, query, alarms.c.cause, causes)}


def set_aside_since(connection: Connection, names: Collection[str], since: datetime) -> list[Row]:
    """Return these materials' samples with a reading set aside, with by whom and why."""
    aside, labels = m.acknowledgements, m.sample_labels
    query = (
        select(m.samples.c.name.label("sample"), m.materials.c.name.label("material"))
        .add_columns(*m.changes.c["made_at", "made_by", "reason"])
        .select_from(aside.join(m.samples).join(labels).join(m.materials))
        .join(m.changes, m.changes.c.id == log.entered_in(aside))
        .where(log.in_force(aside), log.in_force(labels), m.materials.c.name.in_(names))
        .where(m.changes.c.made_at >= since)
    )
    return fetch(connection, query.distinct().order_by(m.changes.c.made_at.desc()))


def events(connection: Connection, *conditions: ColumnElement[bool]) -> list[Row]:
    """Return events in order, each with its alarm's `kind` and `subject`."""
    query = (
        select(alarm_events, alarms.c.id.label("alarm"), alarms.c.kind, alarms.c.subject)
        .join_from(alarm_events, alarms)
        .join(messages, messages.c.id == alarm_events.c.message_id)
    )
    return _with_messages(connection, query.where(*conditions).order_by(alarm_events.c.id))


def events_of(connection: Connection, first: int, last: int) -> list[Row]:
    """Return the events of the alarms in a range of numbers."""
    return events(connection, alarms.c.id.between(first, last))


def write_alarm(
    connection: Connection,
    number: int | None,
    columns: Mapping[str, Any],
    event: str | None,
    **details: Any,
) -> None:
    """Change an alarm, or open one where there is no number, and note the event if it is one."""
    if number is None:
        number = add(connection, alarms, opened_at=now(connection), **columns)
    else:
        connection.execute(alarms.update().where(alarms.c.id == number).values(**columns))
    if event:
        own = select(alarms.c.level, alarms.c.message_id).where(alarms.c.id == number)
        details = dict(connection.execute(own).mappings().one()) | details
        moment = now(connection)
        add(connection, alarm_events, alarm_id=number, event=event, happened_at=moment, **details)
