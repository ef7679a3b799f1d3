"""The slag with its solids, as predicted and as the lab's readings correct it."""

from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.ash.composition import Ashes
from app.ash.melt import COMPONENTS
from app.notices import Severity
from app.viscosity.data import ViscosityData
from app.viscosity.measured_solids import with_criticals
from tests.viscosity.slags import COAL, ashes, fitted, measured, predict

GEHLENITE = {"SiO2": 21.9, "Al2O3": 37.2, "CaO": 40.9}  # It melts at 1593 °C.
CLINKER = {"SiO2": 21, "Al2O3": 5.5, "Fe2O3": 3.2, "CaO": 65, "MgO": 2, "K2O": 0.7, "SO3": 2}
BOTTLE_GLASS = {"SiO2": 72, "Al2O3": 1.5, "CaO": 10, "MgO": 2.5, "K2O": 0.5, "Na2O": 13.3}
SLAG = {"SiO2": 43, "Al2O3": 24, "Fe2O3": 6, "CaO": 23, "MgO": 1.5, "TiO2": 1, "K2O": 1.5}
NEXT_WEEK = SLAG | {"SiO2": 43.2, "Al2O3": 23.9, "Fe2O3": 6.1, "CaO": 22.8}
# Simulated: it crosses 25 Pa·s at 1386 °C.
TURNING = {1550: 2, 1500: 3, 1450: 4.6, 1420: 6.1, 1400: 7.6, 1390: 14, 1380: 60, 1370: 300}
SMOOTH = {1550: 2, 1500: 3, 1450: 4.6, 1400: 7.6, 1350: 12.5, 1300: 22}


def run(analysis, points, **options):
    return measured(ashes(analysis), np.log10([*points.values()]), [*points], **options)


def reading(analysis, tcv_c, **options):
    return run(analysis, {tcv_c: np.nan}, **options)


def in_turn(*parts):
    columns = [field.name for field in fields(ViscosityData)][1:-1]
    joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in columns}
    return replace(parts[0], ashes=Ashes.stack([part.ashes for part in parts]), **joined)


def unreliable(predicted):
    return [bool(each.at_least(Severity.UNRELIABLE)) for each in predicted.warning.ravel()]


def test_gehlenite_does_not_flow_below_its_melting_point():
    result = predict(fitted(), ashes(GEHLENITE), [1400, 1700])
    cold, hot = result["viscosity_pa_s"].value[0]
    assert np.isnan(cold)
    assert result["viscosity_pa_s"].low[0, 0] == np.inf
    assert result["viscosity_pa_s"].warning[0, 0].codes == ["no_flow"]
    assert hot == result["liquid_viscosity_pa_s"].value[0, 1]
    assert result["solid_pct"].value[0].tolist() == [100, 0]
    assert "melilite" in result["liquidus_c"].note[0]
    for quantity in ("liquidus_c", "critical_c", "t25_c", "tap_c"):
        assert result[quantity].value[0] == pytest.approx(1593, abs=30)


def test_clinker_is_not_tapped_at_a_kilns_temperature():
    assert predict(fitted(), ashes(CLINKER))["t25_c"].low[0] > 1450


def test_bottle_glass_is_glassy_and_is_tapped_at_t25():
    result = predict(fitted(), ashes(BOTTLE_GLASS))
    assert np.isnan(result["critical_c"].value[0])
    assert result["critical_c"].high[0] == -np.inf
    assert "glassy" in result["tap_c"].note[0]
    assert result["tap_c"].value[0] == result["t25_c"].value[0]


@pytest.mark.parametrize("flux", ["B2O3", "F", "Li2O"])
def test_a_flux_thins_a_coal_slag(flux):
    result = predict(fitted(), ashes(COAL, COAL | {flux: 5}), [1400])
    plain, fluxed = result["liquid_viscosity_pa_s"].value[:, 0]
    assert fluxed < 0.8 * plain


def test_what_the_melt_leaves_out_is_named_and_widens_the_interval():
    result = predict(fitted(), ashes(COAL, COAL | {"ZnO": 4, "BaO": 0.2}))
    for quantity in ("liquidus_c", "t2_5_c"):
        plain, zinc = result[quantity].high - result[quantity].low
        assert zinc > 1.05 * plain
        assert "leaves out ZnO, so" in str(result[quantity].warning[1])


