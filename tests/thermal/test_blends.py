import io
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.learning.contest import run_contest
from app.learning.intervals import UNSCORED
from app.learning.method import Fitted
from app.thermal.characteristics import UNITS
from app.thermal.data import BlendData, BlendQuery, MeasuredBlend, Ramp
from app.thermal.methods.correction_curves import correction_curves
from app.thermal.model import MODEL, predict_values
from tests.support.tg_blends import INTERACTIONS, PAIRS, simulated
from tests.support.tg_scores import score
from tests.thermal.fuels import (
    AXIS_C,
    PAPER_RECIPES,
    RATE_C_MIN,
    STEPS,
    binary,
    blend_mass,
    blends,
    fit,
    mass_pct,
    predict,
    run,
)

METHODS = [method.name for method in MODEL.methods]
THREE = ("coal", "sludge", "straw")
every_method = pytest.mark.parametrize("method", METHODS)


@cache
def fitted(method):
    return fit(blends(PAPER_RECIPES), method)


def distance_pct(tg, mass, row=0):
    return np.abs(tg.value[row] - np.interp(tg.temperature_c, AXIS_C, mass)).max()


@every_method
def test_a_blend_becomes_the_pure_fuel_at_both_ends(method):
    tg = predict(fitted(method), binary(0, 1e-5, 1 - 1e-5, 1))["tg_pct"]
    for row, fuel in enumerate(["coal", "coal", "sludge", "sludge"]):
        assert distance_pct(tg, mass_pct(STEPS[fuel]), row) < 0.05


@every_method
@given(p=st.floats(0, 1))
def test_mass_is_conserved_and_never_regained(method, p):
    found = predict(fitted(method), binary(p))
    tg, dtg = found["tg_pct"], found["dtg_pct_min"]
    burnable_pct = 92 * (1 - p) + 37 * p
    assert tg.value[0, -1] == pytest.approx(100 - burnable_pct, abs=0.05)
    lost_pct = np.trapezoid(dtg.value[0], dtg.temperature_c / RATE_C_MIN)
    assert lost_pct == pytest.approx(burnable_pct, abs=0.05)
    assert dtg.value.min() > -1e-6
    for each in found.values():
        assert (each.low <= each.value).all() and (each.value <= each.high).all()


@every_method
def test_a_version_survives_storage_as_plain_numbers(method):
    file = io.BytesIO()
    np.savez(file, **fitted(method).parameters)
    stored = Fitted(method, dict(np.load(io.BytesIO(file.getvalue()), allow_pickle=False)))
    before, after = (predict(each, binary(0.12)) for each in (fitted(method), stored))
    for quantity in before:
        np.testing.assert_array_equal(before[quantity].high, after[quantity].high)


@every_method
def test_the_same_seed_gives_the_same_numbers(method):
    np.testing.assert_equal(
        fit(blends(PAPER_RECIPES), method).parameters, fitted(method).parameters
    )


@pytest.mark.parametrize("method", METHODS[:-1])
def test_with_no_measured_blend_the_prediction_is_the_linear_mix_and_says_so(method):
    found = predict(fit(blends([]), method), binary(0.3))
    mix = 0.7 * mass_pct(STEPS["coal"]) + 0.3 * mass_pct(STEPS["sludge"])
    assert distance_pct(found["tg_pct"], mix) < 0.05
    assert all("this is the linear mix" in str(each.warning[0]) for each in found.values())
    assert found["synergy_pct_min"].note[0] == "No notable difference from the linear mix."


@pytest.mark.parametrize("method", METHODS[1:-1])
def test_one_measured_blend_is_reproduced_with_a_warning(method):
    data = blends(binary(0.3))
    tg = predict(fit(data, method), binary(0.3))["tg_pct"]
    assert distance_pct(tg, data.blends[0].runs[0].mass_pct) < 0.3
    assert UNSCORED in tg.warning[0]
    assert not MODEL.folds(data)


def test_correction_curves_do_not_jump_at_the_papers_borders():
    shares = np.linspace(0, 1, 2001)
    rates = predict(fitted("correction_curves"), binary(*shares))["dtg_pct_min"].value
    assert np.abs(np.diff(rates, axis=0)).max() < 0.01 * rates.max()


