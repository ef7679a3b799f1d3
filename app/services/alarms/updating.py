"""Open, change and close alarms, so that they match their causes."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from app.services.alarms.causes import PAST_EVENTS, Cause, find_causes
from app.store import alarms
from app.store.database import Database, now
from app.store.messages import message_ids
from app.store.prediction_queries import Row

_UNANSWERED = dict.fromkeys(("acknowledged_at", "acknowledged_by", "reason"))


class _Update(NamedTuple):
    alarm: Row | None
    cause: Cause | None
    event: str | None
    """None where only the wording or the numbers have moved, of which nobody is told."""


def update_alarms(database: Database) -> list[str]:
    """Bring the alarms up to date, and return a line for each that opened, changed or closed.

    Any number of processes may do so at once. Only one that finds a difference takes the lock.
    """
    with database.reading() as connection:
        if not any(_updates(connection)):
            return []
    with database.writing() as connection:
        updates = list(_updates(connection))
        ids = message_ids(connection, {each.cause.notices for each in updates if each.cause})
        lines = []
        for alarm, cause, event in updates:
            if cause:
                columns = _columns(cause) | {"message_id": ids[cause.notices]}
                columns["occurrence"] = max(cause.occurrence, alarm["occurrence"] if alarm else 0)
                columns |= _UNANSWERED if event in ("worsened", "raised again") else {}
            else:
                columns = {"closed_at": now(connection)}
            alarms.write_alarm(connection, alarm["alarm"] if alarm else None, columns, event)
            named = (alarm or {}) | columns
            lines += [f"{event} for {named['subject']} ({named['kind']})"] if event else []
    return lines


def _columns(cause: Cause) -> Row:
    shown = {name: getattr(cause, name) for name in ("kind", "subject", "level", "limit_id")}
    return shown | {"cause": cause.key}


def _updates(connection: Connection) -> Iterator[_Update]:
    causes = find_causes(connection)
    opened = {alarm["cause"]: alarm for alarm in reversed(alarms.open_alarms(connection))}
    past = [key for key, cause in causes.items() if cause.kind in PAST_EVENTS]
    answered = alarms.last_occurrences(connection, past)
    for key, cause in causes.items():
        alarm = opened.pop(key, None)
        if cause.is_undecided:
            continue
        if alarm is None:
            if cause.occurrence > answered.get(key, -1):
                yield _Update(None, cause, "opened")
        elif cause.level != alarm["level"]:
            yield _Update(alarm, cause, "worsened" if cause.level == "problem" else "eased")
        elif cause.occurrence > alarm["occurrence"]:
            is_news = alarm["acknowledged_at"] or cause.kind in PAST_EVENTS
            yield _Update(alarm, cause, "raised again" if is_news else None)
        elif alarm | _columns(cause) | {"message": str(cause.notices)} != alarm:
            yield _Update(alarm, cause, None)
    yield from (_Update(alarm, None, "closed") for alarm in opened.values())
