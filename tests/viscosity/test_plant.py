"""What the plant reads: the tapping window, crystals and warnings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.ash.composition import Ashes
from app.learning.intervals import UNSCORED
from app.viscosity.curves import liquid_readings
from tests.support.public_melts import melts
from tests.viscosity.slags import (
    COAL,
    around,
    ashes,
    curve,
    fitted,
    logs,
    measured,
    predict,
    urbain,
)

SLAG = ashes(COAL)
COOLING_C = np.arange(1550.0, 1249.0, -25.0)


def crystallising(critical_c=1350):
    return measured(
        SLAG, urbain(SLAG, COOLING_C) + np.maximum(critical_c - COOLING_C, 0) / 60, COOLING_C
    )


@pytest.mark.parametrize(("quantity", "pa_s"), [("t25_c", 25), ("t2_5_c", 2.5)])
def test_the_tapping_window_lies_where_the_curve_and_its_band_pass_the_limits(quantity, pa_s):
    end = predict(fitted(), SLAG)[quantity]
    at = predict(fitted(), SLAG, [end.low[0], end.value[0], end.high[0]])["viscosity_pa_s"]
    np.testing.assert_allclose([at.low[0, 0], at.value[0, 1], at.high[0, 2]], pa_s, rtol=0.01)
    assert "tapping window" in end.note[0]


def test_t25_of_a_measured_arrhenius_slag_matches_a_hand_calculation():
    # log10 η = 12000 / T − 6 is 25 Pa·s at 12000 / 7.398 = 1622.1 K.
    version = fitted(measured(SLAG, 12000 / (COOLING_C + 273.15) - 6, COOLING_C))
    assert predict(version, SLAG)["t25_c"].value[0] == pytest.approx(1348.9, abs=1)


def test_a_slag_that_never_gets_thin_enough_has_no_number_but_the_reason():
    end = predict(fitted(method="urbain"), ashes({"SiO2": 100}))["t2_5_c"]
    assert np.isnan(end.value[0])
    assert "stiffer than 2.5 Pa·s" in str(end.warning[0])


@pytest.mark.parametrize("method", ["adapted_prior", "urbain"])
@pytest.mark.parametrize("critical_c", [1300, 1350, 1475])
def test_a_sharp_upturn_is_reported_as_the_critical_temperature(method, critical_c):
    version = fitted(crystallising(critical_c), method)
    result = predict(version, SLAG, [critical_c - 20, critical_c + 20])
    critical = result["critical_c"]
    assert critical.value[0] == pytest.approx(critical_c)
    assert critical.low[0] < critical_c < critical.high[0]
    below, above = map(str, result["viscosity_pa_s"].warning[0])
    assert "below the critical" in below
    assert "below the critical" not in above


def test_points_below_the_critical_temperature_stay_out_of_the_fit():
    whole = crystallising()
    liquid = whole[whole.temperature_c >= 1350]
    slags = Ashes.stack([SLAG, around(COAL, 3)])
    np.testing.assert_allclose(logs(fitted(whole), slags), logs(fitted(liquid), slags))


@given(b=st.floats(2000, 7000), c=st.floats(300, 700), seed=st.integers(0, 1000))
def test_a_glassy_curve_with_scatter_is_not_taken_for_crystals(b, c, seed):
    scatter = np.random.default_rng(seed).normal(0, 0.02, len(COOLING_C))
    data = measured(SLAG, -3 + b / (COOLING_C - c) + scatter, COOLING_C)
    assert len(liquid_readings(data)) == len(data)


def test_few_published_liquids_are_taken_for_crystals(shared_data):
    data = melts(shared_data)
    assert len(liquid_readings(data)) > 0.99 * len(data)


def test_a_slag_unlike_any_seen_gets_a_warning_and_a_wider_interval():
    result = curve(fitted(), ashes(COAL, {"SiO2": 20, "CaO": 40, "P2O5": 25, "K2O": 15}), [1400])
    usual, strange = np.log10(result.high / result.low)[:, 0]
    assert not result.warning[0, 0]
    assert "P2O5 is outside" in str(result.warning[1, 0])
    assert strange > 1.5 * usual


def test_a_missing_main_oxide_gives_no_number_and_does_not_train():
    lacking = Ashes.of({name: pct for name, pct in COAL.items() if name != "CaO"})
    for quantity in ("viscosity_pa_s", "t25_c"):
        result = predict(fitted(), lacking)[quantity]
        assert np.isnan(result.value).all()
        assert "needs CaO" in str(result.warning.flat[0])
    np.testing.assert_array_equal(logs(fitted(measured(lacking)), SLAG), logs(fitted(), SLAG))


def test_a_network_that_could_not_be_scored_says_so():
    version = fitted(measured(around(COAL, 3)), "category_networks")
    assert UNSCORED in curve(version, SLAG, [1400]).warning[0, 0]


def test_no_slags_give_no_rows():
    assert curve(fitted(), SLAG[:0]).value.shape == (0, 13)


def test_a_reading_of_the_solid_glass_neither_trains_nor_counts_as_crystals():
    at_c = np.append(COOLING_C, 650)
    with_glass = measured(SLAG, np.append(urbain(SLAG, COOLING_C), 12), at_c)
    result = predict(fitted(with_glass), SLAG)
    without = predict(fitted(measured(SLAG, None, COOLING_C)), SLAG)
    for quantity in ("critical_c", "viscosity_pa_s"):
        np.testing.assert_allclose(result[quantity].value, without[quantity].value)
