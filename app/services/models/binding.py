"""All that the services know of a model: what it trains on, and how it answers for feeds."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from app.arrays import Floats, Ints
from app.learning.method import Model
from app.notice_arrays import Warnings
from app.notices import Notice
from app.services.lab.analyses import Analyses, Origin
from app.services.lab.feeds import Feeds
from app.services.lab.snapshot import Lab
from app.services.lab.tg_lots import TgLots
from app.services.lab.tg_scopes import TgScopes
from app.services.limits.subject import Subject
from app.services.models.values import Values
from app.store.record_kinds import READINGS, Kind
from app.store.versions import Version
from app.vocabulary import MODEL_SPECS, UNITS

T = TypeVar("T")

_BUILT_ON = {name for spec in MODEL_SPECS.values() for used in spec.uses for name in UNITS[used]}

WHOLE = ""
"""The one scope of a model that has a single live version."""

Versions = Callable[[str], Version | None]
"""The version to predict with, for a scope."""


@dataclass
class Scene:
    """The lab's records and the plant's settings, as a model sees them."""

    lab: Lab
    atmosphere: str
    reference_labs: Mapping[str, str] = field(default_factory=dict)
    """By kind of reading: the source on whose scale predictions are given."""
    upstream: Mapping[str, Version] = field(default_factory=dict)
    """The live versions of the models that others build on."""

    @cached_property
    def analyses(self) -> Analyses:
        return Analyses(self.lab)

    @cached_property
    def runs(self) -> TgLots:
        return TgLots(self.lab, self.analyses)

    @cached_property
    def tg_scopes(self) -> TgScopes:
        return TgScopes(self.lab, self.runs)


@dataclass(frozen=True)
class Question:
    """What is wanted of some feeds, and which versions are to answer."""

    scene: Scene
    versions: Callable[[str], Versions]
    """By model."""
    subjects: Sequence[Subject] = ()
    """The values and points of curves that must be in the answer."""
    whole: bool = True
    """All that is published is wanted too."""
    temperatures_c: Floats | None = None
    """In place of the published temperatures of a slag: (k,), or (n, k) for each feed's own."""
    cooling_rate_c_min: float = np.nan
    runs: Any = None
    """The `Conditions` of burning that are wanted; None for all that were measured."""
    heating_rate_c_min: float | None = None
    """Without `runs`: in place of the rates that were measured, in every gas."""
    fit: Callable[[str, str, Any], Version | None] | None = None
    """Fits a model's scope that has no live version to its data, without storing it."""
    behind: Collection[tuple[str, str]] = ()
    """The models and scopes whose live version may wait for a refit, which `fit` anticipates."""
    exact: bool = True
    """If not, a search is asking, and a model may save work by a close approximation."""
    upstream: Mapping[str, Values] = field(default_factory=dict)
    """By quantity: the answers of the models that this one builds on, for the same feeds."""
    staleness: Mapping[str, Notice] = field(default_factory=dict)
    """For the models whose jobs fail or have left data waiting, the warning."""
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    def kept(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Return what is the same for all recipes of some materials, working it out once."""
        if key not in self._kept:
            self._kept[key] = work_out()
        return self._kept[key]

    def wants(self, quantity: str) -> bool:
        """Return whether a quantity is asked for, or one that is may build on it."""
        named = any(subject.quantity == quantity for subject in self.subjects)
        return self.whole or named or quantity in _BUILT_ON

    def temperatures(self, model: str, published_c: Floats) -> Floats:
        """Return the temperatures at which a model's curves are wanted."""
        if self.temperatures_c is not None:
            return self.temperatures_c
        named = [s.temperature_c for s in self.subjects if s.model == model and s.temperature_c]
        return np.union1d(published_c if self.whole else (), named or published_c[-1:])


@dataclass(frozen=True)
class Answer:
    """What one version says of some of the feeds, under one set of conditions."""

    rows: Ints
    values: list[Values]
    version: Version | None = None
    conditions: Mapping[str, Any] = field(default_factory=dict)
    """atmosphere, gas and heating_rate_c_min, as far as they apply."""
    origin: Origin | None = None
    """The measurement behind it. None stands for each feed's ash analysis."""


@dataclass(frozen=True)
class Binding:
    """A model, bound to the lab."""

    model: Model[Any, Any]
    datasets: Callable[[Scene], Mapping[str, Any]]
    """The training data of each scope."""
    answer: Callable[[Question, Feeds], list[Answer]]
    """For those of the feeds that the model has anything to say of."""
    dated_by: Kind
    """The readings that describe a material to this model, and so can grow too old."""
    trained_on: Kind
    contest_in_parallel: bool = True

    @property
    def kinds(self) -> list[Kind]:
        """The kinds of reading that it needs of the lab."""
        reads = {*MODEL_SPECS[self.model.name].reads, "ash", "fuel"}
        return [kind for kind in READINGS if kind.name in reads]


def no_numbers(model: str, reasons: Warnings) -> list[Values]:
    """Return a model's quantities with no number, for these (n,) reasons."""
    return [Values.none(quantity, unit, reasons) for quantity, unit in UNITS[model].items()]
