"""The checks that every request passes first, and the headers that every answer carries."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.errors import refusal
from app.web.state import Site

SAFE_METHODS = ("GET", "HEAD")
_MOST_JSON_VALUES = 300_000
_HEADERS = {
    # Plotly writes styles into the page, and saves a chart through a blob.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline';"
    " img-src 'self' data: blob:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Else Back would show a page, or a new token, after its user has logged out.
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, site: Site, names: Collection[str]) -> None:
        self._app, self._site, self._names = app, site, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (fault := self._fault(request := Request(scope))):
            app = refusal(request, *fault)
        if scope["type"] == "http" and scope["path"].startswith("/api/"):
            receive = _with_few_values(receive)
        await app(scope, receive, send_with_headers)

    def _fault(self, request: Request) -> tuple[int, str] | None:
        headers = request.headers
        if not self._is_ours(_host_name(f"//{headers.get('host', '')}")):
            return 400, "The pages are not served under this name. Add it to ASHCAST_ALLOWED_HOSTS."
        if b"%00" in request.scope["query_string"]:
            return 400, "The address holds a null character."
        if request.method not in SAFE_METHODS and _is_cross_site(request):
            return 403, "This request came from another site, so nothing was changed."
        length = headers.get("content-length", "")
        if length.isdecimal() and float(length) > self._site.upload_limit_bytes:
            limit = f"{self._site.settings.upload_limit_mb:g} MB"
            return 413, f"That is more than the limit of {limit}. Send fewer or smaller files."
        return None

    def _is_ours(self, name: str) -> bool:
        """A stranger can point a name at this machine, but not an address."""
        try:
            return name in self._names or ip_address(name).is_loopback or self._site.exposed
        except ValueError:
            return False


def _with_few_values(receive: Receive) -> Receive:
    """Once parsed and checked, a JSON value of two bytes can take a kilobyte."""
    values = 0

    async def counting() -> Message:
        nonlocal values
        message = await receive()
        values += sum(map(message.get("body", b"").count, (b",", b"[", b"{")))
        if values > _MOST_JSON_VALUES:
            raise HTTPException(
                413, f"That is more than {_MOST_JSON_VALUES:,} values. Send fewer rows at a time."
            )
        return message

    return counting


def _is_cross_site(request: Request) -> bool:
    """Browsers send Sec-Fetch-Site only to loopback and over TLS. Scripts send neither header."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers["host"]


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
