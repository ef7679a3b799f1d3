"""`ashcast users`: accounts and API tokens for the pages."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from app.cli.options import DEFAULT_DB, DbOption, opened
from app.cli.output import Format, FormatOption, print_rows, say
from app.readable import counted


class Role(StrEnum):
    lab = "lab"
    plant = "plant"
    analyst = "analyst"


users = typer.Typer(help="Manage the accounts and API tokens of the pages.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="The user, as the audit trail will name them.")]
RolesOption = Annotated[list[Role], typer.Option("--role", help="Repeatable.")]


@users.command()
def add(name: Name, roles: RolesOption, db: DbOption = DEFAULT_DB) -> None:
    """Add an account. Asks for its password, or reads it from a pipe.

    From the first account on, every page needs a login.
    """
    from app.services.admin import accounts

    with opened(db, create=True) as database:
        accounts.add_user(database, name, _new_password(), roles)
    say(f'Added "{name}". The pages need a login.')


@users.command("list")
def list_(fmt: FormatOption = Format.table, db: DbOption = DEFAULT_DB) -> None:
    """List the accounts."""
    from app.services.admin import accounts

    with opened(db) as database, database.reading() as connection:
        rows = accounts.accounts(connection)
    if not rows:
        say("There are no accounts, so the pages open on this machine only, with no login.")
    print_rows(rows, fmt)


@users.command()
def password(
    name: Name,
    revoke_tokens: Annotated[
        bool, typer.Option("--revoke-tokens", help="Also end the user's API tokens.")
    ] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Set a new password, and log the user out everywhere."""
    from app.services.admin import accounts

    with opened(db) as database:
        kept = accounts.set_password(database, name, _new_password(), revoke_tokens=revoke_tokens)
    say(f'"{name}" has a new password.')
    if kept:
        say(f"Still in force: {counted(kept, 'API token')}. To end them, add --revoke-tokens.")


@users.command("roles")
def roles_(name: Name, roles: RolesOption, db: DbOption = DEFAULT_DB) -> None:
    """Replace a user's roles."""
    from app.services.admin import accounts

    with opened(db) as database:
        accounts.set_roles(database, name, roles)
    say(f'"{name}" now has: {", ".join(roles)}.')


@users.command()
def disable(name: Name, db: DbOption = DEFAULT_DB) -> None:
    """Shut out a user and their tokens, at once."""
    _switch(db, name, enabled=False)


@users.command()
def enable(name: Name, db: DbOption = DEFAULT_DB) -> None:
    """Let a disabled user and their tokens in again."""
    _switch(db, name, enabled=True)


@users.command()
def token(
    name: Name,
    label: Annotated[str, typer.Option(help="What the token is for.")] = "",
    days: Annotated[
        int | None, typer.Option(min=1, max=36_500, help="How long it lasts. Default: for ever.")
    ] = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Print a new API token with the user's roles. It cannot be shown again."""
    from app.services.admin import accounts

    with opened(db) as database:
        print(accounts.create_token(database, name, label, days))


@users.command()
def tokens(fmt: FormatOption = Format.table, db: DbOption = DEFAULT_DB) -> None:
    """List the API tokens in force."""
    from app.services.admin import accounts

    with opened(db) as database, database.reading() as connection:
        print_rows(accounts.tokens(connection), fmt)


@users.command()
def revoke(
    number: Annotated[int, typer.Argument(help="From ashcast users tokens.")],
    db: DbOption = DEFAULT_DB,
) -> None:
    """End an API token."""
    from app.services.admin import accounts

    with opened(db) as database:
        accounts.revoke_token(database, number)
    say(f"Token {number} is revoked.")


def _switch(db: str, name: str, *, enabled: bool) -> None:
    from app.services.admin import accounts

    with opened(db) as database:
        accounts.set_enabled(database, name, enabled=enabled)
    say(f'"{name}" is {"enabled" if enabled else "disabled"}.')


def _new_password() -> str:
    """Never an option, which other users of the machine could read."""
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")
