import csv
import io
from dataclasses import replace
from datetime import timedelta

import pytest

from app.notice_arrays import filled
from app.services.models import melting
from app.services.training import refit
from app.store.database import now
from app.vocabulary import MELTING_POINTS
from jobs.demo.simulation import COAL_STEPS, SLUDGE_STEPS, SimulatedLab
from jobs.supervisor import run_due
from tests.support.plant import COAL, WASTE, as_csv, melted_ashes, series

PUBLIC_COLUMNS = [
    "material",
    "sample",
    "sampled_at",
    "quantity",
    "temperature_c",
    "atmosphere",
    "heating_rate_c_min",
    "value",
    "low",
    "high",
    "unit",
    "model",
    "method",
    "model_version",
    "warning",
    "predicted_at",
]


def recipe(basis, waste_pct=10):
    rows = {"coal": 100 - waste_pct, "waste": waste_pct}.items()
    return as_csv(
        *({"blend": "mix", "component": c, "share_pct": s, "basis": basis} for c, s in rows)
    )


def record_ashes(plant, coal=None, waste=None):
    plant.record(
        as_csv(
            {"sample": "coal"} | COAL | (coal or {}), {"sample": "waste"} | WASTE | (waste or {})
        )
    )


def waste_share_of_ash(plant):
    """From the blend's CaO/SiO2."""
    ratio = plant.told("mix", "ft_c")["basicity"]
    return (50 * ratio - 10) / (20 + 15 * ratio)


def test_real_measurements_give_predictions_of_all_four_models_in_sql(plant, shared_data):
    plant.do("import", shared_data / "fusion.csv", shared_data / "viscosity_124.csv")
    for fuel in ("tbbpa", "caoh2", "both"):
        run = shared_data / "tg_runs" / "mixture_o2" / f"{fuel}_10.csv"
        plant.do("import", run, "--material", fuel, "--atmosphere", "O2")
    plant.record("blend,component,share_pct\nboth,tbbpa,50\nboth,caoh2,50\n")
    plant.record(series("line 1", [1190, 1200, 1250, 1200]))
    plant.run()
    served = plant.sql("SELECT DISTINCT model FROM latest_predictions WHERE value IS NOT NULL")
    assert {model for (model,) in served} == {"melting", "trend", "viscosity", "dtg"}
    recorded = {method for (method,) in plant.sql("SELECT DISTINCT method FROM prediction_history")}
    assert recorded >= {"rolling_gm", "category_networks", "correction_curves"}
    unsound = "(value IS NULL AND warning IS NULL) OR NOT (low <= value AND value <= high)"
    assert plant.count("prediction_history", unsound) == 0


def test_the_trend_is_the_rolling_grey_forecast(plant):
    plant.record(series("coal", [1400, 1190, 1200, 1250, 1200]))
    plant.run()
    told = plant.told("coal", "next_ft_c")
    assert (told["method"], told["sample"]) == ("rolling_gm", "coal-5")
    assert told["low"] < told["value"] == pytest.approx(1216.7, abs=0.05)


def test_a_series_is_in_date_order_not_file_order(sqlite_plant):
    days = {"2026-03-04": 1200, "2026-03-02": 1200, "2026-03-01": 1190, "2026-03-03": 1250}
    rows = (
        {"sample": d, "material": "coal", "sampled_at": d, "ft_c": ft} for d, ft in days.items()
    )
    sqlite_plant.record(as_csv(*rows))
    sqlite_plant.run()
    assert sqlite_plant.told("coal", "next_ft_c")["value"] == pytest.approx(1216.7, abs=0.05)


def test_a_model_that_cannot_predict_says_what_it_needs(sqlite_plant):
    assert all("It needs" in finding["message"] for finding in sqlite_plant.ask("status"))
    sqlite_plant.record(series("coal", [1200, 1210]))
    sqlite_plant.run()
    assert sqlite_plant.told("coal", "next_ft_c")["value"] is None
    assert '"coal" has no ash analysis' in sqlite_plant.told("coal", "ft_c")["warning"]
    assert "no ash analysis" in sqlite_plant.do("status").out


def test_a_run_with_nothing_new_writes_nothing(plant):
    plant.record(melted_ashes(8))
    plant.run(["update", "contest"])
    tables = ("model_versions", "prediction_sets", "live_log", "job_runs")
    before = [plant.count(table) for table in tables]
    assert plant.run(["update", "contest"]) == []
    assert [plant.count(table) for table in tables] == before


