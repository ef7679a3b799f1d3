import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from app.learning.contest import run_contest
from app.learning.intervals import UNSCORED
from app.learning.method import Fitted
from app.melting.data import Series
from app.melting.trend import MODEL
from app.notice_arrays import mapped

METHODS = [method.name for method in MODEL.methods]
STEPS_C = np.array([0, 40, 70, 100])


def series_of(it_c):
    points_c = np.array(it_c, dtype=float)[:, None] + STEPS_C
    return Series(points_c, np.zeros(points_c.shape, dtype=bool))


def forecast(series, method="rolling_gm", field="value", scale=None):
    fitted = Fitted(method, MODEL.fit(MODEL.method(method), series, 0), scale)
    found = np.array([getattr(point, field)[0] for point in MODEL.predict(fitted, series)])
    return mapped(found, str) if field == "warning" else found


def test_four_readings_forecast_with_a_wide_interval_and_a_warning():
    series = series_of([1190, 1200, 1250, 1200])
    assert_allclose(forecast(series), 3650 / 3 + STEPS_C)
    assert (forecast(series, field="high") - forecast(series) > 90).all()
    assert set(forecast(series, field="warning")) == {UNSCORED.text}
    assert MODEL.folds(series) == []


def test_three_readings_are_too_few():
    assert "it has 3" in MODEL.method("rolling_gm").needs(series_of([1200, 1210, 1220]))


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_series_stays_constant(method):
    assert_allclose(forecast(series_of([1200] * 12), method), 1200 + STEPS_C)


def test_the_plain_rivals_by_hand():
    series = series_of([1000, 1000, 1000, 1100])
    assert forecast(series, "last_value")[0] == 1100
    expected = 1000 + 100 / (1 + 0.7 + 0.49 + 0.343)
    assert forecast(series, "exponential_smoothing")[0] == pytest.approx(expected)


@pytest.mark.parametrize("method", METHODS)
@given(arrays(float, (7, 4), elements=st.floats(800, 1600)))
def test_forecasts_are_in_order_whatever_the_readings(method, points_c):
    series = Series(np.sort(points_c, axis=1), points_c > 1590)
    assert (np.diff(forecast(series, method)) >= 0).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_forecast_does_not_see_the_reading_that_it_is_scored_on(method):
    readings = np.random.default_rng(0).normal(1200, 30, 20)
    parameters = MODEL.fit(MODEL.method(method), series_of(readings[:10]), 0)
    short, whole = (
        MODEL.method(method).predict(parameters, series_of(part))
        for part in (readings[:10], readings)
    )
    assert_allclose([short.value[-1], short.spread[-1]], [whole.value[10], whole.spread[10]])


def test_a_point_that_is_not_read_has_a_reason_and_no_number():
    series = series_of([1200, 1210, 1220, 1230, 1240])
    series.points_c[:2, 1] = np.nan
    assert np.isnan(forecast(series)).tolist() == [False, True, False, False]
    assert forecast(series, field="warning")[1] == "A trend needs 4 readings of ST."


def test_over_range_readings_forecast_above_the_bound_with_a_warning():
    series = series_of([1400] * 5)
    series.over_range[:, 3] = True
    assert forecast(series)[3] > 1500
    assert "over the furnace's range" in forecast(series, field="warning")[3]


def test_the_grey_model_keeps_its_place_on_a_drift_and_loses_it_on_noise():
    noise = np.random.default_rng(0).standard_normal(60)
    assert run_contest(MODEL, series_of(1200 + 25 * noise), 0).winner in (
        "exponential_smoothing",
        "gm11",
    )
    wave = 1200 + 150 * np.sin(np.arange(60) / 10) + noise
    assert run_contest(MODEL, series_of(wave), 0).winner == "rolling_gm"


def test_intervals_hold_nine_in_ten_next_readings():
    readings = np.random.default_rng(0).normal(1200, 25, 500)
    entries = run_contest(MODEL, series_of(readings[:200]), 0).entries
    scale = next(entry.interval_scale for entry in entries if entry.method == "rolling_gm")
    inside = [
        forecast(past, field="low", scale=scale)[0]
        <= readings[n]
        <= forecast(past, field="high", scale=scale)[0]
        for n in range(200, 500)
        for past in [series_of(readings[:n])]
    ]
    assert 0.85 <= np.mean(inside) <= 0.95
