"""Undo or redo a change: leave the records that the changes which count would have made alone."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from app.digests import sha256_of
from app.errors import NotFoundError, RefusedError
from app.notices import Message
from app.services.recording.entries import LogEntry, Step
from app.services.recording.intent import require_reason
from app.services.recording.recipes import Written, nesting_fault
from app.services.recording.replay import Log, Owners
from app.services.recording.writing import Difference, commit, listed, next_change
from app.store import log, log_rows
from app.store.database import Database
from app.store.log_rows import Change
from app.store.record_kinds import LABEL, RECIPE, Kind

_NONE = 'There is no change "{which}".'
NO_CHANGE = Message("no_change", f"{_NONE} See ashcast log.", page=_NONE, api=_NONE)
WHICH_IMPORT = Message("which_import", "Imports {numbers} all read {file}. Give the number.")
NOT_UNDOABLE = Message("not_undoable", "Change {change} is of no measurement, and has no undo.")
ALREADY = Message("already_so", "Change {change} is {state} already.")
CANNOT_RETURN = Message("recipe_cannot_return", "The recipes would not fit together. {problem}")
OVERTAKEN = Message(
    "undo_overtaken", "Other changes were made meanwhile. Check again what this would do."
)

UNDOABLE = ("import", "correct", "retract", "confirm", "rename", "map", "acknowledge", "undo")


@dataclass(frozen=True)
class Reversal:
    """What undoing a change, or redoing an undone one, would do now."""

    change: Change
    redoes: bool
    difference: Difference

    @property
    def fingerprint(self) -> str:
        """Changes when what would go or come back does."""
        gone, back = self.difference.in_effect()
        seen = [
            self.redoes,
            [(kind.name, rows) for kind, rows in self.difference.ended_unread.items()],
            *([(e.kind.name, e.owner, e.facts) for e in own] for own in (gone, back)),
        ]
        return sha256_of(seen)

    def effects(
        self, connection: Connection, most: int | None = None
    ) -> list[tuple[int, list[LogEntry]]]:
        """Return how many records go, with the first of them; and the same of those that return."""
        gone, back = self.difference.in_effect()
        count = len(gone) + sum(map(len, self.difference.ended_unread.values()))
        unread = [
            LogEntry.of(kind, row, self.change)
            for kind, rows in self.difference.ended_unread.items()
            for row in log_rows.rows_of(connection, kind, [id_ for id_, _ in rows[:most]], "id")
        ]
        return [(count, [*unread, *gone][:most]), (len(back), back[:most])]

    def outcome(self, *, done: bool) -> str:
        """Return in a few words what goes and what comes back."""
        ended, written = self.difference.in_effect()
        unread = {kind: len(rows) for kind, rows in self.difference.ended_unread.items()}
        gone, back = listed(ended, unread), listed(written)
        verbs = ("went", "came back") if done else ("would go", "would come back")
        parts = [f"{what} {verb}" for what, verb in zip((gone, back), verbs, strict=True) if what]
        return "; ".join(parts) or "no record in force differs"


def find_change(connection: Connection, which: str) -> Change:
    """Return the change of this number, or the one import of a file of this name."""
    changes = log_rows.changes_by_id(connection)
    if re.fullmatch(r"\d{1,9}", which):
        found = [changes[int(which)]] if int(which) in changes else []
    else:
        found = [c for c in changes.values() if c.file_name == which and not c.follows]
        undone = log_rows.undone_changes(connection)
        found = [change for change in found if change.id not in undone] or found
    if len(found) > 1:
        raise RefusedError(WHICH_IMPORT(numbers=", ".join(str(c.id) for c in found), file=which))
    if not found:
        raise NotFoundError(NO_CHANGE(which=which))
    return found[0]


def plan_reversal(connection: Connection, which: str, redo: bool | None = None) -> Reversal:
    """Return what an undo or a redo would do; with None, whichever of them is possible.

    To undo an undo is to redo its change.
    """
    history, change = Log(connection), find_change(connection, which)
    if change.undoes:
        redo = None if redo is None else redo != (change.action == "undo")
        change = find_change(connection, str(change.undoes))
    if change.follows in history.undone:
        change = find_change(connection, str(change.follows))
    if change.action not in UNDOABLE:
        raise RefusedError(NOT_UNDOABLE(change=change.id))
    redoes = change.id in history.undone
    if redo not in (None, redoes):
        raise RefusedError(ALREADY(change=change.id, state="undone" if redoes else "in force"))
    reversal = change._replace(id=0, action="redo" if redoes else "undo", undoes=change.id)
    undone = log_rows.undone_after([*history.reversals, reversal])
    is_plain = change.action == "import" and not redoes and undone - history.undone == {change.id}
    own = _rows_of_its_own_samples(history, change.id) if is_plain else {}
    at_stake = _samples_at_stake(history, undone ^ history.undone)
    scope = Owners(at_stake - {owner for _, owner in own.get(LABEL, ())}, plant=True)
    rows = history.rows(scope)
    records = history.replayed(scope, rows, undone)
    if wrong := nesting_fault([Written.of(entry, []) for entry in records if entry.kind is RECIPE]):
        raise RefusedError(CANNOT_RETURN(problem=wrong[0]))
    difference = Difference.between(history.standing(rows), records)
    return Reversal(change, redoes, replace(difference, ended_unread=own))


def reverse(
    database: Database,
    which: str,
    author: log.Author,
    *,
    redo: bool | None = False,
    seen: str | None = None,
) -> str:
    """Undo or redo a change, and say what came of it. `seen` is the fingerprint of a preview."""
    require_reason(author)
    # A long replay keeps no writer waiting, unless the log moves on meanwhile.
    with database.reading() as connection:
        planned_at, reversal = log.position(connection), plan_reversal(connection, which, redo)
    with database.writing() as connection:
        if log.position(connection) != planned_at:
            reversal = plan_reversal(connection, which, redo)
        if seen is not None and seen != reversal.fingerprint:
            raise RefusedError(OVERTAKEN())
        step = Step(next_change(connection, "redo" if reversal.redoes else "undo"))
        number = commit(connection, step, reversal.difference, author, undoes=reversal.change.id)
    done = "Redid" if reversal.redoes else "Undid"
    return f"{done} change {reversal.change.id}: {reversal.outcome(done=True)} (change {number})."


def _rows_of_its_own_samples(history: Log, change_id: int) -> dict[Kind, list[tuple[int, str]]]:
    """Return the rows of samples that no other change has named. They go whole, with no replay."""
    connection = history.connection
    rows = log_rows.rows_written_only_by(connection, change_id)
    label_ids = [id_ for id_, _ in rows[LABEL]]
    named = {name for own in history.renamings.values() for _, *names in own for name in names}
    for _, request in log_rows.requests(connection, change_id + 1):
        named |= {owner for _, owner in request.get("cleared", ())}
        named |= {row["owner"] for own in request.get("misread", {}).values() for row in own}
        for item in request.get("offered", {}).get(LABEL.name, ()):
            if isinstance(item, dict):
                named.add(item["owner"])
            else:
                run = slice(bisect_left(label_ids, item[0]), bisect_right(label_ids, item[1]))
                named.update(owner for _, owner in rows[LABEL][run])
    own = {owner for _, owner in rows[LABEL]} - named
    return {kind: [row for row in found if row[1] in own] for kind, found in rows.items()}


def _samples_at_stake(history: Log, changes: set[int]) -> frozenset[str]:
    """Return the samples whose records can differ once these changes count, or no longer do.

    A row that a change only repeated matters where another undo has taken away its twin.
    """
    connection = history.connection
    at_stake, named = log_rows.samples_touched(connection, changes), set()
    for request in (log_rows.request_of(connection, number) for number in changes):
        at_stake |= log_rows.samples_of_picture(connection, request.get("picture"))
        at_stake |= {owner for _, owner in request.get("cleared", ())}
        for noun, *names in request.get("renamed", ()):
            at_stake |= (
                set(names) if noun == "sample" else log_rows.samples_of_materials(connection, names)
            )
        named |= {row["owner"] for rows in request.get("misread", {}).values() for row in rows}
        items = request.get("offered", {}).get(LABEL.name, ()) if history.irregular else ()
        named |= {item["owner"] for item in items if isinstance(item, dict)}
        ids = [n for item in items if isinstance(item, list) for n in range(item[0], item[1] + 1)]
        named |= {row["owner"] for row in log_rows.rows_of(connection, LABEL, ids, "id")}
    upset = log_rows.samples_touched(connection, history.irregular) if named else set()
    return history.with_other_names(at_stake | (history.with_other_names(named) & upset))
