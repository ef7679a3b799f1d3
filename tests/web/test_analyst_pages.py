import io
import zipfile
from datetime import UTC, datetime

import pandas as pd
import pytest

from jobs.demo.simulation import SimulatedLab
from tests.support.plant import COAL, as_csv, series

TREND = "/models/model?model=trend&scope=slag"


def test_an_analyst_rolls_back_releases_and_promotes(stocked, web):
    first = stocked.told("slag", "next_ft_c")
    stocked.record(series("slag", [1300], first=5))
    stocked.run()
    second = stocked.told("slag", "next_ft_c")
    assert "reason" in web.press(TREND, "Roll back").faults
    page = web.press(TREND, "Roll back", {"reason": "outlier"})
    assert stocked.told("slag", "next_ft_c")["model_version"] == first["model_version"]
    assert "is held, and learns from no new data" in page.text
    web.press(page, "Release the hold")
    assert stocked.told("slag", "next_ft_c")["value"] == second["value"]
    web.press(TREND, "Promote this method", {"method": "last_value", "reason": "simple"})
    assert stocked.told("slag", "next_ft_c")["value"] == 1300
    version = f"/models/version?number={first['model_version']}"
    assert "refits to the same" in web.press(version, "Check that it refits alike").text
    web.press(version, "Promote this version", {"reason": "as before"})
    assert stocked.told("slag", "next_ft_c")["model_version"] == first["model_version"]


def test_a_rollback_names_its_target_and_refuses_once_that_has_changed(stocked, web):
    stocked.record(series("slag", [1300], first=5))
    before = stocked.told("slag", "next_ft_c")["model_version"]
    stocked.run()
    page = web.open(TREND)
    assert f"Go back to version {before} (rolling_gm" in page.text
    stocked.record(series("slag", [1310], first=6))
    stocked.run()
    assert "changed meanwhile" in web.press(page, "Roll back", {"reason": "outlier"}).text
    assert stocked.count("live_log", "held IS NOT NULL") == 0


def test_the_settings_page_stores_only_what_was_edited(stocked, web):
    page = web.open("/models/settings")
    stocked.do("settings", "seed=5")
    assert "reason" in web.press(page, "Save", {"atmosphere": "inert"}).faults
    assert "greater than 0" in web.press(page, "Save", {"in_use_days": "0", "reason": "x"}).text
    web.press(page, "Save", {"atmosphere": "inert", "reason": "new burner"})
    stored = stocked.sql("SELECT name, value FROM plant_settings ORDER BY id")
    assert stored == [("seed", "5"), ("atmosphere", "inert")]
    stocked.run()
    assert stocked.told("mix", "ft_c")["atmosphere"] == "inert"


def test_retrain_now_holds_a_contest_that_the_pages_then_show(stocked, web):
    stocked.record(series("slag", [1210, 1190, 1230, 1220, 1200, 1215], first=5))
    web.press("/models", "Retrain now", {"model": "trend"})
    assert stocked.count("contest_requests", "reason LIKE 'asked for by%'") == 1
    stocked.run(["update", "contest"])
    ((winner,),) = stocked.sql("SELECT winner FROM contests WHERE model = 'trend'")
    assert f"{winner} Winner" in web.open("/models/contests", model="trend").text
    assert "contest trend Succeeded" in web.open("/models/jobs").text


def test_a_forecast_is_drawn_against_the_measurement_that_followed(stocked, web):
    assert "Nothing to compare yet" in web.open("/models/accuracy", material="slag").text
    stocked.record(series("slag", [1220], first=5))
    parity, errors, coverage = web.open("/models/accuracy", quantity="next_ft_c").charts
    inside = parity["data"][1]
    assert (inside["x"], inside["y"]) == ([1220], [pytest.approx(1216.7, abs=0.1)])
    assert [trace["y"][0] for trace in errors["data"]] == pytest.approx([3.3, -3.3], abs=0.1)
    assert coverage["data"][0]["y"] == [100]


def test_oxide_rankings_and_correction_curves_are_drawn(web):
    melting, viscosity, correction = web.open("/models/insights").charts
    for ranking in (melting, viscosity):
        assert sum(ranking["data"][0]["x"]) == pytest.approx(100, abs=0.01)
    assert correction["data"][0]["name"].startswith("waste in coal")


def test_the_scale_free_grey_ranking_finds_the_oxide_that_sets_the_melting_point(stocked, web):
    assert "needs four readings" in web.press("/models/insights", "Rank the oxides").text
    ashes = [SimulatedLab(seed).lot_of(COAL | {"SO3": 1, "P2O5": 1}, 0.2) for seed in range(60)]
    rows = ({"sample": f"s{n}", "ft_c": 1500 - 15 * a["CaO"]} | a for n, a in enumerate(ashes))
    stocked.record(as_csv(*rows))
    assert "°C per wt% 1 CaO −" in web.press("/models/insights", "Rank the oxides").text


def test_looking_back_shows_nothing_before_the_first_prediction(web):
    assert "told nothing" in web.open("/models/past", material="mix", at="2001-01-01T00:00").text
    assert "Melting points" in web.open("/models/past", material="mix", at="2900-01-01T00:00").text


def test_looking_back_shows_the_limits_verdicts_and_curves_of_the_time(stocked, web):
    def look(material, moment):
        return web.open("/models/past", material=material, at=moment.isoformat())

    stocked.do("limit", "mix", "ft_c<=900")
    stocked.run()
    then = datetime.now(UTC)
    stocked.do("limit", "mix", "ft_c<=1900")
    stocked.do("retract", "slag-1", "slag-2", "slag-3", "slag-4", "--reason", "another line's")
    assert "waiting for a refit" in look("slag", datetime.now(UTC)).text
    stocked.run()
    page = look("mix", then)
    assert "Breaks a limit" in page.text and "900" in page.text and "1900" not in page.text
    assert len(page.charts) >= 3
    assert "Next sample" in look("slag", then).text
    assert "had been withdrawn" in look("slag", datetime.now(UTC)).text


def test_downloads_hold_the_tables(stocked, web):
    def get(table, **query):
        return web.get(f"/models/downloads/{table}", params=query)

    predictions = get("predictions", material="mix")
    assert "simulated" in predictions.headers["content-disposition"]
    n_rows = stocked.count("latest_predictions", "material = 'mix'")
    assert len(pd.read_csv(io.BytesIO(predictions.content))) == n_rows
    versions = pd.read_excel(io.BytesIO(get("versions", type="xlsx").content))
    assert len(versions) == stocked.count("model_versions")
    assert len(zipfile.ZipFile(io.BytesIO(get("runs").content)).namelist()) == 3
    assert "nothing new" in stocked.record(get("measurements").content)
    assert get("history", material="nothing").status_code == 404
