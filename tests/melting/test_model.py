"""The melting model as the service calls it. Every lab here is simulated."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from app.ash.composition import Ashes
from app.learning.contest import run_contest
from app.learning.method import Fitted
from app.melting.data import MeltingQuery
from app.melting.model import MODEL, oxide_importances
from app.notice_arrays import mapped
from app.store.parameters import pack
from app.vocabulary import OXIDES
from tests.support.melting_data import SLUDGE_ASHES_PCT, lab_of, paper_mixes, simulated_lab

COAL = {
    "SiO2": 50, "Al2O3": 24, "Fe2O3": 10, "CaO": 6, "MgO": 2, "TiO2": 1, "Na2O": 0.5, "K2O": 1.5,
    "SO3": 4.4, "P2O5": 0.5, "MnO": 0.1,
}  # fmt: skip
METHODS = [method.name for method in MODEL.methods]
LAB = simulated_lab(40)
NO_DATA = LAB[:0]


def fit(data, method=MODEL.default_method, seed=0):
    return Fitted(method, MODEL.fit(MODEL.method(method), data, seed))


@cache
def fitted_to_lab(method):
    return fit(LAB, method)


def ask(fitted, ashes, field="value", atmosphere="reducing", source=""):
    """(n, 4)."""
    query = MeltingQuery(ashes, np.full(len(ashes), atmosphere), np.full(len(ashes), source))
    found = np.column_stack([getattr(point, field) for point in MODEL.predict(fitted, query)])
    return mapped(found, str) if field == "warning" else found


def width(fitted, ashes):
    return ask(fitted, ashes, "high") - ask(fitted, ashes, "low")


def coal_tests(*points_c, atmosphere="reducing"):
    return lab_of(Ashes.of(*[COAL] * len(points_c)), np.array(points_c, float), atmosphere)


def without(*oxides):
    return Ashes.of({oxide: pct for oxide, pct in COAL.items() if oxide not in oxides})


@pytest.mark.parametrize("method", METHODS)
def test_every_method_keeps_the_points_in_order_and_inside_their_intervals(method):
    mixes = 100 * np.random.default_rng(0).dirichlet(np.full(12, 0.4), 150)
    pct = np.vstack([mixes, 100 * np.eye(12)])
    is_salt = pct[:, np.isin(OXIDES, ("Na2O", "K2O", "SO3"))].sum(axis=1) > 85
    ashes = Ashes.from_reported(pct[~is_salt])
    low, value, high = (ask(fitted_to_lab(method), ashes, f) for f in ("low", "value", "high"))
    assert (np.diff([low, value, high], axis=-1) >= 0).all()
    assert (low <= value).all() and (value <= high).all() and (low < high).all()


@given(arrays(float, (3, 12), elements=st.floats(0.001, 100)))
def test_the_scale_of_an_analysis_does_not_move_a_papers_method(wt_pct):
    fitted = fitted_to_lab("network_8")
    halved = ask(fitted, Ashes.from_reported(wt_pct / 2))
    assert_allclose(ask(fitted, Ashes.from_reported(wt_pct)), halved, atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_version_and_a_second_fit_give_the_same_numbers(method):
    fitted, loaded = fitted_to_lab(method), {}
    for packed in filter(None, pack(fitted.parameters)):
        loaded |= np.load(io.BytesIO(packed.npz), allow_pickle=False)
    for other in (Fitted(method, loaded), fit(LAB, method)):
        for field in ("value", "high", "warning"):
            assert_array_equal(ask(other, LAB.ashes, field), ask(fitted, LAB.ashes, field))


@pytest.mark.parametrize("method", [name for name in METHODS if name != "prior"])
def test_four_identical_tests_are_enough_and_are_repeated(method):
    data = coal_tests(*[[1200, 1250, 1300, 1350]] * 4)
    assert MODEL.method(method).needs(data) is None
    assert_allclose(ask(fit(data, method), Ashes.of(COAL))[0], data.points_c[0], atol=6)


def test_the_default_without_data_is_the_prior_alone():
    assert_array_equal(ask(fit(LAB, "prior"), LAB.ashes), ask(fit(NO_DATA), LAB.ashes))


def test_a_papers_method_says_what_it_lacks():
    assert "there are 3" in MODEL.method("network_8").needs(LAB[:3])
    assert MODEL.method(MODEL.default_method).needs(NO_DATA) is None


def test_a_bound_is_not_taken_as_its_value():
    exact = coal_tests(*[[1500] * 4] * 5)
    over = replace(exact, over_range=~exact.over_range)
    assert_allclose(ask(fit(exact), Ashes.of(COAL)), 1500, atol=10)
    assert (ask(fit(over), Ashes.of(COAL)) > 1515).all()


def test_a_bound_that_is_already_met_does_not_pull_the_prediction_down():
    data = coal_tests(*[[900] * 4] * 5)
    over = replace(data, over_range=~data.over_range)
    assert_allclose(ask(fit(over), Ashes.of(COAL)), ask(fit(NO_DATA), Ashes.of(COAL)), atol=25)


def test_a_bound_is_scored_only_by_its_shortfall():
    method, fitted = MODEL.method("prior"), fit(NO_DATA, "prior")
    test = coal_tests(ask(fitted, Ashes.of(COAL))[0] + [-50, -50, 30, 30])
    test.over_range[0] = [False, True, False, True]
    assert_allclose(MODEL.errors(method, fitted.parameters, test).loss, [50, 0, 30, 30])


def test_one_measured_point_moves_the_others():
    before = ask(fit(NO_DATA), Ashes.of(COAL))[0]
    only_ft = coal_tests(*[[np.nan, np.nan, np.nan, before[3] + 100]] * 4)
    moved = ask(fit(only_ft), Ashes.of(COAL))[0] - before
    assert moved[3] == pytest.approx(100, abs=12)
    assert (moved[:3] > 40).all()


def test_replicates_are_averaged_and_narrow_the_interval():
    data = coal_tests(*[np.array([1220, 1260, 1300, 1340]) + step for step in (-15, 15) * 4])
    assert_allclose(ask(fit(data), Ashes.of(COAL))[0], [1220, 1260, 1300, 1340], atol=8)
    assert (width(fit(data), Ashes.of(COAL)) < 0.6 * width(fit(NO_DATA), Ashes.of(COAL))).all()


def test_one_mistyped_test_hardly_moves_the_prediction():
    usual = [1220, 1260, 1300, 1340]
    data = coal_tests(*[usual] * 7, np.add(usual, 400))
    assert_allclose(ask(fit(data), Ashes.of(COAL))[0], usual, atol=15)


@pytest.mark.parametrize("method", [MODEL.default_method, "network_8"])
def test_atmospheres_are_kept_apart(method):
    data = simulated_lab(80, noise_c=5)
    oxidizing = np.arange(80) % 2 == 1
    mixed = replace(
        data,
        points_c=data.points_c + 120 * oxidizing[:, None],
        atmosphere=np.where(oxidizing, "oxidizing", "reducing"),
    )
    fitted, truth = fit(mixed, method), simulated_lab(50, seed=1, noise_c=0)
    for atmosphere, rise_c in (("reducing", 0), ("oxidizing", 120)):
        error = ask(fitted, truth.ashes, atmosphere=atmosphere) - truth.points_c - rise_c
        assert abs(error.mean()) < 20


def test_an_unmeasured_atmosphere_is_warned_of_and_air_raises_an_iron_rich_ash():
    fitted, coal = fit(NO_DATA), Ashes.of(COAL)
    assert (ask(fitted, coal, atmosphere="oxidizing") > ask(fitted, coal) + 20).all()
    assert "atmosphere" in ask(fitted, coal, "warning", "oxidizing")[0, 0]
    assert ask(fitted, coal, "warning")[0].tolist() == [""] * 4


def test_each_source_gets_its_own_offset():
    data = simulated_lab(80, noise_c=5)
    high = np.arange(80) % 2 == 1
    data = replace(data, points_c=data.points_c + 60 * high[:, None], source=high.astype(str))
    fitted = fit(data)
    gap = ask(fitted, LAB.ashes, source="True") - ask(fitted, LAB.ashes, source="False")
    assert gap.mean() == pytest.approx(60, abs=15)


def test_an_unmeasured_oxide_widens_the_interval_and_is_not_zero():
    fitted, unmeasured = fit(NO_DATA), without("MgO", "K2O", "Na2O", "SO3")
    as_if_measured = Ashes.from_reported(unmeasured.wt_pct)
    zero = Ashes.of(COAL | dict.fromkeys(("MgO", "K2O", "Na2O", "SO3"), 0))
    assert (width(fitted, unmeasured) > 1.1 * width(fitted, as_if_measured)).all()
    errors = (
        np.abs(ask(fitted, a) - ask(fitted, Ashes.of(COAL))).mean() for a in (unmeasured, zero)
    )
    assert next(errors) < next(errors) / 2


@pytest.mark.parametrize("method", [MODEL.default_method, "gm1n_2"])
@pytest.mark.parametrize(
    ("oxide", "name"), [("SiO2", "SiO2"), ("Al2O3", "Al2O3"), ("CaO", "CaO"), ("Fe2O3", "iron")]
)
def test_without_a_major_oxide_there_is_a_reason_and_no_number(method, oxide, name):
    ashes, fitted = Ashes.stack([without(oxide), Ashes.of(COAL)]), fitted_to_lab(method)
    for field in ("value", "low", "high"):
        assert np.isnan(ask(fitted, ashes, field)).tolist() == [[True] * 4, [False] * 4]
    assert set(ask(fitted, ashes, "warning")[0]) == {
        f"No melting points without {name} in the analysis."
    }


def test_iron_may_be_given_as_feo():
    ferrous = {oxide: pct for oxide, pct in COAL.items() if oxide != "Fe2O3"} | {"FeO": 8.998}
    assert_allclose(
        ask(fit(NO_DATA), Ashes.of(ferrous)), ask(fit(NO_DATA), Ashes.of(COAL)), atol=0.1
    )


def test_a_method_that_runs_away_says_so_and_claims_nothing():
    fitted, magnesia = fitted_to_lab("gm1n_8"), Ashes.from_reported(100 * np.eye(12)[[5]])
    assert (width(fitted, magnesia) == 2850 - 400).all()
    assert all("do not rely" in warning for warning in ask(fitted, magnesia, "warning")[0])


def test_no_ashes_give_no_rows():
    assert ask(fitted_to_lab(MODEL.default_method), Ashes.of()).shape == (0, 4)


@pytest.mark.parametrize("sludge", SLUDGE_ASHES_PCT)
def test_fly_ash_first_fluxes_a_sludge_ash_and_then_makes_it_refractory(sludge):
    shares = np.linspace(0, 1, 21)
    flow_c = ask(fit(NO_DATA), paper_mixes(sludge, shares))[:, 3]
    lowest = flow_c.argmin()
    # The eutectics of CaO-Al2O3-SiO2 lie at 1170 and 1265 °C, with 23 and 38% lime.
    assert 0.15 <= shares[lowest] <= 0.65
    assert 1100 < flow_c[lowest] < 1270
    assert (np.diff(flow_c[: lowest + 1]) < 3).all()
    # It may dip again at the second.
    assert (np.maximum.accumulate(flow_c[lowest:]) - flow_c[lowest:] < 30).all()
    assert flow_c[-1] > 1400


@pytest.mark.parametrize("sludge", SLUDGE_ASHES_PCT)
def test_the_papers_mixes_are_warned_of_until_the_lab_has_measured_some(sludge):
    mixes, measured = paper_mixes(sludge, [0.75, 0.7, 0.6, 0.5, 0.4]), [0.7, 0.55, 0.4]
    lab = lab_of(paper_mixes(sludge, measured), np.tile([1150.0, 1190, 1220, 1250], (3, 1)))
    for fitted in (fit(NO_DATA), fit(coal_tests([1200, 1250, 1300, 1350])), fit(lab, "prior")):
        assert all("fly ash" in warning for warning in ask(fitted, mixes, "warning").ravel())
        assert (width(fitted, mixes) > 300).all()
    assert not ask(fit(lab), mixes, "warning").any()
    assert_allclose(ask(fit(lab), lab.ashes), lab.points_c, atol=25)


@pytest.mark.parametrize("data", [NO_DATA, LAB], ids=["prior", "lab"])
def test_predictions_are_smooth_along_a_blend(data):
    fitted, ashes = fit(data), paper_mixes("BL", np.linspace(0, 1, 1201))
    for field in ("value", "high"):
        assert np.abs(np.diff(ask(fitted, ashes, field), axis=0)).max() < 3


def test_the_labs_data_takes_over_as_it_grows():
    truth = simulated_lab(200, seed=1, noise_c=0)
    errors = [
        np.abs(ask(fit(simulated_lab(n)), truth.ashes) - truth.points_c).mean()
        for n in (0, 10, 100)
    ]
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < 12


def test_a_contests_intervals_hold_nine_in_ten_new_readings():
    data, new = simulated_lab(100), simulated_lab(600, seed=1)
    contest = run_contest(MODEL, data, 0)
    assert {entry.outcome for entry in contest.entries} <= {"scored", "left_early"}
    entry = next(entry for entry in contest.entries if entry.method == contest.winner)
    fitted = replace(fit(data, entry.method), interval_scale=entry.interval_scale)
    low, high = ask(fitted, new.ashes, "low"), ask(fitted, new.ashes, "high")
    assert 0.84 < ((low <= new.points_c) & (new.points_c <= high)).mean() < 0.96


def test_a_large_lab_gives_a_small_version():
    own, prior = pack(fit(simulated_lab(5000)).parameters)
    assert len(own.npz) < 100_000 and len(prior.npz) < 1_000_000


@pytest.mark.parametrize("method", [MODEL.default_method, "network_8"])
def test_the_oxide_that_moves_the_readings_is_the_most_important(method):
    rng = np.random.default_rng(0)
    pct = np.abs(Ashes.of(COAL).wt_pct * rng.normal(1, 0.15, (100, 12)))
    ashes = Ashes.from_reported(pct)
    data = lab_of(ashes, 1500 - 120 * ashes.normalised()[:, [5]] + [0, 40, 70, 100])
    shares = oxide_importances(fit(data, method))
    assert max(shares, key=shares.get) == "MgO"
    assert sum(shares.values()) == pytest.approx(1)


@pytest.mark.parametrize("data", [NO_DATA, LAB[:1]], ids=["empty", "one"])
def test_without_varied_ashes_the_importances_are_the_priors(data):
    shares = oxide_importances(fit(data))
    assert min(shares[oxide] for oxide in ("SiO2", "Al2O3", "CaO")) > 3 * shares["TiO2"]
