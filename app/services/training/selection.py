"""Decide which version is live next in a scope: a person's hold, else the contest's winner."""

from dataclasses import dataclass, replace

from app.errors import RefusedError
from app.services.training.replay import evaluable
from app.services.training.scopes import Scope
from app.services.training.version_reuse import StoredVersions
from app.store.live_log import Move
from app.store.log import Author
from app.store.sql import Record
from app.store.versions import Version, is_current, other_revision

_SERVICE = "ashcast"


@dataclass(frozen=True)
class Choice:
    """A person's choice for one scope. With neither version nor method, it releases the hold."""

    author: Author
    version_id: int | None = None
    method: str | None = None
    restores_id: int | None = None
    """For a rollback, the row of `live_log` that it goes back to."""


def chosen_move(
    name: str, scope: Scope | None, stored: StoredVersions, choice: Choice, seed: int
) -> Move:
    """Return the move that a person asks for. `scope` is None where no data is left."""
    if choice.version_id:
        move = Move(name, evaluable(stored.database, choice.version_id), choice.author, "version")
    else:
        need = _need(scope, choice.method) if choice.method else None
        if need and not choice.restores_id:
            raise RefusedError(f"{choice.method} cannot be fitted. {need}")
        move = _fitted_move(name, scope, stored, choice.method, seed)
    return replace(move, author=choice.author, chosen=True, restores_id=choice.restores_id)


def next_move(name: str, scope: Scope | None, stored: StoredVersions, seed: int) -> Move:
    """Return the move that keeps a scope up to date. A hold lasts until a person ends it."""
    pointer, before = stored.pointers.get(name), stored.live.get(name)
    if not (pointer and pointer.held == "version" and before):
        return _fitted_move(name, scope, stored, pointer.held_method if pointer else None, seed)
    carried = f"upgrade: the held version {before.id}"
    try:
        version = evaluable(stored.database, before.id)
    except RefusedError as error:
        move = _fitted_move(name, scope, stored, before.method, seed)
        reason = f"{carried} cannot be refitted, so its method is held instead. {error}"
        return replace(move, author=Author(_SERVICE, reason))
    reason = f"{carried}, refitted to the data that it saw"
    return Move(name, version, Author(_SERVICE, reason), "version")


def _fitted_move(
    name: str, scope: Scope | None, stored: StoredVersions, held: str | None, seed: int
) -> Move:
    """On the present data. While a held method cannot be fitted, the usual one stands in."""
    need = _need(scope, held) if held else None
    version = None
    if scope:
        candidates = (None if need else held, stored.winner(scope), scope.default_method)
        if method := next(filter(None, candidates), None):
            version = stored.up_to_date(scope, method, seed)
    if need:
        reason = f"the held method {held} waits, as it cannot be fitted. {need}"
    else:
        reason = _reason(version, stored.live.get(name), held, name in stored.contests)
    return Move(name, version, Author(_SERVICE, reason), "method" if held else None, held)


def _need(scope: Scope | None, method: str) -> str | None:
    return scope.needs(method) if scope else "There is no data for it any more."


def _reason(
    version: Version | None, before: Record | None, held: str | None, contested: bool
) -> str:
    if version is None:
        return "too little data"
    if before and not is_current(before):
        cause = "upgrade" if other_revision(before) else "new prior"
    elif before and before.data_digest != version.data_digest:
        cause = "new data"
    elif before and before.seed != version.seed:
        cause = "new seed"
    else:
        cause = "contest" if contested else "new data" if held else "first fit"
    return f"{cause} for the held method" if held else cause


def is_news(move: Move, pointer: Record | None) -> bool:
    """Return whether a move says anything that the pointer in force does not."""
    if move.chosen or (move.version and move.version.id is None):
        return True
    stands = (pointer.version_id, pointer.held, pointer.held_method) if pointer else (None,) * 3
    return stands != (move.version and move.version.id, move.held, move.held_method)
