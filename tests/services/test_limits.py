from datetime import timedelta

import pytest

from app.errors import RefusedError
from app.services.limits.limit import Limit
from app.store import log
from app.store.database import now
from tests.support.plant import COAL, as_csv, series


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
