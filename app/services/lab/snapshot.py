"""The records in force at one position in the log, read in one transaction."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.services.lab.recipes import Recipe, RecipeHistory, recipe_list
from app.services.lab.timeline import (
    UNDATED,
    Times,
    as_time,
    as_times,
    is_ahead,
    sequence,
)
from app.store import in_force, log
from app.store.database import Database, now
from app.store.record_kinds import Kind
from app.thermal.data import Ramp

MISDATED = (
    'Sample "{}" is dated in the future, and counts as taken when it was recorded.'
    " Correct its date."
)


@dataclass
class Lab:
    database: Database
    position: int
    now: int
    samples: pd.DataFrame
    """By sample id: sample, material, source, simulated, sampled_at, rank, and known_at (its date,
    else when it was recorded)."""
    readings: dict[str, pd.DataFrame]
    """By kind, without those that wait for confirmation. `source` is the reading's own, else its
    sample's, else ""."""
    waiting: dict[str, str]
    """For a material with a record that someone must confirm or correct, the warning."""
    recipes: list[Recipe]
    """In the order recorded."""
    ramp_cache: dict[int, Ramp] = field(default_factory=dict)
    unstored: frozenset[str] = frozenset()
    """Materials that are only being tried. They share nothing with a stored sample of that name."""

    def labelled(self, kind: Kind) -> pd.DataFrame:
        """A kind's readings with their samples' columns, in each material's time order."""
        samples = self.samples.drop(columns="source")
        frame = self.readings[kind.name].join(samples, on="sample_id", how="inner")
        return frame.sort_values(["rank", "id"], ignore_index=True)

    @cached_property
    def blends(self) -> set[str]:
        return {recipe.blend for recipe in self.recipes}

    @cached_property
    def materials(self) -> set[str]:
        return set(self.samples["material"]) | self.blends

    @cached_property
    def simulated(self) -> bool:
        return bool(self.simulated_materials)

    @cached_property
    def simulated_materials(self) -> set[str]:
        """Return the materials that have a simulated sample."""
        return set(self.samples["material"][self.samples["simulated"]])

    @cached_property
    def recipe_history(self) -> RecipeHistory:
        return RecipeHistory(self.recipes, self.now)

    def recipe(self, blend: str, time: int | None = None) -> Recipe | None:
        """Return the recipe in force at a time, or now; None for a plain material."""
        return self.recipe_history.in_force(blend, time)

    def parts(self, material: str, time: int | None = None) -> list[str]:
        """Return the material, then all that go into it."""
        return self.recipe_history.parts(material, time)

    def ramps(self, run_ids: Collection[int]) -> list[Ramp]:
        """Curves are bulky and never change, so each is read when it is first needed."""
        if missing := {int(run_id) for run_id in run_ids} - self.ramp_cache.keys():
            with self.database.reading() as connection:
                self.ramp_cache |= in_force.read_ramps(connection, missing)
        return [self.ramp_cache[run_id] for run_id in run_ids]


def recording_times(connection: Connection) -> pd.Series:
    """Return each change's time by its number. They rise even if the clock was set back."""
    changes = in_force.change_times(connection)
    return pd.Series(np.maximum.accumulate(as_times(changes["made_at"])), changes["id"])


def read_lab(
    database: Database, connection: Connection, kinds: Collection[Kind], at: int | None = None
) -> Lab:
    """As it stood at a position in the log, or stands now."""
    position = log.position(connection) if at is None else at
    recorded_at = recording_times(connection)
    labels, recipes = in_force.labels(connection, position), in_force.recipes(connection, position)
    # The present is the log's own, so that a past position always reads alike.
    present = int(recorded_at[recorded_at.index <= position].to_numpy().max(initial=0))
    first_recorded = np.asarray(recorded_at[labels["first_change"]], np.int64)
    samples = sample_frame(labels, first_recorded, present)
    readings = {
        kind.name: _with_sources(in_force.trusted_readings(connection, kind, position), samples)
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
    )


def _with_sources(readings: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    inherited = samples["source"].reindex(readings["sample_id"], fill_value="").to_numpy(object)
    sources = np.where(readings["source"].isna(), inherited, readings["source"])
    return readings.assign(source=pd.Series(sources, readings.index, dtype=object))


def sample_frame(labels: pd.DataFrame, recorded_at: Times, present: int) -> pd.DataFrame:
    """`Lab.samples`, from labels in the order recorded."""
    dates = as_times(labels["sampled_at"])
    # A mistyped year must not keep its sample the newest for ever. Such dates keep their order.
    ahead, taken = is_ahead(dates, present), dates.copy()
    taken[ahead] = recorded_at[ahead] + np.unique(dates[ahead], return_inverse=True)[1]
    columns = {
        "sample": labels["sample"].to_numpy(object),
        "material": labels["material"].to_numpy(object),
        "source": labels["source"].fillna("").to_numpy(object),
    }
    index = labels["sample_id"].to_numpy()
    return pd.DataFrame(columns, index, dtype=object).assign(
        simulated=labels["simulated"].to_numpy(bool),
        sampled_at=dates,
        known_at=np.where(dates == UNDATED, recorded_at, taken),
        rank=sequence(labels["material"], taken),
    )


def _misdated(samples: pd.DataFrame, present: int) -> dict[str, str]:
    ahead = samples[is_ahead(samples["sampled_at"].to_numpy(), present)]
    return {
        material: MISDATED.format(name) for material, name in ahead[["material", "sample"]].values
    }


def _waiting(
    connection: Connection, kinds: Collection[Kind], position: int, samples: pd.DataFrame
) -> dict[str, str]:
    warnings = {}
    for kind in kinds:
        suspect = in_force.suspect_samples(connection, kind, position)
        held = samples.loc[samples.index.intersection(list(suspect))]
        for material, sample in zip(held["material"], held["sample"], strict=True):
            warnings[material] = (
                f'A suspect {kind.noun} of sample "{sample}" is not used until someone confirms it.'
            )
    return warnings
