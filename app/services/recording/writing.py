"""Write the difference between the records that are stored and those that a change leaves."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from app.readable import counted
from app.services.recording.accuracy_pairs import pair_with_predictions
from app.services.recording.entries import LogEntry, Outcome, Records, Step
from app.services.recording.replay import Log, Owners, request_for
from app.services.recording.steps import aim, apply
from app.store import log, log_rows, lookup
from app.store.database import now
from app.store.log_rows import Change
from app.store.record_kinds import KINDS, LABEL, PICTURE, Kind


@dataclass(frozen=True)
class Difference:
    """The rows to withdraw, to write and to confirm."""

    ended: list[LogEntry]
    written: list[LogEntry]
    confirmed: list[LogEntry]
    ended_unread: Mapping[Kind, list[tuple[int, str]]] = field(default_factory=dict)
    """The ids and owners of more rows to withdraw, whose contents do not matter."""

    @classmethod
    def between(cls, stored: Iterable[LogEntry], records: Records) -> "Difference":
        """Return what makes the stored entries into these records."""
        old = {(entry.kind, entry.id): entry for entry in stored}
        pairs = [(old.pop((e.kind, e.id)), e) for e in records if (e.kind, e.id) in old]
        kept = {entry for _, entry in pairs}
        alike = defaultdict(list)
        for entry in old.values():
            alike[_as_stored(entry)].append(entry)
        written = []
        for entry in (entry for entry in records if entry not in kept):
            twins = alike[_as_stored(entry)] if old else []
            # A confirmation can be added to a row, but never taken off it.
            fitting = [twin for twin in twins if entry.confirmed_in or not twin.confirmed_in]
            if fitting:
                twin = max(fitting, key=lambda twin: bool(twin.confirmed_in))
                twins.remove(twin)
                pairs.append((twin, entry))
            else:
                written.append(entry)
        confirmed = [row for row, entry in pairs if entry.confirmed_in and not row.confirmed_in]
        return cls([entry for twins in alike.values() for entry in twins], written, confirmed)

    def in_effect(self) -> tuple[list[LogEntry], list[LogEntry]]:
        """Return what goes and what comes, without rows that only pass to another change."""
        return _without(self.ended, self.written), _without(self.written, self.ended)

    @property
    def subjects(self) -> list[str]:
        """The samples and blends that it concerns."""
        entries = (*self.written, *self.ended, *self.confirmed)
        unread = (owner for rows in self.ended_unread.values() for _, owner in rows)
        return list(dict.fromkeys([*unread, *(e.owner for e in entries if e.kind is not PICTURE)]))

    def write(
        self,
        connection: Connection,
        change_id: int,
        curves: Mapping[str, Mapping[str, Any]] | None = None,
        also: Iterable[Kind] = (),
    ) -> None:
        """Store it, and make the jobs due. `also` names kinds that the caller has added to."""
        changed = set(also)
        for kind in KINDS.values():
            ended, written, confirmed = (
                [entry for entry in entries if entry.kind is kind]
                for entries in (self.ended, self.written, self.confirmed)
            )
            unread = [id_ for id_, _ in self.ended_unread.get(kind, ())]
            for column, entries, more in (
                ("retracted_in", ended, unread),
                ("confirmed_in", confirmed, []),
            ):
                ids = [*more, *(entry.id for entry in entries if entry.id)]
                log.mark(connection, kind, ids, column, change_id)
            written.sort(key=lambda entry: (entry.change.id, entry.sheet, entry.row or 0))
            if rows := [_row(entry, change_id) for entry in written]:
                log_rows.add_rows(connection, kind, rows, change_id, curves or {})
            # A new sample's label changes no model until it has a reading.
            if ended or unread or confirmed or (written and kind is not LABEL):
                changed.add(kind)
        log.note_effects(connection, change_id, changed)
        pair_with_predictions(connection, change_id, changed)


def _as_stored(entry: LogEntry) -> tuple[Any, ...]:
    return entry.content, entry.change.id, entry.carried.get("place")


def _without(entries: list[LogEntry], others: list[LogEntry]) -> list[LogEntry]:
    if not (entries and others):
        return entries
    twins = Counter((other.content, other.is_suspect) for other in others)
    left = []
    for entry in entries:
        twins[key := (entry.content, entry.is_suspect)] -= 1
        left += [entry] if twins[key] < 0 else []
    return left


def _row(entry: LogEntry, change_id: int) -> dict[str, Any]:
    entered_in = None if entry.change.id == change_id else entry.change.id
    return entry.columns() | {"entered_in": entered_in, "confirmed_in": entry.confirmed_in}


def listed(entries: Iterable[LogEntry], more: Mapping[Kind, int] | None = None) -> str:
    """Return how many there are of each kind, in words."""
    counts = Counter(entry.kind for entry in entries) + Counter(more)
    return ", ".join(counted(counts[k], k.noun, k.plural) for k in KINDS.values() if counts[k])


def next_change(connection: Connection, action: str, file_name: str | None = None) -> Change:
    """Return the change that a writer is about to open."""
    return Change(log.position(connection) + 1, action, file_name, now(connection))


def attempt(history: Log, step: Step, scope: Owners) -> tuple[Difference, Outcome, Records]:
    """Return what a step would do to the records in force, and write nothing."""
    stored, records = history.records(scope)
    aim(records, step)
    outcome = apply(records, step)
    return Difference.between(stored, records), outcome, records


def commit(
    connection: Connection, step: Step, difference: Difference, author: log.Author, **origin: Any
) -> int:
    """Store a step that offers nothing, and return the number of its change."""
    change_id = log.open_change(
        connection, step.change.action, author, file_name=step.change.file_name,
        subjects=log_rows.subjects(difference.subjects), **origin,
    )  # fmt: skip
    log_rows.keep_request(connection, change_id, request_for(step, {}))
    difference.write(connection, change_id)
    if step.renamed or origin.get("undoes"):
        names = Log(connection).names.new_names
        lookup.keep_new_names(
            connection, {o: n for (of, o), n in names.items() if of == "material"}
        )
    return change_id
