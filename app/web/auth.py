"""Who is asking, and whether their roles allow it."""

import getpass
from datetime import timedelta
from functools import cache

from fastapi import HTTPException, Request

from app.services.admin import accounts
from app.services.admin.accounts import ROLES, User
from app.web.state import Site

SESSION_COOKIE = "ashcast_session"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def site_of(request: Request) -> Site:
    """Return the state that all requests share."""
    return request.app.state.site


def session_length(site: Site) -> timedelta:
    """Return how long an unused session lasts."""
    return timedelta(hours=site.settings.session_hours)


def identify(request: Request, token: str | None = None) -> User | None:
    """Return the user of the API token, else of the session. None must log in."""
    site = site_of(request)
    site.follow_settings()
    if token:
        return accounts.user_of_token(site.database, token)
    session = request.cookies.get(SESSION_COOKIE)
    if user := session and accounts.user_of_session(site.database, session, session_length(site)):
        return user
    with site.database.reading() as connection:
        if site.exposed or accounts.has_accounts(connection):
            return None
    if any(header in request.headers for header in _PROXY_HEADERS):
        raise HTTPException(
            403, "Behind a proxy the pages need accounts. Add one with ashcast users add."
        )
    return local_user()


@cache
def local_user() -> User:
    """Return the user who may do everything on this machine while there are no accounts."""
    try:
        return User(f"{getpass.getuser()} (web)", frozenset(ROLES))
    except (KeyError, OSError):
        return User("web", frozenset(ROLES))


def admit(request: Request, user: User, roles: tuple[str, ...]) -> None:
    """Refuse a user who has none of the roles. With none named, any account will do."""
    request.state.user = user
    if roles and user.roles.isdisjoint(roles):
        needed = " or ".join(roles)
        raise HTTPException(403, f'This needs the {needed} role, which "{user.name}" lacks.')
