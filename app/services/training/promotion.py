"""A person changes the live version. The choice holds against contests until it is released."""

from sqlalchemy import Connection, func, select

from app.errors import RefusedError
from app.readable import suggestion
from app.services.models.registry import binding_of
from app.services.recording.intent import require_reason
from app.services.reports.versions import version_row
from app.services.training.refit import Choice, refit_now
from app.settings import Settings
from app.store.database import Database
from app.store.log import Author
from app.store.schema.versions import live_log
from app.store.versions import newest_by_scope

_MOST_SCOPES_NAMED = 10


def promote(database: Database, number: int, settings: Settings, author: Author) -> str:
    """This very version, which then learns from no new data."""
    require_reason(author)
    with database.reading() as connection:
        version = version_row(connection, number)
    choice = {version["scope"]: Choice(author, version_id=number)}
    return refit_now(database, version["model"], settings, choice)


def promote_method(
    database: Database,
    model: str,
    scope: str | None,
    method: str,
    settings: Settings,
    author: Author,
) -> str:
    """The method is fitted now, and refitted as data arrives."""
    require_reason(author)
    binding_of(model).model.method(method)
    with database.reading() as connection:
        scope = "" if model in ("melting", "viscosity") else _scope(connection, model, scope)
    return refit_now(database, model, settings, {scope: Choice(author, method=method)})


def roll_back(
    database: Database, model: str, scope: str | None, settings: Settings, author: Author
) -> str:
    """To the version that was live before this one first was, so each step goes further back."""
    with database.reading() as connection:
        scope = _scope(connection, model, scope)
        current = newest_by_scope(connection, live_log, model)[scope].version_id
        first = select(func.min(live_log.c.id)).filter_by(version_id=current).scalar_subquery()
        earlier = select(live_log.c.version_id).filter_by(model=model, scope=scope)
        earlier = earlier.where(live_log.c.id < first, live_log.c.version_id.is_not(None))
        previous = connection.scalar(earlier.order_by(live_log.c.id.desc()).limit(1))
    if previous is None:
        raise RefusedError(f"No version of {model} was live before version {current}.")
    return promote(database, previous, settings, author)


def release(
    database: Database, model: str, scope: str | None, settings: Settings, author: Author
) -> str:
    """The last contest's winner goes live again. With no scope, wherever there is a hold."""
    binding_of(model)
    with database.reading() as connection:
        pointers = newest_by_scope(connection, live_log, model)
    held = [name for name, pointer in pointers.items() if pointer.held and scope in (None, name)]
    if not held:
        raise RefusedError(f"Nothing is held for {model} {scope or ''}".strip() + ".")
    choice = Choice(Author(author.name, author.reason or "released"))
    return refit_now(database, model, settings, dict.fromkeys(held, choice))


def _scope(connection: Connection, model: str, scope: str | None) -> str:
    binding_of(model)
    pointers = newest_by_scope(connection, live_log, model)
    live = sorted(name for name, pointer in pointers.items() if pointer.version_id)
    if not live:
        raise RefusedError(f"The {model} model has no live version yet. See ashcast status.")
    if scope in live or (scope is None and len(live) == 1):
        return scope or live[0]
    named = "; ".join(f'"{name}"' for name in live[:_MOST_SCOPES_NAMED])
    raise RefusedError(
        f"Say which {model} version with --scope, such as {named}.{suggestion(scope or '', live)}"
    )
