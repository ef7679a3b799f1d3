"""Tell each receiver, in one message, of all that has happened since it was last told."""

from collections import Counter
from datetime import timedelta

from sqlalchemy import Connection

from app.notices import Message, Notice
from app.readable import counted, readable
from app.services.alarms.causes import awaits_refit
from app.services.alarms.receivers import LONGEST_SENDING_S, Receiver
from app.store import alarm_receivers as stored
from app.store.database import Database, now
from app.store.in_force import has_simulated_data
from app.store.prediction_queries import Row, stale_models, worst_verdicts
from app.store.sql import Record

# One delivery is refitted by one model after another. Its message waits so long for the last.
_LONGEST_WAIT = timedelta(seconds=30)
_CLAIM = timedelta(seconds=LONGEST_SENDING_S + 15)
# A receiver that nobody has tried for so long has been taken off the list.
_GIVEN_UP = timedelta(hours=25)
_MOST_LINES, _MOST_NAMED = 40, 3
_RAISING = ("opened", "worsened", "raised again")

UNDELIVERED = Message(
    "undelivered", "Since {since}, messages to {receiver} have failed. They are kept and retried."
)


def send_news(database: Database, receiver: Receiver) -> bool | None:
    """Return whether a message went through; None if there was none to send.

    None is sent while a refit that is due may add to it.
    """
    with database.reading() as connection:
        known = stored.find_receiver(connection, receiver.digest)
        if known and not _news(connection, known):
            return None
    title = receiver.title
    with database.writing() as connection:
        stored.add_receiver(connection, receiver.digest, title)
        known = stored.find_receiver(connection, receiver.digest)
        if not known or not (events := _news(connection, known)):
            return None
        moment, is_simulated = now(connection), has_simulated_data(connection)
        claim = {"claimed_until": moment + _CLAIM, "tried_at": moment, "title": title}
        stored.update_receiver(connection, receiver.digest, **claim)
    body = _body(events) + "\n\nThis database holds simulated measurements." * is_simulated
    sent = receiver.send(_title(events), body, _tone(events))
    outcome = {"told_up_to": events[-1]["id"]} if sent else {}
    outcome["failing_since"] = None if sent else known.failing_since or moment
    with database.writing() as connection:
        stored.update_receiver(connection, receiver.digest, claimed_until=None, **outcome)
    return sent


def delivery_notices(connection: Connection) -> list[Notice]:
    """Return a warning for each receiver that is not getting its messages."""
    return [
        UNDELIVERED(since=readable(row.failing_since), receiver=row.title)
        for row in stored.failing_receivers(connection, now(connection) - _GIVEN_UP)
    ]


def _news(connection: Connection, receiver: Record) -> list[Row]:
    moment = now(connection)
    if receiver.claimed_until and moment < receiver.claimed_until <= moment + _CLAIM:
        return []
    events = stored.untold_events(connection, receiver)
    may_wait = events and abs(moment - events[0]["happened_at"]) < _LONGEST_WAIT
    return [] if may_wait and _is_refit_under_way(connection) else events


def _is_refit_under_way(connection: Connection) -> bool:
    """A job that fails or has stopped is not waited for."""
    stalled = stale_models(connection)
    verdicts = worst_verdicts(connection)
    return any(model not in stalled for model in awaits_refit(connection, verdicts).values())


def _urgency(event: Row) -> tuple[bool, str]:
    return event["event"] not in _RAISING, event["level"]


def _title(events: list[Row]) -> str:
    events = sorted(events, key=_urgency)
    counts = Counter(event for event, _ in dict.fromkeys((e["event"], e["alarm"]) for e in events))
    what = ", ".join(f"{counted(n, 'alarm')} {event}" for event, n in counts.items())
    names = list(dict.fromkeys(event["subject"] for event in events))
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return " ".join(f"ashcast: {what}: {', '.join(names[:_MOST_NAMED])}{more}".split())


def _body(events: list[Row]) -> str:
    """The worst alarms come first, each with its events in order."""
    places = dict.fromkeys(event["alarm"] for event in sorted(events, key=_urgency))
    place = {number: place for place, number in enumerate(places)}
    lines = [_line(event) for event in sorted(events, key=lambda event: place[event["alarm"]])]
    more = [f"And {len(lines) - _MOST_LINES:,} more."] if lines[_MOST_LINES:] else []
    return "\n\n".join([*lines[:_MOST_LINES], *more, "See the Alarms page, or ashcast alarms."])


def _line(event: Row) -> str:
    head = f"Alarm {event['alarm']} {event['event']}, {readable(event['happened_at'])}"
    if event["made_by"]:
        head += f', by {event["made_by"]} ("{event["reason"]}")'
    was = "It was: " * (event["event"] == "closed")
    return " ".join(f"{head}. {event['subject']}: {was}{event['message']}".split())


def _tone(events: list[Row]) -> str:
    """Apprise's word, which sets a message's colour."""
    is_calm, level = min(map(_urgency, events))
    return "info" if is_calm else "failure" if level == "problem" else "warning"