def test_correction_curves_recover_the_papers_equation():
    """Blends made by Eq. 10: G(T) before the main peak, and (1 + p)·G(T) after it."""
    data = blends(binary(0.1, 0.15, 0.2), delay_c=0)
    early, late = (mass_pct([(2, at - 15, 8), (-2, at + 15, 8)]) - 100 for at in (330, 560))

    def made(p):
        return blend_mass(data.components, (1 - p, p), 0) + early + (1 + p) * late

    measured = tuple(replace(b, runs=(run(made(b.shares[1])),)) for b in data.blends)
    version = fit(replace(data, blends=measured), "correction_curves")
    assert distance_pct(predict(version, binary(0.18))["tg_pct"], made(0.18)) < 0.05
    g = correction_curves(version.parameters)[0]
    expected = np.interp(g.temperature_c, AXIS_C, -RATE_C_MIN * np.gradient(early + late))
    assert (g.base, g.added, g.shares) == ("coal", "sludge", "below 30%")
    assert g.g_pct_min == pytest.approx(expected, abs=0.03)


def test_a_moving_peak_is_followed_between_measured_shares():
    found = predict(fitted("moving_peaks"), binary(0.4))
    assert found["peak_c"].value[0] == pytest.approx(470 + 80 * 0.4, abs=1)
    assert found["peak_rate_pct_min"].value[0] == pytest.approx(0.6 * 18, rel=0.01)


def test_the_contest_replaces_the_linear_mix_when_peaks_move():
    quick = replace(MODEL, methods=MODEL.methods[:-1])
    assert run_contest(quick, blends(PAPER_RECIPES), 0, "linear_mix").winner == "moving_peaks"


def test_folds_leave_out_each_recipe_once_with_its_replicates():
    folds = MODEL.folds(blends(binary(0.1, 0.2, 0.2, 0.5)))
    left_out = sorted([b.shares[1] for b in fold.test.blends] for fold in folds)
    assert left_out == [[0.1], [0.2, 0.2], [0.5]]
    assert all(len(fold.train.blends) + len(fold.test.blends) == 4 for fold in folds)


def test_a_delayed_peak_hinders_before_it_and_helps_after_it():
    """The peak moves from 470 to 494 °C, so the two curves cross at 482 °C."""
    synergy = predict(fitted("moving_peaks"), binary(0.3))["synergy_pct_min"]
    spans = re.findall(r"(Helps|Hinders).*?(\d+)–(\d+)", synergy.note[0])
    ranges = {effect: (int(first), int(last)) for effect, first, last in spans}
    assert ranges["Hinders"][0] < 430 < 470 < ranges["Hinders"][1] < 482
    assert 482 < ranges["Helps"][0] < 494 < 530 < ranges["Helps"][1]
    excess = blend_mass(("coal", "sludge"), (0.7, 0.3), 80) - blend_mass(THREE, (0.7, 0.3), 0)
    expected = np.interp(synergy.temperature_c, AXIS_C, -RATE_C_MIN * np.gradient(excess))
    assert synergy.value[0] == pytest.approx(expected, abs=0.1)


def test_three_components_work_through_their_pairs():
    version = fit(blends([(1 - p, p, 0) for p in (0.1, 0.3, 0.5)], THREE))
    shares = (0.6, 0.25, 0.15)
    tg = predict(version, [shares])["tg_pct"]
    assert distance_pct(tg, blend_mass(THREE, shares, 80)) < 1
    assert distance_pct(tg, blend_mass(THREE, shares, 0)) > 8
    assert "No blend of coal with straw has been measured" in str(tg.warning[0])


@every_method
def test_every_method_takes_three_components(method):
    data = blends([(0.8, 0.2, 0), (0.5, 0, 0.5), (0, 0.5, 0.5), (0.4, 0.3, 0.3)], THREE)
    tg = predict(fit(data, method), [(0, 0, 1), (0.5, 0.25, 0.25)])["tg_pct"]
    assert distance_pct(tg, mass_pct(STEPS["straw"])) < 0.05
    assert tg.value[1, -1] == pytest.approx(0.5 * 8 + 0.25 * 63 + 0.25 * 9, abs=0.1)


def test_a_share_beyond_those_measured_gets_a_warning_and_a_wider_interval():
    peak = predict(fitted("moving_peaks"), binary(0.2, 0.75))["peak_rate_pct_min"]
    assert "outside" not in str(peak.warning[0])
    assert "outside those measured (5% to 50%)" in str(peak.warning[1])
    assert peak.high[1] / peak.low[1] > peak.high[0] / peak.low[0]


