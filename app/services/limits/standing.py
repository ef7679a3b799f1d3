"""The limits that the plant keeps on its materials."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from app.services.limits.limit import Limit, check_compatible
from app.services.limits.subject import FEED_CARRIER
from app.store import log
from app.store.database import Database
from app.store.limits import limit_rows
from app.store.lookup import material_id
from app.store.record_kinds import ASH, LIMIT
from app.store.sql import add
from app.vocabulary import AGE, MODELS


def limits_in_force(connection: Connection) -> dict[str, dict[int, Limit]]:
    """Return the limits by material, then by the limit's id."""
    limits: dict[str, dict[int, Limit]] = defaultdict(dict)
    for row in limit_rows(connection):
        limits[row.name][row.id] = Limit(row.quantity, row.temperature_c, row.relation, row.bound)
    return dict(limits)


def set_limits(
    database: Database,
    material: str,
    limits: Sequence[Limit],
    author: log.Author,
    *,
    clear: bool = False,
) -> list[str]:
    """Set limits in a transaction of their own, as `record_limits` does."""
    with database.writing() as connection:
        return record_limits(connection, material, limits, author, clear=clear)


def record_limits(
    connection: Connection,
    material: str,
    limits: Sequence[Limit],
    author: log.Author,
    *,
    clear: bool = False,
    change_id: int | None = None,
) -> list[str]:
    """Record limits, and return the models whose verdicts that changes.

    A new limit replaces the one on the same side of the same quantity. With `clear`, the
    material's others are dropped. With a `change_id` they are part of that change, and of its undo.
    """
    wanted = {limit.side: limit for limit in limits}
    owner = material_id(connection, material)
    standing = limits_in_force(connection).get(material, {})
    replaced = [
        id_
        for id_, old in standing.items()
        if old not in wanted.values() and (clear or old.side in wanted)
    ]
    new = [limit for limit in wanted.values() if limit not in standing.values()]
    if not new and not replaced:
        return []
    if new:
        check_compatible([*new, *(old for id_, old in standing.items() if id_ not in replaced)])
    what = f"{material}: {', '.join(map(str, new)) or 'limit removed'}"
    author = replace(author, reason=author.reason or what)
    change_id = change_id or log.open_change(connection, "limit", author)
    log.mark(connection, LIMIT, replaced, "retracted_in", change_id)
    for limit in new:
        add(connection, LIMIT.table, change_id=change_id, material_id=owner, **vars(limit))
    changed = {
        model for limit in [*new, *map(standing.get, replaced)] if limit for model in _judges(limit)
    }
    log.note_effects(connection, change_id, [LIMIT], changed)
    return [model for model in MODELS if model in changed]


def _judges(limit: Limit) -> Sequence[str]:
    if limit.quantity == AGE:
        return ASH.models
    return [limit.subject.model or FEED_CARRIER]
