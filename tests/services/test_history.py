from datetime import UTC, datetime

import pytest

from app.store.contest_requests import request_contest
from jobs.demo.simulation import COAL_STEPS, SLUDGE_STEPS, SimulatedLab
from tests.support.plant import COAL, as_csv, melted_ashes, series

WHY = ("--reason", "trial", "--by", "analyst")


def grow(plant, values):
    """Each value arrives alone. Returns what the plant was told after each."""
    told = []
    for value in values:
        plant.record(series("coal", [value], first=plant.count("samples") + 1))
        plant.run()
        told.append(plant.told("coal", "next_ft_c"))
    return told


@pytest.fixture
def three_versions(plant):
    plant.record(series("coal", [1200, 1210, 1220]))
    return grow(plant, [1230, 1260, 1240])


def test_as_of_shows_what_the_plant_was_told_then(plant, three_versions):
    for told in three_versions:
        then = plant.ask("history", "--as-of", told["predicted_at"], "--quantity", "next_ft_c")
        assert then == [told]
    assert plant.ask("history", "--as-of", "2001-01-01") == []
    assert "write it like" in plant.refused("history", "--as-of", "last week")


def test_the_minute_shown_for_a_version_finds_its_predictions(sqlite_plant):
    sqlite_plant.record(series("coal", [1200, 1210, 1220, 1230]))
    sqlite_plant.run()
    minute = sqlite_plant.told("coal", "next_ft_c")["predicted_at"][:16].replace("T", " ")
    assert sqlite_plant.ask("history", "--as-of", minute, "--model", "trend")
    assert not sqlite_plant.ask("history", "--as-of", f"{minute}:00", "--model", "trend")


def test_each_rollback_goes_one_version_further_back(plant, three_versions):
    assert "--reason" in plant.refused("rollback", "trend")
    for earlier in three_versions[1::-1]:
        plant.do("rollback", "trend", *WHY)
        assert plant.told("coal", "next_ft_c")["model_version"] == earlier["model_version"]
    assert "No version of trend was live before" in plant.refused("rollback", "trend", *WHY)
    last = plant.ask("history", "--live", "--model", "trend")[0]
    assert (last["made_by"], last["reason"], last["held"]) == ("analyst", "trial", "version")


def test_a_promoted_version_holds_against_data_and_contests_until_released(plant):
    plant.record(as_csv({"sample": "coal"} | COAL))
    plant.run()
    first = plant.told("coal", "ft_c")
    plant.record(melted_ashes(10))
    plant.run()
    assert plant.told("coal", "ft_c")["value"] != first["value"]
    plant.do("promote", first["model_version"], *WHY)
    assert plant.told("coal", "ft_c")["value"] == first["value"]
    plant.record(melted_ashes(2, seed=1))
    plant.run(["update", "contest"])
    assert plant.told("coal", "ft_c")["value"] == first["value"]
    assert "is held" in plant.do("status").out
    plant.do("release", "melting")
    (winner,) = (e for e in plant.ask("history", "--contests", "--model", "melting") if e["winner"])
    assert plant.told("coal", "ft_c")["method"] == winner["method"]


def test_a_promoted_method_stays_live_and_keeps_learning(sqlite_plant):
    sqlite_plant.record(series("coal", [1200, 1210, 1220, 1230]))
    sqlite_plant.run()
    assert "It has:" in sqlite_plant.refused("promote", "--model", "trend", "--method", "x", *WHY)
    sqlite_plant.do("promote", "--model", "trend", "--method", "last_value", *WHY)
    assert sqlite_plant.told("coal", "next_ft_c")["value"] == 1230
    assert grow(sqlite_plant, [1275])[0]["value"] == 1275


def test_every_version_refits_to_the_same_numbers_after_its_data_has_changed(plant):
    lab = SimulatedLab(0)
    plant.record(melted_ashes(8))
    points = [{"sample": "s0-1"} | point for point in lab.viscosities(COAL)]
    plant.record(as_csv(*points))
    plant.record(series("line", [1190, 1200, 1250, 1200]))
    for name, sludge in {"coal": 0, "sludge": 1, "mix": 0.2}.items():
        run = lab.tg_run(name, [(COAL_STEPS, 1 - sludge), (SLUDGE_STEPS, sludge)])
        plant.record(run.content, name=run.name)
    plant.record("blend,component,share_pct\nmix,coal,80\nmix,sludge,20\n")
    plant.run()
    versions = plant.ask("history")
    assert {version["model"] for version in versions} == {"melting", "trend", "viscosity", "dtg"}
    plant.do("retract", "s0-1", "line-2", *WHY)
    plant.do("retract", "mix", "--kind", "tg", *WHY)
    plant.record(melted_ashes(3, seed=1))
    for version in versions:
        number = version["model_version"]
        assert "the same numbers" in plant.do("history", "--version", number, "--verify").err


