"""`ashcast settings`."""

from typing import Annotated

import typer

from app.cli.options import (
    DEFAULT_DB,
    ByOption,
    DbOption,
    ReasonOption,
    author_of,
    opened,
    opened_or_empty,
)
from app.cli.output import Format, FormatOption, print_rows, say
from app.errors import RefusedError

_COLUMNS = ("setting", "value", "made_at", "made_by", "reason")


def settings(
    changes: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="NAME= restores the default."),
    ] = None,
    history: Annotated[bool, typer.Option("--history", help="List every change.")] = False,
    reason: ReasonOption = None,
    by: ByOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Show or change the plant's settings, which the database keeps."""
    from app.services.admin import plant_settings
    from app.settings import load_settings
    from app.store.settings import settings_history

    given, texts = load_settings(), dict(map(_assignment, changes or ()))
    with opened(db, create=True) if texts else opened_or_empty(db) as database:
        if texts:
            notices = plant_settings.change(database, given, texts, author_of(by, reason))
            say("\n".join(map(str, notices)) or "Nothing changed.")
        with database.reading() as connection:
            if history:
                rows = [r._asdict() | {"setting": r.name} for r in settings_history(connection)]
                print_rows(rows, fmt, _COLUMNS)
            else:
                print_rows(plant_settings.listed(connection, given), fmt, (*_COLUMNS, "warning"))


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise RefusedError(f'"{text}": write NAME=VALUE, such as atmosphere=oxidizing.')
    return name.strip().lower().replace("-", "_").removeprefix("ashcast_"), value.strip()
