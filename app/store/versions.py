"""Model versions and contests, and the pointer that says which version is live."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import Connection, Table, func, select

from app.learning.method import Fitted
from app.store import parameters
from app.store.database import now
from app.store.log import Author
from app.store.schema.versions import contest_entries, contests, live_log, model_versions
from app.store.sql import Record, add, among


@dataclass(eq=False)
class Version:
    """A fitted method. It gets its id when it is stored."""

    model: str
    scope: str
    fitted: Fitted
    seed: int
    log_position: int
    plant_atmosphere: str
    data_digest: str
    n_samples: int
    metric: str
    score: float | None
    id: int | None = None
    _packed: tuple[parameters.Packed, parameters.Packed | None] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if self.id is None:
            self._packed = parameters.pack(self.fitted.parameters)

    def store(self, connection: Connection) -> None:
        if self.id is None:
            own, prior = self._packed
            self.id = add(
                connection,
                model_versions,
                **{name: getattr(self, name) for name in _PLAIN_FIELDS},
                method=self.fitted.method,
                interval_scale=self.fitted.interval_scale,
                trained_at=now(connection),
                parameters_id=parameters.keep(connection, own),
                prior_id=prior and parameters.keep(connection, prior),
            )


_PLAIN_FIELDS = (
    "model", "scope", "seed", "log_position", "plant_atmosphere", "data_digest", "n_samples",
    "metric", "score",
)  # fmt: skip


def load_version(connection: Connection, version_id: int) -> Version:
    row = connection.execute(model_versions.select().where(model_versions.c.id == version_id)).one()
    arrays = parameters.load(connection, row.parameters_id, row.prior_id)
    return Version(
        **{name: getattr(row, name) for name in _PLAIN_FIELDS},
        fitted=Fitted(row.method, arrays, row.interval_scale),
        id=row.id,
    )


def versions_of_data(connection: Connection, model: str, digests: Collection[str]) -> list[Record]:
    query = model_versions.select().where(model_versions.c.model == model)
    return among(connection, query, model_versions.c.data_digest, digests)


def newest_by_scope(connection: Connection, table: Table, model: str) -> dict[str, Record]:
    """The last row of `live_log` or `contests` for each of a model's scopes."""
    newest = select(func.max(table.c.id)).where(table.c.model == model).group_by(table.c.scope)
    return {r.scope: r for r in connection.execute(table.select().where(table.c.id.in_(newest)))}


def live_versions(connection: Connection, model: str) -> dict[str, Version]:
    return {
        scope: load_version(connection, pointer.version_id)
        for scope, pointer in newest_by_scope(connection, live_log, model).items()
        if pointer.version_id
    }


@dataclass(frozen=True)
class Standing:
    """A scope's last contest."""

    contest: Record
    scored: dict[str, Record]
    """The entries of the methods that finished."""


def standings(connection: Connection, model: str) -> dict[str, Standing]:
    last = {c.id: Standing(c, {}) for c in newest_by_scope(connection, contests, model).values()}
    finished = contest_entries.select().where(contest_entries.c.outcome == "scored")
    for entry in among(connection, finished, contest_entries.c.contest_id, last):
        last[entry.contest_id].scored[entry.method] = entry
    return {standing.contest.scope: standing for standing in last.values()}


def move_pointer(
    connection: Connection,
    model: str,
    scope: str,
    version_id: int | None,
    held: str | None,
    author: Author,
) -> None:
    add(
        connection,
        live_log,
        model=model,
        scope=scope,
        version_id=version_id,
        held=held,
        since=now(connection),
        made_by=author.name,
        reason=author.reason,
    )
