"""The tables. Importing any part registers all of them on `metadata`."""

from app.store.schema import access, jobs, measurements, predictions, settings, versions
from app.store.schema.base import metadata

__all__ = ["access", "jobs", "measurements", "metadata", "predictions", "settings", "versions"]
