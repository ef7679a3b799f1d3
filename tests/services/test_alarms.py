"""Alarms open and close with their causes, and an acknowledgement does only what it says."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from tests.support.plant import COAL, WASTE, as_csv

ASH = WASTE | {"SO3": 1, "P2O5": 0.9, "MnO": 0.1}
WHY = ("--by", "Ana", "--reason", "the cone slipped")


def sample(name, **values):
    return {"sample": name, "material": "slag"} | values


def steady(plant):
    plant.record(as_csv(*(sample(n, ft_c=1230 + n, **ASH) for n in range(5))))
    plant.do("limit", "slag", "ft_c<=1320")


def melts_at(plant, name, ft_c):
    plant.record(as_csv(sample(name, ft_c=ft_c)))
    plant.run()


def alarms(plant, kind="limit"):
    return [row for row in plant.ask("alarms") if row["kind"] == kind]


def verdict(plant, material="slag"):
    query = "SELECT limit_status FROM latest_verdicts WHERE material = :name"
    return plant.sql(query, name=material)[0][0]


def test_acknowledging_ends_a_readings_stand_until_the_next_bad_one_or_an_undo(plant):
    steady(plant)
    plant.record(as_csv(sample("hot", ft_c=1400)))
    assert verdict(plant) == "may_break" and not alarms(plant)
    plant.run()
    (alarm,) = alarms(plant)
    assert alarm["level"] == "problem" and "1400 °C" in alarm["message"]
    assert plant.sql("SELECT subject FROM open_alarms WHERE kind = 'limit'") == [("slag",)]
    assert "Say why" in plant.refused("acknowledge", alarm["alarm"])
    assert 'test of sample "hot"' in plant.do("acknowledge", alarm["alarm"], *WHY).err
    assert verdict(plant) == "within" and not alarms(plant)
    (change,) = plant.sql("SELECT id FROM changes WHERE action = 'acknowledge' AND made_by = 'Ana'")
    plant.do("rename", "sample", "hot", "cone 7", "--reason", "tidier")
    plant.run()
    assert verdict(plant) == "within"
    for command, status in (("undo", "breaks"), ("redo", "within")):
        plant.do(command, *change, "--reason", "second thoughts")
        plant.run()
        assert verdict(plant) == status
    melts_at(plant, "hot again", 1390)
    assert [row["acknowledged_by"] for row in alarms(plant)] == [None]


def test_an_alarm_of_the_prediction_itself_stays_and_a_later_reading_raises_it(sqlite_plant):
    plant = sqlite_plant
    steady(plant)
    plant.do("limit", "slag", "ft_c<=1100")
    (alarm,) = alarms(plant)
    plant.do("acknowledge", alarm["alarm"], *WHY)
    assert verdict(plant) == "breaks" and not plant.count("acknowledgements")
    assert "Ana acknowledged" in plant.refused("acknowledge", alarm["alarm"], *WHY)
    plant.do("rename", "material", "slag", "slag 1", "--reason", "tidier")
    alarms(plant), plant.run()
    (kept,) = alarms(plant)
    assert (kept["alarm"], kept["subject"]) == (alarm["alarm"], "slag 1") and kept["reason"]
    melts_at(plant, "later", 1235)
    assert [row["acknowledged_by"] for row in alarms(plant)] == [None]


def test_a_blends_alarm_sets_aside_only_the_reading_that_raised_it(sqlite_plant):
    plant = sqlite_plant
    steady(plant)
    plant.record(as_csv({"sample": "coal", "ft_c": 1330} | COAL))
    plant.record("blend,component,share_pct,basis\nmix,slag,80,ash\nmix,coal,20,ash\n")
    plant.do("limit", "mix", "ft_c<=1350")
    melts_at(plant, "hot", 1450)
    (alarm,) = (row for row in alarms(plant) if row["subject"] == "mix")
    assert alarm["level"] == "problem"
    plant.do("acknowledge", alarm["alarm"], *WHY)
    named = "SELECT name FROM samples s JOIN acknowledgements a ON a.sample_id = s.id"
    assert plant.sql(named) == [("hot",)] and verdict(plant, "mix") != "breaks"


def test_acknowledging_a_stiff_curve_leaves_the_samples_melting_test_standing(sqlite_plant):
    plant = sqlite_plant
    steady(plant)
    plant.do("limit", "slag", "viscosity_pa_s@1475<=25")
    curve = {1500: 40, 1450: 70, 1400: 120}
    plant.record(
        as_csv(*(sample("odd", temperature_c=t, viscosity_pa_s=v) for t, v in curve.items()))
    )
    melts_at(plant, "odd", 1330)
    (alarm,) = (row for row in alarms(plant) if "viscosity_pa_s" in row["message"])
    assert 'viscosity curve of sample "odd"' in plant.do("acknowledge", alarm["alarm"], *WHY).err
    statuses = dict(plant.sql("SELECT quantity, limit_status FROM latest_verdicts"))
    assert statuses["ft_c"] == "breaks" != statuses["viscosity_pa_s"]


def test_a_reading_that_has_raised_no_alarm_yet_is_not_acknowledged(sqlite_plant):
    plant = sqlite_plant
    steady(plant)
    melts_at(plant, "hot", 1400)
    (alarm,) = alarms(plant)
    plant.record(as_csv(sample("unseen", ft_c=1410)))
    plant.do("acknowledge", alarm["alarm"], *WHY)
    plant.run()
    assert verdict(plant) == "breaks"
    assert [row["acknowledged_by"] for row in alarms(plant)] == [None]


def test_a_suspect_curve_is_one_alarm_until_it_is_retracted(sqlite_plant):
    points = (
        {"sample": "a", "temperature_c": 1400 + 50 * n, "viscosity_pa_s": 3 * 2**n}
        for n in range(3)
    )
    sqlite_plant.record(as_csv(*points))
    assert [row["subject"] for row in alarms(sqlite_plant, "suspect")] == ["a"]
    sqlite_plant.do("retract", "a", "--reason", "columns swapped")
    assert not sqlite_plant.ask("alarms")


@pytest.mark.parametrize(("job", "kind"), [("update melting", "job"), ("backup", "backup")])
def test_seeing_that_a_job_fails_changes_no_verdict(sqlite_plant, job, kind):
    plant = sqlite_plant
    steady(plant)
    plant.run()
    with plant.database.writing() as connection:
        connection.exec_driver_sql(
            "INSERT OR REPLACE INTO job_states (job, token, log_position, failures, error)"
            f" VALUES ('{job}', '', 2, 1, 'The disk is full.')"
        )
    (alarm,), before = plant.ask("alarms"), verdict(plant)
    assert alarm["kind"] == kind and "The disk is full." in alarm["message"]
    assert "only notes" in plant.do("acknowledge", alarm["alarm"], *WHY).err
    assert verdict(plant) == before and plant.ask("alarms")[0]["acknowledged_by"] == "Ana"


def test_data_that_waits_a_quarter_of_an_hour_is_an_alarm_until_the_jobs_run(sqlite_plant):
    with time_machine.travel(datetime.now(UTC) - timedelta(minutes=16)):
        sqlite_plant.record(as_csv(sample("a", **ASH)))
        assert not sqlite_plant.ask("alarms")
    assert "melting" in [row["subject"] for row in alarms(sqlite_plant, "stale")]
    sqlite_plant.run()
    assert not sqlite_plant.ask("alarms")
