"""Fit one method to one scope's data, unless that version already exists."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from app.learning.digest import data_digest
from app.learning.method import Fitted, Parameters
from app.services.lab.reference_lab import reference_labs
from app.services.lab.snapshot import read_lab
from app.services.models.binding import WHOLE, Binding, Scene
from app.store.database import Database
from app.store.versions import Version, live_versions
from app.vocabulary import MODEL_SPECS


def read_scene(
    database: Database,
    connection: Connection,
    binding: Binding,
    atmosphere: str,
    at: int | None = None,
    reference_lab: str | None = None,
) -> Scene:
    """Read what a model needs, as it stood at a position in the log or stands now."""
    lab = read_lab(database, connection, binding.kinds, at)
    used = MODEL_SPECS[binding.model.name].uses if at is None else ()
    live = {model: live_versions(connection, model).get(WHOLE) for model in used}
    upstream = {model: version for model, version in live.items() if version}
    return Scene(lab, atmosphere, reference_labs(connection, reference_lab, lab.position), upstream)


@dataclass
class Scope:
    """The training data of one live version."""

    binding: Binding
    scene: Scene
    name: str
    data: Any

    @cached_property
    def digest(self) -> str:
        return data_digest(self.data)

    @cached_property
    def n_samples(self) -> int:
        return int(self.binding.model.n_samples(self.data))

    def needs(self, method: str) -> str | None:
        """Return why a method cannot be fitted to this data, or None if it can."""
        known = {each.name: each for each in self.binding.model.methods}
        return known[method].needs(self.data) if method in known else "This release lacks it."

    @property
    def default_method(self) -> str | None:
        """None while it lacks data."""
        method = self.binding.model.default_method
        return None if self.needs(method) else method

    def fit(
        self, method: str, seed: int, score: float | None = None, scale: float | None = None
    ) -> Version:
        """Fit a method to the scope's data."""
        model = self.binding.model
        parameters = model.fit(model.method(method), self.data, seed)
        return self.version(method, parameters, seed, score, scale)

    def version(
        self,
        method: str,
        parameters: Parameters,
        seed: int,
        score: float | None,
        scale: float | None,
    ) -> Version:
        """Return fitted parameters as a version of this scope."""
        return Version(
            model=self.binding.model.name,
            scope=self.name,
            fitted=Fitted(method, parameters, scale),
            seed=seed,
            log_position=self.scene.lab.position,
            plant_atmosphere=self.scene.atmosphere,
            data_digest=self.digest,
            n_samples=self.n_samples,
            metric=self.binding.model.metric,
            score=score,
        )


def scopes_of(binding: Binding, scene: Scene) -> dict[str, Scope]:
    """Return a model's scopes by name."""
    datasets = binding.datasets(scene)
    return {name: Scope(binding, scene, name, data) for name, data in datasets.items()}
