"""The records in force at one position in the log: all, or those that bear on some materials."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.notices import Message, Notice, Severity
from app.services.lab.recipes import Recipe, RecipeHistory, recipe_list
from app.services.lab.timeline import (
    DAY,
    UNDATED,
    Times,
    as_time,
    as_times,
    is_ahead,
    sequence,
)
from app.store import in_force, log, sample_sets, sources
from app.store.database import now
from app.store.limits import longest_ages
from app.store.record_kinds import ASH, FUEL, Kind
from app.store.sql import VALUES_AT_A_TIME, Query
from app.thermal.data import Ramp

# From sampling to recording, for a sample that has no date.
_LONGEST_DELAY = 14 * DAY
MOST_TESTED = 5000
"""Of the samples that have a test, the newest that an ash is compared with."""

MISDATED = Message(
    "misdated",
    'Sample "{sample}" is dated in the future, and counts as taken when it was recorded.'
    " Correct its date.",
)
SUSPECT = Message(
    "suspect_waiting",
    'A suspect {kind} of sample "{sample}" is not used until someone confirms it.',
    Severity.UNRELIABLE,
)


class Reader(Protocol):
    """A database, or a transaction that is under way."""

    def reading(self) -> AbstractContextManager[Connection]: ...


@dataclass
class Lab:
    database: Reader
    position: int
    now: int
    samples: pd.DataFrame
    """By sample id: sample, material, source, simulated, sampled_at, rank, and known_at (its date,
    else when it was recorded)."""
    readings: dict[str, pd.DataFrame]
    """By kind, without those that wait for confirmation. `source` is the reading's own, else its
    sample's, else ""."""
    waiting: dict[tuple[str, str], Notice]
    """By material and kind: the warning of a record that someone must confirm or correct."""
    recipes: list[Recipe]
    """In the order recorded."""
    longest_age_days: Mapping[str, float] = field(default_factory=dict)
    """Of the analyses of those materials for which the plant has set one."""
    acknowledged: Mapping[str, Mapping[int, int]] = field(default_factory=dict)
    """By kind and sample id: the position up to which such readings have been set aside."""
    ramp_cache: dict[int, Ramp] = field(default_factory=dict)
    facts: dict[tuple[object, str], Any] = field(default_factory=dict)
    """What has been looked up about all of the stored records, however few were read."""

    def labelled(self, kind: Kind) -> pd.DataFrame:
        """Return a kind's readings with their samples' columns, in each material's time order."""
        if kind.name not in self._labelled:
            samples = self.samples.drop(columns="source")
            frame = self.readings[kind.name].join(samples, on="sample_id", how="inner")
            self._labelled[kind.name] = frame.sort_values(["rank", "id"], ignore_index=True)
        return self._labelled[kind.name].copy(deep=False)

    def unacknowledged(self, kind: Kind) -> pd.DataFrame:
        """Return those of the `labelled` readings that are held against the predictions."""
        frame = self.labelled(kind)
        if aside := self.acknowledged.get(kind.name):
            return frame[frame["change_id"] > frame["sample_id"].map(aside).fillna(0)]
        return frame

    @cached_property
    def _labelled(self) -> dict[str, pd.DataFrame]:
        return {}

    @cached_property
    def blends(self) -> set[str]:
        """The materials that have a recipe."""
        return {recipe.blend for recipe in self.recipes}

    @cached_property
    def materials(self) -> set[str]:
        """The materials of the samples that were read, and all blends."""
        return set(self.samples["material"]) | self.blends

    @cached_property
    def simulated(self) -> bool:
        """Whether any stored sample is simulated."""
        with self.database.reading() as connection:
            return in_force.has_simulated_data(connection, self.position)

    @cached_property
    def simulated_materials(self) -> set[str]:
        """Return the materials that have a simulated sample."""
        return set(self.samples["material"][self.samples["simulated"]])

    def has_simulated(self, kind: Kind) -> bool:
        """Return whether any stored reading of a kind is simulated."""
        return self._fact(sources.has_simulated, kind)

    def has_several_sources(self, kind: Kind) -> bool:
        """Return whether more than one source made the stored readings of a kind."""
        return self._fact(sources.has_several, kind)

    def _fact(self, look_up: Callable[[Connection, Kind, int], bool], kind: Kind) -> bool:
        if (key := (look_up, kind.name)) not in self.facts:
            with self.database.reading() as connection:
                self.facts[key] = look_up(connection, kind, self.position)
        return self.facts[key]

    @cached_property
    def recipe_history(self) -> RecipeHistory:
        """Each blend's recipes in time."""
        return RecipeHistory(self.recipes, self.now)

    def recipe(self, blend: str, time: int | None = None) -> Recipe | None:
        """Return the recipe in force at a time, or now; None for a plain material."""
        return self.recipe_history.in_force(blend, time)

    def parts(self, material: str, time: int | None = None) -> list[str]:
        """Return the material, then all that go into it."""
        return self.recipe_history.parts(material, time)

    @cached_property
    def confirmed_runs(self) -> set[int]:
        """The ids of the TG runs that someone has confirmed."""
        with self.database.reading() as connection:
            return in_force.confirmed_runs(connection, self.position)

    def ramps(self, run_ids: Collection[int]) -> list[Ramp]:
        """Return TG curves. They are bulky and never change, so each is read at its first use."""
        if missing := {int(run_id) for run_id in run_ids} - self.ramp_cache.keys():
            with self.database.reading() as connection:
                self.ramp_cache |= in_force.read_ramps(connection, missing)
        return [self.ramp_cache[run_id] for run_id in run_ids]


