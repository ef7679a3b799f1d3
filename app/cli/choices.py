"""`ashcast promote`, `rollback`, `release`, `refit` and `methods`."""

from typing import TYPE_CHECKING, Annotated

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
from app.readable import sentence
from app.vocabulary import MODELS

if TYPE_CHECKING:
    from app.settings import Settings
    from app.store.database import Database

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

    author = author_of(by, reason)
    with opened(db) as database:
        settings = _adopted(database)
        if version is not None and not (model or method or scope):
            say(f"{sentence(promotion.promote(database, version, settings, author))} {_HELD}")
        elif version is None and model and method:
            done = promotion.promote_method(database, model.value, scope, method, settings, author)
            say(f"{sentence(done)} The method stays live until ashcast release.")
        else:
            raise RefusedError("Give a version's number, or else --model and --method.")


def rollback(
    model: ModelName,
    scope: ScopeOption = None,
    fit: Annotated[
        bool, typer.Option("--fit", help="Take the earlier version even if a choice can be undone.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only name the target.")] = False,
    reason: ReasonOption = None,
    by: ByOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Undo the last promote or release, or else hold the version that was live before."""
    from app.services.training.rollback import default_target, roll_back

    with opened(db) as database:
        target = default_target(database, model.value, scope, earlier_fit=fit)
        say(target.description)
        if not dry_run:
            author = author_of(by, reason)
            done = sentence(roll_back(database, model.value, target, _adopted(database), author))
            say(f"{done} {_HELD}" if target.version_id else done)


def release(
    model: ModelName,
    scope: ScopeOption = None,
    reason: ReasonOption = None,
    by: ByOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """End the hold of a promote or rollback, so that contests choose again."""
    from app.services.training import promotion

    author = author_of(by, reason)
    with opened(db) as database:
        say(sentence(promotion.release(database, model.value, scope, _adopted(database), author)))


def refit(
    version: Annotated[int, typer.Argument(help="A version from ashcast history.")],
    db: DbOption = DEFAULT_DB,
) -> None:
    """Fit an older revision's method to the data that it saw, and print the new version."""
    from app.services.training.replay import store_refit

    with opened(db) as database:
        number = store_refit(database, version)
    if number == version:
        say(f"Version {version} is of the installed revision and prior already.")
    else:
        say(f"Version {number} repeats version {version}. To make it live, promote it.")
    print(number)


def _adopted(database: "Database") -> "Settings":
    from app.services.admin.plant_settings import adopt_variables
    from app.settings import load_settings

    return adopt_variables(database, load_settings())


def methods(model: ModelsOption = None, fmt: FormatOption = Format.table) -> None:
    """List the methods that compete, and that promote can make live."""
    from app.services.models.registry import binding_of

    rows = [
        {"model": str(name), "method": method.name, "summary": method.summary}
        for name in model or MODELS
        for method in binding_of(name).model.methods
    ]
    print_rows(rows, fmt)
