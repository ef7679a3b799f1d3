"""Read records from the log: as they stand, or as the changes that still count would leave them.

An undo is exact because it replays what the other changes asked for, and not what they wrote.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from app.services.recording.compare import differences
from app.services.recording.entries import LogEntry, Noun, Records, Slot, Step, Target
from app.services.recording.steps import aim, apply
from app.store import log, log_rows
from app.store.log_rows import Change, LogRow
from app.store.record_kinds import (
    KINDS,
    LABEL,
    LIMIT,
    OF_SAMPLES,
    OF_THE_PLANT,
    PICTURE,
    READINGS,
    Kind,
)
from app.store.schema.measurements import samples as sample_table

Request = Mapping[str, Any]
"""What `request_for` makes of a step."""

_MARKS = ("change_id", "entered_in", "retracted_in")
_TIMES = ("sampled_at", "valid_from", "recorded_at")


@dataclass(frozen=True)
class Owners:
    """The scope of a change: those whose records it can bear on."""

    samples: frozenset[str] = frozenset()
    plant: bool = False
    """Every recipe, picture and limit."""

    def holds(self, kind: Kind, owner: str) -> bool:
        """Return whether such a record is within the scope."""
        return owner in self.samples if kind in OF_SAMPLES else self.plant


def request_for(step: Step, offered: Mapping[str, list[Any]]) -> dict[str, Any]:
    """Return what to keep of a step. The rows that it writes show the rest.

    `offered` lists each kind's offers in order: as a row, or as the first and last ids of a run
    of stored rows that say the same.
    """
    misread = defaultdict(list)
    for entry in step.misread:
        misread[entry.kind.name].append(as_kept(entry))
    request = {
        "offered": {kind: items for kind, items in offered.items() if items},
        "replicate": step.replicate,
        "restore": sorted(step.restore),
        "misread": misread,
        "picture": step.picture,
        "cleared": [(kind.name, owner) for kind, owner in step.cleared],
        "renamed": step.renamed,
    }
    return {key: value for key, value in request.items() if value}


def as_kept(entry: LogEntry) -> dict[str, Any]:
    """Return an entry as a row of a request."""
    return {name: value for name, value in entry.columns().items() if value is not None}


class Log:
    """One transaction's view of the changes, and of the names that they altered."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.reversals = log_rows.reversals(connection)
        self.undone = log_rows.undone_after(self.reversals)
        self.renamings: dict[int, list[tuple[Noun, str, str]]] = {
            number: request["renamed"]
            for number, request in log_rows.requests(connection, action="rename")
        }

    @cached_property
    def names(self) -> Records:
        """No records, but the former names that stand for others now."""
        names = Records()
        for number, renamed in self.renamings.items():
            for noun, old, new in () if number in self.undone else renamed:
                names.note_new_name(noun, old, new)
        return names

    @cached_property
    def irregular(self) -> set[int]:
        """The changes whose rows do not tell by themselves what was withdrawn on purpose."""
        reversed_ = {change.undoes for change in self.reversals if change.undoes}
        linked = (c.id for c in self.reversals if c.undoes or c.follows in reversed_)
        moved = (n for n, renamed in self.renamings.items() if renamed[0][0] == "sample")
        return {*reversed_, *linked, *moved}

    def former_names(self, noun: Noun, name: str) -> list[str]:
        """Return the names that now stand for this one."""
        return [old for (of, old), new in self.names.new_names.items() if (of, new) == (noun, name)]

    def with_other_names(self, samples: Iterable[str]) -> frozenset[str]:
        """Return the samples, with every name that a renaming ever linked to them."""
        found = set(samples)
        pairs = [
            {o, n} for own in self.renamings.values() for noun, o, n in own if noun == "sample"
        ]
        while more := {name for pair in pairs if pair & found for name in pair} - found:
            found |= more
        return frozenset(found)

    def rows(self, scope: Owners) -> dict[Kind, list[LogRow]]:
        """Return every row that the scope ever had."""
        ids = log.known_ids(self.connection, sample_table, scope.samples).values()
        return {
            **{kind: log_rows.rows_of(self.connection, kind, ids) for kind in OF_SAMPLES},
            **{k: log_rows.rows_of(self.connection, k) for k in OF_THE_PLANT if scope.plant},
        }

    def records(self, scope: Owners) -> tuple[list[LogEntry], Records]:
        """Return the scope's stored entries in force, and its records to make a change to."""
        scope = replace(scope, samples=self.with_other_names(scope.samples))
        rows = self.rows(scope)
        changes = self._changes_in(rows)
        upset = [
            (kind, row["owner"])
            for kind, own in rows.items()
            for odd in [
                self.irregular if kind in OF_SAMPLES else {*self.irregular, *self.renamings}
            ]
            for row in own
            if row["change_id"] in odd or row["retracted_in"] in odd
        ]
        replayed = Owners(
            self.with_other_names(owner for kind, owner in upset if kind in OF_SAMPLES),
            any(kind in OF_THE_PLANT for kind, _ in upset),
        )
        records = self.replayed(replayed, rows, self.undone) if upset else Records()
        records.new_names = dict(self.names.new_names)
        stored = []
        for kind, own in rows.items():
            for row in sorted(own, key=lambda row: row["retracted_in"] or 0):
                entry = _entry(kind, row, changes)
                stored += [] if row["retracted_in"] else [entry]
                if replayed.holds(kind, entry.owner):
                    continue
                entry.lineage.add(entry)
                if row["retracted_in"]:
                    records.remember(entry, changes[row["retracted_in"]].action)
                else:
                    records.standing[entry.slot].append(entry)
        _give_ids(records, stored, replayed)
        return stored, records

    def _changes_in(self, rows: Mapping[Kind, list[LogRow]]) -> dict[int, Change]:
        marks = {row[mark] for own in rows.values() for row in own for mark in _MARKS}
        return log_rows.changes_by_id(self.connection, marks - {None})

    def standing(self, rows: Mapping[Kind, list[LogRow]]) -> list[LogEntry]:
        """Return the entries of those rows that are in force."""
        changes = self._changes_in(rows)
        return [
            _entry(kind, row, changes)
            for kind, own in rows.items()
            for row in own
            if not row["retracted_in"]
        ]

    def replayed(
        self, scope: Owners, rows: Mapping[Kind, list[LogRow]], undone: Collection[int]
    ) -> Records:
        """Return the records that the scope would have if the undone changes had not been made."""
        held = {k: [row for row in own if scope.holds(k, row["owner"])] for k, own in rows.items()}
        # A picture's curves count only while the picture does.
        held[PICTURE] = log_rows.rows_of(self.connection, PICTURE)
        steps = list(_Steps(self.connection, scope, held))
        fold = _Fold(steps, has_moved=bool(self.renamings))
        for place, step in enumerate(steps):
            if step.targets:
                # What a person pointed at is found among the records that they saw.
                earlier = [change for change in self.reversals if change.id < step.change.id]
                aim(fold.up_to(place, log_rows.undone_after(earlier)), step)
        records = fold.up_to(len(steps), set(undone))
        if not scope.plant:
            records.standing.pop((PICTURE, ""), None)
        return records


