"""Do one claimed job, and commit its results with the record that it succeeded."""

from collections.abc import Callable

from sqlalchemy import Connection

from app.learning.method import Progress
from app.services.recording.picture_review import read_waiting_pictures
from app.services.training.contest import prepare_contests
from app.services.training.refit import prepare_refit
from app.settings import Settings
from app.store.contest_requests import widest_request
from app.store.database import Database
from jobs import claims


def perform(database: Database, held: claims.Claim, settings: Settings, progress: Progress) -> str:
    """Do the job, and return its outcome."""
    commit = _prepare(database, held, settings, progress)
    with database.writing() as connection:
        outcome = commit(connection)
        claims.succeed(connection, held, outcome)
    return outcome


def _prepare(
    database: Database, held: claims.Claim, settings: Settings, progress: Progress
) -> Callable[[Connection], str]:
    """All the slow work, during which no lock is held."""
    model = held.task.model
    if held.task.lane == "update":
        return prepare_refit(database, model, settings, progress=progress).commit
    if held.task.lane == "contest":
        with database.reading() as connection:
            which = widest_request(connection, model, after_id=int(held.last_token or 0))
        return prepare_contests(database, model, settings, which, progress).commit
    outcome = read_waiting_pictures(database, progress)
    return lambda connection: outcome
