"""Heating rates, gases and mislabelled runs, as a lab meets them. The runs are simulated."""

import shutil
import sqlite3
from contextlib import ExitStack, closing
from functools import cache

import numpy as np
import pytest

from app.services.lab.tg_lots import Conditions
from app.services.lab.tg_scopes import scope_key
from app.store.database import Database
from app.thermal.single_run import run_burning
from app.vocabulary import ATMOSPHERES
from jobs.console import execute
from tests.support.format_0001 import write_format_0001
from tests.support.models import only_models
from tests.support.tg_runs import CHAR, STRAW, as_csv, rate_constant_per_min, reacting

RECIPE = "blend,component,share_pct\nmix,char,70\nmix,straw,30\n"
MIX = [(0.7 * loss, *rest) for loss, *rest in CHAR] + [(0.3 * loss, *rest) for loss, *rest in STRAW]
LATER = ((85, 140, 532),)
DAY = ("--sampled-at", "2026-01-10")
STUDY = ("char", CHAR, (5, 10, 20), *DAY)
PAIR = (("char", CHAR, (10,)), ("straw", STRAW, (10,)))


def importing(folder, material, reactions, rates, *options, gas="air", name=""):
    """The command for a file at each rate."""
    files = [folder / f"{name or material}_{rate}.csv" for rate in rates]
    for file, rate in zip(files, rates, strict=True):
        file.write_text(as_csv(reacting(reactions, rate)))
    return ["import", *map(str, files), "--material", material, "--atmosphere", gas, *options]


def add(plant, *runs, **options):
    return plant.do(*importing(plant.folder, *runs, **options)).err


@pytest.fixture(autouse=True)
def only_dtg():
    with only_models("dtg"):
        yield


@pytest.fixture(scope="module")
def prepared(sqlite_template, tmp_path_factory):
    """The databases that tests start from, each made when it is first needed."""

    @cache
    def database(*imports):
        folder = tmp_path_factory.mktemp("runs")
        path = shutil.copy(sqlite_template, str(folder / "runs.db"))
        assert all(execute(["--db", path, *importing(folder, *each)]) == 0 for each in imports)
        return path

    return database


@pytest.fixture
def plant_with(prepared, plant_on, sqlite_url):
    with ExitStack() as opened:
        yield lambda *imports: plant_on(
            opened.enter_context(closing(Database(shutil.copy(prepared(*imports), sqlite_url))))
        )


def peak_c(reactions, rate):
    return run_burning(reacting(reactions, rate)).peak()[0][0]


def numbers(rows, quantity):
    return [(r["value"], r["low"], r["high"]) for r in rows if r["quantity"] == quantity]


def test_energies_are_the_same_in_sql_and_in_the_command(plant_with):
    plant = plant_with(STUDY)
    plant.run()
    served = plant.sql(
        "SELECT conversion, value, temperature_c FROM latest_predictions"
        " WHERE quantity = 'activation_energy_kj_mol' AND model_version IS NOT NULL ORDER BY 1"
    )
    rows = [row for row in plant.ask("kinetics", "char") if row["method"] == "advanced_vyazovkin"]
    assert served == [(row["conversion"], row["value"], None) for row in rows]
    assert [row["value"] for row in rows] == pytest.approx([140] * 19, abs=2)
    assert "140 (128–152)" in plant.do("kinetics", "char").out
    assert plant.run() == []


def test_a_rate_that_nobody_ran_gets_one_answer_from_every_command(plant_with):
    plant = plant_with(STUDY)
    add(plant, "straw", STRAW, (5, 15, 50))
    plant.record(RECIPE)
    plant.run()
    at_30 = ("--heating-rate", 30)
    (told,) = numbers(plant.ask("kinetics", "mix", *at_30), "peak_c")
    assert told[0] == pytest.approx(peak_c(MIX, 30), abs=1.5)
    assert numbers(plant.ask("predict", plant.file(RECIPE), *at_30), "peak_c") == [told]
    swept = plant.ask("sweep", "char", "straw", "--step", 10, "--quantity", "peak_c", *at_30)
    assert numbers([row for row in swept if row["share_pct"] == 30], "peak_c") == [told]
    uses = ("--use", "char:70..70", "--use", "straw", "--minimize", "peak_c")
    assert numbers(plant.ask("plan", *uses, *at_30)["predictions"], "peak_c") == [told]
    served = plant.ask("latest", "--material", "mix", "--quantity", "peak_c")
    again = plant.ask("kinetics", "mix", "--heating-rate", served[0]["heating_rate_c_min"])
    assert numbers(again, "peak_c") == numbers(served, "peak_c")
    # The straw might make the char burn 40 °C earlier.
    *_, burnout = plant.ask("kinetics", "mix", "--temperature", 520)
    catalysed = np.log(59.5 / 85 / 0.02) / rate_constant_per_min(140, 480, 520)
    assert burnout["low"] < catalysed < burnout["value"]
    assert "heating rate of" in plant.refused("kinetics", "mix", "--heating-rate", 0)