class _Fold:
    """Applies steps in order, and starts again only when those to leave out have changed."""

    def __init__(self, steps: list[Step], *, has_moved: bool) -> None:
        self._steps, self._has_moved = steps, has_moved
        self._records = Records(has_moved=has_moved)
        self._passed: set[int] = set()
        self._left_out: set[int] = set()

    def up_to(self, end: int, undone: set[int]) -> Records:
        if self._passed & undone != self._left_out:
            self._records, self._passed = Records(has_moved=self._has_moved), set()
        for step in self._steps[len(self._passed) : end]:
            self._passed.add(step.change.id)
            if step.change.id not in undone:
                apply(self._records, step)
        self._left_out = self._passed & undone
        return self._records


def _entry(kind: Kind, row: LogRow, changes: Mapping[int, Change]) -> LogEntry:
    return LogEntry.of(kind, row, changes[row["entered_in"] or row["change_id"]])


def _give_ids(records: Records, stored: list[LogEntry], scope: Owners) -> None:
    """Let replayed records be known by the rows that hold them, as messages name them."""
    ids = defaultdict(list)
    for entry in stored:
        if scope.holds(*entry.slot):
            ids[entry.content, entry.change.id].append(entry.id)
    for slot, entries in records.standing.items():
        for place, entry in enumerate(entries if scope.holds(*slot) else ()):
            if own := ids[entry.content, entry.change.id]:
                entries[place] = replace(entry, id=own.pop(0))


