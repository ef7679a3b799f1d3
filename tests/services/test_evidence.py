"""A verdict must not vouch for what the lab has measured to be otherwise."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.models import only_models
from tests.support.plant import COAL, as_csv
from tests.support.plant import WASTE as MAIN_OXIDES

# A whole analysis, so that no other warning stands beside the one under test.
WASTE = MAIN_OXIDES | {"SO3": 1, "P2O5": 0.9, "MnO": 0.1}
HALF_AND_HALF = "blend,component,share_pct,basis\nmix,slag,50,ash\nmix,coal,50,ash\n"


@pytest.fixture
def plant(sqlite_plant):
    """A plant whose jobs refit only the melting model, which is quicker."""
    with only_models("melting"):
        yield sqlite_plant


@pytest.fixture
def with_viscosity(plant):
    with only_models("melting", "viscosity"):
        yield


def sample(name, **values):
    return {"sample": name, "material": "slag"} | values


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date().isoformat()


def curve(name, pa_s_by_c):
    points = (sample(name, temperature_c=t, viscosity_pa_s=v) for t, v in pa_s_by_c.items())
    return as_csv(*points)


def limited(plant, *limits, material="slag"):
    plant.do("limit", material, *limits)
    return verdicts(plant, material)


def verdicts(plant, material="slag"):
    plant.run()
    query = "SELECT limit_status FROM latest_verdicts WHERE material = :name ORDER BY limit_id"
    return [status for (status,) in plant.sql(query, name=material)]


def steady(plant):
    plant.record(as_csv(*(sample(n, ft_c=1230 + n, **WASTE) for n in range(5))))
    assert limited(plant, "ft_c<=1320") == ["within"]


@pytest.mark.usefixtures("with_viscosity")
def test_no_limit_holds_below_the_temperature_where_the_slag_crystallised(plant):
    plant.record(as_csv(sample("a", **WASTE)))
    plant.record(curve("a", {1500: 3, 1450: 5, 1400: 8.5, 1350: 15, 1330: 90, 1310: 900}))
    assert limited(plant, "t25_c<=1325", "viscosity_pa_s@1300<=40") == ["breaks"] * 2
    assert limited(plant, "--clear", "viscosity_pa_s@1450<=10") == ["within"]


@pytest.mark.parametrize("analysis", [{}, WASTE])
def test_a_reading_past_a_limit_breaks_it_until_two_retests(plant, analysis):
    steady(plant)
    plant.record(as_csv(sample("hot", ft_c=1400, **analysis)))
    assert verdicts(plant) == ["breaks"]
    plant.record(as_csv(sample("again", **WASTE | {"SiO2": 35.1, "CaO": 29.9})))
    assert verdicts(plant) == ["breaks"]
    plant.record(as_csv(sample("retest", ft_c=1233)))
    assert verdicts(plant) == ["may_break"]
    plant.record(as_csv(sample("second retest", ft_c=1231)))
    assert verdicts(plant) == ["within"]


def test_a_reading_just_past_a_limit_breaks_it_though_the_interval_holds_it(plant):
    plant.record(as_csv(sample("a", **WASTE)))
    plant.run()
    value = plant.told("slag", "ft_c")["value"]
    plant.record(as_csv(sample("b", ft_c=round(value) + 12)))
    assert limited(plant, f"ft_c<={round(value) + 10}") == ["breaks"]


def test_a_reading_ends_with_the_ash_that_it_was_made_on(plant):
    plant.record(as_csv(sample("lime", **WASTE | {"SiO2": 5, "CaO": 60}, ft_c=1600)))
    assert limited(plant, "ft_c<=1550") == ["breaks"]
    plant.record(as_csv(sample("other", **WASTE)))
    assert verdicts(plant) == ["within"]


def test_a_contradiction_reaches_blends_and_plans_by_its_share(plant):
    steady(plant)
    plant.record(as_csv({"sample": "coal"} | COAL))
    plant.record(HALF_AND_HALF)
    plant.run()
    before = {name: plant.told(name, "ft_c")["value"] for name in ("slag", "mix")}
    plant.record(as_csv(sample("hot", ft_c=1440)))
    plant.run()
    slag, mix = plant.told("slag", "ft_c"), plant.told("mix", "ft_c")
    assert slag["value"] == pytest.approx(1440)
    assert mix["value"] - before["mix"] == pytest.approx((1440 - before["slag"]) / 2, abs=10)
    assert "contradicted" in mix["warning_codes"].split()
    uses = ("--use", "slag:100..100", "--use", "coal", "--basis", "ash")
    assert not plant.ask("plan", *uses, "--limit", "ft_c<=1350")["feasible"]


def test_a_blend_that_is_not_what_its_recipe_implies_is_not_within(plant):
    plant.record(as_csv(sample("a", **WASTE), {"sample": "coal"} | COAL))
    plant.record(HALF_AND_HALF)
    assert limited(plant, "ft_c<=1600", material="mix") == ["within"]
    plant.record(as_csv({"sample": "m1", "material": "mix"} | COAL))
    assert verdicts(plant, "mix") == ["may_break"]
    assert "not what its recipe implies" in plant.told("mix", "ft_c")["warning"]
    halves = {oxide: (COAL[oxide] + WASTE[oxide]) / 2 for oxide in COAL}
    plant.record(as_csv({"sample": "m2", "material": "mix"} | halves))
    assert verdicts(plant, "mix") == ["within"]


def test_steady_readings_without_analyses_are_good_grounds(plant):
    plant.record(as_csv(sample("a", **WASTE), *(sample(n, ft_c=1240 + 5 * n) for n in range(6))))
    assert limited(plant, "ft_c<=1303") == ["within"]


@pytest.mark.usefixtures("with_viscosity")
def test_a_stiff_curve_of_an_unanalysed_sample_breaks_the_limits(plant):
    plant.record(as_csv(sample("a", **WASTE)))
    assert limited(plant, "t25_c<=1450", "viscosity_pa_s@1475<=25") == ["within"] * 2
    plant.record(curve("stiff", {1500: 40, 1450: 70, 1400: 120}))
    assert verdicts(plant) == ["breaks"] * 2


def test_a_reading_beyond_the_furnace_may_be_beyond_it_by_any_amount(plant):
    plant.record(as_csv(sample("a", **WASTE, it_c=1400, ft_c=">1500")))
    assert "within" not in limited(plant, "ft_c<=1520")


def test_a_newer_partial_analysis_counts_only_if_it_shows_another_ash(plant):
    plant.record(as_csv(sample("whole", **WASTE), sample("alike", SiO2=35.5, Al2O3=12.2)))
    assert limited(plant, "ft_c<=1600") == ["within"]
    plant.record(as_csv(sample("other", SiO2=58, Al2O3=33)))
    assert verdicts(plant) == ["may_break"]


def test_an_analysis_lasts_three_of_its_intervals_unless_the_plant_says_otherwise(plant):
    weekly = (sample(n, sampled_at=days_ago(30 + 7 * n), **WASTE) for n in range(5))
    plant.record(as_csv(*weekly))
    assert limited(plant, "ft_c<=1600") == ["may_break"]
    assert "over 21 days old" in plant.told("slag", "ft_c")["warning"]
    assert limited(plant, "age_days<=40") == ["within"]


def test_an_old_sample_imported_later_does_not_become_the_newest(plant):
    plant.record(as_csv(sample("undated", **WASTE)))
    plant.record(as_csv(sample("old", sampled_at=days_ago(200), **COAL)))
    plant.run()
    assert plant.told("slag", "ft_c")["sample"] == "undated"
    plant.record(as_csv(sample("yesterday", sampled_at=days_ago(1), **COAL)))
    plant.run()
    assert plant.told("slag", "ft_c")["sample"] == "yesterday"


def test_the_lab_that_analysed_the_oxides_does_not_change_the_prediction(plant):
    tests = (sample(n, source="AB"[n // 6], ft_c=1300 - 60 * (n // 6), **WASTE) for n in range(12))
    plant.record(as_csv(*tests))
    told = []
    for source in "AB":
        plant.record(as_csv(sample(source, source=source, **WASTE)))
        plant.run()
        told.append([plant.told("slag", "ft_c")[name] for name in ("value", "low", "high")])
    assert told[0] == told[1]
    assert plant.told("slag", "ft_c")["note"] == 'On the scale of the reference lab, "A".'
    offsets = {row["source"]: row for row in plant.ask("labs") if row["quantity"] == "ft_c"}
    assert offsets["A"]["reference"] and offsets["B"]["low_c"] < -60 < offsets["B"]["high_c"] < 0


def test_a_ratio_is_empty_where_unmeasured_oxides_could_move_it_far(plant):
    partial = {"sample": "partial", "SiO2": 40, "Al2O3": 20, "Fe2O3": 5, "CaO": 10}
    no_titania = {"sample": "nearly whole"} | COAL | {"TiO2": ""}
    plant.record(as_csv(partial, no_titania))
    plant.run()
    row = plant.told("partial", "ft_c")
    assert (row["base_acid_ratio"], row["basicity"]) == (None, 0.25)
    assert abs(plant.told("nearly whole", "ft_c")["base_acid_ratio"] - 22 / 76) < 0.005


def test_a_viscosity_that_rises_with_temperature_is_held_as_suspect(plant):
    assert "held out" not in plant.record(curve("flat", {1400: 3, 1420: 3.1}))
    assert "rises with temperature" in plant.record(curve("a", {1400: 3, 1450: 6, 1500: 12}))
    assert plant.count("viscosity_points", "suspicion IS NOT NULL") == 3
