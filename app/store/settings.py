"""The plant's settings as the database keeps them. Light to import."""

from typing import TYPE_CHECKING

from sqlalchemy import Connection, func, select

from app.store.database import now
from app.store.schema.settings import plant_settings
from app.store.sql import Record, add

if TYPE_CHECKING:
    from app.settings import Settings
    from app.store.log import Author

_IN_FORCE = plant_settings.select().where(
    plant_settings.c.id.in_(select(func.max(plant_settings.c.id)).group_by(plant_settings.c.name))
)


def stored_settings(connection: Connection) -> dict[str, Record]:
    """Return the last row of each setting that was ever changed."""
    return {row.name: row for row in connection.execute(_IN_FORCE)}


def settings_in_force(connection: Connection, given: "Settings") -> "Settings":
    """Return the settings with the stored values, except where this process was given its own."""
    return given.filled({name: row.value for name, row in stored_settings(connection).items()})


def settings_history(connection: Connection) -> list[Record]:
    """Return every change, newest first."""
    return list(connection.execute(plant_settings.select().order_by(plant_settings.c.id.desc())))


def store_setting(
    connection: Connection, name: str, value: str | None, author: "Author", *, from_variable: bool
) -> None:
    """Append a setting's new value."""
    made = {"made_at": now(connection), "made_by": author.name, "reason": author.reason}
    add(connection, plant_settings, name=name, value=value, from_variable=from_variable, **made)
