"""Failures of the database or the machine, in words that an operator can act on."""

import sys

from app.errors import RefusedError


def explain(error: BaseException) -> str | None:
    """None for anything else, which is a fault of ashcast itself."""
    if isinstance(error, RefusedError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    cause = getattr(error, "orig", None) or error
    for name in ("sqlite3", "psycopg"):
        driver = sys.modules.get(name)
        if driver and isinstance(cause, driver.Error):
            # The first line only: the rest can quote a whole row.
            reason = next(iter(str(cause).splitlines()), type(cause).__name__)
            return f"The database failed: {reason}. Nothing of this step was stored."
    return None
