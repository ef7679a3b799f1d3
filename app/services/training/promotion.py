"""A person changes the live version. The choice holds against contests until it is released."""

from sqlalchemy import Connection

from app.errors import RefusedError
from app.notices import Message
from app.readable import suggestion
from app.services.models.binding import WHOLE
from app.services.models.registry import binding_of
from app.services.recording.intent import require_reason
from app.services.training.refit import refit_now
from app.services.training.selection import Choice
from app.settings import Settings
from app.store.database import Database
from app.store.live_log import pointers
from app.store.log import Author
from app.store.versions import other_revision, version_row
from app.vocabulary import MODEL_SPECS

NOTHING_LIVE = Message(
    "nothing_live",
    "The {model} model has no live version yet. See ashcast status.",
    page="The {model} model has no live version yet.",
)
WHICH_SCOPE = Message(
    "which_scope",
    "Say which {model} version with --scope, such as {scopes}.{suggestion}",
    page="Choose among the {model} model's versions, such as {scopes}.{suggestion}",
)
_MOST_SCOPES_NAMED = 10


def promote(database: Database, number: int, settings: Settings, author: Author) -> str:
    """Make a version live, and hold it against later refits."""
    require_reason(author)
    with database.reading() as connection:
        version = version_row(connection, number)
    if notice := other_revision(version):
        raise RefusedError(notice)
    choice = {version.scope: Choice(author, version_id=number)}
    return refit_now(database, version.model, settings, choice)


def promote_method(
    database: Database,
    model: str,
    scope: str | None,
    method: str,
    settings: Settings,
    author: Author,
) -> str:
    """Fit a method now, make it live, and keep it so as data arrives."""
    require_reason(author)
    binding_of(model).model.method(method)
    with database.reading() as connection:
        has_one_scope = MODEL_SPECS[model].has_prior
        scope = WHOLE if has_one_scope else named_scope(connection, model, scope)
    return refit_now(database, model, settings, {scope: Choice(author, method=method)})


def release(
    database: Database, model: str, scope: str | None, settings: Settings, author: Author
) -> str:
    """End a hold, or with no scope all of a model's. The last contest's winner goes live."""
    binding_of(model)
    with database.reading() as connection:
        wanted = scope and named_scope(connection, model, scope)
        standing = pointers(connection, model)
    held = [name for name, pointer in standing.items() if pointer.held and wanted in (None, name)]
    if not held:
        return f"nothing is held for {model} {scope or ''}".strip()
    choice = Choice(Author(author.name, author.reason or "released"))
    return refit_now(database, model, settings, dict.fromkeys(held, choice))


def named_scope(connection: Connection, model: str, scope: str | None) -> str:
    """Return the scope that is named or, with no name, the model's only one."""
    binding_of(model)
    live = sorted(name for name, p in pointers(connection, model).items() if p.version_id or p.held)
    if not live:
        raise RefusedError(NOTHING_LIVE(model=model))
    if scope in live or (scope is None and len(live) == 1):
        return scope or live[0]
    named = "; ".join(f'"{name}"' for name in live[:_MOST_SCOPES_NAMED])
    raise RefusedError(
        WHICH_SCOPE(model=model, scopes=named, suggestion=suggestion(scope or "", live))
    )