def test_new_data_refits_only_its_own_model_and_keeps_the_history(plant):
    record_ashes(plant)
    plant.run()
    first = plant.told("coal", "t25_c")
    plant.record("sample,temperature_c,viscosity_pa_s\ncoal,1400,300\ncoal,1500,80\n")
    assert plant.run() == ["update viscosity"]
    second = plant.told("coal", "t25_c")
    assert second["model_version"] > first["model_version"]
    assert plant.sql(
        "SELECT model_version, value FROM prediction_history"
        " WHERE material = 'coal' AND quantity = 't25_c' AND live ORDER BY batch"
    ) == [(told["model_version"], told["value"]) for told in (first, second)]
    live = plant.sql("SELECT model_version FROM model_history WHERE model = 'viscosity' AND live")
    assert live == [(second["model_version"],)]


def test_a_new_recipe_is_predicted_without_retraining(plant):
    record_ashes(plant)
    plant.run()
    versions = plant.count("model_versions")
    plant.record(recipe("ash"))
    plant.run()
    points = [plant.told("mix", point)["value"] for point in MELTING_POINTS]
    assert points == sorted(points)
    assert plant.count("model_versions") == versions


@pytest.mark.parametrize(
    ("basis", "sludge", "expected"),
    [
        ("ash", {}, 0.10),
        ("fuel", {"moisture_pct": 2.6, "ash_pct": 63.63}, 0.6607),
        ("fuel", {"moisture_pct": 80, "ash_pct": 63.63, "moisture_basis": "dry"}, 0.2803),
        ("dry", {"moisture_pct": 80, "ash_pct": 12.726}, 0.6607),
    ],
)
def test_each_basis_gives_the_sludge_its_share_of_the_ash(sqlite_plant, basis, sludge, expected):
    coal = {"moisture_pct": 0, "ash_pct": 3.63, "moisture_basis": "as_received"}
    record_ashes(sqlite_plant, coal, {"moisture_basis": "as_received"} | sludge)
    sqlite_plant.record(recipe(basis))
    sqlite_plant.run()
    assert waste_share_of_ash(sqlite_plant) == pytest.approx(expected, abs=1e-3)


def test_a_blend_that_lacks_an_ash_content_gets_the_reason_and_no_number(sqlite_plant):
    record_ashes(sqlite_plant, {"ash_pct": 3.63})
    sqlite_plant.record(recipe("fuel"))
    sqlite_plant.run()
    told = sqlite_plant.told("mix", "ft_c")
    assert told["value"] is None and "waste" in told["warning"] and "ash_pct" in told["warning"]


def test_a_blend_follows_its_components_newest_analysis_and_its_recipe_in_force(sqlite_plant):
    record_ashes(sqlite_plant)
    dated = recipe("ash", 50).replace("basis\n", "basis,valid_from\n")
    sqlite_plant.record(dated.replace("ash\n", "ash,2020-01-01\n"))
    sqlite_plant.record(
        dated.replace("ash\n", "ash,2099-01-01\n")
        .replace("coal,50", "coal,10")
        .replace("waste,50", "waste,90")
    )
    sqlite_plant.run()
    assert waste_share_of_ash(sqlite_plant) == pytest.approx(0.5, abs=1e-3)
    sqlite_plant.record(as_csv({"sample": "w2", "material": "waste"} | COAL))
    sqlite_plant.run()
    assert waste_share_of_ash(sqlite_plant) == pytest.approx(0, abs=1e-3)
    assert sqlite_plant.told("mix", "ft_c")["sample"] == "coal + w2"


def test_a_material_out_of_use_keeps_its_last_predictions(sqlite_plant, monkeypatch):
    record_ashes(sqlite_plant)
    sqlite_plant.run()
    before = sqlite_plant.told("coal", "ft_c")
    monkeypatch.setattr(refit, "now", lambda connection: now(connection) + timedelta(days=91))
    sqlite_plant.record(melted_ashes(3))
    sqlite_plant.run()
    assert sqlite_plant.told("coal", "ft_c") == before
    assert sqlite_plant.told("s0-1", "ft_c")["model_version"] > before["model_version"]


