"""How far each receiver of alarms has been told, and who is telling it now."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from app.store.alarms import events
from app.store.database import now
from app.store.prediction_queries import Row
from app.store.schema.alarms import alarm_events, alarm_receivers, alarms
from app.store.sql import Record


def find_receiver(connection: Connection, digest: str) -> Record | None:
    """Return the receiver whose address has this hash."""
    return connection.execute(select(alarm_receivers).filter_by(digest=digest)).first()


def add_receiver(connection: Connection, digest: str, title: str) -> None:
    """Note a receiver, unless it is known."""
    if not find_receiver(connection, digest):
        new = {"digest": digest, "title": title, "added_at": now(connection), "told_up_to": 0}
        connection.execute(alarm_receivers.insert(), new)


def update_receiver(connection: Connection, digest: str, **columns: Any) -> None:
    """Set some of a receiver's columns."""
    connection.execute(alarm_receivers.update().filter_by(digest=digest).values(**columns))


def untold_events(connection: Connection, receiver: Record) -> list[Row]:
    """Return what a receiver has yet to hear. Alarms that closed before it came are left out."""
    concerns = alarms.c.closed_at.is_(None) | (alarms.c.closed_at >= receiver.added_at)
    return events(connection, alarm_events.c.id > receiver.told_up_to, concerns)


def failing_receivers(connection: Connection, tried_since: datetime) -> list[Record]:
    """Return the receivers that did not take their last message."""
    columns = alarm_receivers.c
    failing = columns.failing_since.is_not(None) & (columns.tried_at > tried_since)
    return list(connection.execute(select(alarm_receivers).where(failing).order_by(columns.title)))
