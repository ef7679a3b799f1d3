from datetime import UTC, datetime, timedelta

import pytest

from app.errors import RefusedError
from app.services.limits.limit import Limit
from app.store import log
from app.store.database import now
from app.store.schema.predictions import freshness
from tests.support.plant import COAL, WASTE, as_csv, series


@pytest.fixture
def told(plant):
    plant.record(as_csv({"sample": "coal"} | COAL))
    plant.run()
    return plant.told("coal", "ft_c")


def test_a_limit_shows_in_the_view_and_in_the_exit_code(plant, told):
    for bound, status, code in (
        (told["high"] + 1, "within", 0),
        (told["value"] + 1, "may_break", 3),
        (told["value"] - 1, "breaks", 4),
    ):
        plant.do("limit", "coal", f"ft_c<={bound}")
        plant.run()
        marked = plant.told("coal", "ft_c")
        assert (marked["limit_status"], plant.attempt("status").code) == (status, code)
        assert ("limit" in (marked["warning"] or "")) == bool(code)
    plant.do("limit", "coal", "--clear")
    plant.run()
    assert (plant.told("coal", "ft_c")["limit_status"], plant.attempt("status").code) == (None, 0)


def test_limits_on_a_point_of_a_curve_and_on_a_ratio(plant, told):
    plant.do("limit", "coal", "viscosity_pa_s@1400 <= 0.01", "basicity>=1")
    plant.run()
    broken = "SELECT quantity, temperature_c FROM latest_predictions WHERE limit_status = 'breaks'"
    assert set(plant.sql(broken)) == {("ft_c", None), ("viscosity_pa_s", 1400)}


def test_a_limit_that_nothing_predicts_is_not_taken_to_hold(plant, told):
    plant.do("limit", "coal", "ignition_c<=400")
    plant.run()
    assert plant.attempt("status").code == 3


def test_predictions_go_stale_when_measurements_wait_too_long(plant, monkeypatch):
    monkeypatch.setattr(log, "now", lambda connection: now(connection) - timedelta(minutes=16))
    plant.record(as_csv({"sample": "coal"} | COAL))
    plant.run()
    assert plant.attempt("status").code == 0
    plant.record(series("coal", [1300]))
    assert plant.told("coal", "ft_c")["warning"].startswith("Stale")
    assert plant.told("coal", "t25_c")["stale"]
    assert plant.attempt("status").code == 4


@pytest.mark.parametrize(
    "text",
    ["ft_c=1300", "ft<=1300", "viscosity_pa_s<=25", "ft_c@1400<=1", "ft_c<=1,300", "ft_c<=nan"],
)
def test_an_unclear_limit_is_refused(text):
    with pytest.raises(RefusedError):
        Limit.parse(text)


@pytest.mark.parametrize(
    "text", ["ft_c<=13000", "ft_c<=1.3", "viscosity_pa_s@1400<=-5", "CaO>=140", "age_days>=3"]
)
def test_a_limit_that_makes_no_sense_is_refused(text):
    with pytest.raises(RefusedError, match=r"makes no sense|only a longest"):
        Limit.parse(text)


def test_a_lower_limit_above_the_upper_one_is_refused(plant, told):
    plant.do("limit", "coal", "ft_c<=1300")
    assert "Nothing can meet both" in plant.refused("limit", "coal", "ft_c>=1350")


def test_nothing_is_within_from_the_moment_that_a_record_or_a_date_overtakes_it(plant, told):
    plant.record(as_csv({"sample": "waste"} | WASTE))
    soon = datetime.now(UTC) + timedelta(hours=1)
    recipe = {"blend": "mix", "share_pct": 100, "basis": "ash"}
    plant.record(as_csv(recipe | {"component": "waste"}))
    plant.record(as_csv(recipe | {"component": "coal", "valid_from": soon.isoformat()}))
    plant.do("limit", "mix", "ft_c<=2000")
    plant.do("limit", "coal", "ft_c<=2000")
    states = "SELECT limit_status, stale FROM latest_verdicts ORDER BY material"
    plant.run()
    assert plant.sql(states) == [("within", False)] * 2
    plant.record(series("waste", [1250]))
    assert plant.sql(states) == [("within", False), ("may_break", True)]
    plant.run()
    with plant.database.writing() as connection:
        ends = freshness.c.valid_until
        assert connection.execute(
            freshness.update().where(ends <= soon).values(valid_until=soon - timedelta(minutes=77))
        ).rowcount
    assert plant.sql(states) == [("within", False), ("may_break", True)]
    assert plant.attempt("status").code == 4
    assert "update melting" in plant.run()
