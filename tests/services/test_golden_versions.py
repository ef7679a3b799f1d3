"""Numbers never change under one revision."""

from contextlib import closing

import pytest

from app.learning.revisions import revision_of
from app.store.database import Database
from app.vocabulary import MODELS
from tests.support.golden import GoldenModel, record_lab


@pytest.fixture(scope="module")
def golden_lab(tmp_path_factory):
    with closing(Database(str(tmp_path_factory.mktemp("golden") / "lab.db"))) as database:
        record_lab(database)
        yield database


@pytest.mark.parametrize("model", MODELS)
def test_every_method_gives_the_numbers_of_its_revision(golden_lab, model):
    golden = GoldenModel(golden_lab, model)
    advice = f"If that is meant, run: python -m tests.support.golden {model}"
    changes = {method: golden.change_in(method) for method in golden.methods}
    assert not {method: change for method, change in changes.items() if change}, advice
    kept = {method: version["revision"] for method, version in golden.kept.items()}
    assert kept == {method: revision_of(model, method) for method in golden.methods}, advice
    assert all(any(row[0] for row in v["numbers"].values()) for v in golden.kept.values())


def test_a_changed_constant_is_noticed(golden_lab, monkeypatch):
    monkeypatch.setattr("app.melting.trend._UNSCORED_SPREAD_C", 61.0)
    assert "predicts otherwise" in GoldenModel(golden_lab, "trend").change_in("last_value")


@pytest.mark.parametrize("constant", ["_USUAL_STRAY_C", "_ASSUMED_ERROR"])
def test_a_change_that_shows_only_at_another_rate_is_noticed(golden_lab, monkeypatch, constant):
    monkeypatch.setattr(f"app.kinetics.rate_series.{constant}", 9.0)
    assert "°C/min" in GoldenModel(golden_lab, "dtg").change_in("linear_mix")