def served_peaks_c(plant):
    rows = plant.ask("latest", "--quantity", "peak_c")
    return {row["heating_rate_c_min"]: row["value"] for row in rows}


def peak_at_18(plant):
    (row,) = plant.ask("kinetics", "char", "--heating-rate", 18, "--quantity", "peak_c")
    return row["value"]


@pytest.mark.parametrize("rate", [10, 15])
def test_a_second_delivery_of_the_day_answers_at_every_rate(plant_with, rate):
    plant = plant_with(STUDY)
    add(plant, "char", LATER, (rate,), *DAY, name="later")
    plant.run()
    true = {each: peak_c(LATER, each) for each in (5, 10, 20, rate)}
    assert served_peaks_c(plant) == pytest.approx(true, abs=1.5)


def test_the_next_days_delivery_answers_at_once_and_until_it_is_undone(plant_with):
    plant = plant_with(STUDY)
    add(plant, "char", LATER, (10,), "--sampled-at", "2026-01-11", name="later")
    plant.run()
    assert served_peaks_c(plant) == pytest.approx(
        {r: peak_c(LATER, r) for r in (5, 10, 20)}, abs=1.5
    )
    assert peak_at_18(plant) == pytest.approx(peak_c(LATER, 18), abs=1.5)
    assert plant.ask("kinetics", "char")[-1]["value"] == pytest.approx(140, abs=2)
    plant.do("undo", 4, "--reason", "another plant's")
    before_the_jobs = peak_at_18(plant)
    plant.run()
    assert peak_at_18(plant) == before_the_jobs == pytest.approx(peak_c(CHAR, 18), abs=1.5)
    assert served_peaks_c(plant) == pytest.approx(
        {r: peak_c(CHAR, r) for r in (5, 10, 20)}, abs=1.5
    )


def test_another_delivery_among_three_rates_is_named_until_it_is_undone(sqlite_plant):
    plant = sqlite_plant
    add(plant, "char", CHAR, (5, 10))
    add(plant, "char", LATER, (20,), name="later")
    rows = plant.ask("kinetics", "char")
    assert rows and all(r["low"] < 140 < r["high"] and "line up" in r["warning"] for r in rows)
    (row,) = plant.ask("kinetics", "char", "--heating-rate", 15, "--quantity", "peak_c")
    assert row["low"] < peak_c(LATER, 15) < row["high"]
    assert "samples_out_of_line" in row["warning_codes"]
    add(plant, "char", CHAR, (40,))
    *_, kissinger = plant.ask("kinetics", "char")
    assert kissinger["value"] == pytest.approx(140, abs=2) and "later_20" in kissinger["warning"]
    plant.do("undo", 3, "--reason", "another plant's")
    assert plant.ask("kinetics", "char")[-1]["warning"] is None


@pytest.mark.parametrize("months", [(1, 1, 1), (1, 4, 7)])
def test_samples_out_of_line_do_not_stand_for_the_newest_at_their_own_rates(sqlite_plant, months):
    for reactions, rate, month in zip((CHAR, LATER, CHAR), (5, 10, 20), months, strict=True):
        add(sqlite_plant, "char", reactions, (rate,), "--sampled-at", f"2026-0{month}-10")
    (row,) = sqlite_plant.ask("kinetics", "char", "--heating-rate", 10, "--quantity", "peak_c")
    assert row["low"] < peak_c(CHAR, 10) < row["high"]
    assert {"samples_out_of_line", "activation_energy_assumed"} & {*row["warning_codes"].split()}


def test_a_blend_takes_the_delivery_that_was_run_at_a_rate_of_its_own(plant_with):
    plant = plant_with(STUDY)
    add(plant, "straw", STRAW, (10,))
    add(plant, "char", LATER, (20,), *DAY, name="later")
    plant.record(RECIPE)
    plant.run()
    (told,) = numbers(plant.ask("latest", "--material", "mix"), "peak_c")
    assert told[0] == pytest.approx(peak_c([(0.7 * 85, 140, 532), *MIX[1:]], 10), abs=1.5)


def test_one_gas_in_two_atmospheres_is_two_scopes(sqlite_plant):
    add(sqlite_plant, "char", CHAR, (10,), gas="CO2")
    add(sqlite_plant, "char", STRAW, (10,), gas="oxidizing CO2", name="other")
    sqlite_plant.run()
    rows = sqlite_plant.ask("latest", "--quantity", "peak_c")
    served = {row["atmosphere"]: row["value"] for row in rows}
    assert served == pytest.approx({"inert": 520, "oxidizing": 320}, abs=1)


