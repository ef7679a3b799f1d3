"""Runs migrations on ashcast's own connection, or on ASHCAST_DB from the alembic command."""

import os
from typing import Any, Literal

from alembic import context
from sqlalchemy import Connection

from app.store.database import REVISION
from app.store.engines import engine_for, parse_url, stored_revision
from app.store.schema import metadata
from app.store.triggers import create_guards, drop_guards
from app.store.upgrade import migrating
from app.store.utc import UtcTime


def render(kind: str, item: Any, autogenerate: object) -> str | Literal[False]:
    """A migration names no class of the application, which may change after it."""
    return "sa.DateTime(timezone=True)" if isinstance(item, UtcTime) else False


def migrate(connection: Connection) -> None:
    context.configure(
        connection,
        target_metadata=metadata,
        render_as_batch=True,
        transactional_ddl=True,
        render_item=render,
    )
    drop_guards(connection)
    context.run_migrations()
    # Today's views fit today's tables, not those of a revision on the way to them.
    if (stored_revision(connection) or "") >= REVISION:
        create_guards(connection)


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with migrating(engine_for(parse_url(os.environ.get("ASHCAST_DB", "ashcast.db")))) as opened:
        migrate(opened)
