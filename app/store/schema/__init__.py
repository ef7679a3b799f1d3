"""The tables. Importing any part registers all of them on `metadata`."""

from app.store.schema import access, alarms, jobs, measurements, predictions, settings, versions
from app.store.schema.base import metadata

__all__ = [
    "access",
    "alarms",
    "jobs",
    "measurements",
    "metadata",
    "predictions",
    "settings",
    "versions",
]
