import numpy as np
import pytest

from app.services.lab.recipes import Recipe, RecipeHistory
from app.services.lab.timeline import UNDATED
from tests.support.plant import COAL, WASTE, as_csv


def recipe(component, valid_from=UNDATED, recorded_at=0, blend="mix"):
    return Recipe(blend, "ash", (component,), np.ones(1), valid_from, recorded_at)


@pytest.mark.parametrize(
    ("time", "component"), [(5, "first"), (25, "dated"), (35, "undated"), (None, "undated")]
)
def test_an_undated_recipe_dates_from_its_recording_but_the_first_from_always(time, component):
    recipes = [recipe("first", recorded_at=10), recipe("undated", recorded_at=30)]
    recipes += [recipe("dated", 20, recorded_at=40), recipe("planned", 90, recorded_at=40)]
    assert RecipeHistory(recipes, now=50).in_force("mix", time).components == (component,)


def test_blends_nested_ten_deep_and_five_wide_are_mixed_once_each(sqlite_plant):
    """Followed path by path, the top one has two million."""
    sqlite_plant.record(as_csv(*({"sample": f"0-{n}"} | (COAL if n else WASTE) for n in range(5))))
    rows = (
        {"blend": f"{depth + 1}-{n}", "component": f"{depth}-{c}", "share_pct": 20, "basis": "ash"}
        for depth in range(10)
        for n in range(5)
        for c in range(5)
    )
    sqlite_plant.record(as_csv(*rows))
    sqlite_plant.run()
    basicity = (4 * 10 + 30) / (4 * 50 + 35)
    assert sqlite_plant.told("10-0", "ft_c")["basicity"] == pytest.approx(basicity, rel=1e-4)
