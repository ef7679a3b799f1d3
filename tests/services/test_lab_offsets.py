"""A change of lab must not hide a change of material. The tests are simulated."""

import numpy as np
import pytest

from tests.support.models import only_models
from tests.support.plant import COAL, WASTE, as_csv

ASHES = {"coal": COAL, "waste": WASTE, "peat": COAL | {"SiO2": 42, "Fe2O3": 16}}


@pytest.fixture(autouse=True)
def melting_model_only():
    with only_models("melting"):
        yield


def weekly(weeks, source, **shifts_c):
    """Materials that read 1300 °C, plus their shifts."""
    rng = np.random.default_rng(weeks[0])
    return [
        {"sample": f"{name}{week}", "material": name, "source": source}
        | ASHES[name]
        | {"ft_c": round(1300 + shift_c + rng.normal(0, 5))}
        for week in weeks
        for name, shift_c in shifts_c.items()
    ]


def coal_after(plant, *later, before=("coal",), limit="ft_c<=1350"):
    plant.record(as_csv(*weekly(range(10), "A", **dict.fromkeys(before, 0)), *later))
    plant.do("limit", "coal", limit)
    plant.run()
    return plant.told("coal", "ft_c")


@pytest.mark.parametrize(("shift_c", "limit"), [(80, "ft_c<=1350"), (-80, "ft_c>=1250")])
def test_one_materials_shift_may_be_its_own_until_both_labs_have_tested_a_sample(
    sqlite_plant, shift_c, limit
):
    told = coal_after(sqlite_plant, *weekly(range(10, 16), "B", coal=shift_c), limit=limit)
    assert told["limit_status"] == "breaks" and "lab_or_material" in told["warning_codes"]
    assert told["low"] < min(1300, 1300 + shift_c) and told["high"] > max(1300, 1300 + shift_c)
    sqlite_plant.record("sample,source,ft_c\ncoal15,A,1300\n", "--replicate")
    sqlite_plant.run()
    assert sqlite_plant.told("coal", "ft_c")["limit_status"] == "within"


@pytest.mark.parametrize(
    ("shifts_c", "true_c"),
    [({"coal": 80, "waste": 80}, 1300), ({"coal": 20, "waste": -60, "peat": -60}, 1380)],
    ids=["the lab", "the lab and the coal, which nearly cancel"],
)
def test_only_a_shift_that_materials_share_is_the_labs(sqlite_plant, shifts_c, true_c):
    told = coal_after(sqlite_plant, *weekly(range(10, 16), "B", **shifts_c), before=shifts_c)
    assert told["value"] == pytest.approx(true_c, abs=15)
    assert told["limit_status"] == ("within" if true_c < 1350 else "breaks")


def test_of_two_materials_that_disagree_either_may_have_changed(plant):
    later = weekly(range(10, 16), "B", coal=10, waste=-60)
    told = coal_after(plant, *later, before=("coal", "waste"))
    assert told["limit_status"] == "may_break" and told["high"] > 1370
    table = plant.file("blend,component,share_pct,basis\nall coal,coal,100,ash\n")
    (tried,) = (row for row in plant.ask("predict", table) if row["quantity"] == "ft_c")
    assert tried["high"] == pytest.approx(told["high"], abs=0.1)


def test_a_blend_does_not_vouch_for_its_own_component(sqlite_plant):
    sqlite_plant.record(as_csv(*weekly([99], "A", coal=0)))
    sqlite_plant.record("blend,component,share_pct,basis\npeat,coal,100,ash\n", name="recipe.csv")
    later = weekly(range(10, 16), "B", coal=80, peat=80)
    assert coal_after(sqlite_plant, *later, before=("coal", "peat"))["limit_status"] == "breaks"


def test_labs_that_take_turns_on_one_material_show_their_offset(sqlite_plant):
    turns = (weekly([week], "BA"[week % 2], coal=80 * (1 - week % 2)) for week in range(10, 15))
    assert coal_after(sqlite_plant, *(row for (row,) in turns))["limit_status"] == "within"
