"""Alarms, what happened to each, and how far each receiver has been told."""

from sqlalchemy import Column, Integer, Text

from app.store.schema.base import identity, refers, required, table, unique_among
from app.store.utc import UtcTime

alarms = table(
    "alarms",
    identity(),
    # Names the cause, which has one open alarm at a time.
    required("cause", index=True),
    # Rises when the cause comes about once more: a change, a run or a drift, by its id.
    required("occurrence", Integer),
    required("kind"),
    required("subject"),
    required("level"),
    refers("message_id", "messages"),
    Column("limit_id", Integer),
    required("opened_at", UtcTime),
    Column("closed_at", UtcTime),
    Column("acknowledged_at", UtcTime),
    Column("acknowledged_by", Text),
    Column("reason", Text),
    unique_among("uq_alarms_open", "cause", "closed_at IS NULL"),
    append_only=False,
)

alarm_events = table(
    "alarm_events",
    identity(),
    refers("alarm_id", "alarms", index=True),
    required("event"),
    required("happened_at", UtcTime),
    required("level"),
    refers("message_id", "messages"),
    Column("made_by", Text),
    Column("reason", Text),
)

alarm_receivers = table(
    "alarm_receivers",
    # A slow hash of its address, which is itself never stored.
    Column("digest", Text, primary_key=True),
    required("title"),
    required("added_at", UtcTime),
    # The last event that it was told of.
    required("told_up_to", Integer),
    # While one process sends, the others leave it alone.
    Column("claimed_until", UtcTime),
    Column("failing_since", UtcTime),
    Column("tried_at", UtcTime),
    append_only=False,
)