def recording_times(connection: Connection, wanted: Collection[int] | None = None) -> pd.Series:
    """Return the changes' times by their numbers. They rise even if the clock was set back."""
    changes = in_force.change_times(connection, wanted)
    return pd.Series(np.maximum.accumulate(as_times(changes["made_at"])), changes["id"])


def first_recorded(labels: pd.DataFrame, change_times: pd.Series) -> Times:
    """Return when each sample was recorded: here, or in the database that exported it."""
    here, there = change_times[labels["change_id"]].to_numpy(), as_times(labels["recorded_at"])
    return np.where(there == UNDATED, here, np.minimum(here, there))


def read_lab(
    database: Reader,
    connection: Connection,
    kinds: Collection[Kind],
    at: int | None = None,
    materials: Collection[str] | None = None,
) -> Lab:
    """Read the lab as it stood at a position in the log, or stands now.

    With `materials`, it need hold only the samples that bear on those and on any recipe of them.
    It always holds every recipe.
    """
    position = log.position(connection) if at is None else at
    recipes, samples = in_force.recipes(connection, position), None
    if materials is not None:
        links = set(zip(recipes["blend"], recipes["component"], strict=True))
        parts = _reached(materials, links)
        # A test of a blend says something of other recipes of its components.
        holders = _reached(parts, {(part, blend) for blend, part in links}) - parts
        parts = _reached(parts | sample_sets.sampled(connection, holders, position), links)
        samples = _samples_of(parts, position)
    return _read(database, connection, kinds, position, recipes, samples)


def read_tested(database: Reader, connection: Connection, kind: Kind, at: int) -> Lab:
    """Read the newest samples that have a kind of test, with all that their ashes follow from."""
    recipes, tested = (
        in_force.recipes(connection, at),
        sample_sets.last_tested(kind, MOST_TESTED, at),
    )
    links = set(zip(recipes["blend"], recipes["component"], strict=True))
    blends = sample_sets.materials_of(connection, tested, at) & set(recipes["blend"])
    of_parts = _samples_of(_reached(blends, links) - set(recipes["blend"]), at)
    samples = None if of_parts is None else sample_sets.either(tested, of_parts)
    return _read(database, connection, (ASH, FUEL, kind), at, recipes, samples)


def _samples_of(materials: set[str], at: int) -> Query | None:
    """None, which stands for all samples, if the names are too many for one query."""
    return sample_sets.of_materials(materials, at) if len(materials) <= VALUES_AT_A_TIME else None


