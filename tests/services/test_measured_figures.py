"""Limits on a feed's figures answer to what was measured, and to its age."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.plant import COAL, WASTE, as_csv


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).date().isoformat()


def measure(plant, material, days, **figures):
    sample = {"sample": f"{material} {days}", "material": material, "sampled_at": days_ago(days)}
    plant.record(as_csv(sample | figures), name=f"{material} {days}.csv")


def verdicts(plant):
    plant.run()
    rows = plant.sql("SELECT material, quantity, limit_status FROM latest_verdicts")
    return {(material, quantity): status for material, quantity, status in rows}


def test_a_blends_own_analysis_outranks_its_recipe_until_it_is_measured_again(sqlite_plant):
    plant = sqlite_plant
    measure(plant, "coal", 30, **COAL, moisture_pct=8, ash_pct=12, lhv_mj_kg=26)
    measure(plant, "sludge", 30, **WASTE, moisture_pct=30, ash_pct=30, lhv_mj_kg=8)
    plant.record(
        "blend,component,share_pct\nmix,coal,80\nmix,sludge,20\nouter,mix,50\nouter,coal,50\n"
    )
    # By its recipe the mix has 12.4% moisture, 22.4 MJ/kg and 17.7% CaO, and "outer" 10.2%.
    plant.do("limit", "mix", "moisture_pct<=15", "lhv_mj_kg>=20", "CaO<=18.5")
    plant.do("limit", "outer", "moisture_pct<=15")
    plant.do("limit", "sludge", "CaO<=32")
    assert set(verdicts(plant).values()) == {"within"}

    measure(plant, "mix", 5, moisture_pct=30, CaO=19.8)
    measure(plant, "sludge", 5, CaO=33)
    found = verdicts(plant)
    assert found.pop(("outer", "moisture_pct")) == "may_break"
    assert set(found.values()) == {"breaks"}
    # ISO 1928: (22.4 + 0.02443 * 12.4) * 70 / 87.6 - 0.02443 * 30.
    assert plant.told("mix", "lhv_mj_kg")["low"] == pytest.approx(17.41, abs=0.01)
    uses = ("--use", "coal:80..80", "--use", "sludge")
    assert not plant.ask("plan", *uses, "--limit", "moisture_pct<=15")["feasible"]

    measure(plant, "mix", 2, moisture_pct=13)
    found = verdicts(plant)
    assert found["mix", "moisture_pct"] == found["outer", "moisture_pct"] == "within"
    assert found["mix", "CaO"] == "breaks"


def test_a_new_moisture_does_not_renew_an_old_chlorine(sqlite_plant):
    plant = sqlite_plant
    measure(plant, "straw", 500, moisture_pct=10, ash_pct=5, chlorine_pct=0.1)
    measure(plant, "straw", 300, moisture_pct=10)
    plant.do("limit", "straw", "moisture_pct<=15", "chlorine_pct<=0.5")
    assert verdicts(plant) == {
        ("straw", "moisture_pct"): "within",
        ("straw", "chlorine_pct"): "may_break",
    }


def test_ratios_and_the_cost_of_heat_answer_to_a_blends_own_analysis(sqlite_plant):
    plant = sqlite_plant
    fuel = {"moisture_pct": 10, "ash_pct": 12, "lhv_mj_kg": 20, "price_per_t": 60}
    for name in ("coal", "coke"):
        measure(plant, name, 30, **COAL, **fuel, sulfur_pct=1, chlorine_pct=0.1)
    plant.record("blend,component,share_pct\nmix,coal,50\nmix,coke,50\n")
    # By its recipe: 3 a GJ, CaO / SiO2 of 0.2, and 11.1 moles of sulfur to one of chlorine.
    plant.do("limit", "mix", "cost_per_gj<=3.5", "basicity<=0.21", "sulfur_chlorine_ratio>=4")
    assert set(verdicts(plant).values()) == {"within"}

    measure(plant, "mix", 5, CaO=11, moisture_pct=10, lhv_mj_kg=15, chlorine_pct=0.5)
    assert list(verdicts(plant).values()) == ["breaks"] * 3
    margins = dict(plant.sql("SELECT quantity, margin FROM latest_verdicts"))
    expected = {"cost_per_gj": -0.5, "basicity": -0.01, "sulfur_chlorine_ratio": 2.21 - 4}
    assert margins == pytest.approx(expected, rel=0.01)

    for coal_pct, status in ((51, "breaks"), (70, "within")):
        plant.record(f"blend,component,share_pct\nmix,coal,{coal_pct}\nmix,coke,{100 - coal_pct}\n")
        assert set(verdicts(plant).values()) == {status}
