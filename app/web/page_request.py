"""One request for a page: who asks, what they typed, and the ways to answer."""

import math
import secrets
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import FormData, ImmutableMultiDict

from app.errors import RefusedError
from app.intake.formats.numbers import read_number
from app.intake.names import clean_name
from app.services.admin.accounts import User
from app.store.database import Database
from app.store.errors import BusyError
from app.store.log import Author
from app.web.auth import admit, identify, local_user, site_of
from app.web.display.labels import exact, for_page
from app.web.middleware import SAFE_METHODS
from app.web.rendering import render
from app.web.state import FlashMessage, Site

_FORM_COOKIE, _NOTICE_COOKIE = "ashcast_form", "ashcast_notice"
_MOST_FIELDS = 5000


class FieldError(RefusedError):
    """A fault that is shown beside one field."""

    def __init__(self, name: str, fault: str) -> None:
        super().__init__(fault)
        self.name = name


class LoginNeededError(Exception):
    pass


@dataclass
class Visit:
    request: Request
    site: Site
    user: User | None
    form: ImmutableMultiDict[str, Any]
    """What was posted or, for a page that is only read, the query."""
    form_token: str
    stamp: str
    """Taken before the page reads anything, so that no later change can be missed."""
    faults: list[str] = field(default_factory=list)
    field_faults: dict[str, str] = field(default_factory=dict)
    notices: list[FlashMessage] = field(default_factory=list)
    codes: set[str] = field(default_factory=set)
    """Of the faults of a form's rows."""

    @property
    def database(self) -> Database:
        return self.site.database

    @property
    def has_account(self) -> bool:
        return self.user is not None and self.user is not local_user()

    @property
    def is_posted(self) -> bool:
        return self.request.method not in SAFE_METHODS

    @property
    def address(self) -> str:
        query = self.request.url.query
        return self.request.url.path + (f"?{query}" if query else "")

    @cached_property
    def is_simulated(self) -> bool:
        return self.user is not None and self.site.is_simulated()

    def may(self, *roles: str) -> bool:
        """Return whether the user has any of the roles."""
        return self.user is not None and not self.user.roles.isdisjoint(roles)

    def typed(self, name: str, default: str = "") -> str:
        """Return a field's text."""
        value = self.form.get(name)
        return _clean(value) if isinstance(value, str) else default

    def name(self, name: str) -> str | None:
        """Return a field as a name would be stored, or None for a blank."""
        return clean_name(self.typed(name)) or None

    def fill(self, fields: Mapping[str, object]) -> None:
        """Set the form's fields, as if these had been typed."""
        self.form = ImmutableMultiDict({name: exact(value) for name, value in fields.items()})

    def forget(self, prefix: str) -> None:
        """Empty the fields whose names begin so."""
        kept = [item for item in self.form.multi_items() if not item[0].startswith(prefix)]
        self.form = ImmutableMultiDict(kept)

    def tell(self, text: str) -> None:
        """Show a message on this page."""
        self.notices.append(FlashMessage(text))

    def chosen(self, name: str) -> list[str]:
        """Return every value of a field."""
        return [_clean(value) for value in self.form.getlist(name) if isinstance(value, str)]

    def number(self, name: str) -> float | None:
        """Return a number with either decimal mark; None for a blank. 1,300 could be two."""
        if not (text := self.typed(name)):
            return None
        number = read_number(text, None if "," in text else ".")
        if number is None or not math.isfinite(number):
            raise FieldError(name, "Write a number, like 1300 or 19.5.")
        return number

    def moment(self, name: str) -> datetime | None:
        """Return a field's time in the plant's zone, or None for a blank."""
        if not (text := self.typed(name)):
            return None
        with suppress(ValueError):
            if 1900 < (moment := datetime.fromisoformat(text)).year < 3000:
                return moment.replace(tzinfo=moment.tzinfo or self.site.settings.time_zone)
        raise FieldError(name, "Write a date like 2027-03-14.")

    def author(self, *, needs_reason: bool = False) -> Author:
        """Return the user, with the reason that they typed."""
        assert self.user
        if needs_reason and not self.typed("reason"):
            raise FieldError("reason", "Say why. The reason is kept with the change.")
        return Author(self.user.name, self.typed("reason") or None)

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Catch a refusal, to show it on the page with all that was typed."""
        try:
            yield
        except FieldError as error:
            self.field_faults[error.name] = str(error)
        except RefusedError as error:
            self.faults += map(for_page, error.notices)
        except BusyError as error:
            self.faults.append(str(error))

    def page(self, template: str, *, status: int = 200, **context: Any) -> Response:
        """Render a template."""
        ticket = self.request.cookies.get(_NOTICE_COOKIE)
        if ticket and "x-refresh" not in self.request.headers:
            self.notices += self.site.notices.take(self.form_token, ticket) or []
        if status == 200 and (self.faults or self.field_faults):
            status = 422
        response = HTMLResponse(render(template, visit=self, **context), status)
        if self.request.cookies.get(_FORM_COOKIE) != self.form_token:
            self.set_cookie(response, _FORM_COOKIE, self.form_token)
        return response

    def done(self, address: str, *notices: FlashMessage | str) -> Response:
        """Redirect to a page that can be reloaded without doing the thing again."""
        response = RedirectResponse(address, 303)
        if told := [FlashMessage(each) if isinstance(each, str) else each for each in notices]:
            self.set_cookie(response, _NOTICE_COOKIE, self.site.notices.put(self.form_token, told))
        return response

    def set_cookie(self, response: Response, name: str, value: str) -> None:
        """Set a cookie that scripts cannot read, and that is Secure over TLS."""
        secure = self.request.url.scheme == "https"
        response.set_cookie(name, value, httponly=True, samesite="lax", secure=secure)


def _clean(text: str) -> str:
    """PostgreSQL stores no null character."""
    return text.replace("\0", "").strip()


async def _form(request: Request) -> AsyncIterator[ImmutableMultiDict[str, Any]]:
    if request.method in SAFE_METHODS:
        yield request.query_params
        return
    limit = site_of(request).upload_limit_bytes
    async with request.form(max_fields=_MOST_FIELDS, max_part_size=limit) as form:
        yield form


def _visit(request: Request, form: Annotated[FormData, Depends(_form)]) -> Visit:
    site, token = site_of(request), request.cookies.get(_FORM_COOKIE)
    visit = Visit(
        request, site, identify(request), form, token or secrets.token_urlsafe(), site.stamp()
    )
    request.state.visit = visit
    sent = visit.typed("form_token").encode()
    if visit.is_posted and not secrets.compare_digest(sent, visit.form_token.encode()):
        raise HTTPException(
            403, "This form did not come from these pages, or cookies are off. Open it again."
        )
    return visit


Anonymous = Annotated[Visit, Depends(_visit)]


def _with_role(*roles: str) -> Callable[[Visit], Any]:
    async def check(visit: Anonymous) -> Visit:
        if visit.user is None:
            raise LoginNeededError
        admit(visit.request, visit.user, roles)
        return visit

    return check


Anyone = Annotated[Visit, Depends(_with_role())]
LabTech = Annotated[Visit, Depends(_with_role("lab"))]
Operator = Annotated[Visit, Depends(_with_role("plant"))]
Analyst = Annotated[Visit, Depends(_with_role("analyst"))]
Auditor = Annotated[Visit, Depends(_with_role("lab", "analyst"))]
