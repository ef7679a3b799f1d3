"""What is on record for one model: its pointers, its last contests and reusable versions."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import Connection

from app.services.training.scopes import Scope
from app.store.contests import LastContest, last_contests
from app.store.database import Database, now
from app.store.live_log import generation, pointers
from app.store.sql import Record
from app.store.versions import (
    Version,
    is_current,
    last_version,
    live_rows,
    load_version,
    versions_of_data,
)

# A contest is held again, without waiting for the night, when the data has grown this much.
_REGROWN = 2
_SAME_WIDTH = 0.05
_SLIGHT_GROWTH, _RECENT = 0.01, timedelta(days=7)


@dataclass
class StoredVersions:
    """Each mapping is by scope."""

    database: Database
    model: str
    generation: tuple[int, int]
    pointers: dict[str, Record]
    live: dict[str, Record]
    contests: dict[str, LastContest]
    _same_data: dict[tuple[object, ...], list[Record]] = field(default_factory=dict)

    @classmethod
    def read(cls, database: Database, connection: Connection, model: str) -> "StoredVersions":
        """Read what is on record for a model."""
        return cls(
            database,
            model,
            generation(connection, model),
            pointers(connection, model),
            live_rows(connection, model),
            last_contests(connection, model),
        )

    def look_up(self, scopes: Iterable[Scope]) -> None:
        """Find the versions that were fitted to these scopes' present data."""
        digests = {scope.digest for scope in scopes}
        with self.database.reading() as connection:
            for row in versions_of_data(connection, self.model, digests):
                live = self.live.get(row.scope)
                # After a retraction the data may equal an older version's. It still gets a new
                # one, so that versions go live in order.
                if (
                    live is None
                    or row.log_position >= live.log_position
                    or (live.data_digest == row.data_digest)
                ):
                    key = (row.scope, row.data_digest, row.method, row.seed)
                    self._same_data.setdefault(key, []).append(row)

    def _fitted(self, scope: Scope, method: str, seed: int) -> list[Record]:
        """The method's versions on the scope's present data, newest first."""
        return self._same_data.get((scope.name, scope.digest, method, seed), [])[::-1]

    def existing(
        self, scope: Scope, method: str, seed: int, score: float | None, scale: float | None
    ) -> int | None:
        """Return the version that is this method on the present data, with this very score."""
        rows = self._fitted(scope, method, seed)
        return next((r.id for r in rows if (r.score, r.interval_scale) == (score, scale)), None)

    def _nearly(self, scope: Scope, method: str, seed: int, scale: float | None) -> int | None:
        """A night that only confirms a method is not worth a new set of all predictions."""
        rows = self._fitted(scope, method, seed)
        if not (rows and rows[0].interval_scale and scale):
            return None
        return rows[0].id if abs(rows[0].interval_scale / scale - 1) < _SAME_WIDTH else None

    def up_to_date(self, scope: Scope, method: str, seed: int) -> Version:
        """Return the method on the present data, with its last contest's score and interval."""
        last = self.contests.get(scope.name)
        entry = last.scored.get(method) if last else None
        # A score says nothing of a model that has since lost most of its data.
        if entry and last and scope.n_samples * _REGROWN > last.contest.n_samples:
            tested = (entry.score, entry.interval_scale)
        else:
            tested = (None, None)
        exact = self.existing(scope, method, seed, *tested)
        if version_id := exact or self._nearly(scope, method, seed, tested[1]):
            with self.database.reading() as connection:
                return load_version(connection, version_id)
        return scope.fit(method, seed, *tested)

    def nearly_up_to_date(self, scope: Scope, method: str, seed: int) -> Version | None:
        """Return the method's last version, if it is recent and the data has since barely grown.

        A correction or a retraction changes the data without adding to it, and so ends this.
        """
        live = self.live.get(scope.name)
        if not live or (live.data_digest != scope.digest and live.n_samples >= scope.n_samples):
            return None
        with self.database.reading() as connection:
            last = last_version(connection, self.model, scope.name, method)
            if (
                last
                and 0 < scope.n_samples - last.n_samples < _SLIGHT_GROWTH * last.n_samples
                and now(connection) - last.trained_at < _RECENT
                and last.seed == seed
                and is_current(last)
            ):
                return load_version(connection, last.id)
        return None

    def winner(self, scope: Scope) -> str | None:
        """Return the method that won the scope's last contest, if it can still be fitted."""
        last = self.contests.get(scope.name)
        return last.contest.winner if last and not scope.needs(last.contest.winner) else None

    def wants_contest(self, scope: Scope) -> bool:
        """Return True on first use, after an upgrade, and when the data has doubled or halved."""
        if last := self.contests.get(scope.name):
            fewer, more = sorted((last.contest.n_samples, scope.n_samples))
            if more < _REGROWN * max(fewer, 1):
                return False
        return bool(scope.binding.model.folds(scope.data))
