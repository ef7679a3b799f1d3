"""What the plant is told of its slag, from the lab's files to a verdict."""

import pytest

from tests.support.plant import as_csv

SLAG = {"SiO2": 43, "Al2O3": 24, "Fe2O3": 6, "CaO": 23, "MgO": 1.5, "TiO2": 1, "K2O": 1.5}
GEHLENITE = dict.fromkeys(SLAG, 0) | {"SiO2": 21.9, "Al2O3": 37.2, "CaO": 40.9}


def verdicts(sqlite_plant, material, *limits):
    sqlite_plant.do("limit", material, *limits)
    sqlite_plant.run()
    query = "SELECT quantity, temperature_c, limit_status FROM latest_verdicts WHERE material = :m"
    return {(name, at_c): status for name, at_c, status in sqlite_plant.sql(query, m=material)}


def test_a_measured_turn_outlasts_a_new_analysis_of_the_same_slag(sqlite_plant, shared_data):
    for number in (1, 2, 3):
        sqlite_plant.do("import", shared_data / f"cases/plant/crystals_{number}.csv")
    found = verdicts(sqlite_plant, "slag", "viscosity_pa_s@1350<=25", "viscosity_pa_s@1425<=25")
    assert found == {("viscosity_pa_s", 1350): "breaks", ("viscosity_pa_s", 1425): "within"}
    assert sqlite_plant.told("slag", "t25_c")["value"] == pytest.approx(1386, abs=3)
    assert sqlite_plant.told("slag", "tap_c")["value"] == pytest.approx(1400, abs=3)


def test_an_ash_that_did_not_melt_has_no_viscosity_within_its_limit(sqlite_plant, shared_data):
    sqlite_plant.do("import", shared_data / "cases/plant/unmelted.csv")
    limits = ("viscosity_pa_s@1400<=25", "t25_c<=1490", "tap_c<=1490")
    found = verdicts(sqlite_plant, "coal", *limits, "liquidus_c<=1450", "solid_pct@1400<=20")
    assert "within" not in found.values()
    assert {found[each] for each in found if each[0] != "solid_pct"} == {"breaks"}
    curve = "SELECT value FROM latest_predictions WHERE quantity = 'viscosity_pa_s'"
    assert sqlite_plant.sql(f"{curve} AND temperature_c = 1400")[0][0] > 250
    for quantity in ("t25_c", "tap_c", "liquidus_c"):
        assert sqlite_plant.told("coal", quantity)["value"] >= 1499


def test_a_solid_slag_is_within_its_limit_only_while_it_is_measured_to_flow(sqlite_plant):
    sqlite_plant.record(as_csv({"sample": "a", "material": "slag"} | GEHLENITE))
    assert verdicts(sqlite_plant, "slag", "viscosity_pa_s@1400<=25") == {
        ("viscosity_pa_s", 1400): "breaks"
    }
    points = {1600: 0.4, 1500: 0.8, 1400: 1.9}
    rows = ({"temperature_c": at_c, "viscosity_pa_s": pa_s} for at_c, pa_s in points.items())
    sqlite_plant.record(
        as_csv(*({"sample": "b", "material": "slag"} | row for row in rows)), name="b.csv"
    )
    assert verdicts(sqlite_plant, "slag", "viscosity_pa_s@1400<=25") == {
        ("viscosity_pa_s", 1400): "within"
    }
    sqlite_plant.record("sample,material,ft_c\nc,slag,>1550\n", name="c.csv")
    assert verdicts(sqlite_plant, "slag", "viscosity_pa_s@1400<=25") == {
        ("viscosity_pa_s", 1400): "may_break"
    }


@pytest.mark.parametrize(("sample", "held"), [("analysed", False), ("not analysed", True)])
def test_a_critical_temperature_that_the_lab_read_sets_the_tapping_temperature(
    sqlite_plant, sample, held
):
    sqlite_plant.record(as_csv({"sample": "analysed", "material": "slag"} | SLAG))
    sqlite_plant.run()
    before = sqlite_plant.told("slag", "tap_c")
    assert before["value"] < 1400
    if held:
        sqlite_plant.do("promote", before["model_version"], "--reason", "audited")
    sqlite_plant.record(
        as_csv({"sample": sample, "material": "slag", "tcv_c": 1450}), name="tcv.csv"
    )
    assert verdicts(sqlite_plant, "slag", "critical_c<=1420") == {("critical_c", None): "breaks"}
    after = sqlite_plant.told("slag", "tap_c")
    assert after["value"] == pytest.approx(1450, abs=1)
    assert (after["model_version"] == before["model_version"]) == held


def test_a_slag_that_rests_on_an_extrapolated_fluid_temperature_is_warned_of(sqlite_plant):
    salty = SLAG | {"SiO2": 35, "Al2O3": 11, "Fe2O3": 4, "CaO": 22, "Na2O": 4, "K2O": 2.5, "SO3": 3}
    table = sqlite_plant.file(as_csv({"sample": "salty"} | salty, {"sample": "plain"} | SLAG))
    warned = {
        (row["material"], row["quantity"])
        for row in sqlite_plant.ask("predict", table)
        if "like_fly_ash" in (row["warning_codes"] or "")
    }
    assert {("salty", name) for name in ("ft_c", "tap_c", "t25_c", "viscosity_pa_s")} <= warned
    assert not {("salty", "liquid_viscosity_pa_s"), ("plain", "tap_c")} & warned
