"""Who may use the pages and the API. Only hashes of passwords and tokens are stored."""

import hashlib
import secrets
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from sqlalchemy import ColumnElement, Connection, or_, select
from sqlalchemy.exc import DBAPIError

from app.errors import NotFoundError, RefusedError
from app.intake.names import clean_name
from app.store.database import Database, now
from app.store.engines import LOCK_WAIT_S
from app.store.errors import BusyError
from app.store.prediction_queries import fetch
from app.store.schema.access import access_tokens, users
from app.store.sql import Record, add

ROLES = ("lab", "plant", "analyst")
SHORTEST_PASSWORD = 10
_LONGEST_NAME = 100
_hasher = PasswordHasher()
# Each hash takes 64 MB, so a burst of logins waits its turn.
_hashing = threading.Semaphore(2)


@dataclass(frozen=True)
class User:
    name: str
    roles: frozenset[str]


def has_accounts(connection: Connection) -> bool:
    """Return whether there are any. Disabled ones count, or the pages would open to all."""
    return connection.scalar(select(users.c.id).limit(1)) is not None


def accounts(connection: Connection) -> list[dict[str, Any]]:
    """Return the accounts, by name."""
    query = select(*users.c["name", "roles", "created_at", "disabled_at"])
    return fetch(connection, query.order_by(users.c.name))


def add_user(database: Database, name: str, password: str, roles: Collection[str]) -> None:
    """Add an account."""
    if not 0 < len(name) <= _LONGEST_NAME or name != clean_name(name):
        raise RefusedError(f"A user's name has 1 to {_LONGEST_NAME} visible characters.")
    values = {"roles": _listed(roles), "password_hash": _hashed(password)}
    with database.writing() as connection:
        if name.casefold() in map(str.casefold, connection.scalars(select(users.c.name))):
            raise RefusedError(f'There is already a user "{name}". Choose another name.')
        add(connection, users, name=name, created_at=now(connection), **values)


def set_password(
    database: Database, name: str, password: str, *, revoke_tokens: bool = False
) -> int:
    """Change a password and end the user's sessions. Returns how many API tokens still work."""
    password_hash = _hashed(password)
    with database.writing() as connection:
        user_id = _change(connection, name, password_hash=password_hash)
        _end_sessions(connection, access_tokens.c.user_id == user_id)
        if revoke_tokens:
            theirs = access_tokens.update().filter_by(user_id=user_id, purpose="api")
            connection.execute(theirs.values(purpose="revoked"))
        return len(tokens(connection, name))


def set_roles(database: Database, name: str, roles: Collection[str]) -> None:
    """Replace a user's roles."""
    with database.writing() as connection:
        _change(connection, name, roles=_listed(roles))


def set_enabled(database: Database, name: str, *, enabled: bool) -> None:
    """Let a user in, or shut them out."""
    with database.writing() as connection:
        user_id = _change(connection, name, disabled_at=None if enabled else now(connection))
        if not enabled:
            _end_sessions(connection, access_tokens.c.user_id == user_id)


def password_is_right(database: Database, name: str, password: str) -> bool:
    """Check a password. An unknown name takes as long as a wrong password."""
    with database.reading() as connection:
        stored = connection.scalar(
            select(users.c.password_hash).filter_by(name=name, disabled_at=None)
        )
    with _hashing:
        try:
            return _hasher.verify(stored or _decoy(), password) and stored is not None
        except (VerificationError, InvalidHashError):
            return False


def open_session(database: Database, name: str, lasts: timedelta) -> str:
    """Begin a session, and return its token."""
    with database.writing() as connection:
        _end_sessions(connection, access_tokens.c.expires_at < now(connection))
        return _issue(connection, name, "session", None, lasts)


def close_session(database: Database, token: str) -> None:
    """End a session."""
    with database.writing() as connection:
        _end_sessions(connection, access_tokens.c.sha256 == _digest(token))


def close_session_later(database: Database, token: str) -> None:
    """End a session when the writers' turn comes. If it never does, the session will expire."""
    with suppress(BusyError, DBAPIError):
        close_session(database.waiting_at_most(LOCK_WAIT_S), token)