def test_replicates_give_their_mean_and_an_interval_that_grows_with_their_spread():
    def peak(*shifts_c):
        runs = tuple(run(mass_pct(STEPS["coal"], shift)) for shift in shifts_c)
        data = BlendData(("coal",), (runs,), (), "oxidizing", RATE_C_MIN)
        return predict(fit(data), [(1,)])["peak_c"]

    close, apart = peak(-1, 0, 1), peak(-8, 0, 8)
    assert apart.value[0] == pytest.approx(470, abs=0.2)
    assert apart.low[0] < 462 < close.low[0] < close.high[0] < 478 < apart.high[0]


def test_fuels_whose_runs_do_not_overlap_say_which_run_to_make():
    data = blends([])
    dried_only = (Ramp(AXIS_C[:120], mass_pct(STEPS["sludge"])[:120], RATE_C_MIN),)
    need = MODEL.methods[0].needs(replace(data, pure=(data.pure[0], dried_only)))
    assert "Run each fuel from room temperature to burnout" in need
    assert "sludge covers 30–149 °C" in need


def test_a_blend_run_that_was_cut_short_is_not_learned_from():
    data = blends(binary(0.1, 0.3, 0.5))
    first, middle, last = data.blends
    aborted = replace(middle, runs=(Ramp(AXIS_C[:440], middle.runs[0].mass_pct[:440], RATE_C_MIN),))
    peak = predict(fit(replace(data, blends=(first, aborted, last))), binary(0.3))["peak_c"]
    assert peak.value[0] == pytest.approx(470 + 80 * 0.3, abs=2)
    assert "not run to burnout: 1 measured blend" in str(peak.warning[0])


def test_the_network_says_how_many_blends_it_needs():
    assert "at least 3 blends" in MODEL.method("paper_network").needs(blends(binary(0.1, 0.2)))


def test_a_new_lot_of_a_fuel_is_not_mistaken_for_an_interaction():
    old = blends(binary(0.1, 0.3, 0.5), delay_c=0)
    new_coal = mass_pct(STEPS["coal"], 30)
    tg = predict(fit(replace(old, pure=((run(new_coal),), old.pure[1]))), binary(0.3))["tg_pct"]
    assert distance_pct(tg, 0.7 * new_coal + 0.3 * mass_pct(STEPS["sludge"])) < 0.2


def test_fuels_that_react_keep_the_residue_that_was_measured():
    data = blends([])
    captured = mass_pct([(2.5, 70, 8), (40, 400, 25)])
    blend = MeasuredBlend(np.array([0.5, 0.5]), (run(captured),), data.pure)
    tg = predict(fit(replace(data, blends=(blend,))), binary(0.5))["tg_pct"]
    assert tg.value[0, -1] == pytest.approx(57.5, abs=0.1)


def test_values_alone_are_those_of_the_full_prediction():
    recipes = binary(0, 0.12, 0.8)
    full = predict(fitted("moving_peaks"), recipes)
    alone = predict_values(fitted("moving_peaks"), BlendQuery(np.array(recipes)))
    assert [each.quantity for each in alone] == list(UNITS)
    for each in alone:
        np.testing.assert_equal(vars(each) | {"note": 0}, vars(full[each.quantity]) | {"note": 0})


@pytest.mark.parametrize("kind", list(INTERACTIONS)[:5])
def test_left_out_simulated_blends_of_real_fuels_are_predicted(shared_data, kind):
    folds = [fold for pair in PAIRS for fold in MODEL.folds(simulated(pair, kind))]
    assert np.mean([score(MODEL.default_method, f.train, f.test).r2 for f in folds]) >= 0.97


def test_a_run_that_contradicts_the_others_moves_no_neighbour_unseen():
    data = blends(PAPER_RECIPES)
    wrong = replace(data.blends[2], runs=data.blends[2].runs + data.pure[1])
    query = BlendQuery(np.array(binary(0.2, 0.0)))
    before, after = (
        {p.quantity: p for p in MODEL.predict(replace(fit(each), interval_scale=0.1), query)}
        for each in (data, replace(data, blends=(*data.blends[:2], wrong, *data.blends[3:])))
    )
    for quantity in ("ignition_c", "burnout_c", "peak_rate_pct_min"):
        assert after[quantity].low[0] < before[quantity].value[0] < after[quantity].high[0]
    warned = ["blends_contradict" in w.codes for r in (before, after) for w in r["peak_c"].warning]
    assert warned == [False, False, True, False]
