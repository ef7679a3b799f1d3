"""The pages and the API, put together."""

import socket
from importlib.metadata import version
from importlib.resources import files

from fastapi import FastAPI, HTTPException, Response
from fastapi.responses import FileResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from app.settings import Settings
from app.store.database import Database
from app.web.api import alarms, explanations, health, measurements, plans, predictions
from app.web.errors import handle_failures
from app.web.middleware import Guard
from app.web.page_request import LoginNeededError
from app.web.pages import (
    account,
    accuracy,
    changes,
    downloads,
    entry,
    kinetics,
    material,
    mend_curve,
    models,
    pictures,
    plan,
    plant,
    reports,
    samples,
    upload,
    what_if,
)
from app.web.pages import alarms as alarms_page
from app.web.pages import settings as settings_page
from app.web.rendering import STATIC
from app.web.state import Site

_PAGES = (
    plant, material, kinetics, what_if, plan, entry, upload, samples, changes, pictures,
    mend_curve, models, accuracy, downloads, account, settings_page, alarms_page, reports,
)  # fmt: skip
_WRITER_WAIT_S = 4
_ASSETS = {path.name: path for path in STATIC.iterdir()}


def create_app(
    database: Database, settings: Settings, *, host: str = "127.0.0.1", exposed: bool = False
) -> FastAPI:
    """Return the ASGI application."""
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(
        title="ashcast",
        version=version("ashcast"),
        summary="Add measurements, read predictions, and try or plan blends.",
        docs_url=None,
        redoc_url=None,
    )
    site = app.state.site = Site(
        database.waiting_at_most(_WRITER_WAIT_S), settings, exposed or bool(settings.host_names)
    )
    for page in _PAGES:
        app.include_router(page.router, include_in_schema=False)
    for part in (measurements, predictions, explanations, plans, alarms, health):
        app.include_router(part.router)
    app.get("/static/{name}", include_in_schema=False)(_asset)
    handle_failures(app)
    app.exception_handler(LoginNeededError)(account.ask_to_log_in)
    names = {"localhost", host.lower(), *settings.host_names}
    if exposed:
        names.add(socket.gethostname().lower())
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=site.upload_limit_bytes)
    app.add_middleware(Guard, site=site, names=names)
    return app


def _asset(name: str) -> Response:
    if name == "plotly.js":
        path = str(files("plotly") / "package_data" / "plotly.min.js")
    elif name in _ASSETS:
        path = str(_ASSETS[name])
    else:
        raise HTTPException(404)
    return FileResponse(path, headers={"Cache-Control": "public, max-age=31536000, immutable"})