class _Steps:
    """The steps of the changes that bear on a scope, in order."""

    def __init__(
        self, connection: Connection, scope: Owners, rows: Mapping[Kind, list[LogRow]]
    ) -> None:
        self._scope, self._rows = scope, rows
        self._ids = {kind: [row["id"] for row in own] for kind, own in rows.items()}
        self._changes = log_rows.changes_by_id(connection)
        self._marked: dict[tuple[int, str], list[tuple[Kind, LogRow]]] = defaultdict(list)
        self._labels: dict[str, list[LogRow]] = defaultdict(list)
        for kind, own in rows.items():
            for row in own:
                for mark in ("change_id", "retracted_in", "confirmed_in"):
                    if number := row.get(mark):
                        self._marked[number, mark].append((kind, row))
        for row in rows[LABEL]:
            self._labels[row["owner"]].append(row)
        first = min((number for number, _ in self._marked), default=0)
        # A renaming from before the scope's first row still tells what a name stands for.
        self._requests = dict(log_rows.requests(connection, last=first - 1, action="rename"))
        self._requests |= log_rows.requests(connection, first)

    def __iter__(self) -> Iterator[Step]:
        requests = self._requests
        for number in sorted({*requests, *(number for number, _ in self._marked)}):
            change, request = self._changes[number], requests.get(number, {})
            if not change.undoes:
                step = self._asked(change, request)
                self._add_from_rows(step, _left_unsaid(request))
                yield step

    def _asked(self, change: Change, request: Request) -> Step:
        offered, misread = (
            [
                entry
                for name, items in request.get(key, {}).items()
                for entry in self._offers(KINDS[name], items, change)
            ]
            for key in ("offered", "misread")
        )
        return Step(
            change,
            offered,
            request.get("replicate", False),
            frozenset(request.get("restore", ())),
            misread,
            request.get("picture"),
            cleared=[(KINDS[name], owner) for name, owner in request.get("cleared", ())],
            renamed=request.get("renamed", []),
            is_from_rows=change.id not in self._requests,
        )

    def _offers(self, kind: Kind, items: list[Any], change: Change) -> Iterator[LogEntry]:
        place = 0
        for item in items:
            if isinstance(item, dict):
                if self._scope.holds(kind, item["owner"]):
                    yield LogEntry.of(kind, _decoded(item) | {"place": place}, change)
                place += 1
                continue
            (first, last), ids = item, self._ids[kind]
            for row in self._rows[kind][bisect_left(ids, first) : bisect_right(ids, last)]:
                fresh = {"id": None, "confirmed_in": None, "place": place + row["id"] - first}
                if row["change_id"] != change.id:
                    fresh["recorded_at"] = None
                yield LogEntry.of(kind, row | fresh, change)
            place += last - first + 1

    def _add_from_rows(self, step: Step, kinds: Collection[Kind]) -> None:
        """Retractions, confirmations, edits and all of format 0001 did what their rows show."""
        number = step.change.id
        added, ended, confirmed = (
            [
                (row, _entry(kind, row, self._changes))
                for kind, row in self._marked.get((number, mark), ())
                if kind in kinds
            ]
            for mark in ("change_id", "retracted_in", "confirmed_in")
        )
        replaced: dict[Slot, list[LogEntry]] = defaultdict(list)
        for _, entry in ended:
            replaced[entry.slot].append(entry)
        for row, entry in sorted(added, key=lambda pair: not pair[0]["entered_in"]):
            if (entry.confirmed_in or 0) > number:
                entry = replace(entry, confirmed_in=None)
            if entry.kind in OF_SAMPLES and (old := _nearest(entry, replaced[entry.slot])):
                replaced[entry.slot].remove(old)
                # A reading that was only written again follows from the rest of the step.
                is_copy = row["entered_in"] and entry.kind is not LABEL
                step.edited += [] if is_copy else [(Target(old), entry)]
            else:
                step.added.append(entry)
            if entry.kind in READINGS and (
                step.change.action == "import" or step.added[-1:] == [entry]
            ):
                step.added += self._label_at(number, entry.owner)
        step.ended = [Target(entry) for entries in replaced.values() for entry in entries]
        step.confirmed = [Target(entry) for row, entry in confirmed if row["change_id"] < number]

    def _label_at(self, number: int, sample: str) -> list[LogEntry]:
        """Format 0001 did not keep which later files named a sample's details again."""
        rows = (row for row in self._labels[sample] if row["change_id"] <= number)
        return [_entry(LABEL, row, self._changes) for row in rows][-1:]


def _left_unsaid(request: Request) -> Collection[Kind]:
    """Return the kinds of record for which a change's rows tell what it did."""
    if "renamed" in request:
        return [PICTURE]
    return [PICTURE, LIMIT] if "offered" in request else KINDS.values()


def _nearest(entry: LogEntry, candidates: Sequence[LogEntry]) -> LogEntry | None:
    return min(candidates, key=lambda old: len(differences(old.facts, entry.facts)), default=None)


def _decoded(row: dict[str, Any]) -> dict[str, Any]:
    times = {name: datetime.fromisoformat(row[name]) for name in _TIMES if name in row}
    shares = {"shares": tuple(map(tuple, row["shares"]))} if "shares" in row else {}
    return row | times | shares
