import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from app.ash.composition import Ashes
from app.melting.features import oxides_pct
from app.melting.paper import grey
from app.melting.paper.methods import PAPER_OXIDES
from tests.support.melting_data import SLUDGE_ASHES_PCT, paper_mixes

readings = st.lists(st.integers(90, 160), min_size=4, max_size=15).map(lambda x: 10.0 * np.array(x))


@pytest.fixture(scope="module")
def reference(shared_data):
    return json.loads((shared_data / "grey_reference.json").read_text())


def test_gm11_matches_the_reference(reference):
    for case in reference["gm11"]:
        series = np.array(case["x"], dtype=float)
        model = grey.fit_gm11(series)
        expected = case["fitted"][1:] + case["forecast"]
        assert_allclose([model.a, model.b], [case["a"], case["b"]], rtol=1e-9, atol=1e-12)
        assert_allclose(model.at(np.arange(len(expected)) + 2), expected, rtol=1e-9)
        assert_allclose(grey.growing_gm11(series)[-1], case["forecast"][0], rtol=1e-9)
        assert_allclose(grey.rolling_gm11(series, len(series)), case["forecast"][:1], rtol=1e-9)


def test_gm1n_matches_the_reference(reference):
    for case in reference["gm1n"]:
        series, drivers = np.array(case["y"], float), np.array(case["drivers"], float).T
        model, expected = grey.fit_gm1n(series, drivers), case["eq5_solved_for_y"]
        assert_allclose([model.a, *model.b], [case["a"], *case["b"]], rtol=1e-8)
        assert_allclose(model.fitted(series, drivers), expected["fitted_from_k2"], rtol=1e-8)
        following = model.following(series.sum(), drivers.sum(axis=0) + case["next_drivers"])
        assert_allclose(following, expected["forecast"], rtol=1e-8)


def test_gm0n_matches_the_reference(reference):
    for case in reference["gm0n"]:
        weights = grey.gm0n_weights(np.array(case["y"], float), np.array(case["drivers"], float).T)
        assert_allclose(weights, case["weights"], rtol=1e-8)


def test_second_order_accumulation_by_hand():
    assert grey.ago(np.array([1.0, 2, 3]), 2).tolist() == [1, 4, 10]


@given(readings, st.integers(0, 4))
def test_the_inverse_undoes_any_order_of_accumulation(series, order):
    assert_allclose(grey.inverse_ago(grey.ago(series, order), order), series)


def test_mape_by_hand():
    assert grey.mape_pct(np.array([1000, 1200]), np.array([1010, 1164])) == pytest.approx(2)


@pytest.mark.parametrize("forecast", [grey.rolling_gm11, grey.growing_gm11])
@pytest.mark.parametrize(
    ("series", "expected"), [([1200] * 4, 1200), ([1190, 1200, 1250, 1200], 3650 / 3)]
)
def test_where_a_is_zero_the_forecast_is_the_mean_of_the_last_three(forecast, series, expected):
    assert_allclose(forecast(np.array(series, dtype=float)), [expected])


def textbook_forecast(series):
    sums = np.cumsum(series)
    slope, b = np.polyfit((sums[1:] + sums[:-1]) / 2, series[1:], 1)
    if abs(slope) < 1e-9:
        return b
    return (series[0] + b / slope) * np.diff(np.exp(slope * (len(series) + np.array([-1, 0]))))[0]


@given(readings)
def test_the_fast_forecasts_equal_the_textbook_formula(series):
    ends = range(4, len(series) + 1)
    rolling = [textbook_forecast(series[end - 4 : end]) for end in ends]
    assert_allclose(grey.rolling_gm11(series), rolling, rtol=1e-6)
    assert_allclose(grey.growing_gm11(series), [textbook_forecast(series[:e]) for e in ends], 1e-6)


def test_gm1n_recovers_a_linear_law_from_collinear_oxides():
    ashes = Ashes.stack([paper_mixes(name, [0.7, 0.6, 0.5, 0.4]) for name in SLUDGE_ASHES_PCT])
    oxides = oxides_pct(ashes, PAPER_OXIDES)
    assert np.linalg.matrix_rank(oxides, tol=1e-8) == 5
    series = oxides @ [13, 15, 8, 16, 14, 10, 6, 9]
    fitted = grey.fit_gm1n(series[:13], oxides[:13]).fitted(series, oxides)
    assert_allclose(fitted, series[1:], atol=0.1)
    assert np.abs(grey.gm0n_weights(series, oxides)).max() < 1000


def test_gm1n_continues_four_constant_readings():
    series, drivers = np.full(4, 1200.0), np.tile([50.0, 20.0], (4, 1))
    following = grey.fit_gm1n(series, drivers).following(series.sum(), 5 * drivers[0])
    assert following == pytest.approx(1200)


def test_the_scale_free_weight_finds_the_driver_in_any_unit():
    rng = np.random.default_rng(0)
    drivers = rng.normal([50, 20, 0.1], [5, 2, 0.01], (200, 3))
    series = 1000 + 10 * drivers[:, 1] + rng.normal(0, 2, 200)
    weights = grey.scale_free_weights(series, drivers)
    assert_allclose(weights, [0, 10 * 2, 0], atol=2.5)
    assert_allclose(grey.scale_free_weights(series, drivers * [1, 100, 1e-3]), weights, atol=1e-6)
    assert np.abs(grey.gm0n_weights(series, drivers)).argmax() == 2
