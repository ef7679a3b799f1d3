"""What is on record for one model: its pointers, its last contests and reusable versions."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, select

from app.services.training.scopes import Scope
from app.store.database import Database
from app.store.schema.predictions import batches
from app.store.schema.versions import live_log, model_versions
from app.store.sql import Record, among, last_id
from app.store.versions import (
    Standing,
    Version,
    load_version,
    newest_by_scope,
    standings,
    versions_of_data,
)

# A contest is held again, without waiting for the night, when the data has grown this much.
_REGROWN = 2
_SAME_WIDTH = 0.05


def generation(connection: Connection, model: str) -> tuple[int, int]:
    """Changes whenever anyone publishes for the model."""
    return (
        last_id(connection, live_log, live_log.c.model == model),
        last_id(connection, batches, batches.c.model == model),
    )


@dataclass
class Catalogue:
    database: Database
    model: str
    generation: tuple[int, int]
    pointers: dict[str, Record]
    live: dict[str, Record]
    standings: dict[str, Standing]
    _same_data: dict[tuple[object, ...], list[Record]]

    @classmethod
    def read(cls, database: Database, connection: Connection, model: str) -> "Catalogue":
        pointers = newest_by_scope(connection, live_log, model)
        ids = [pointer.version_id for pointer in pointers.values() if pointer.version_id]
        rows = among(connection, select(model_versions), model_versions.c.id, ids)
        return cls(
            database,
            model,
            generation(connection, model),
            pointers,
            {row.scope: row for row in rows},
            standings(connection, model),
            {},
        )

    def look_up(self, scopes: Iterable[Scope]) -> None:
        """Find the versions that were fitted to these scopes' present data."""
        digests = {scope.digest for scope in scopes}
        with self.database.reading() as connection:
            for row in sorted(
                versions_of_data(connection, self.model, digests), key=lambda r: r.id
            ):
                live = self.live.get(row.scope)
                # After a retraction the data may equal an older version's. It still gets a new
                # one, so that versions go live in order.
                if live is None or row.log_position >= live.log_position:
                    key = (row.scope, row.data_digest, row.method, row.seed)
                    self._same_data.setdefault(key, []).append(row)

    def _fitted(self, scope: Scope, method: str, seed: int) -> list[Record]:
        """The method's versions on the scope's present data, newest first."""
        return self._same_data.get((scope.name, scope.digest, method, seed), [])[::-1]

    def existing(
        self, scope: Scope, method: str, seed: int, score: float | None, scale: float | None
    ) -> int | None:
        rows = self._fitted(scope, method, seed)
        return next((r.id for r in rows if (r.score, r.interval_scale) == (score, scale)), None)

    def _nearly(self, scope: Scope, method: str, seed: int, scale: float | None) -> int | None:
        """A night that only confirms a method is not worth a new set of all predictions."""
        rows = self._fitted(scope, method, seed)
        if not (rows and rows[0].interval_scale and scale):
            return None
        return rows[0].id if abs(rows[0].interval_scale / scale - 1) < _SAME_WIDTH else None

    def up_to_date(self, scope: Scope, method: str, seed: int) -> Version:
        """The method on the present data, with the score and interval of its last contest."""
        standing = self.standings.get(scope.name)
        entry = standing.scored.get(method) if standing else None
        # A score says nothing of a model that has since lost most of its data.
        if entry and standing and scope.n_samples * _REGROWN > standing.contest.n_samples:
            tested = (entry.score, entry.interval_scale)
        else:
            tested = (None, None)
        exact = self.existing(scope, method, seed, *tested)
        if version_id := exact or self._nearly(scope, method, seed, tested[1]):
            return self.load(version_id)
        return scope.fit(method, seed, *tested)

    def load(self, version_id: int) -> Version:
        with self.database.reading() as connection:
            return load_version(connection, version_id)

    def wants_contest(self, scope: Scope) -> bool:
        """On first use, and when the data has doubled or halved."""
        if standing := self.standings.get(scope.name):
            fewer, more = sorted((standing.contest.n_samples, scope.n_samples))
            if more < _REGROWN * max(fewer, 1):
                return False
        return bool(scope.binding.model.folds(scope.data))
