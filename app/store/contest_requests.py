"""Requests for a contest, which the jobs pick up."""

from sqlalchemy import Connection, select

from app.store.database import Database, now
from app.store.schema.jobs import contest_requests
from app.store.sql import add
from app.vocabulary import MODELS

_WIDER = ("grown", "changed", "all")


def request_contest(
    connection: Connection, model: str, scopes: str, reason: str, occasion: str | None = None
) -> None:
    """Ask for a contest. An occasion, such as one night, is asked for only once."""
    if occasion is None or not was_requested(connection, model, occasion):
        add(
            connection,
            contest_requests,
            model=model,
            scopes=scopes,
            occasion=occasion,
            requested_at=now(connection),
            reason=reason,
        )


def ask_for_contests(database: Database, by: str, models: tuple[str, ...] = MODELS) -> None:
    """Ask for a contest of every scope, whether or not its data has changed."""
    with database.writing() as connection:
        for model in models:
            request_contest(connection, model, "all", f"asked for by {by}")


def was_requested(connection: Connection, model: str, occasion: str) -> bool:
    """Return whether a contest was asked for on this occasion."""
    columns = contest_requests.c
    query = select(columns.id).where(columns.model == model, columns.occasion == occasion)
    return connection.scalar(query) is not None


def widest_request(connection: Connection, model: str, after_id: int) -> str:
    """Return the widest choice of scopes among the waiting requests."""
    columns = contest_requests.c
    query = select(columns.scopes).where(columns.model == model, columns.id > after_id)
    return max(connection.scalars(query), key=_WIDER.index, default="grown")
