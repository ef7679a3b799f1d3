"""The lab and the live versions as they stand, for questions that store nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from sqlalchemy import select

from app.errors import NotFoundError
from app.notices import Notice
from app.readable import suggestion
from app.services.lab.feeds import Feeds
from app.services.lab.reference_lab import reference_labs
from app.services.lab.snapshot import Lab, read_lab
from app.services.models.binding import WHOLE, Question, Scene
from app.services.models.registry import binding_of
from app.services.training.scopes import Scope
from app.settings import Settings
from app.store.database import Database
from app.store.live_log import is_outdated
from app.store.prediction_queries import stale_models
from app.store.record_kinds import READINGS
from app.store.schema.versions import live_log, model_versions
from app.store.settings import settings_in_force
from app.store.versions import Version, live_rows, load_version, newest_by_scope
from app.vocabulary import MODEL_SPECS

_ALWAYS_LIVE = tuple(model for model, spec in MODEL_SPECS.items() if spec.has_prior)
_OF_RECIPES = tuple(model for model, spec in MODEL_SPECS.items() if spec.predicts_recipes)


@dataclass
class Predictor:
    database: Database
    settings: Settings
    lab: Lab
    live_ids: dict[tuple[str, str], int]
    """By model and scope."""
    staleness: dict[str, Notice] = field(default_factory=dict)
    models: tuple[str, ...] = _OF_RECIPES
    _loaded: dict[int, Version] = field(default_factory=dict)
    _fitted: dict[str, Version] = field(default_factory=dict)

    @property
    def atmosphere(self) -> str:
        return self.settings.atmosphere

    @cached_property
    def scene(self) -> Scene:
        references = reference_labs(self.lab, self.settings.reference_lab)
        return Scene(self.lab, self.atmosphere, references)

    def question(self, scene: Scene | None = None, **wanted: Any) -> Question:
        """Return a question to the live versions, of the lab or of a variation of it."""
        scene = scene or self.scene
        fit = partial(self._fit, scene)
        return Question(
            scene,
            lambda model: partial(self.live, model),
            fit=fit,
            staleness=self.staleness,
            **wanted,
        )

    def feeds(self, materials: Sequence[str]) -> Feeds:
        """Return stored materials to mix, and refuse names that the lab does not know."""
        if unknown := [name for name in materials if name not in self.lab.materials]:
            known = sorted(self.lab.materials)
            raise NotFoundError(
                *(
                    f'There is no material "{name}".'
                    + (suggestion(name, known) or " A material needs a sample or a recipe.")
                    + (" Bounds are written NAME:LOW..HIGH." if ":" in name else "")
                    for name in unknown
                )
            )
        return Feeds.of(self.scene.analyses, materials)

    def live(self, model: str, scope: str = WHOLE) -> Version | None:
        version_id = self.live_ids.get((model, scope))
        if version_id and version_id not in self._loaded:
            with self.database.reading() as connection:
                self._loaded[version_id] = load_version(connection, version_id)
        return self._loaded[version_id] if version_id else None

    def _fit(self, scene: Scene, model: str, scope: str, data: Any) -> Version | None:
        unstored = Scope(binding_of(model), scene, scope, data)
        if (method := unstored.default_method) is None:
            return None
        if unstored.digest not in self._fitted:
            self._fitted[unstored.digest] = unstored.fit(method, self.settings.seed)
        return self._fitted[unstored.digest]


def read_predictor(
    database: Database, settings: Settings, version_id: int | None = None
) -> Predictor:
    """Read the lab and the live versions.

    With a version, only its model is asked, and that version answers.
    """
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
        if row is None or row.model not in _OF_RECIPES:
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
        return Predictor(
            database,
            settings,
            read_lab(database, connection, READINGS),
            live_ids,
            stale_models(connection),
        )