def test_no_two_scopes_share_a_key():
    gases = ["CO2", "air", "5% O2/N2", "unknown", "inert gas", "CO2 (reducing)", '"CO2"', "a | b"]
    fuels = [("a", "b"), ("a + b",), ('"a"', "b"), ("a | CO2",), ("a",)]
    keys = [
        scope_key(each, Conditions(atmosphere, gas, rate))
        for each in fuels
        for atmosphere in ATMOSPHERES
        for gas in gases
        for rate in (10, 10.0000001)
    ]
    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize("recipe_first", [True, False])
def test_a_mislabelled_run_is_a_suspect_whenever_the_recipe_comes(plant_with, recipe_first):
    plant = plant_with(*PAIR)
    if recipe_first:
        plant.record(RECIPE)
    said = add(plant, "mix", STRAW, (10,), name="wrong")
    if not recipe_first:
        plant.record(RECIPE)
    assert ("until confirmed" in said) == recipe_first
    (suspect,) = plant.ask("suspects")
    assert "100% straw" in str(suspect)


def test_a_mislabelled_run_trains_nothing_until_it_is_confirmed(plant_with):
    plant = plant_with(*PAIR)
    add(plant, "mix", STRAW, (10,), name="wrong")
    plant.record(RECIPE)
    plant.run()
    told = plant.told("mix", "peak_c")
    assert (
        told["value"] == pytest.approx(peak_c(MIX, 10), abs=0.5) and "confirms" in told["warning"]
    )
    plant.do("confirm", "wrong_10", "--reason", "it is right")
    plant.run()
    assert plant.told("mix", "peak_c")["value"] == pytest.approx(320, abs=2)
    assert plant.ask("suspects") == []


def test_a_fuel_under_anothers_name_is_suspect_and_a_new_delivery_is_not(plant_with):
    plant = plant_with(*PAIR)
    assert 'looks like "straw"' in add(plant, "char", STRAW, (10,), name="wrong")
    assert "confirmed" not in add(plant, "char", ((70, 140, 560),), (10,), name="new")


def test_self_heating_that_a_sensor_saw_widens_what_follows_from_the_run(sqlite_plant):
    run = reacting(CHAR, 10)
    sensor_c = run.temperature_c + 30 * np.exp(-(((run.temperature_c - 520) / 20) ** 2))
    rows = zip(sensor_c, 6 * run.temperature_c, run.mass_pct, strict=True)
    table = "temperature_c,time_s,mass_pct\n" + "".join("{},{},{}\n".format(*row) for row in rows)
    assert "Self-heating" in sqlite_plant.record(table, name="char.csv")
    rows = sqlite_plant.ask("kinetics", "char", "--heating-rate", 20, "--quantity", "peak_c")
    assert "self_heating" in rows[0]["warning_codes"]


def test_a_hold_from_release_0_1_0_follows_its_scope_to_the_new_key(plant_on, tmp_path):
    path = tmp_path / "old.db"
    write_format_0001(f"sqlite:///{path}")
    with closing(sqlite3.connect(path)) as old, old:
        for (name,) in old.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            old.execute(f"DROP TRIGGER {name}")
        for table in ("tg_runs", "prediction_sets"):
            old.execute(f"UPDATE {table} SET gas = 'CO2' WHERE gas = 'air'")
        for table in ("model_versions", "live_log", "contests"):
            old.execute(f"UPDATE {table} SET scope = replace(scope, '| air', '| CO2')")
        old.execute("UPDATE live_log SET held = 'version', reason = 'audit' WHERE id = 10")
    with closing(Database(f"sqlite:///{path}")) as database:
        plant = plant_on(database)
        plant.run()
        held = "SELECT scope, held FROM live_log WHERE scope LIKE 'coal +%' ORDER BY id DESC"
        assert plant.sql(held)[0] == ("coal + sludge | CO2 (oxidizing) at 20 °C/min", "version")
        assert plant.count("live_log", "scope LIKE '%CO2 at%'") == 0


def test_a_measured_burnout_past_a_limit_breaks_it_though_the_model_smooths_it(plant_with):
    plant = plant_with(*PAIR)
    plant.record(RECIPE)
    late = [(59.5, 140, 532), *MIX[1:]]
    add(plant, "mix", MIX, (10,))
    add(plant, "mix", late, (10,), name="late")
    bound = run_burning(reacting(late, 10)).burnout_c()[0] - 1
    plant.do("limit", "mix", f"burnout_c<={bound:.1f}")
    plant.run()
    told = plant.told("mix", "burnout_c")
    assert told["value"] < bound and told["limit_status"] == "breaks"
