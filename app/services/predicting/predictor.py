"""The lab and the live versions as they stand, for questions that store nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, partial
from typing import Any, Self

from sqlalchemy import Connection, select

from app.errors import NotFoundError
from app.notices import Notice
from app.readable import suggestion
from app.services.lab.feeds import Feeds
from app.services.lab.reference_lab import reference_labs
from app.services.lab.snapshot import Lab, read_lab, read_tested
from app.services.models.binding import WHOLE, Question, Scene
from app.services.models.registry import binding_of
from app.services.training.scopes import Scope
from app.settings import Settings
from app.store import log
from app.store.database import Database
from app.store.freshness import models_behind
from app.store.live_log import is_outdated
from app.store.prediction_queries import stale_models
from app.store.record_kinds import READINGS, Kind
from app.store.sample_sets import sampled
from app.store.schema.versions import live_log, model_versions
from app.store.settings import settings_in_force
from app.store.versions import Version, live_rows, load_version, newest_by_scope
from app.vocabulary import MODEL_SPECS

_ALWAYS_LIVE = tuple(model for model, spec in MODEL_SPECS.items() if spec.has_prior)
_OF_RECIPES = tuple(model for model, spec in MODEL_SPECS.items() if spec.predicts_recipes)


_SCENES_KEPT = 16


class Scenes:
    """The lab at one position in the log. Each part of it is read when it is first asked for."""

    def __init__(self, database: Database, connection: Connection, settings: Settings) -> None:
        self._database, self._atmosphere = database, settings.atmosphere
        self._facts: dict[Any, bool] = {}
        self.position = log.position(connection)
        self.reference_labs = reference_labs(connection, settings.reference_lab, self.position)
        self.about = lru_cache(_SCENES_KEPT)(self._about)
        """The scene for some materials, or with None for all."""
        self.tested = cache(self._tested)
        """The scene of the newest samples that have a kind of test."""

    def _about(self, materials: frozenset[str] | None) -> Scene:
        with self._database.reading() as connection:
            return self._scene(
                read_lab(self._database, connection, READINGS, self.position, materials)
            )

    def _tested(self, kind: Kind) -> Scene:
        with self._database.reading() as connection:
            return self._scene(read_tested(self._database, connection, kind, self.position))

    def _scene(self, lab: Lab) -> Scene:
        return Scene(replace(lab, facts=self._facts), self._atmosphere, self.reference_labs)


@dataclass
class Predictor:
    """Answers for any material or, more quickly, for those that `about` has named."""

    database: Database
    settings: Settings
    scenes: Scenes
    live_ids: dict[tuple[str, str], int]
    """By model and scope."""
    staleness: dict[str, Notice] = field(default_factory=dict)
    behind: set[tuple[str, str]] = field(default_factory=set)
    """Those of the live versions that the jobs may be about to refit."""
    models: tuple[str, ...] = _OF_RECIPES
    _only: frozenset[str] | None = None
    _loaded: dict[int, Version] = field(default_factory=dict)
    _fitted: dict[str, Version] = field(default_factory=dict)

    @property
    def atmosphere(self) -> str:
        """The atmosphere that melting and viscosity are predicted for."""
        return self.settings.atmosphere

    @cached_property
    def scene(self) -> Scene:
        """The records and the settings, as the models see them."""
        return self.scenes.about(self._only)

    @property
    def lab(self) -> Lab:
        """The records."""
        return self.scene.lab

    def about(self, materials: Iterable[str]) -> Self:
        """Return a predictor for these materials and all recipes of them, which reads no others."""
        names = frozenset(materials)
        is_covered = self._only is not None and names <= self._only
        return self if is_covered else replace(self, _only=names)

    def question(self, scene: Scene | None = None, **wanted: Any) -> Question:
        """Return a question to the live versions, of the lab or of a variation of it."""
        scene = scene or self.scene
        fit = partial(self._fit, scene)
        return Question(
            scene,
            lambda model: partial(self.live, model),
            fit=fit,
            behind=self.behind,
            staleness=self.staleness,
            **wanted,
        )

    def feeds(self, materials: Sequence[str]) -> Feeds:
        """Return stored materials to mix, and refuse names that the lab does not know."""
        assert self._only is None or self._only.issuperset(materials), "They were not read."
        if unknown := [name for name in materials if name not in self.lab.materials]:
            with self.database.reading() as connection:
                known = sorted(sampled(connection, None, self.lab.position) | self.lab.blends)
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
        """Return a scope's live version, which is loaded at its first use."""
        version_id = self.live_ids.get((model, scope))
        if version_id and version_id not in self._loaded:
            with self.database.reading() as connection:
                self._loaded[version_id] = load_version(connection, version_id)
        return self._loaded[version_id] if version_id else None

    def _fit(self, scene: Scene, model: str, scope: str, data: Any) -> Version | None:
        unstored = Scope(binding_of(model), scene, scope, data)
        live = self.live(model, scope)
        if live and live.data_digest == unstored.digest:
            return live
        method, scale = unstored.default_method, None
        if live and not unstored.needs(live.fitted.method):
            method, scale = live.fitted.method, live.fitted.interval_scale
        if method is None:
            return None
        if unstored.digest not in self._fitted:
            self._fitted[unstored.digest] = unstored.fit(method, self.settings.seed, scale=scale)
        return self._fitted[unstored.digest]


def read_predictor(
    database: Database, settings: Settings, version_id: int | None = None
) -> Predictor:
    """Return a predictor of the lab and the live versions as they stand.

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
        predictor.behind.discard((row.model, row.scope))
        predictor.models = (row.model,)
    return predictor


def _read(database: Database, settings: Settings) -> Predictor:
    with database.reading() as connection:
        pointers = {
            (model, scope): pointer
            for model in Predictor.models
            for scope, pointer in newest_by_scope(connection, live_log, model).items()
            if pointer.version_id
        }
        waiting = models_behind(connection)
        settings = settings_in_force(connection, settings)
        return Predictor(
            database,
            settings,
            Scenes(database, connection, settings),
            {key: pointer.version_id for key, pointer in pointers.items()},
            stale_models(connection),
            {key for key, p in pointers.items() if key[0] in waiting and p.held != "version"},
        )
