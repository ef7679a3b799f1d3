"""What all requests share: the database, and the slow readings of it that are kept."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeVar

from sqlalchemy import Connection

from app.digests import sha256_of
from app.readable import show_times_in
from app.services.lab.snapshot import read_lab
from app.services.predicting.predictor import Predictor, read_predictor
from app.services.recording.tables import Upload
from app.services.reports.accuracy import Period, track_record
from app.services.reports.dashboard import Dashboard, read_dashboard
from app.services.reports.status import Finding, job_findings, status
from app.settings import Settings
from app.store import in_force, lists
from app.store.database import Database
from app.store.prediction_queries import Filter, Row, stale_models
from app.store.settings import settings_in_force
from app.store.watermarks import marks
from app.web.cache import ExpiringStore, ResultCache
from app.web.login_throttle import LoginAttempts

T = TypeVar("T")
_HOUR_S = 3600
_UPLOADS_HELD = 4


@dataclass(frozen=True)
class FlashMessage:
    """What came of a form, shown once on the page that follows it."""

    text: str
    remarks: tuple[str, ...] = ()
    link: tuple[str, str] | None = None
    """Its words and its address."""


@dataclass
class Site:
    database: Database
    given: Settings
    """This process's own."""
    exposed: bool
    """Other machines can reach it, so it never serves without a login."""
    settings: Settings = field(init=False)
    """With the plant's, as the last request found them."""
    cache: ResultCache = field(default_factory=ResultCache)
    logins: LoginAttempts = field(default_factory=LoginAttempts)
    notices: ExpiringStore[list[FlashMessage]] = field(
        default_factory=lambda: ExpiringStore(1000, 60)
    )
    uploads: ExpiringStore[list[Upload]] = field(init=False)

    def __post_init__(self) -> None:
        self.follow_settings()
        self.uploads = ExpiringStore(_UPLOADS_HELD * self.upload_limit_bytes, _HOUR_S)

    def follow_settings(self) -> None:
        """Take up the stored settings, which another process may have changed."""
        with self.database.reading() as connection:
            self.settings = settings_in_force(connection, self.given)
        show_times_in(self.settings.time_zone)

    @property
    def upload_limit_bytes(self) -> int:
        return int(self.settings.upload_limit_mb * 1e6)

    def board(self, connection: Connection) -> Dashboard:
        """Return the dashboard, which is kept until anything is new or a minute has passed."""
        now = marks(connection)

        def read() -> Dashboard:
            lab = self.cache.get("lab", now.log, lambda: read_lab(self.database, connection, ()))
            return read_dashboard(connection, lab, self.settings.in_use_days)

        return self.cache.get("board", (now, time.time() // 60), read)

    def stamp(self) -> str:
        """Return a text that changes with anything new, and each minute as predictions age."""
        with self.database.reading() as connection:
            state = (marks(connection), time.time() // 60)
        return sha256_of(state)[:16]

    def status(self) -> list[Finding]:
        """Return what `ashcast status` prints."""
        stamp = self.stamp()
        with self.database.reading() as connection:
            return self.cache.get("status", stamp, lambda: status(connection))

    def jobs(self) -> list[Finding]:
        """Return the jobs that fail or are stuck, and the data that waits for them."""
        stamp = self.stamp()
        with self.database.reading() as connection:
            return self.cache.get("jobs", stamp, lambda: list(job_findings(connection)))

    def predictor(self) -> Predictor:
        """Return the live versions with the records in force."""
        return self.until_next_model("predictor", lambda: read_predictor(self.database, self.given))

    def until_next_model(self, subject: Hashable, work_out: Callable[[], T]) -> T:
        """Return a cached result that follows from the records, their ages and the versions."""
        with self.database.reading() as connection:
            now, stale = marks(connection), stale_models(connection)
        state = (now.log, now.predictions, now.live, now.clock, str(stale), time.time() // _HOUR_S)
        return self.cache.get(subject, state, work_out)

    def is_simulated(self) -> bool:
        """Return whether any sample is simulated."""
        return self.until_next_change("simulated", in_force.has_simulated_data)

    def waiting(self) -> dict[str, int]:
        """Return how many things of each kind wait for a person."""
        return self.until_next_change("waiting", lists.waiting_for_people)

    def track_record(self, only: Filter, period: Period) -> list[Row]:
        """Return how past predictions compare with later measurements."""
        zone = self.settings.time_zone
        return self.until_next_change(
            (only, period), lambda connection: track_record(connection, only, period, zone)
        )

    def until_next_change(self, subject: Hashable, read: Callable[[Connection], T]) -> T:
        """Return a cached result that follows from the measurement log alone."""
        with self.database.reading() as connection:
            return self.cache.get(subject, marks(connection).log, lambda: read(connection))