def test_stored_versions_can_be_described_compared_and_asked_again(sqlite_plant):
    plant, table = sqlite_plant, sqlite_plant.file(as_csv({"sample": "coal"} | COAL), "coal.csv")
    plant.do("import", table)
    plant.run()
    old = plant.told("coal", "ft_c")
    plant.record(melted_ashes(10))
    plant.run()
    new = plant.told("coal", "ft_c")
    facts = plant.ask("history", "--version", new["model_version"])
    assert (facts["n_samples"], facts["seed"], facts["live"]) == (10, 0, True)
    assert sum(facts["oxide_importances"].values()) == pytest.approx(1)
    only = ("--quantity", "ft_c", "--material", "coal")
    compared = plant.ask("history", "--compare", old["model_version"], new["model_version"], *only)
    assert [(r["first"], r["second"]) for r in compared["predictions"]] == [
        (old["value"], new["value"])
    ]
    for again in (("predict", table, *only[:2]), ("history", "--predict", *only)):
        assert plant.ask(*again, "--version", old["model_version"])[0]["value"] == old["value"]
    assert "There is no version 999" in plant.refused("history", "--version", 999)


def test_accuracy_pairs_each_measurement_with_the_prediction_before_it(plant, three_versions):
    assert plant.sql(
        "SELECT measured_sample, measured, value, model_version FROM prediction_accuracy"
        " ORDER BY check_id"
    ) == [
        ("coal-5", 1260, three_versions[0]["value"], three_versions[0]["model_version"]),
        ("coal-6", 1240, three_versions[1]["value"], three_versions[1]["model_version"]),
    ]
    errors = [three_versions[0]["value"] - 1260, three_versions[1]["value"] - 1240]
    (summary,) = plant.ask("history", "--accuracy", "--period", "year")
    assert summary["period"] == str(datetime.now(UTC).year)
    assert summary["bias"] == pytest.approx(sum(errors) / 2)
    assert summary["mean_absolute_error"] == pytest.approx(sum(map(abs, errors)) / 2)


def test_a_correction_or_replicate_is_never_paired_with_a_model_that_saw_the_sample(
    plant, three_versions
):
    plant.record(series("coal", [1265], first=5), "--correct", *WHY)
    plant.record(series("coal", [1270], first=5), "--replicate")
    plant.record(series("coal", [1205]), "--replicate")
    pairs = "SELECT measured, model_version FROM prediction_accuracy WHERE measured <> 1240"
    version = three_versions[0]["model_version"]
    assert sorted(plant.sql(pairs)) == [(1265, version), (1270, version)]


def test_a_point_measured_later_is_paired_too_and_counts_on_its_samples_date(plant):
    who = {"sample": "c1", "material": "coal", "sampled_at": "2026-02-10"}
    plant.record(as_csv(who | COAL | {"it_c": 1180}))
    plant.run()
    told = plant.told("coal", "ft_c")["value"]
    plant.record(as_csv({"sample": "c1", "ft_c": 1300}))
    plant.record(as_csv(who | {"sample": "c2", "sampled_at": "2026-09-01", "ft_c": 1320}))
    rows = plant.ask("history", "--accuracy")
    assert [(row["quantity"], row["period"], row["bias"]) for row in rows] == [
        ("ft_c", "2026-02", pytest.approx(told - 1300)),
        ("ft_c", "2026-09", pytest.approx(told - 1320)),
    ]


def test_drift_is_flagged_and_asks_for_a_contest(sqlite_plant):
    plant = sqlite_plant
    plant.record(as_csv({"sample": "coal-0", "material": "coal"} | COAL))
    plant.run()
    plant.do("promote", plant.told("coal", "ft_c")["model_version"], *WHY)
    told = plant.told("coal", "ft_c")
    plant.record(series("coal", [told["value"] + step for step in (-10, 10, 0, 5)]))
    plant.run()
    assert plant.count("drift_history") == 0
    plant.record(series("coal", [round(told["value"] + 2 * (told["high"] - told["value"]))] * 4, 5))
    plant.run()
    assert plant.count("drift_history", "model = 'melting' AND finding LIKE '%above%'") == 1
    assert plant.count("contest_requests", "model = 'melting' AND reason LIKE 'drift%'") == 1
    assert "Drift in melting" in plant.do("status").out


def test_a_nightly_contest_stores_every_score_but_no_losers_version(sqlite_plant):
    plant, losers = sqlite_plant, "model = 'melting' AND method = 'gm1n_2'"
    plant.record(melted_ashes(12))
    plant.run(lanes=("update", "contest"))
    plant.record(melted_ashes(2, seed=1))
    with plant.database.writing() as connection:
        request_contest(connection, "melting", "changed", "nightly")
    plant.run(lanes=("update", "contest"))
    assert (plant.count("contest_results", losers), plant.count("model_history", losers)) == (2, 1)
    plant.do("promote", "--model", "melting", "--method", "gm1n_2", "--reason", "trial")
    assert plant.count("model_history", f"{losers} AND live AND score IS NOT NULL") == 1


def test_a_night_that_confirms_the_live_method_publishes_nothing(sqlite_plant):
    plant, readings = sqlite_plant, [1200 + 37 * n % 41 for n in range(201)]
    plant.record(series("coal", readings[:-1]))
    plant.run(lanes=("update", "contest"))
    plant.record(series("coal", readings))
    plant.run()
    before = plant.count("model_history"), plant.count("prediction_history")
    with plant.database.writing() as connection:
        request_contest(connection, "trend", "changed", "nightly")
    plant.run(lanes=("update", "contest"))
    assert plant.count("contests", "model = 'trend'") == 2
    assert (plant.count("model_history"), plant.count("prediction_history")) == before