@settings(max_examples=12, derandomize=True)
@given(
    parts=st.lists(st.floats(0, 1), min_size=len(COMPONENTS), max_size=len(COMPONENTS)),
    lab=st.sampled_from([None, TURNING, SMOOTH]),
    mixed=st.sampled_from([0.01, 0.05, 1.0]),
)
def test_any_slag_thins_and_melts_on_heating_and_is_tapped_where_it_may_be(parts, lab, mixed):
    share = (np.array(parts) + 1e-3) ** 3
    other = dict(zip(COMPONENTS, 100 * share / share.sum(), strict=True))
    slag = ashes({name: mixed * other[name] + (1 - mixed) * SLAG.get(name, 0) for name in other})
    version = fitted(run(SLAG, lab)) if lab else fitted()
    result = predict(version, slag, np.arange(800.0, 2200.0, 7.0), fluid_c=1250.0)
    viscosity, liquid = result["viscosity_pa_s"], result["liquid_viscosity_pa_s"].value
    flows = ~np.isnan(viscosity.value[0])
    assert (np.diff(flows.astype(int)) >= 0).all()
    assert (np.diff(viscosity.value[0, flows]) < 0).all()
    assert (viscosity.value[0, flows] >= liquid[0, flows] * (1 - 1e-9)).all()
    molten = viscosity.temperature_c > result["liquidus_c"].value[0]
    np.testing.assert_allclose(viscosity.value[0, molten], liquid[0, molten])
    assert (np.diff(result["solid_pct"].value) <= 1e-9).all()
    assert (result["solid_pct"].value[0, molten] == 0).all()
    tap_c, t25_c, critical_c = (result[q].value[0] for q in ("tap_c", "t25_c", "critical_c"))
    assert not tap_c < np.fmax(t25_c, critical_c)
    assert not critical_c > result["liquidus_c"].value[0] + 1e-6


@pytest.mark.parametrize("lab", [None, TURNING, SMOOTH])
def test_the_tapping_temperature_has_no_jump_along_a_dose_of_lime(lab):
    doses = ashes(*(SLAG | {"CaO": lime} for lime in np.arange(13, 40, 0.05)))
    tap = predict(fitted(run(SLAG, lab)) if lab else fitted(), doses, [1400])["tap_c"]
    assert np.abs(np.diff([tap.value, tap.high])).max() < 5


@pytest.mark.parametrize("method", ["adapted_prior", "urbain"])
@pytest.mark.parametrize("gas", ["reducing", "unknown"])
def test_a_measured_turn_holds_for_the_slag_and_for_its_next_analysis(method, gas):
    version = fitted(run(SLAG, TURNING, gas=gas), method)
    result = predict(version, ashes(SLAG, NEXT_WEEK), [1350, 1380, 1420], source="another lab")
    assert result["t25_c"].value == pytest.approx([1386, 1386], abs=2)
    assert result["tap_c"].value == pytest.approx([1400, 1400], abs=1)
    assert not (result["viscosity_pa_s"].low[:, 0] < 25).any()
    np.testing.assert_allclose(result["viscosity_pa_s"].value[:, 1:], [[60, 6.1]] * 2, rtol=0.08)
    assert (result["viscosity_pa_s"].high[:, 2] < 8).all()
    assert (result["liquidus_c"].value >= 1400).all()


def test_a_measured_turn_says_nothing_of_a_very_different_slag():
    before, after = (
        predict(version, ashes(CLINKER))["critical_c"].value
        for version in (fitted(), fitted(run(SLAG, TURNING)))
    )
    assert after == pytest.approx(before, abs=1)


@pytest.mark.parametrize("earlier", [run(SLAG, SMOOTH), reading(SLAG, 1380)], ids=["flow", "tcv"])
def test_a_tcv_reading_added_to_an_old_version_acts_as_in_a_refit(earlier):
    newer, old = replace(reading(SLAG, 1450), sample=np.array(["newer"])), fitted(earlier)
    added = replace(old, parameters=with_criticals(old.parameters, newer))
    found, refitted = (predict(v, ashes(SLAG)) for v in (added, fitted(in_turn(earlier, newer))))
    assert found["tap_c"].value == pytest.approx(refitted["tap_c"].value, abs=1)
    assert found["tap_c"].high > 1450


