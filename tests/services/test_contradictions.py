"""A prediction must not vouch for what the lab has measured to be otherwise."""

from tests.support.plant import COAL, as_csv
from tests.support.plant import WASTE as MAIN_OXIDES

# A whole analysis, so that no other warning stands beside the one under test.
WASTE = MAIN_OXIDES | {"SO3": 1, "P2O5": 0.9, "MnO": 0.1}


def sample(name, **values):
    return {"sample": name, "material": "slag"} | values


def curve(name, pa_s_by_c):
    points = (sample(name, temperature_c=t, viscosity_pa_s=v) for t, v in pa_s_by_c.items())
    return as_csv(*points)


def limited(plant, *limits):
    plant.do("limit", "slag", *limits)
    plant.run()
    query = "SELECT limit_status FROM latest_predictions WHERE limit_status IS NOT NULL"
    return [status for (status,) in plant.sql(query)]


def test_no_limit_holds_below_the_temperature_where_the_slag_crystallised(sqlite_plant):
    sqlite_plant.record(as_csv(sample("a", **WASTE)))
    sqlite_plant.record(curve("a", {1500: 3, 1450: 5, 1400: 8.5, 1350: 15, 1330: 90, 1310: 900}))
    assert limited(sqlite_plant, "t25_c<=1325", "viscosity_pa_s@1300<=40") == ["may_break"] * 2
    assert limited(sqlite_plant, "--clear", "viscosity_pa_s@1450<=10") == ["within"]


def test_a_far_melting_test_widens_the_interval_until_the_ash_is_analysed_again(sqlite_plant):
    plant = sqlite_plant
    plant.record(as_csv(*(sample(n, ft_c=1230 + n, **WASTE) for n in range(4))))
    assert limited(plant, "ft_c<=1350") == ["within"]
    plant.record(as_csv(sample("hot", ft_c=1440)))
    plant.run()
    row = plant.told("slag", "ft_c")
    assert (row["high"], row["limit_status"]) == (1440, "may_break")
    assert 'sample "hot", is far from' in row["warning"]
    plant.record(as_csv(sample("again", **WASTE)))
    plant.run()
    assert plant.told("slag", "ft_c")["limit_status"] == "within"


def test_a_far_viscosity_of_an_unanalysed_sample_widens_the_curve_and_t25(sqlite_plant):
    plant = sqlite_plant
    plant.record(as_csv(sample("a", **WASTE)))
    assert limited(plant, "t25_c<=1350", "viscosity_pa_s@1400<=25") == ["within"] * 2
    plant.record(curve("stiff", {1500: 40, 1450: 70, 1400: 120}))
    assert limited(plant, "t25_c<=1350") == ["may_break"] * 2


def test_a_ratio_is_empty_where_unmeasured_oxides_could_move_it_far(sqlite_plant):
    partial = {"sample": "partial", "SiO2": 40, "Al2O3": 20, "Fe2O3": 5, "CaO": 10}
    no_titania = {"sample": "nearly whole"} | COAL | {"TiO2": ""}
    sqlite_plant.record(as_csv(partial, no_titania))
    sqlite_plant.run()
    row = sqlite_plant.told("partial", "ft_c")
    assert (row["base_acid_ratio"], row["basicity"]) == (None, 0.25)
    assert abs(sqlite_plant.told("nearly whole", "ft_c")["base_acid_ratio"] - 22 / 76) < 0.005


def test_a_viscosity_that_rises_with_temperature_is_held_as_suspect(sqlite_plant):
    assert "held out" not in sqlite_plant.record(curve("flat", {1400: 3, 1420: 3.1}))
    assert "rises with temperature" in sqlite_plant.record(curve("a", {1400: 3, 1450: 6, 1500: 12}))
    assert sqlite_plant.count("viscosity_points", "suspicion IS NOT NULL") == 3
