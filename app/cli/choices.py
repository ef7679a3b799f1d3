"""`ashcast promote`, `rollback` and `release`."""

from typing import Annotated

import typer

from app.cli.options import (
    DEFAULT_DB,
    ByOption,
    DbOption,
    ModelName,
    ModelsOption,
    ReasonOption,
    ScopeOption,
    author_of,
    opened,
)
from app.cli.output import Format, FormatOption, print_rows, say
from app.errors import RefusedError
from app.vocabulary import MODELS

_HELD = "It stays live, and learns from no new data, until ashcast release."


def promote(
    version: Annotated[int | None, typer.Argument(help="A version from ashcast history.")] = None,
    model: Annotated[ModelName | None, typer.Option(help="With --method.")] = None,
    method: Annotated[
        str | None, typer.Option(help="Keep this method live, refitted as data arrives.")
    ] = None,
    scope: ScopeOption = None,
    reason: ReasonOption = None,
    by: ByOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Make a version or a method live, and hold it against later contests."""
    from app.services.training import promotion
    from app.settings import load_settings

    settings, author = load_settings(), author_of(by, reason)
    with opened(db, create=False) as database:
        if version is not None and not (model or method or scope):
            say(f"{promotion.promote(database, version, settings, author).capitalize()}. {_HELD}")
        elif version is None and model and method:
            done = promotion.promote_method(database, model.value, scope, method, settings, author)
            say(f"{done.capitalize()}. The method stays live until ashcast release.")
        else:
            raise RefusedError("Give a version's number, or else --model and --method.")


def rollback(
    model: ModelName,
    scope: ScopeOption = None,
    reason: ReasonOption = None,
    by: ByOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Go back to the version that was live before, and hold it."""
    from app.services.training.promotion import roll_back
    from app.settings import load_settings

    with opened(db, create=False) as database:
        done = roll_back(database, model.value, scope, load_settings(), author_of(by, reason))
    say(f"{done.capitalize()}. {_HELD}")


def release(
    model: ModelName,
    scope: ScopeOption = None,
    reason: ReasonOption = None,
    by: ByOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """End the hold of a promote or rollback, so that contests choose again."""
    from app.services.training import promotion
    from app.settings import load_settings

    with opened(db, create=False) as database:
        done = promotion.release(
            database, model.value, scope, load_settings(), author_of(by, reason)
        )
    say(f"{done.capitalize()}.")


def methods(model: ModelsOption = None, fmt: FormatOption = Format.table) -> None:
    """List the methods that compete, and that promote can make live."""
    from app.services.models.registry import binding_of

    rows = [
        {"model": str(name), "method": method.name, "summary": method.summary}
        for name in model or MODELS
        for method in binding_of(name).model.methods
    ]
    print_rows(rows, fmt)
