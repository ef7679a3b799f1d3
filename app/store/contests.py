"""The results of contests."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from app.learning.contest import Contest
from app.learning.revisions import fingerprint
from app.store.database import now
from app.store.schema.versions import contest_entries, contests
from app.store.sql import Record, add, among
from app.store.versions import newest_by_scope


@dataclass(frozen=True)
class LastContest:
    contest: Record
    scored: dict[str, Record]
    """The entries of the methods that finished."""


def last_contests(connection: Connection, model: str) -> dict[str, LastContest]:
    """Return each scope's last contest, unless it was between other revisions or priors."""
    newest = newest_by_scope(connection, contests, model).values()
    last = {c.id: LastContest(c, {}) for c in newest if c.fingerprint == fingerprint(model)}
    finished = contest_entries.select().where(contest_entries.c.outcome == "scored")
    for entry in among(connection, finished, contest_entries.c.contest_id, last):
        last[entry.contest_id].scored[entry.method] = entry
    return {each.contest.scope: each for each in last.values()}


def record_contest(connection: Connection, model: str, contest: Contest, **facts: Any) -> None:
    """Insert a contest with its entries. `facts` are the other columns of `contests`."""
    contest_id = add(
        connection,
        contests,
        model=model,
        fingerprint=fingerprint(model),
        held_at=now(connection),
        winner=contest.winner,
        **facts,
    )
    entries = [
        {
            "contest_id": contest_id,
            "method": entry.method,
            "outcome": entry.outcome,
            "score": entry.score if entry.outcome == "scored" else None,
            "interval_scale": entry.interval_scale if entry.outcome == "scored" else None,
            "fold_scores": [float(f"{score:.4g}") for score in entry.fold_scores],
            "seconds": entry.seconds,
            "remark": entry.remark or None,
        }
        for entry in contest.entries
    ]
    connection.execute(contest_entries.insert(), entries)
