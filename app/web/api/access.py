"""Who may call the API."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.services.admin.accounts import User
from app.web.api.strictness import check_keys, check_query
from app.web.auth import admit, identify, site_of
from app.web.middleware import SAFE_METHODS
from app.web.state import Site

_BEARER = HTTPBearer(auto_error=False, description="From ashcast users token, or the Account page.")
Token = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]


@dataclass(frozen=True)
class Call:
    site: Site
    user: User


async def _body(request: Request) -> bytes:
    return await request.body()


def _with_role(*roles: str) -> Callable[[Request, Token, bytes], Call]:
    def check(request: Request, token: Token, body: Annotated[bytes, Depends(_body)]) -> Call:
        if (user := identify(request, token.credentials if token else None)) is None:
            raise HTTPException(
                401,
                "Send a valid API token, as the header Authorization: Bearer TOKEN.",
                {"WWW-Authenticate": "Bearer"},
            )
        admit(request, user, roles)
        # Another site's page cannot make a browser send this type.
        is_json = request.headers.get("content-type", "").lower().startswith("application/json")
        if request.method not in SAFE_METHODS and not is_json:
            raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
        check_query(request)
        check_keys(body)
        return Call(site_of(request), user)

    return check


AnyCall = Annotated[Call, Depends(_with_role())]
LabCall = Annotated[Call, Depends(_with_role("lab"))]
PlantCall = Annotated[Call, Depends(_with_role("plant"))]