def _reached(names: Collection[str], links: set[tuple[str, str]]) -> set[str]:
    """Return the names, and all that any chain of links leads to from them."""
    found = set(names)
    while more := {end for start, end in links if start in found} - found:
        found |= more
    return found


def _read(
    database: Reader,
    connection: Connection,
    kinds: Collection[Kind],
    position: int,
    recipes: pd.DataFrame,
    only: Query | None,
) -> Lab:
    labels = in_force.labels(connection, position, only)
    changes = np.unique(np.r_[labels["change_id"], recipes["change_id"], position])
    recorded_at = recording_times(connection, changes.tolist())
    # The present is the log's own, so that a past position always reads alike.
    present = int(recorded_at[recorded_at.index <= position].to_numpy().max(initial=0))
    samples = sample_frame(labels, first_recorded(labels, recorded_at), present)
    readings = {
        kind.name: _with_sources(
            in_force.trusted_readings(connection, kind, position, only), samples
        )
        for kind in kinds
    }
    return Lab(
        database,
        position,
        as_time(now(connection)),
        samples,
        readings,
        _misdated(samples, present) | _waiting(connection, kinds, position, samples),
        recipe_list(recipes, "id", np.asarray(recorded_at[recipes["change_id"]], np.int64)),
        longest_ages(connection, position),
        in_force.acknowledged(connection, position),
    )


def _with_sources(readings: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    inherited = samples["source"].reindex(readings["sample_id"], fill_value="").to_numpy(object)
    sources = np.where(readings["source"].isna(), inherited, readings["source"])
    return readings.assign(source=pd.Series(sources, readings.index, dtype=object))


def sample_frame(labels: pd.DataFrame, recorded_at: Times, present: int) -> pd.DataFrame:
    """Return `Lab.samples`, from labels in the order recorded."""
    dates = as_times(labels["sampled_at"])
    # A mistyped year must not keep its sample the newest for ever. Such dates keep their order.
    ahead, taken = is_ahead(dates, present), dates.copy()
    taken[ahead] = recorded_at[ahead] + np.unique(dates[ahead], return_inverse=True)[1]
    columns = {
        "sample": labels["sample"].to_numpy(object),
        "material": labels["material"].to_numpy(object),
        "source": labels["source"].fillna("").to_numpy(object),
    }
    index, owners = labels["sample_id"].to_numpy(), pd.Series(pd.factorize(labels["material"])[0])
    return pd.DataFrame(columns, index, dtype=object).assign(
        simulated=labels["simulated"].to_numpy(bool),
        sampled_at=dates,
        known_at=np.where(dates == UNDATED, recorded_at, taken),
        rank=sequence(owners, _dated(owners, taken, recorded_at)),
    )


def _dated(materials: pd.Series, dates: Times, recorded_at: Times) -> Times:
    """Give undated samples the least date that they are likely to have.

    One that a dated sample follows in its own file keeps its place in that file.
    """
    rows = pd.DataFrame({"material": materials.to_numpy(), "at": recorded_at, "date": dates})[::-1]
    precedes_dated = rows.groupby(["material", "at"])["date"].cummax().to_numpy()[::-1] != UNDATED
    so_far = pd.Series(dates).groupby(materials.to_numpy()).cummax().to_numpy()
    return np.where(precedes_dated, dates, np.maximum(so_far, recorded_at - _LONGEST_DELAY))


def _misdated(samples: pd.DataFrame, present: int) -> dict[tuple[str, str], Notice]:
    ahead = samples[is_ahead(samples["sampled_at"].to_numpy(), present)]
    return {
        (material, "label"): MISDATED(sample=name)
        for material, name in ahead[["material", "sample"]].values
    }


def _waiting(
    connection: Connection, kinds: Collection[Kind], position: int, samples: pd.DataFrame
) -> dict[tuple[str, str], Notice]:
    warnings = {}
    for kind in kinds if len(samples) else ():
        suspect = in_force.suspect_samples(connection, kind, position)
        held = samples.loc[samples.index.intersection(list(suspect))]
        for material, sample in zip(held["material"], held["sample"], strict=True):
            warnings[material, kind.name] = SUSPECT(kind=kind.noun, sample=sample)
    return warnings
