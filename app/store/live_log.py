"""The append-only pointer that says which version is live in each scope, and why."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, func, select

from app.store.database import now
from app.store.log import Author
from app.store.schema.predictions import batches
from app.store.schema.versions import live_log, model_versions
from app.store.sql import Record, add, last_id
from app.store.versions import Version, is_current, live_rows, newest_by_scope, other_revision

_WITH_VERSION = select(live_log, *model_versions.c["method", "refit_of"]).outerjoin(model_versions)


@dataclass(frozen=True)
class Move:
    """A scope's next pointer. Its fields are those of `live_log`."""

    scope: str
    version: Version | None
    author: Author
    held: Literal["version", "method"] | None = None
    held_method: str | None = None
    chosen: bool = False
    restores_id: int | None = None

    @property
    def is_standing_in(self) -> bool:
        """Whether the held method cannot be fitted, so that another serves, or none."""
        return self.held_method not in (None, self.version and self.version.fitted.method)


def pointers(connection: Connection, model: str) -> dict[str, Record]:
    """Return the row in force for each of a model's scopes."""
    return newest_by_scope(connection, live_log, model)


def is_outdated(connection: Connection, model: str) -> bool:
    """Return whether an upgrade or a new prior has left live versions to be refitted."""
    in_force = pointers(connection, model)
    return any(
        other_revision(row) if in_force[scope].held == "version" else not is_current(row)
        for scope, row in live_rows(connection, model).items()
    )


def holds(connection: Connection, model: str) -> list[Record]:
    """Return the pointers in force that hold something, each with its version's `method`."""
    newest = select(func.max(live_log.c.id)).filter_by(model=model).group_by(live_log.c.scope)
    query = _WITH_VERSION.where(live_log.c.id.in_(newest), live_log.c.held.is_not(None))
    return list(connection.execute(query.order_by(live_log.c.scope)))


def pointers_of_scope(connection: Connection, model: str, scope: str) -> list[Record]:
    """Return all of a scope's rows, oldest first, each with some facts of its version."""
    query = _WITH_VERSION.where(live_log.c.model == model, live_log.c.scope == scope)
    return list(connection.execute(query.order_by(live_log.c.id)))


def move_pointer(connection: Connection, model: str, move: Move) -> None:
    """Append a pointer, storing its version if that is new."""
    add(
        connection,
        live_log,
        model=model,
        version_id=move.version and move.version.store(connection),
        since=now(connection),
        made_by=move.author.name,
        reason=move.author.reason,
        **{n: getattr(move, n) for n in ("scope", "held", "held_method", "chosen", "restores_id")},
    )


def generation(connection: Connection, model: str) -> tuple[int, int]:
    """Return a value that changes whenever anyone publishes for the model."""
    return (
        last_id(connection, live_log, live_log.c.model == model),
        last_id(connection, batches, batches.c.model == model),
    )