def user_of_session(database: Database, token: str, lasts: timedelta) -> User | None:
    """Return a session's user, and prolong it so that a control room's screen stays on."""
    with database.reading() as connection:
        row, moment = _holder(connection, token, "session"), now(connection)
    if row and row.expires_at - moment < lasts / 2:
        # A reader waits for no writer: the next request will prolong it.
        with suppress(BusyError), database.waiting_at_most(0).writing() as connection:
            session = access_tokens.update().filter_by(sha256=_digest(token))
            connection.execute(session.values(expires_at=moment + lasts))
    return _user(row)


def user_of_token(database: Database, token: str) -> User | None:
    """Return the user of an API token that is in force."""
    with database.reading() as connection:
        return _user(_holder(connection, token, "api"))


def create_token(database: Database, name: str, label: str, days: int | None = None) -> str:
    """Return a new API token with its user's roles. It can never be shown again."""
    with database.writing() as connection:
        lasts = timedelta(days=days) if days else None
        return _issue(connection, name, "api", clean_name(label)[:_LONGEST_NAME], lasts)


def tokens(connection: Connection, name: str | None = None) -> list[dict[str, Any]]:
    """Return the API tokens in force: one user's, or everyone's."""
    query = select(
        access_tokens.c.id.label("token"),
        users.c.name.label("user"),
        *access_tokens.c["label", "created_at", "expires_at"],
    ).join_from(access_tokens, users)
    query = query.where(_in_force(connection, "api")).order_by(access_tokens.c.id)
    return fetch(connection, query if name is None else query.where(users.c.name == name))


def revoke_token(database: Database, number: int, name: str | None = None) -> None:
    """End a token; with a name, only that user's. Its number is never used again."""
    with database.writing() as connection:
        if number not in {row["token"] for row in tokens(connection, name)}:
            raise NotFoundError(f"There is no token {number} in force.")
        connection.execute(access_tokens.update().filter_by(id=number).values(purpose="revoked"))


def _issue(
    connection: Connection, name: str, purpose: str, label: str | None, lasts: timedelta | None
) -> str:
    token, moment = f"ashcast_{secrets.token_hex(32)}", now(connection)
    add(
        connection,
        access_tokens,
        user_id=_user_id(connection, name),
        purpose=purpose,
        sha256=_digest(token),
        label=label,
        created_at=moment,
        expires_at=moment + lasts if lasts else None,
    )
    return token


def _in_force(connection: Connection, purpose: str) -> ColumnElement[bool]:
    expires_at = access_tokens.c.expires_at
    unexpired = or_(expires_at.is_(None), expires_at > now(connection))
    return (access_tokens.c.purpose == purpose) & unexpired


def _holder(connection: Connection, token: str, purpose: str) -> Record | None:
    return connection.execute(
        select(users.c.name, users.c.roles, access_tokens.c.expires_at)
        .join_from(access_tokens, users)
        .where(access_tokens.c.sha256 == _digest(token), _in_force(connection, purpose))
        .where(users.c.disabled_at.is_(None))
    ).first()


def _user(row: Record | None) -> User | None:
    return User(row.name, frozenset(row.roles.split())) if row else None


def _end_sessions(connection: Connection, which: ColumnElement[bool]) -> None:
    connection.execute(access_tokens.delete().filter_by(purpose="session").where(which))


def _user_id(connection: Connection, name: str) -> int:
    if user_id := connection.scalar(select(users.c.id).filter_by(name=name)):
        return user_id
    raise NotFoundError(f'There is no user "{name}". See ashcast users list.')


def _change(connection: Connection, name: str, **values: object) -> int:
    user_id = _user_id(connection, name)
    connection.execute(users.update().filter_by(id=user_id).values(**values))
    return user_id


def _listed(roles: Collection[str]) -> str:
    if not roles or set(roles) - set(ROLES):
        raise RefusedError(f"Give one or more of the roles {', '.join(ROLES)}.")
    return " ".join(role for role in ROLES if role in roles)


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise RefusedError(f"Choose a password of at least {SHORTEST_PASSWORD} characters.")
    with _hashing:
        return _hasher.hash(password)


@cache
def _decoy() -> str:
    return _hasher.hash(secrets.token_urlsafe())


def _digest(token: str) -> str:
    """A token is 256 random bits, which need no slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
