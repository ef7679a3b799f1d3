"""Go back in a scope's history: undo a person's last choice, or take the earlier fit."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from app.errors import RefusedError
from app.readable import readable
from app.services.recording.intent import require_reason
from app.services.training.promotion import named_scope
from app.services.training.refit import refit_now
from app.services.training.selection import Choice
from app.settings import Settings
from app.store.database import Database
from app.store.live_log import pointers_of_scope
from app.store.log import Author
from app.store.sql import Record
from app.store.versions import other_revision, version_row


@dataclass(frozen=True)
class RollbackTarget:
    scope: str
    pointer_id: int
    """The row of `live_log` whose state comes back."""
    version_id: int | None
    method: str | None
    """The version or the method that is then held. With neither, contests choose."""
    description: str


def rollback_targets(
    connection: Connection, model: str, scope: str | None
) -> dict[str, RollbackTarget]:
    """Return those that exist of "choice" and "fit". The first is the default."""
    scope = named_scope(connection, model, scope)
    rows = pointers_of_scope(connection, model, scope)
    path, targets = list(_path_back(rows)), {}
    # A hold's own refits are no change of choice. New data after a release is.
    last = next((row for row in path if row.chosen or not row.held), None)
    if last and last.chosen and (before := [row for row in rows if row.id < last.id]):
        targets["choice"] = _before_choice(connection, last, before[-1])
    served = (None, rows[-1].refit_of or rows[-1].version_id)
    if earlier := next((r for r in path if (r.refit_of or r.version_id) not in served), None):
        words = f"Go back to {_named(connection, earlier)}, and hold it."
        targets["fit"] = RollbackTarget(scope, earlier.id, earlier.version_id, None, words)
    return targets


def _path_back(rows: list[Record]) -> Iterator[Record]:
    """Newest first, without the rollbacks and what they went back over."""
    last = rows[-1].id
    for row in reversed(rows):
        if row.id <= last:
            if row.restores_id:
                last = row.restores_id
            else:
                yield row


def _before_choice(connection: Connection, choice: Record, before: Record) -> RollbackTarget:
    version_id = before.version_id if before.held == "version" else None
    if version_id:
        outcome = f"{_named(connection, before)} is held again"
    elif before.held_method:
        outcome = f"the method {before.held_method} is held again"
    elif before.version_id:
        outcome = (
            f"nothing is held, as when version {before.version_id} ({before.method}) was live."
            " Data and contests since then count"
        )
    else:
        outcome = "nothing is held"
    what = {
        "version": f"promotion of version {choice.version_id}",
        "method": f"promotion of {choice.held_method}",
    }.get(choice.held, "release")
    words = f"Undo the {what} by {choice.made_by} on {readable(choice.since)}: {outcome}."
    return RollbackTarget(before.scope, before.id, version_id, before.held_method, words)


def _named(connection: Connection, pointer: Record) -> str:
    row = version_row(connection, pointer.version_id)
    refit = ", of an older revision and so refitted to the data that it saw"
    facts = f"{row.method}, fitted {readable(row.trained_at)}{refit if other_revision(row) else ''}"
    return f"version {row.id} ({facts})"


def default_target(
    database: Database, model: str, scope: str | None, *, earlier_fit: bool = False
) -> RollbackTarget:
    """Return where a rollback goes, or refuse if there is nowhere."""
    with database.reading() as connection:
        targets = rollback_targets(connection, model, scope)
    if target := (None if earlier_fit else targets.get("choice")) or targets.get("fit"):
        return target
    raise RefusedError(f"No version of {model} was live before this one.")


def roll_back(
    database: Database, model: str, target: RollbackTarget, settings: Settings, author: Author
) -> str:
    """Restore the target, with its predictions."""
    require_reason(author)
    choice = Choice(author, target.version_id, target.method, target.pointer_id)
    return refit_now(database, model, settings, {target.scope: choice})
