"""Recipes, and which of a blend's was in force at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats, Ints
from app.services.lab.timeline import UNDATED, Timeline, Times, as_times, sequence

NEAR_SHARE = 0.1
"""A recipe this far from a blend's has nothing to do with that blend's readings."""


@dataclass(frozen=True)
class Recipe:
    blend: str
    basis: str
    components: tuple[str, ...]
    shares: Floats
    """Fractions that total 1."""
    valid_from: int = UNDATED
    recorded_at: int = UNDATED

    def apart(self, other: "Recipe") -> float:
        """Return the share that would have to be replaced to give the other recipe."""
        theirs = dict(zip(other.components, other.shares, strict=True))
        ours = zip(self.components, self.shares, strict=True)
        return round(1 - sum(min(share, theirs.get(name, 0)) for name, share in ours), 9)


def recipe_list(rows: pd.DataFrame, key: str | list[str], recorded_at: Times) -> list[Recipe]:
    """Return the recipes of a frame that has a row for each component."""
    dates = as_times(rows["valid_from"])
    blend, basis, component = (rows[c].to_numpy() for c in ("blend", "basis", "component"))
    share_pct = rows["share_pct"].to_numpy()
    numbers = rows.groupby(key, sort=False, dropna=False).ngroup().to_numpy()
    recipes = []
    for _, listed in sorted(pd.Series(numbers).groupby(numbers).indices.items()):
        used = np.asarray(listed)[share_pct[listed] > 0]
        first, shares = listed[0], share_pct[used] / share_pct[used].sum()
        names = tuple(component[used])
        recipes.append(
            Recipe(blend[first], basis[first], names, shares, dates[first], recorded_at[first])
        )
    return recipes


class RecipeHistory:
    """Every blend's recipes, given in the order recorded. A time of None is now."""

    def __init__(self, recipes: Sequence[Recipe], now: int) -> None:
        self._recipes = recipes
        blends = pd.Series([recipe.blend for recipe in recipes], dtype=object)
        dates = np.array([recipe.valid_from for recipe in recipes], dtype=np.int64)
        recorded = np.array([recipe.recorded_at for recipe in recipes], dtype=np.int64)
        self.starts: Times = np.where((dates == UNDATED) & blends.duplicated(), recorded, dates)
        """When each came into force. An undated one dates from when it was recorded, but a
        blend's first from always."""
        # What has been recorded is not in the future, even if the clock was set back.
        self._now = int(recorded.max(initial=now))
        self._timeline = Timeline(blends, self.starts, sequence(blends, self.starts))
        self._blends = set(blends)

    def rows(self, blends: np.ndarray, times: Times | None) -> Ints:
        """Return the index of the recipe in force at each time; -1 for a plain material.

        A time before a blend's earliest recipe takes that one.
        """
        return self._timeline.at(
            blends, np.full(len(blends), self._now) if times is None else times
        )

    def still_alike(self, materials: np.ndarray, times: Times) -> Bools:
        """Return whether each material's recipe is now that of its time, or near it."""
        then, now = self.rows(materials, times), self.rows(materials, None)
        alike = then == now
        for row in np.flatnonzero(~alike):
            alike[row] = self._recipes[then[row]].apart(self._recipes[now[row]]) < NEAR_SHARE
        return alike

    def in_force(self, blend: str, time: int | None = None) -> Recipe | None:
        """Return a blend's recipe; None for a plain material."""
        if blend not in self._blends:
            return None
        times = None if time is None else np.array([time])
        return self._recipes[self.rows(np.array([blend], dtype=object), times)[0]]

    def next_starts(self) -> dict[str, int]:
        """Return when each blend's next recipe, dated ahead, comes into force."""
        ahead = np.flatnonzero(self.starts > self._now)
        latest_first = ahead[np.argsort(-self.starts[ahead])]
        return {self._recipes[row].blend: int(self.starts[row]) for row in latest_first}

    def parts(self, material: str, time: int | None = None) -> list[str]:
        """Return the material, then all that go into it, each once."""
        found: dict[str, None] = {}
        waiting = [material]
        while waiting:
            if (name := waiting.pop()) not in found:
                found[name] = None
                recipe = self.in_force(name, time)
                waiting += reversed(recipe.components) if recipe else ()
        return list(found)
