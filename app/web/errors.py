"""Refusals and failures, as a page for people and as JSON for scripts."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException

from app.errors import NotFoundError, RefusedError
from app.intake.records import as_notice
from app.notices import FrontEnd, Message, Notice
from app.services.recording.intent import MORE, FaultyRowsError
from app.store.errors import BusyError, explain
from app.web.rendering import render

_MOST_LISTED = 100
_RETRY_AFTER_S = 5
_NOT_UTF8 = Message("not_utf8", "The body is not UTF-8, so its names are unclear. Send UTF-8.")
_BUSY = Message("busy", str(BusyError()))
_TITLES = {
    403: "Not allowed",
    404: "Not found",
    413: "Too large",
    500: "Something went wrong",
    503: "Try again shortly",
}
_SAID = {404: "There is no such page.", 405: "This address does not take that kind of request."}


_Cause = str | Notice | dict[str, Any]


def _entry(fault: _Cause, front_end: FrontEnd) -> dict[str, Any]:
    entry = fault if isinstance(fault, dict) else {"message": fault}
    if isinstance(notice := entry["message"], Notice):
        return entry | {"message": notice.worded(front_end), "code": notice.code}
    return entry


def refusal(request: Request, status: int, *faults: _Cause) -> Response:
    """Answer with the faults, using no database, which may be what failed."""
    is_api = request.scope["path"].startswith(("/api/", "/health"))
    if (more := len(faults) - _MOST_LISTED) > 0:
        faults = (*faults[:_MOST_LISTED], MORE(count=more))
    errors = [_entry(fault, "api" if is_api else "page") for fault in faults]
    if is_api:
        return JSONResponse({"errors": errors}, status)
    title = _TITLES.get(status, "That cannot be done")
    visit = getattr(request.state, "visit", None) if status < 500 else None
    return HTMLResponse(render("failure", visit=visit, title=title, errors=errors), status)


def handle_failures(app: FastAPI) -> None:
    """Have the application answer each kind of failure with its status and message."""

    @app.exception_handler(RefusedError)
    def refused(request: Request, error: RefusedError) -> Response:
        if isinstance(error, FaultyRowsError):
            faults = (
                {"row": f.row, "field": f.header, "message": as_notice(f.problem)}
                for f in error.row_faults
            )
            return refusal(request, 422, *faults)
        missing = request.method == "GET" and isinstance(error, NotFoundError)
        return refusal(request, 404 if missing else 422, *error.notices)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        faults = (
            {"field": ".".join(map(str, fault["loc"][1:]))[:300], "message": f"{fault['msg']}."}
            for fault in error.errors()
        )
        return refusal(request, 422, *faults)

    @app.exception_handler(HTTPException)
    def declined(request: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, UnicodeDecodeError):
            return refusal(request, 400, _NOT_UTF8())
        status = error.status_code
        is_bare = error.detail == HTTPStatus(status).phrase
        response = refusal(request, status, (is_bare and _SAID.get(status)) or error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(BusyError)
    def busy(request: Request, error: BusyError) -> Response:
        response = refusal(request, 503, _BUSY())
        response.headers["Retry-After"] = str(_RETRY_AFTER_S)
        return response

    @app.exception_handler(DBAPIError)
    def database_failed(request: Request, error: DBAPIError) -> Response:
        """Only someone who has logged in learns the reason, which can name the server."""
        known = hasattr(request.state, "user") and explain(error)
        return refusal(request, 503, known or "The database does not answer. Try again shortly.")

    @app.exception_handler(Exception)
    def crashed(request: Request, error: Exception) -> Response:
        return refusal(
            request, 500, "This is a fault in ashcast. The server's log has the details."
        )
