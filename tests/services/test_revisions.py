"""Versions of an older revision or prior."""

from contextlib import closing

import pytest

from app.learning import revisions
from app.store.database import Database
from tests.support.format_0001 import write_format_0001
from tests.support.plant import COAL, as_csv

WHY = ("--reason", "trial")
OLD = "model_version IN (SELECT id FROM model_versions WHERE revision = 0)"


@pytest.fixture
def upgraded(plant_on, sqlite_url):
    """Version 1 of melting is held, and so is the method of coal's trend."""
    write_format_0001(sqlite_url)
    with closing(Database(sqlite_url)) as database:
        yield plant_on(database)


def test_an_older_revision_opens_but_is_never_evaluated(upgraded):
    plant, table = upgraded, upgraded.file(as_csv({"sample": "new"} | COAL))
    facts = plant.ask("history", "--version", 17)
    assert (facts["revision"], facts["release"]) == (0, "0.1.0")
    assert facts["score"] == pytest.approx(11.76, abs=0.01)
    assert len(plant.ask("history", "--compare", 17, 18)["versions"]) == 2
    for command in (
        ("history", "--version", 17, "--predict"),
        ("history", "--version", 17, "--verify"),
        ("promote", 17, *WHY),
        ("predict", table, "--version", 17),
    ):
        assert "ashcast refit 17" in plant.refused(*command), command
    number = int(plant.do("refit", 17).out)
    again = plant.ask("history", "--version", number)
    for fact in ("method", "log_position", "n_samples", "seed"):
        assert again[fact] == facts[fact]
    assert again["refit_of"] == 17 and again["score"] and not again["live"]
    assert int(plant.do("refit", 17).out) == number
    assert "the same numbers" in plant.do("history", "--version", number, "--verify").err


def test_the_first_run_refits_everything_and_carries_the_holds_over(upgraded):
    plant = upgraded
    assert "before an upgrade" in plant.attempt("status").out
    told_before = plant.count("prediction_history", OLD)
    plant.run()
    assert plant.count("latest_predictions", OLD) == 0
    assert plant.count("prediction_history", OLD) == told_before
    melting = plant.ask("history", "--version", plant.told("coal", "ft_c")["model_version"])
    assert (melting["method"], melting["refit_of"], melting["log_position"]) == ("network_8", 1, 7)
    status = plant.attempt("status").out
    assert "It is version 1, refitted" in status and "rolling_gm is held" in status
    assert "before an upgrade" not in status
    assert plant.count("contest_requests", "model = 'melting' AND reason LIKE '%upgrade%'") == 1
    assert plant.run() == []
    assert "Undo the promotion of version 1" in plant.do("rollback", "melting", *WHY).err
    assert plant.told("coal", "ft_c")["method"] != "network_8"


def test_a_question_before_the_first_run_is_answered_by_refitted_versions(upgraded):
    trial = upgraded.file("blend,component,share_pct\nnew,coal,70\nnew,sludge,30\n")
    rows = [row for row in upgraded.ask("predict", trial) if row["model_version"]]
    assert {row["model"] for row in rows} == {"melting", "viscosity", "dtg"}
    assert min(row["model_version"] for row in rows) > 32


def test_a_choice_before_the_first_run_refits_the_model_that_it_builds_on(upgraded):
    assert "older revision and so refitted" in upgraded.do("rollback", "viscosity", *WHY).err
    assert upgraded.count("latest_predictions", f"model = 'viscosity' AND {OLD}") == 0


@pytest.fixture
def other_packages(tmp_path, monkeypatch):
    monkeypatch.setattr(revisions, "_PACKAGES", tmp_path)
    (tmp_path / "melting").mkdir()
    yield tmp_path
    revisions.prior_sha256.cache_clear()


def test_a_replaced_prior_is_refitted_in_a_lab_with_no_tests(sqlite_plant, other_packages):
    plant, hashes = sqlite_plant, []
    plant.record(as_csv({"sample": "coal"} | COAL))
    for content in (b"abc", b""):
        (other_packages / "melting" / "prior.npz").write_bytes(content)
        revisions.prior_sha256.cache_clear()
        assert "update melting" in plant.run()
        live = plant.told("coal", "ft_c")["model_version"]
        hashes.append(plant.ask("history", "--version", live)["prior_sha256"][:8])
    assert hashes == ["ba7816bf", "e3b0c442"]  # The test vectors of SHA-256.
    assert plant.ask("history", "--live", "--model", "melting")[0]["reason"] == "new prior"