def test_a_blend_of_fuels_names_its_missing_run_and_is_then_the_linear_mix(sqlite_plant):
    plant, lab = sqlite_plant, SimulatedLab(0)
    record_ashes(plant)
    plant.record(recipe("fuel", 30))
    plant.record(lab.tg_run("", [(COAL_STEPS, 1)]).content, "--atmosphere", "air", name="coal.csv")
    plant.run()
    assert 'Run "waste" in air at 20 °C/min' in plant.told("mix", "ignition_c")["warning"]
    plant.record(
        lab.tg_run("", [(SLUDGE_STEPS, 1)]).content, "--atmosphere", "air", name="waste.csv"
    )
    plant.run()
    at_850 = (
        "SELECT material, value FROM latest_predictions"
        " WHERE quantity = 'tg_pct' AND temperature_c = 850"
    )
    left = dict(plant.sql(at_850))
    assert left["mix"] == pytest.approx(0.7 * left["coal"] + 0.3 * left["waste"], abs=0.05)
    assert "linear" in plant.told("mix", "ignition_c")["warning"]


def test_predict_works_on_a_new_database_and_agrees_with_latest(plant):
    table = plant.file(as_csv({"sample": "coal"} | COAL))
    predicted = plant.ask("predict", table)
    assert plant.count("samples") == plant.count("latest_predictions") == 0
    plant.do("import", table)
    plant.run()
    served = plant.ask("latest")
    assert list(served[0])[: len(PUBLIC_COLUMNS)] == PUBLIC_COLUMNS
    assert [row | {"predicted_at": 0} for row in served] == [
        row | {"predicted_at": 0} for row in predicted
    ]


def test_predict_takes_recipes_and_temperatures(sqlite_plant):
    record_ashes(sqlite_plant)
    rows = sqlite_plant.ask("predict", sqlite_plant.file(recipe("ash")), "--quantity", "ft_c")
    assert [(row["material"], row["value"] > 1000) for row in rows] == [("mix", True)]
    asked = as_csv(*({"sample": "a", "temperature_c": t} | WASTE for t in (1333, 1444)))
    rows = sqlite_plant.ask("predict", sqlite_plant.file(asked), "--quantity", "viscosity_pa_s")
    assert [row["temperature_c"] for row in rows] == [1333, 1444]
    assert rows[0]["value"] > rows[1]["value"] > 0


def test_predict_uses_the_tables_analysis_not_a_stored_one_of_that_name(sqlite_plant):
    record_ashes(sqlite_plant)
    table = sqlite_plant.file(as_csv({"sample": "coal"} | WASTE, {"sample": "other"} | WASTE))
    same_name, other = sqlite_plant.ask("predict", table, "--quantity", "ft_c")
    assert same_name["value"] == other["value"]


def test_csv_output_holds_the_rows_of_the_view(sqlite_plant):
    record_ashes(sqlite_plant)
    sqlite_plant.run()
    rows = list(csv.DictReader(io.StringIO(sqlite_plant.do("latest", "--format", "csv").out)))
    values = sqlite_plant.sql("SELECT value FROM latest_predictions WHERE value IS NOT NULL")
    assert sorted(float(row["value"]) for row in rows if row["value"]) == sorted(
        v for (v,) in values
    )


def test_a_misspelt_material_is_refused_not_shown_as_empty(sqlite_plant):
    record_ashes(sqlite_plant)
    assert 'Did you mean "coal"' in sqlite_plant.refused("latest", "--material", "Coal")


def _raises(predicted):
    raise MemoryError


def _not_a_number(predicted):
    return [
        replace(one, value=one.value * float("nan"), warning=filled(one.warning.shape))
        for one in predicted
    ]


@pytest.mark.parametrize("fault", [_raises, _not_a_number])
def test_a_failed_refit_leaves_the_last_predictions_and_shows_up(plant, monkeypatch, fault):
    record_ashes(plant)
    plant.run()
    before = plant.told("coal", "ft_c")
    plant.record(series("coal", [1190, 1200, 1250, 1200]))
    sound = melting.MODEL
    with monkeypatch.context() as patch:
        patch.setattr(melting, "MODEL", replace(sound, predict=lambda *a: fault(sound.predict(*a))))
        results = dict(run_due(plant.database, plant.settings, lanes=["update"]))
    assert (results["update melting"].status, results["update trend"].status) == (
        "failed",
        "succeeded",
    )
    after = plant.told("coal", "ft_c")
    assert (after["value"], after["model_version"]) == (before["value"], before["model_version"])
    assert after["stale"] and "failing" in after["warning"]
    assert plant.attempt("status").code == 4
    with plant.database.writing() as connection:
        connection.exec_driver_sql("UPDATE job_states SET retry_at = '2000-01-01 00:00:00'")
    plant.run()
    assert not plant.told("coal", "ft_c")["stale"]
    assert plant.attempt("status").code == 0
