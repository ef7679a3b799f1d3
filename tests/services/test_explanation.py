"""Why a material melts where it does. The lab here is simulated."""

import pytest

from app.vocabulary import MELTING_POINTS
from tests.support.plant import COAL, as_csv

POINTS_C = {"it_c": 1200, "st_c": 1250, "ht_c": 1290, "ft_c": 1330}
USUAL = {
    "SiO2": 48, "Al2O3": 22, "Fe2O3": 9, "CaO": 10, "MgO": 2.5, "TiO2": 1, "Na2O": 1, "K2O": 2,
    "SO3": 3.5, "P2O5": 1,
}  # fmt: skip


def with_share(oxides, name, pct):
    """Return the ash with one constituent at this share, and the rest scaled to make 100."""
    rest = (100 - pct) / (100 - oxides.get(name, 0))
    return {oxide: round(share * rest, 4) for oxide, share in oxides.items()} | {name: pct}


def test_the_parts_total_the_served_points_and_name_the_oxide_that_differs(sqlite_plant):
    plant, clay = sqlite_plant, with_share(USUAL, "Al2O3", 36)
    plant.record(as_csv({"sample": "clay"} | clay))
    plant.run(["update"])
    found = plant.ask("explain", "clay")
    for point in MELTING_POINTS:
        parts = [found["usual_ash"], *found["contributions"], found["readings"]]
        served = plant.told("clay", point)["value"]
        assert sum(part[point] for part in parts) == pytest.approx(served, abs=0.7)
    assert found["contributions"][0]["oxide"] == "Al2O3" and found["contributions"][0]["ft_c"] > 50
    assert not any(found["readings"].values()) and found["nearest"] == []

    trials = [with_share(clay, "CaO", clay["CaO"] + 1) | {"B2O3": 0}, with_share(clay, "B2O3", 1)]
    table = as_csv(*({"sample": f"trial {i}"} | trial for i, trial in enumerate(trials)))
    rows = plant.ask("predict", plant.file(table), "--quantity", "ft_c")
    effects = {row["oxide"]: row["ft_c"] for row in found["one_more_pct"]}
    changes = [row["value"] - found["predicted"]["ft_c"] for row in rows]
    assert [effects["CaO"], effects["B2O3"]] == pytest.approx(changes, abs=0.2)


def test_the_nearest_samples_come_first_and_a_bound_stays_a_bound(sqlite_plant):
    plant = sqlite_plant
    tested = [
        {"sample": f"lime {pct}"} | with_share(USUAL, "CaO", pct) | POINTS_C for pct in (30, 12, 20)
    ]
    tested[1]["ft_c"] = ">1400"
    plant.record(as_csv(*tested))
    plant.record(as_csv({"sample": "new"} | USUAL), name="new.csv")
    nearest = plant.ask("explain", "new")["nearest"]
    assert [row["sample"] for row in nearest] == ["lime 12", "lime 20", "lime 30"]
    assert [row["difference_pct"] for row in nearest] == [2, 10, 20]
    assert nearest[0]["over_range"] == ["ft_c"]
    assert ">1400" in plant.do("explain", "new").out
    assert ">1400" in plant.do("explain", "new", "--format", "csv").out


def test_a_material_without_melting_points_is_refused_with_the_reason(sqlite_plant):
    plant = sqlite_plant
    plant.record(as_csv({"sample": "no iron"} | {o: p for o, p in COAL.items() if o != "Fe2O3"}))
    plant.record(as_csv({"sample": "only tested"} | POINTS_C), name="tested.csv")
    assert "without iron" in plant.refused("explain", "no iron")
    assert "no ash analysis" in plant.refused("explain", "only tested")
    assert 'no material "coal"' in plant.refused("explain", "coal")
