"""Logging in and out, a user's own password and tokens, and the API's reference."""

import logging
import re

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.exc import DBAPIError
from starlette.background import BackgroundTask

from app.errors import RefusedError
from app.services.admin import accounts
from app.store.errors import BusyError
from app.web.auth import SESSION_COOKIE, session_length
from app.web.login_throttle import WINDOW_MIN
from app.web.page_request import Anonymous, Anyone, FieldError, Visit
from app.web.rendering import url
from app.web.state import FlashMessage

log = logging.getLogger(__name__)
router = APIRouter()
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")
_LONGEST_NAME = 200


def ask_to_log_in(request: Request, error: Exception) -> Response:
    """Send a visitor to the login page."""
    visit: Visit = request.state.visit
    if visit.is_posted and request.url.path not in ("/logout", "/account"):
        typed = [(name, value) for name, value in visit.form.multi_items() if type(value) is str]
        return visit.page("resend", status=401, typed=typed)
    return RedirectResponse(url("/login", next=None if visit.is_posted else visit.address), 303)


@router.get("/login")
def login(visit: Anonymous) -> Response:
    """Show the login form."""
    return RedirectResponse(_next(visit), 303) if visit.user else visit.page("login")


@router.post("/login")
def log_in(visit: Anonymous) -> Response:
    """Check the password and open a session."""
    name = visit.typed("name")[:_LONGEST_NAME]
    try:
        is_right = _check_password(visit, name, "password")
    except HTTPException as error:
        visit.faults.append(error.detail)
        return visit.page("login", status=error.status_code)
    if not is_right:
        visit.faults.append("The name or the password is wrong.")
        return visit.page("login", status=401)
    return _with_session(visit, name, visit.done(_next(visit)))


@router.post("/logout")
def log_out(visit: Anyone) -> Response:
    """End the session."""
    session = visit.request.cookies.get(SESSION_COOKIE, "")
    response = visit.done("/login")
    response.delete_cookie(SESSION_COOKIE)
    try:
        accounts.close_session(visit.database.waiting_at_most(1), session)
    except (BusyError, DBAPIError):
        # Whoever logs out walks away, so the browser forgets the session whatever happens.
        response.background = BackgroundTask(accounts.close_session_later, visit.database, session)
    return response


@router.get("/account")
def account(visit: Anyone) -> Response:
    """Show the user's password form and tokens."""
    with visit.database.reading() as connection:
        tokens = accounts.tokens(connection, visit.author().name)
    return visit.page("account", tokens=tokens, shortest=accounts.SHORTEST_PASSWORD)


@router.post("/account")
def change_account(visit: Anyone) -> Response:
    """Change the password, or make or revoke a token."""
    name, action = visit.author().name, visit.typed("action")
    with visit.refusals():
        if action == "token":
            token = accounts.create_token(visit.database, name, visit.typed("label"))
            shown = FlashMessage("Copy your new token now. It cannot be shown again.", (token,))
            return visit.done("/account", shown)
        if action == "password":
            if not _check_password(visit, name, "current"):
                raise FieldError("current", "This is not your present password.")
            if visit.form.get("password") != visit.form.get("again"):
                raise FieldError("again", "The two new passwords differ.")
            new, revoke = str(visit.form.get("password", "")), visit.typed("tokens") == "revoke"
            accounts.set_password(visit.database, name, new, revoke_tokens=revoke)
            done = "Your password is changed." + " Your tokens are revoked." * revoke
            return _with_session(visit, name, visit.done("/account", done))
        if (number := visit.number("revoke")) is None:
            raise RefusedError("Choose a token to revoke.")
        accounts.revoke_token(visit.database, int(number), name)
        return visit.done("/account", "The token is revoked.")
    return account(visit)


@router.get("/api")
def reference(visit: Anyone) -> Response:
    """Show the API's reference."""
    return visit.page("api", openapi=visit.request.app.openapi())


def _check_password(visit: Visit, name: str, field: str) -> bool:
    attempts, client = visit.site.logins, visit.request.client
    address = client.host if client else ""
    if not attempts.allow(name, address):
        raise HTTPException(429, f"Too many attempts. Try again in {WINDOW_MIN} minutes.")
    is_right = accounts.password_is_right(visit.database, name, str(visit.form.get(field, "")))
    (attempts.succeeded if is_right else attempts.failed)(name, address)
    if not is_right:
        log.warning("A login from %s failed.", address)
    return is_right


def _with_session(visit: Visit, name: str, response: Response) -> Response:
    token = accounts.open_session(visit.database, name, session_length(visit.site))
    visit.set_cookie(response, SESSION_COOKIE, token)
    return response


def _next(visit: Visit) -> str:
    wanted = visit.request.query_params.get("next", "")
    return wanted if _OWN_PAGE.fullmatch(wanted) else "/"
