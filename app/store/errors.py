"""Failures of the database or the machine, in words that an operator can act on."""

import sys

from app.errors import RefusedError


class BusyError(Exception):
    """Another writer holds the lock. Unlike a refusal, the same request may work later."""

    def __str__(self) -> str:
        return "The database is busy with another change. Nothing was stored: try again shortly."


class NoDatabaseError(RefusedError):
    """A file that does not exist, or a database that has none of ashcast's tables."""

    code = "no_database"


def explain(error: BaseException) -> str | None:
    """Return a failure in words, or None if it is a fault of ashcast itself."""
    if isinstance(error, RefusedError | BusyError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    cause = getattr(error, "orig", None) or error
    for name in ("sqlite3", "psycopg"):
        driver = sys.modules.get(name)
        if driver and isinstance(cause, driver.Error):
            # The first line only: the rest can quote a whole row.
            reason = next(iter(str(cause).splitlines()), type(cause).__name__)
            if getattr(cause, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
                reason += ". Go back to a backup with ashcast restore FILE --replace"
            elif getattr(cause, "sqlite_errorname", "") == "SQLITE_NOTADB":
                reason += ". If --db names the right file, use ashcast restore BACKUP --replace"
            return f"The database failed: {reason}. Nothing of this step was stored."
    return None


def describe(error: BaseException) -> str:
    """Return any failure in words, to be kept with a job."""
    return explain(error) or f"{type(error).__name__}: {error}"[:2000]
