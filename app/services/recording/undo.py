"""Undo or redo a change: leave the records that the changes which count would have made alone."""

import hashlib
import re
from dataclasses import dataclass

from sqlalchemy import Connection

from app.errors import NotFoundError, RefusedError
from app.notices import Message
from app.services.recording.entries import Step
from app.services.recording.intent import require_reason
from app.services.recording.recipes import Written, nesting_fault
from app.services.recording.replay import Log, Owners
from app.services.recording.writing import Difference, commit, listed, next_change
from app.store import log, log_rows
from app.store.database import Database
from app.store.log_rows import Change
from app.store.record_kinds import LABEL, RECIPE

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
            *([(e.kind.name, e.owner, e.facts) for e in own] for own in (gone, back)),
        ]
        return hashlib.sha256(repr(seen).encode()).hexdigest()

    def outcome(self, *, done: bool) -> str:
        """Return in a few words what goes and what comes back."""
        gone, back = map(listed, self.difference.in_effect())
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
    scope = Owners(_samples_at_stake(history, undone ^ history.undone), plant=True)
    rows = history.rows(scope)
    records = history.replayed(scope, rows, undone)
    if wrong := nesting_fault([Written.of(entry, []) for entry in records if entry.kind is RECIPE]):
        raise RefusedError(CANNOT_RETURN(problem=wrong[0]))
    return Reversal(change, redoes, Difference.between(history.standing(rows), records))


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
        if seen not in (None, reversal.fingerprint):
            raise RefusedError(OVERTAKEN())
        step = Step(next_change(connection, "redo" if reversal.redoes else "undo"))
        number = commit(connection, step, reversal.difference, author, undoes=reversal.change.id)
    done = "Redid" if reversal.redoes else "Undid"
    return f"{done} change {reversal.change.id}: {reversal.outcome(done=True)} (change {number})."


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
