import sqlite3
from contextlib import closing

import pytest

from app.store.database import Database
from tests.support.format_0001 import write_format_0001
from tests.support.plant import COAL, as_csv

WHY = ("--reason", "new burner", "--by", "ann")


def values(plant):
    return {row["setting"]: row["value"] for row in plant.ask("settings")}


def test_a_stored_setting_makes_the_jobs_due_and_is_kept_with_who_and_why(plant):
    plant.record(as_csv({"sample": "coal"} | COAL))
    plant.run()
    plant.do("settings", "atmosphere=oxidizing", *WHY)
    assert plant.told("coal", "ft_c")["stale"]
    assert "update melting" in plant.run()
    assert plant.told("coal", "ft_c")["atmosphere"] == "oxidizing"
    assert plant.count("latest_predictions", "stale") == 0
    assert "Nothing changed" in plant.do("settings", "atmosphere=oxidizing").err
    assert plant.run() == []
    plant.do("settings", "atmosphere=")
    plant.run()
    assert plant.told("coal", "ft_c")["atmosphere"] == "reducing"
    first = plant.ask("settings", "--history")[-1]
    assert (first["value"], first["made_by"], first["reason"]) == ("oxidizing", "ann", "new burner")


def test_a_shell_without_the_variable_does_not_switch_the_plant(sqlite_plant, monkeypatch):
    plant = sqlite_plant
    plant.record(as_csv({"sample": "coal"} | COAL))
    monkeypatch.setenv("ASHCAST_ATMOSPHERE", "oxidizing")
    plant.do("promote", "--model", "melting", "--method", "prior", *WHY)
    monkeypatch.delenv("ASHCAST_ATMOSPHERE")
    plant.do("release", "melting")
    assert plant.told("coal", "ft_c")["atmosphere"] == "oxidizing"
    assert "will set atmosphere back" in plant.do("settings", "atmosphere=inert").err


def test_a_variable_serves_a_question_without_changing_the_plant(sqlite_plant, monkeypatch):
    plant, table = sqlite_plant, sqlite_plant.file(as_csv({"sample": "coal"} | COAL))
    plant.do("settings", "atmosphere=inert")
    assert plant.ask("predict", table, "--quantity", "ft_c")[0]["atmosphere"] == "inert"
    monkeypatch.setenv("ASHCAST_ATMOSPHERE", "oxidizing")
    assert plant.ask("predict", table, "--quantity", "ft_c")[0]["atmosphere"] == "oxidizing"
    assert values(plant)["atmosphere"] == "inert"
    assert 'ASHCAST_ATMOSPHERE is "oxidizing" here' in plant.do("settings").out


def test_dates_are_read_and_shown_in_the_stored_time_zone(sqlite_plant, monkeypatch):
    plant = sqlite_plant
    monkeypatch.delenv("ASHCAST_TIME_ZONE")
    plant.do("settings", "time_zone=Asia/Taipei")
    plant.record(as_csv({"sample": "coal", "sampled_at": "2026-03-01 08:00"} | COAL))
    plant.run()
    assert plant.told("coal", "ft_c")["sampled_at"] == "2026-03-01T00:00:00+00:00"
    assert "2026-03-01 08:00" in plant.do("log", "coal").out


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ("atmosphere=air", "'reducing', 'oxidizing'"),
        ("atmosfere=inert", 'Did you mean "atmosphere"'),
        ("time_zone=Mars/Olympus", "time_zone"),
        ("time_zone=../etc", "time_zone"),
        ("time_zone=Asia", "time_zone"),
        ("contest_at=02:30+08:00", "without an offset"),
        ("in_use_days=nan", "in_use_days"),
        ("seed=-1", "seed"),
        ("reference_lab=laba", 'Did you mean "labA"'),
        ("inbox=here", "keeps no setting"),
        ("atmosphere", "NAME=VALUE"),
    ],
)
def test_a_bad_value_stores_none_of_the_changes(sqlite_plant, change, fault):
    sqlite_plant.record("sample,source,ft_c\na,labA,1200\n")
    assert fault in sqlite_plant.refused("settings", "contest_every_days=2", change)
    assert sqlite_plant.count("plant_settings") == 0


def test_an_upgrade_keeps_the_atmosphere_and_seed_that_the_jobs_had(plant_on, sqlite_url):
    write_format_0001(sqlite_url)
    with closing(sqlite3.connect(sqlite_url)) as old, old:
        old.execute("UPDATE job_runs SET token = replace(token, 'reducing 0', 'oxidizing 7')")
    with closing(Database(sqlite_url)) as database:
        found = values(plant_on(database))
    assert (found["atmosphere"], found["seed"]) == ("oxidizing", "7")
