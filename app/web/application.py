"""The pages and the API, put together."""

from fastapi import FastAPI

from app.settings import Settings
from app.store.database import Database


def create_app(
    database: Database, settings: Settings, *, host: str = "127.0.0.1", exposed: bool = False
) -> FastAPI:
    return FastAPI(title="ashcast", docs_url=None, redoc_url=None)
