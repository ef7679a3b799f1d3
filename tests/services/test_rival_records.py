"""Which of two records counts, where the wrong choice would silently change a prediction."""

from datetime import UTC, datetime, timedelta

import pytest

from jobs.demo.simulation import COAL_STEPS, SimulatedLab
from tests.support.plant import COAL, WASTE, as_csv

WHY = ("--correct", "--reason", "typing slip")
ASHES = as_csv({"sample": "coal"} | COAL, {"sample": "waste"} | WASTE)


def recipe(coal_pct, basis="ash", **more):
    shares = {"coal": coal_pct, "waste": 100 - coal_pct}
    rows = ({"blend": "mix", "component": c, "share_pct": s} for c, s in shares.items())
    return as_csv(*(row | {"basis": basis} | more for row in rows))


def basicity(plant, material="mix"):
    plant.run()
    return plant.told(material, "ft_c")["basicity"]


def by_hand(coal, waste):
    return pytest.approx((10 * coal + 30 * waste) / (50 * coal + 35 * waste), rel=1e-5)


def test_a_recipe_from_the_past_does_not_displace_a_later_undated_change(sqlite_plant):
    for table in (ASHES, recipe(80), recipe(70)):
        sqlite_plant.record(table)
    assert "NOT in force" in sqlite_plant.record(recipe(10, valid_from="2020-06-01"))
    assert basicity(sqlite_plant) == by_hand(70, 30)


def test_a_dated_recipe_follows_an_undated_first_one_and_says_so(sqlite_plant):
    for table in (ASHES, recipe(80)):
        sqlite_plant.record(table)
    assert "it is in force" in sqlite_plant.record(recipe(10, valid_from="2020-06-01"))
    assert basicity(sqlite_plant) == by_hand(10, 90)


def test_a_correction_that_fits_two_replicates_is_refused_and_names_them(sqlite_plant):
    plant, standing = sqlite_plant, "SELECT ft_c FROM melting_tests WHERE retracted_in IS NULL"
    plant.record("sample,ft_c\na,1215\na,1420\n")
    message = plant.refused("import", plant.file("sample,ft_c\na,1240\n"), *WHY)
    assert "melting:1, melting:2" in message
    plant.record("sample,ft_c\na,1215\na,1240\n", *WHY)
    assert sorted(plant.sql(standing)) == [(1215,), (1240,)]
    plant.record("sample,ft_c\na,1220\na,1245\n", *WHY)
    assert sorted(plant.sql(standing)) == [(1220,), (1245,)]


def test_a_correction_that_fits_two_runs_is_refused_and_a_copy_counts_once(sqlite_plant):
    plant, lab = sqlite_plant, SimulatedLab(0)
    runs = [lab.tg_run("coal", [(COAL_STEPS, 1)]).content for _ in range(3)]
    for number, run in enumerate(runs[:2]):
        plant.record(run, "--sample", "coal", name=f"{number}.csv")
    assert "tg:1, tg:2" in plant.refused("import", plant.file(runs[2]), "--sample", "coal", *WHY)
    plant.run()
    before = plant.told("coal", "peak_rate_pct_min")["value"]
    assert "only once" in plant.record(runs[0], "--material", "coal", name="copy.csv")
    plant.run()
    assert plant.told("coal", "peak_rate_pct_min")["value"] == before


def test_a_value_moved_to_another_moisture_basis_replaces_the_first(plant):
    plant.record(ASHES)
    plant.record("sample,moisture_pct,ash_pct\ncoal,10,9\nwaste,50,30\n")
    plant.record(recipe(80, "fuel"))
    dry = "sample,moisture_pct,Ash (% DS)\nwaste,50,30\n"
    assert "30 does not fit 30 (as received)" in plant.refused("import", plant.file(dry))
    assert "1 superseded" in plant.record(dry, *WHY)
    assert basicity(plant) == by_hand(80 * 9, 20 * 15)
    assert "already stored" in plant.record(dry)
    assert "stored 1 fuel analysis" in plant.record("sample,Ash (dry)\ncoal,10\n")


def test_a_price_per_dry_tonne_is_converted_and_follows_the_moisture(sqlite_plant):
    def costs():
        rows = sqlite_plant.ask("sweep", "coal", "waste", "--step", 100, "--quantity", "cost")
        return [row["value"] for row in rows]

    sqlite_plant.record("sample,moisture_basis,moisture_pct,ash_pct,price\ncoal,dry,10,9,100\n")
    sqlite_plant.record("sample,moisture_pct,ash_pct,Price (EUR/t dry)\nwaste,50,1,100\n")
    assert sorted(costs()) == [50, 100]
    sqlite_plant.record("sample,material,moisture_pct\nwetter,waste,60\n")
    assert sorted(costs()) == [40, 100]


def test_a_mistyped_year_does_not_stay_the_newest(sqlite_plant):
    def analysis(sample, ash, **more):
        return as_csv({"sample": sample, "material": "feed"} | more | ash)

    assert "in the future" in sqlite_plant.record(analysis("typo", COAL, sampled_at="2099-01-01"))
    now = datetime.now(UTC) + timedelta(seconds=1)
    sqlite_plant.record(analysis("next", WASTE, sampled_at=now.isoformat()))
    assert basicity(sqlite_plant, "feed") == by_hand(0, 1)
    assert '"typo" is dated in the future' in sqlite_plant.told("feed", "ft_c")["warning"]


def test_a_material_that_differs_only_in_case_is_pointed_out(sqlite_plant):
    sqlite_plant.record(ASHES)
    assert 'apart from "coal"' in sqlite_plant.record("sample,material,ft_c\nb,Coal,1200\n")
