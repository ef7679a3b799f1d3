"""How long each limit had each verdict."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise

from sqlalchemy import Connection

from app.services.limits.limit import Limit
from app.services.limits.subject import FEED_CARRIER
from app.store import served_history
from app.store.sql import Record
from app.store.view_sql import STALE_AFTER_MIN
from app.vocabulary import MODELS, STATUSES

UNKNOWN = "unknown"
"""Nothing had been predicted, or the verdict was `within` but stale."""

_Spans = list[tuple[datetime, datetime]]


@dataclass
class LimitRecord:
    material: str
    limit: Limit
    spans: list[tuple[datetime, datetime, str]] = field(default_factory=list)
    """From when, until when, and the verdict."""

    def time(self, *statuses: str) -> timedelta:
        """Return how long it had one of these verdicts or, with none named, was in force."""
        own = (b - a for a, b, status in self.spans if status in statuses or not statuses)
        return sum(own, timedelta())

    def share_pct(self, status: str) -> float:
        """Return the part of its time in force that it had a verdict."""
        return 100 * (self.time(status) / self.time())


def time_within_limits(connection: Connection, start: datetime, end: datetime) -> list[LimitRecord]:
    """Return the record of each limit that was in force, under its material's last name."""
    limits = served_history.limits_during(connection, start, end)
    served: dict[tuple[str, str], dict[datetime, list[Record]]] = defaultdict(dict)
    for row in served_history.verdicts_during(connection, {x.name for x in limits}, start, end):
        served[row.name, row.model].setdefault(row.predicted_at, []).append(row)
    stale = {model: _stale_spans(connection, model, end) for model in MODELS}
    records: dict[tuple[int, Limit], LimitRecord] = {}
    for row in limits:
        limit = Limit(row.quantity, row.temperature_c, row.relation, row.bound)
        record = records.setdefault((row.origin, limit), LimitRecord(row.name, limit))
        record.material, model = row.name, limit.subject.model or FEED_CARRIER
        told = {at: _worst(own, limit) for at, own in served[row.name, model].items()}
        since, until = max(row.since, start), min(row.until or end, end)
        record.spans += _spans(told, stale[model], since, until)
    found = (record for record in records.values() if record.spans)
    return sorted(found, key=lambda record: record.material.casefold())


def _worst(rows: list[Record], limit: Limit) -> str:
    own = (
        r.status for r in rows if Limit(r.quantity, r.temperature_c, r.relation, r.bound) == limit
    )
    return max(own, key=STATUSES.index, default=UNKNOWN)


def _spans(
    told: dict[datetime, str], stale: _Spans, since: datetime, until: datetime
) -> list[tuple[datetime, datetime, str]]:
    times, edges = sorted(told), [edge for span in stale for edge in span]
    cuts = sorted({since, until, *(at for at in (*times, *edges) if since < at < until)})
    spans: list[tuple[datetime, datetime, str]] = []
    for first, last in pairwise(cuts if since < until else ()):
        place = bisect_right(times, first)
        status = told[times[place - 1]] if place else UNKNOWN
        if status == "within" and bisect_right(edges, first) % 2:
            status = UNKNOWN
        if spans and spans[-1][2] == status:
            first = spans.pop()[0]
        spans.append((first, last, status))
    return spans


def _stale_spans(connection: Connection, model: str, end: datetime) -> _Spans:
    """Return, in order and apart, the times when data had waited too long for a refit."""
    refits = served_history.refits_of(connection, model)
    positions = [refit.log_position for refit in refits]
    spans: _Spans = []
    for change in served_history.changes_for(connection, model, end):
        taken = bisect_left(positions, change.id)
        first = change.made_at + timedelta(minutes=STALE_AFTER_MIN)
        last = refits[taken].finished_at if taken < len(refits) else end
        if first < last:
            first = spans.pop()[0] if spans and first <= spans[-1][1] else first
            spans.append((first, last))
    return spans
