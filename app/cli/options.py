"""Options that many commands share, and what they open. Commands import their services late."""

import getpass
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from app.cli.output import say
from app.errors import RefusedError
from app.readable import show_times_in

if TYPE_CHECKING:
    from app.settings import Settings
    from app.store.database import Database
    from app.store.log import Author
    from app.store.prediction_queries import Filter

DEFAULT_DB = "ashcast.db"


class ModelName(StrEnum):
    melting = "melting"
    trend = "trend"
    viscosity = "viscosity"
    dtg = "dtg"


DbOption = Annotated[
    str,
    typer.Option("--db", envvar="ASHCAST_DB", metavar="URL", help="A SQLAlchemy URL, or a file."),
]
ByOption = Annotated[
    str | None, typer.Option("--by", metavar="NAME", help="Who does this. Default: your login.")
]
ReasonOption = Annotated[str | None, typer.Option("--reason", help="Why. Kept with the change.")]
MaterialsOption = Annotated[
    list[str] | None, typer.Option("--material", metavar="NAME", help="Only this. Repeatable.")
]
ModelsOption = Annotated[
    list[ModelName] | None, typer.Option("--model", help="Only this. Repeatable.")
]
QuantitiesOption = Annotated[
    list[str] | None, typer.Option("--quantity", metavar="NAME", help="Only this. Repeatable.")
]
ScopeOption = Annotated[
    str | None,
    typer.Option("--scope", help="For trend, the material; for dtg, as ashcast history shows it."),
]
MostOption = Annotated[int, typer.Option("--last", min=1, max=10**9, help="How many to list.")]


@contextmanager
def opened(db: str, *, create: bool = False) -> Iterator["Database"]:
    """Open the database. Only a command that stores data may create it."""
    from app.store.database import Database
    from app.store.engines import parse_url, sqlite_path

    path = sqlite_path(parse_url(db))
    if create and path and not path.exists():
        say(f"Creating a new database, {path}.")
    with closing(Database(db, create=create)) as database:
        show_times_in(_zone_of(database))
        yield database


@contextmanager
def opened_or_empty(db: str) -> Iterator["Database"]:
    """Open the database or, for a command that needs no records, a temporary one in its place."""
    from tempfile import TemporaryDirectory

    from app.store.database import Database
    from app.store.errors import NoDatabaseError

    with ExitStack() as stack:
        try:
            database = stack.enter_context(opened(db))
        except NoDatabaseError:
            say("There is no database yet, so this uses none of your own records or settings.")
            file = f"{stack.enter_context(TemporaryDirectory())}/{DEFAULT_DB}"
            database = stack.enter_context(closing(Database(file)))
        yield database


def _zone_of(database: "Database") -> tzinfo | None:
    """Most commands need no other setting, and this spares them the import of pydantic."""
    from app.store.settings import stored_settings

    if os.environ.get("ASHCAST_TIME_ZONE"):
        return settings_of(database).time_zone
    with database.reading() as connection:
        row = stored_settings(connection).get("time_zone")
    return ZoneInfo(row.value) if row and row.value else None


def settings_of(database: "Database") -> "Settings":
    """Return the plant's stored settings. For this command, a variable goes before them."""
    from app.settings import load_settings
    from app.store.settings import settings_in_force

    with database.reading() as connection:
        return settings_in_force(connection, load_settings())


def plant_zone(db: str) -> ZoneInfo:
    """Return the plant's time zone, without creating a database that does not exist yet."""
    from app.settings import load_settings
    from app.store.errors import NoDatabaseError

    try:
        with opened(db) as database:
            return settings_of(database).time_zone
    except NoDatabaseError:
        return load_settings().time_zone


def author_of(by: str | None, reason: str | None = None) -> "Author":
    """Return who makes a change: the one named, or else the login."""
    from app.store.log import Author

    try:
        return Author(by or getpass.getuser(), reason)
    except (KeyError, OSError):
        raise RefusedError("This login has no name. Say who you are, with --by.") from None


def filter_of(
    materials: list[str] | None, models: list[ModelName] | None, quantities: list[str] | None = None
) -> "Filter":
    """Return the filter that the options ask for."""
    from app.store.prediction_queries import Filter

    return Filter(materials or (), [model.value for model in models or ()], quantities or ())


def moment_of(option: str, text: str, zone: tzinfo) -> datetime:
    """Parse an ISO 8601 time. One with no offset is in the plant's time zone."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        moment = None
    if moment is None or not 1900 < moment.year < 3000:
        raise RefusedError(f'{option} "{text}": write it like 2027-03-14 or "2027-03-14 08:30".')
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
