import random

import pytest

from tests.support.plant import melted_ashes, series

WHY = ("--reason", "trial")


def state(plant, model="trend"):
    last = plant.ask("history", "--live", "--model", model)[0]
    return last["model_version"], last["method"], last["held"]


def numbers(plant, material="coal", quantity="next_ft_c"):
    told = plant.told(material, quantity)
    return told["value"], told["low"], told["high"]


def add_reading(plant, ft_c):
    plant.record(series("coal", [ft_c], first=plant.count("samples") + 1))
    plant.run()


def hold(plant, method, model="trend"):
    return plant.do("promote", "--model", model, "--method", method, *WHY)


@pytest.fixture
def coal(sqlite_plant):
    sqlite_plant.record(series("coal", [1200, 1210, 1220, 1230]))
    sqlite_plant.run()
    return sqlite_plant


def test_a_rollback_undoes_the_promotion_of_an_old_version(sqlite_plant):
    plant = sqlite_plant
    for seed in range(3):
        plant.record(melted_ashes(3, seed))
        plant.run()
    before = state(plant, "melting"), numbers(plant, "s0-0", "ft_c")
    middle = plant.ask("history", "--live", "--model", "melting")[1]["model_version"]
    plant.do("promote", middle, *WHY)
    named = plant.do("rollback", "melting", "--dry-run").err
    assert f"version {before[0][0]}" in named and state(plant, "melting")[0] == middle
    assert plant.do("rollback", "melting", *WHY).err.startswith(named)
    assert (state(plant, "melting"), numbers(plant, "s0-0", "ft_c")) == before
    assert "Nothing is held" in plant.do("release", "melting").err


def test_a_rollback_leaves_a_promoted_method_or_takes_its_earlier_fit(coal):
    hold(coal, "last_value")
    add_reading(coal, 1250)
    add_reading(coal, 1280)
    coal.do("rollback", "trend", "--fit", *WHY)
    assert state(coal)[1:] == ("last_value", "version") and numbers(coal)[0] == 1250
    coal.do("rollback", "trend", *WHY)
    assert state(coal)[1:] == ("rolling_gm", None)


def test_a_held_trend_version_keeps_its_forecast(coal):
    first = coal.told("coal", "next_ft_c")
    add_reading(coal, 1400)
    coal.do("rollback", "trend", *WHY)
    add_reading(coal, 1410)
    coal.record(series("coal", [1235], first=4), "--correct", *WHY)
    coal.run()
    asked = ("history", "--version", first["model_version"], "--predict", "--quantity", "next_ft_c")
    for told in (coal.told("coal", "next_ft_c"), *coal.ask(*asked)):
        assert (told["value"], told["sample"]) == (first["value"], "coal-4")


def test_a_held_method_that_lacks_data_says_so_and_resumes(coal):
    hold(coal, "last_value")
    coal.do("retract", "coal-4", *WHY)
    coal.run()
    assert "last_value is held, but cannot be fitted" in coal.do("status").out
    assert "last_value waits" in coal.ask("history", "--live", "--model", "trend")[0]["reason"]
    add_reading(coal, 1240)
    assert state(coal)[1:] == ("last_value", "method") and numbers(coal)[0] == 1240


def test_rollbacks_unwind_any_choices_in_order(plant):
    """Against a stack of the holds that were chosen."""
    dice = random.Random(0 if plant.database.path else 1)  # Another seed for each engine.
    plant.record(series("coal", [1200, 1210, 1220, 1230]))
    plant.run()
    holds, told = [(None, None)], {}
    for _ in range(14):
        version, method, _ = state(plant)
        told.setdefault(version, numbers(plant))
        action = dice.choice(["reading", "method", "version", "rollback", "rollback"])
        if action == "reading":
            add_reading(plant, dice.randrange(1200, 1260))
        elif action == "method":
            holds.append(("method", dice.choice(["gm11", "last_value"])))
            hold(plant, holds[-1][1])
        elif action == "version":
            holds.append(("version", dice.choice(sorted(told))))
            plant.do("promote", holds[-1][1], *WHY)
        elif holds[1:]:
            holds.pop()
            plant.do("rollback", "trend", *WHY)
        version, method, held = state(plant)
        assert (held, {"version": version, "method": method}.get(held)) == holds[-1]
        assert numbers(plant) == told.get(version, numbers(plant))
        assert held or method == "rolling_gm"