def test_a_tcv_reading_alone_sets_the_critical_temperature_and_moves_the_family():
    family = ashes(NEXT_WEEK, SLAG | {"SiO2": 39, "CaO": 27})
    before, after = (predict(v, family, [1400]) for v in (fitted(), fitted(reading(SLAG, 1450))))
    assert after["critical_c"].value[0] == pytest.approx(1450, abs=1)
    assert after["tap_c"].value[0] == pytest.approx(1450, abs=1)
    assert after["viscosity_pa_s"].value[0, 0] > 25 > before["viscosity_pa_s"].value[0, 0]
    assert after["critical_c"].value[1] > before["critical_c"].value[1] + 40


def test_below_the_fluid_temperature_no_viscosity_can_be_trusted():
    result = predict(fitted(), ashes(SLAG), [1480, 1560], fluid_c=1500.0)
    assert unreliable(result["viscosity_pa_s"]) == [True, False]
    assert result["viscosity_pa_s"].value[0, 0] < 25 < result["viscosity_pa_s"].high[0, 0]
    assert result["t25_c"].value[0] < 1500 <= result["t25_c"].high[0]
    assert result["tap_c"].value[0] == 1500


def test_a_slag_that_was_measured_to_flow_does_flow_whatever_is_predicted():
    version = fitted(run(GEHLENITE, SMOOTH))
    result = predict(version, ashes(GEHLENITE), [1300, 1400], fluid_c=1500.0)
    viscosity = result["viscosity_pa_s"]
    np.testing.assert_allclose(viscosity.value[0], [22, 7.6], rtol=0.03)
    assert (viscosity.high[0] < [25, 9]).all()
    assert unreliable(viscosity) == [False, False]
    assert result["tap_c"].high[0] < 1305
    assert np.isnan(predict(version, ashes(GEHLENITE), [1150])["viscosity_pa_s"].value).all()


def test_a_curve_in_air_does_not_vouch_for_an_iron_rich_slag_when_reduced():
    rich = SLAG | {"Fe2O3": 15}
    version = fitted(run(rich, SMOOTH, gas="oxidizing"))
    result = predict(version, ashes(rich), [1400], fluid_c=1500.0)
    assert unreliable(result["viscosity_pa_s"]) == [True]


def test_of_two_samples_of_one_slag_that_disagree_the_newer_holds():
    turning, smooth = run(SLAG, TURNING, name="a"), run(SLAG, SMOOTH, name="b")
    worse, better = (
        predict(fitted(in_turn(*runs)), ashes(SLAG))["tap_c"].value[0]
        for runs in ((smooth, turning), (turning, smooth))
    )
    assert worse == pytest.approx(1400, abs=1)
    assert better < 1305


def test_a_later_hot_reading_does_not_clear_a_measured_turn():
    lab = in_turn(run(SLAG, TURNING, name="a"), run(NEXT_WEEK, {1500: 3}, name="b"))
    assert predict(fitted(lab), ashes(NEXT_WEEK))["t25_c"].value == pytest.approx(1386, abs=2)


def test_readings_that_disagree_leave_a_slag_flowing_at_its_critical_temperature():
    version = fitted(in_turn(run(SLAG, TURNING, name="a"), reading(NEXT_WEEK, 1250, name="b")))
    critical_c = predict(version, ashes(NEXT_WEEK))["critical_c"].value
    at = predict(version, ashes(NEXT_WEEK), critical_c)
    assert at["viscosity_pa_s"].value < 3 * at["liquid_viscosity_pa_s"].value


def test_a_t25_below_the_critical_temperature_says_so():
    assert (
        "below_critical_temperature" in predict(fitted(), ashes(CLINKER))["t25_c"].warning[0].codes
    )


def test_a_slag_on_the_border_of_glassy_keeps_its_critical_temperature():
    border = ashes(COAL | {"CaO": 15})
    critical = predict(fitted(), border)["critical_c"]
    at_c = [critical.value[0], critical.high[0]]
    at_value, at_hot_end = predict(fitted(), border, at_c)["viscosity_pa_s"].value[0]
    assert at_value > 100 > at_hot_end
