"""Who may use the pages and the API."""

from sqlalchemy import Connection, select

from app.store.schema.access import users


def has_accounts(connection: Connection) -> bool:
    return connection.scalar(select(users.c.id).limit(1)) is not None
