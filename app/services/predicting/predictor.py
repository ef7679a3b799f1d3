"""The lab and the live versions as they stand, for questions that store nothing."""

from dataclasses import dataclass, field
from functools import cached_property

from sqlalchemy import select

from app.errors import NotFoundError
from app.services.lab.snapshot import Lab, read_lab
from app.services.models.binding import WHOLE, Scene, Versions
from app.services.models.registry import binding_of
from app.services.training.scopes import Scope
from app.settings import Settings
from app.store.database import Database
from app.store.live_log import is_outdated
from app.store.record_kinds import READINGS
from app.store.schema.versions import live_log, model_versions
from app.store.settings import settings_in_force
from app.store.versions import Version, live_rows, load_version, newest_by_scope

_ALWAYS_LIVE = ("melting", "viscosity")


@dataclass
class Predictor:
    database: Database
    settings: Settings
    lab: Lab
    live_ids: dict[tuple[str, str], int]
    """By model and scope."""
    models: tuple[str, ...] = ("melting", "viscosity", "dtg")
    _loaded: dict[int, Version] = field(default_factory=dict)
    _fitted: dict[str, Version] = field(default_factory=dict)

    @property
    def atmosphere(self) -> str:
        return self.settings.atmosphere

    @property
    def melting(self) -> Version | None:
        return self.live("melting")

    @cached_property
    def scene(self) -> Scene:
        return Scene(self.lab, self.atmosphere, self.melting)

    def live(self, model: str, scope: str = WHOLE) -> Version | None:
        version_id = self.live_ids.get((model, scope))
        if version_id and version_id not in self._loaded:
            with self.database.reading() as connection:
                self._loaded[version_id] = load_version(connection, version_id)
        return self._loaded[version_id] if version_id else None

    def versions(self, model: str, scene: Scene) -> Versions:
        """A set of fuels that no stored recipe has is fitted on the spot, and not stored."""
        binding = binding_of(model)

        def version(scope: str) -> Version | None:
            if (live := self.live(model, scope)) or model in _ALWAYS_LIVE:
                return live
            data = binding.datasets(scene).get(scope)
            method = binding.model.default_method
            if data is None or binding.model.method(method).needs(data):
                return None
            unstored = Scope(binding, scene, scope, data)
            if unstored.digest not in self._fitted:
                self._fitted[unstored.digest] = unstored.fit(method, self.settings.seed)
            return self._fitted[unstored.digest]

        return version


def read_predictor(
    database: Database, settings: Settings, version_id: int | None = None
) -> Predictor:
    """With a version, only its model is asked, and that version answers."""
    with database.reading() as connection:
        due = {m: settings for m in _ALWAYS_LIVE if not live_rows(connection, m)}
        # These replace what the plant is told, whatever this one question is asked with.
        due |= {m: settings.machine_only() for m in Predictor.models if is_outdated(connection, m)}
    for model in filter(due.__contains__, Predictor.models):
        from app.services.training.refit import refit_now

        refit_now(database, model, due[model])
    predictor = _read(database, settings)
    if version_id is not None:
        with database.reading() as connection:
            query = select(model_versions.c.model, model_versions.c.scope)
            row = connection.execute(query.where(model_versions.c.id == version_id)).first()
        if row is None or row.model == "trend":
            raise NotFoundError(
                f"There is no version {version_id} that predicts from a table. See ashcast history."
            )
        predictor.live_ids[row.model, row.scope] = version_id
        predictor.models = (row.model,)
    return predictor


def _read(database: Database, settings: Settings) -> Predictor:
    with database.reading() as connection:
        live_ids = {
            (model, scope): pointer.version_id
            for model in Predictor.models
            for scope, pointer in newest_by_scope(connection, live_log, model).items()
            if pointer.version_id
        }
        settings = settings_in_force(connection, settings)
        return Predictor(database, settings, read_lab(database, connection, READINGS), live_ids)
