"""Limits on the feed itself, plans in tonnes, and the scatter of deliveries."""

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from tests.support.plant import COAL, WASTE, as_csv

FUELS = as_csv(
    {"sample": "coal", "moisture_pct": 10, "ash_pct": 10, "lhv_mj_kg": 25, "price_per_t": 100}
    | COAL,
    {"sample": "cake", "moisture_pct": 80, "ash_pct": 8, "lhv_mj_kg": 0.5, "price_per_t": -40}
    | WASTE,
)
CO_FIRING = ("plan", "--use", "coal", "--use", "cake", "--minimize", "cost")


@pytest.fixture
def plant(sqlite_plant):
    return sqlite_plant


def test_a_heating_value_bounds_the_wet_cake_and_the_plan_comes_in_tonnes(plant):
    plant.record(FUELS)
    tonnes = ("--heat-input", 100, "--stock", "coal=2000", "--details")
    found = plant.ask(*CO_FIRING, "--limit", "lhv_mj_kg>=20.1", *tonnes)
    # 25 - 24.5 x = 20.1 at x = 0.2, and 100 MW is 360 GJ an hour.
    assert found["shares_pct"] == {"coal": 80, "cake": 20}
    total = 360 / 20.1
    assert found["tonnes"]["throughput_t_h"] == pytest.approx(total, rel=1e-5)
    assert found["tonnes"]["cost_per_day"] == pytest.approx(24 * total * 72, rel=1e-5)
    assert found["tonnes"]["stocks_last_days"] == pytest.approx(2000 / (24 * 0.8 * total), rel=1e-5)
    assert found["tonnes"]["slag_t_h"] == pytest.approx(0.096 * total, rel=0.02)
    (limit,), (trade_off,) = found["limits"], found["trade_offs"]
    assert (limit["relaxed_to"], limit["saves"]) == (19.1, pytest.approx(140 / 24.5, abs=0.02))
    assert trade_off["objective_values"] == sorted(trade_off["objective_values"], reverse=True)


def test_feeders_and_stocks_bound_the_rates(plant):
    plant.record(FUELS)
    asked = (*CO_FIRING, "--throughput", 10, "--limit", "moisture_pct<=31")

    def cake_pct(*more):
        return plant.ask(*asked, *more)["shares_pct"]["cake"]

    assert cake_pct() == 30
    assert cake_pct("--feeder", "cake=..2") == 20
    assert cake_pct("--stock", "cake=240", "--days", 10) == 10
    assert cake_pct("--feeder", "cake=4..8") == 0


def test_a_net_value_as_fed_follows_from_a_gross_value_of_the_dry_fuel(plant):
    dry = {"hhv_mj_kg": 20, "hydrogen_pct": 6, "oxygen_pct": 42, "nitrogen_pct": 0.5}
    plant.record(as_csv({"sample": "wood", "moisture_basis": "dry", "moisture_pct": 40} | dry))
    plant.do("limit", "wood", "lhv_mj_kg>=10", "hhv_mj_kg>=13")
    # ISO 18125: (20 - 0.2122 * 6 - 0.0008 * 42.5) * 0.6 - 0.02443 * 40.
    told = plant.sql("SELECT value, limit_status FROM latest_verdicts ORDER BY limit_id")
    assert told == [(pytest.approx(10.2385, abs=1e-3), "within"), (12, "breaks")]


def test_chlorine_that_nobody_measured_is_not_taken_to_be_zero(plant):
    plant.record(as_csv({"sample": "a", "SiO2": 30, "Al2O3": 10, "Fe2O3": 2, "CaO": 38}))
    plant.do("limit", "a", "Cl<=5")
    assert plant.sql("SELECT limit_status FROM latest_verdicts") == [("may_break",)]


@pytest.mark.parametrize("most", [20, 3])
def test_a_linear_plan_of_twenty_materials_is_the_optimum_of_highs(plant, most):
    rng, count = np.random.default_rng(most), 20
    columns = ("price_per_t", "lhv_mj_kg", "sulfur_pct", "moisture_pct")
    heat = rng.uniform(3, 28, count)
    figures = np.array(
        [4 * heat + rng.uniform(-20, 40, count), heat, rng.uniform(0, 3, count), 58 - 2 * heat]
    ).round(2)
    rows = (dict(zip(columns, each, strict=True)) for each in figures.T)
    plant.record(as_csv(*({"sample": f"m{n}"} | row for n, row in enumerate(rows))))
    shares, used = np.split(np.eye(2 * count), 2)
    best = milp(
        figures[0] @ shares,
        integrality=used.sum(axis=0),
        bounds=Bounds(0, 1),
        constraints=[
            LinearConstraint(figures[1:] @ shares, [18, 0, 0], [99, 0.8, 25]),
            LinearConstraint(shares.sum(axis=0), 1, 1),
            LinearConstraint(shares - 0.4 * used, ub=0),
            LinearConstraint(used.sum(axis=0), ub=most),
        ],
    )
    limits = ("lhv_mj_kg>=18", "sulfur_pct<=0.8", "moisture_pct<=25")
    options = [*(f"--use=m{n}:..40" for n in range(count)), *(f"--limit={each}" for each in limits)]
    found = plant.ask("plan", *options, "--minimize", "cost", "--max-materials", most)
    assert found["feasible"] and np.count_nonzero(list(found["shares_pct"].values())) <= most
    assert found["objective_value"] == pytest.approx(best.fun, rel=1e-3)


def test_a_plan_allows_for_the_scatter_of_deliveries_and_names_the_worst(plant):
    def lots(name, moistures, price):
        each = {"material": name, "price_per_t": price}
        return (
            {"sample": f"{name} {n}", "moisture_pct": m} | each for n, m in enumerate(moistures)
        )

    wet = [70, 50, 60, 70, 50, 60]
    plant.record(as_csv(*lots("coal", [10, 11, 9, 10], 100), *lots("cake", wet, -40)))
    asked = (*CO_FIRING, "--limit", "moisture_pct<=30")
    assert plant.ask(*asked, "--no-scatter")["shares_pct"]["cake"] == 40
    found = plant.ask(*asked)
    # Student's t is 2.015 for 5 degrees of freedom, and the coal adds a little.
    reach = 2.015 * np.std(wet, ddof=1) * np.sqrt(7 / 6)
    assert found["shares_pct"]["cake"] == pytest.approx(100 * 20 / (50 + reach), abs=0.4)
    assert found["scatter"][0]["material"] == "cake" and '"cake" costs most' in found["warnings"][0]


def test_missing_data_is_named_and_gets_no_nearest_recipe(plant):
    plant.record(as_csv({"sample": "coal", "ash_pct": 10} | COAL, {"sample": "cake"} | WASTE))
    asked = ("plan", "--use", "coal", "--use", "cake:10..", "--limit", "ft_c<=1500")
    found = plant.ask(*asked)
    assert (found["feasible"], found["shares_pct"], found["blame"]) == (False, {}, [])
    assert 'ash content (ash_pct) of "cake"' in found["missing"][0]
    assert plant.do(*asked).out == "Cannot plan yet.\n"


def test_where_only_the_intervals_are_in_the_way_the_plan_names_the_tests(plant):
    plant.record(FUELS)
    plant.run()
    bound = round(plant.told("cake", "ft_c")["value"]) + 15
    found = plant.ask("plan", "--use", "coal", "--use", "cake", "--limit", f"ft_c<={bound}")
    assert not found["feasible"] and found["as_predicted"]["shares_pct"]["cake"] > 0
    assert [each["model"] for each in found["tests"]] == ["melting"] * 3
    assert "Only the width" in found["warnings"][0]
