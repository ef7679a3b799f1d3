"""Model versions: fitted methods, which never change once they are stored."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import version as package_version

from sqlalchemy import Connection, Table, func, select

from app.errors import NotFoundError, RefusedError
from app.learning.method import Fitted
from app.learning.revisions import prior_sha256, revision_of
from app.notices import Message, Notice
from app.store import parameters
from app.store.database import now
from app.store.schema.measurements import changes
from app.store.schema.versions import live_log, model_versions
from app.store.sql import Record, add, among

NO_VERSION = Message(
    "not_found",
    "There is no version {version}. See ashcast history.",
    page="There is no version {version}.",
    api="There is no version {version}.",
)
_OTHER_CODE = (
    "Version {version} is of revision {revision} of {method}, from ashcast {release}. This ashcast"
    " has revision {installed}, so it cannot evaluate it. Its scores and all that it predicted"
    " stay on record."
)
OTHER_REVISION = Message(
    "other_revision",
    _OTHER_CODE + " To fit its method to the data that it saw: ashcast refit {version}.",
    page=_OTHER_CODE + " Its method can be refitted to the data that it saw.",
    api=_OTHER_CODE,
)

_PLAIN_FIELDS = (
    "model", "scope", "seed", "log_position", "plant_atmosphere", "data_digest", "n_samples",
    "metric", "score", "refit_of",
)  # fmt: skip


@dataclass(eq=False)
class Version:
    """A fitted method of the installed revision. It gets its id when it is stored."""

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
    refit_of: int | None = None
    """The version whose method, data and seed this one repeats."""
    id: int | None = None
    _packed: tuple[parameters.Packed, parameters.Packed | None] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if self.id is None:
            self._packed = parameters.pack(self.fitted.parameters)

    def store(self, connection: Connection) -> int:
        """Insert the version unless it is stored, and return its id."""
        if self.id is None:
            own, prior = self._packed

            self.id = add(
                connection,
                model_versions,
                **{name: getattr(self, name) for name in _PLAIN_FIELDS},
                method=self.fitted.method,
                revision=revision_of(self.model, self.fitted.method),
                release=_release(),
                prior_sha256=prior_sha256(self.model) if prior else None,
                interval_scale=self.fitted.interval_scale,
                trained_at=now(connection),
                parameters_id=parameters.keep(connection, own, partial(self._like, connection)),
                prior_id=prior and parameters.keep(connection, prior),
            )
        return self.id

    def _like(self, connection: Connection) -> int | None:
        last = last_version(connection, self.model, self.scope, self.fitted.method)
        return last.parameters_id if last else None


def last_version(connection: Connection, model: str, scope: str, method: str) -> Record | None:
    """Return the row of a method's newest version."""
    query = model_versions.select().filter_by(model=model, scope=scope, method=method)
    return connection.execute(query.order_by(model_versions.c.id.desc()).limit(1)).first()


@cache
def _release() -> str:
    return package_version("ashcast")


def version_row(connection: Connection, number: int) -> Record:
    """Return a version's row of any revision, with `data_up_to`, the time of its last change."""
    query = select(model_versions, changes.c.made_at.label("data_up_to")).outerjoin(
        changes, changes.c.id == model_versions.c.log_position
    )
    query = query.where(model_versions.c.id == number)
    if row := 0 < number < 2**31 and connection.execute(query).first():
        return row
    raise NotFoundError(NO_VERSION(version=number))


def other_revision(row: Record) -> Notice | None:
    """Return why the installed code must not evaluate a version, or None if it may."""
    if row.revision == (installed := revision_of(row.model, row.method)):
        return None
    facts = {name: getattr(row, name) for name in ("revision", "method", "release")}
    return OTHER_REVISION(version=row.id, installed=installed, **facts)


def is_current(row: Record) -> bool:
    """Return whether a version is of the installed revision and, if it has one, prior."""
    return not other_revision(row) and row.prior_sha256 in (None, prior_sha256(row.model))


def load_version(connection: Connection, number: int) -> Version:
    """Return a version that is ready to predict. Refuses one of another revision."""
    row = version_row(connection, number)
    if notice := other_revision(row):
        raise RefusedError(notice)
    arrays = parameters.load(connection, row.parameters_id, row.prior_id)
    return Version(
        **{name: getattr(row, name) for name in _PLAIN_FIELDS},
        fitted=Fitted(row.method, arrays, row.interval_scale),
        id=row.id,
    )


def versions_of_data(connection: Connection, model: str, digests: Collection[str]) -> list[Record]:
    """Return the model's current versions that were fitted to these data, oldest first."""
    query = model_versions.select().where(model_versions.c.model == model)
    rows = among(connection, query, model_versions.c.data_digest, digests)
    return sorted(filter(is_current, rows), key=lambda row: row.id)


def current_refit_of(connection: Connection, number: int) -> int | None:
    """Return the current version that repeats this one, if one was made."""
    rows = connection.execute(model_versions.select().filter_by(refit_of=number))
    return max((row.id for row in rows if is_current(row)), default=None)


def newest_by_scope(connection: Connection, table: Table, model: str) -> dict[str, Record]:
    """Return the last row of `live_log` or `contests` for each of a model's scopes."""
    newest = select(func.max(table.c.id)).where(table.c.model == model).group_by(table.c.scope)
    return {r.scope: r for r in connection.execute(table.select().where(table.c.id.in_(newest)))}


def live_rows(connection: Connection, model: str) -> dict[str, Record]:
    """Return the row of each scope's live version."""
    newest = select(func.max(live_log.c.id)).filter_by(model=model).group_by(live_log.c.scope)
    query = select(model_versions).join(live_log).where(live_log.c.id.in_(newest))
    return {row.scope: row for row in connection.execute(query)}


def live_versions(connection: Connection, model: str) -> dict[str, Version]:
    """Return each scope's live version, ready to predict."""
    return {s: load_version(connection, row.id) for s, row in live_rows(connection, model).items()}
