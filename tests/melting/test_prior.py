from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from app.ash.composition import Ashes
from app.errors import RefusedError
from app.learning.contest import run_contest
from app.melting.model import MODEL
from app.melting.prior import build
from app.melting.prior.surface import predict_prior, shipped_prior
from tests.melting.test_model import COAL, NO_DATA, ask, fit, width
from tests.support.melting_data import lab_of, melting_tests, public_table, simulated_lab

NOTHING = dict.fromkeys(COAL, 0)
STRAW = {"SiO2": 55, "Al2O3": 1, "Fe2O3": 1, "CaO": 8, "MgO": 2, "K2O": 22, "SO3": 3, "P2O5": 3}


@pytest.fixture(scope="module")
def fusion(shared_data):
    return melting_tests(public_table(shared_data).query("file == 'fusion.csv'"))


def error_c(prior, data, held_out=False):
    estimate = predict_prior(prior, data.ashes, data.atmosphere, held_out)
    return np.abs(estimate.value - data.points_c)[data.exact()].mean()


def dosed(additive, *amounts_pct):
    """The coal ash, with each amount of an additive that is given in wt%."""
    share, names = np.array(amounts_pct) / 100, COAL | additive
    return Ashes.from_columns(
        {n: (1 - share) * COAL.get(n, 0) + share * additive.get(n, 0) for n in names}
    )


def test_a_contest_on_the_priors_own_data_stays_out_of_sample_and_beats_the_network(fusion):
    methods = [MODEL.method(name) for name in (MODEL.default_method, "prior", "network_8")]
    default, alone, network = run_contest(replace(MODEL, methods=methods), fusion, 0).entries
    assert 1.15 * error_c(shipped_prior(), fusion) < alone.score < 68
    assert 55 < default.score < network.score


def test_a_labs_own_ashes_are_scored_with_the_whole_prior():
    lab = simulated_lab(500)
    assert error_c(shipped_prior(), lab, held_out=True) == error_c(shipped_prior(), lab)


def test_a_rebuilt_prior_learns_its_data(monkeypatch):
    monkeypatch.setattr(build, "_SIMULATED", 600)
    monkeypatch.setattr(build, "_STEPS", 500)
    rebuilt, truth = build.build_prior(simulated_lab(60), 0), simulated_lab(100, seed=1, noise_c=0)
    assert rebuilt.keys() == shipped_prior().keys()
    assert error_c(rebuilt, truth) < 20 < error_c(shipped_prior(), truth)


def test_too_few_tests_for_a_prior_are_refused():
    with pytest.raises(RefusedError, match=r"50 to 2000 melting tests .* was given 10"):
        build.build_prior(simulated_lab(10), 0)


def test_lime_and_clinker_are_refractory_and_warned_of(shared_data):
    ashes = Ashes.from_columns(pd.read_csv(shared_data / "cases/plant/refractory.csv"))
    fitted = fit(NO_DATA)
    assert (ask(fitted, ashes)[:, 3] > 1550).all() and (
        ask(fitted, ashes, "high")[:, 3] > 1750
    ).all()
    assert all("unlike any" in warning for warning in ask(fitted, ashes, "warning").ravel())


@pytest.mark.parametrize(
    ("oxides", "melting_c"),
    [
        ({"SiO2": 100}, 1713),
        ({"SiO2": 21.9, "Al2O3": 37.2, "CaO": 40.9}, 1593),
        ({"SiO2": 55.5, "CaO": 25.9, "MgO": 18.6}, 1392),
        ({"SiO2": 29.5, "FeO": 70.5}, 1205),
    ],
    ids=["silica", "gehlenite", "diopside", "fayalite"],
)
def test_far_from_any_ash_a_compound_flows_near_its_handbook_melting_point(oxides, melting_c):
    fitted, compound = fit(NO_DATA), Ashes.of(NOTHING | oxides)
    assert ask(fitted, compound)[0, 3] == pytest.approx(melting_c, abs=130)
    assert ask(fitted, compound, "low")[0, 3] < melting_c < ask(fitted, compound, "high")[0, 3]


@pytest.mark.parametrize(
    "flux", [{"B2O3": 100}, {"CaO": 71.8, "F": 48.7}, {"Li2O": 100}], ids=["B2O3", "CaF2", "Li2O"]
)
def test_each_dose_of_a_flux_melts_a_coal_ash_lower(flux):
    flow_c = ask(fit(NO_DATA), dosed(flux, 0, 1, 2, 5, 10, 15))[:, 3]
    assert (np.diff(flow_c) < 0).all() and flow_c[-1] < flow_c[0] - 80


@pytest.mark.parametrize(
    ("oxides", "melting_c"),
    [({"Na2O": 30.8, "B2O3": 69.2}, 743), ({"CaO": 71.8, "F": 48.7}, 1418)],
    ids=["borax", "fluorspar"],
)
def test_a_pure_flux_flows_at_its_handbook_melting_point(oxides, melting_c):
    flow_c = ask(fit(NO_DATA), Ashes.of(NOTHING | oxides))[0, 3]
    assert flow_c == pytest.approx(melting_c, abs=30)


def test_an_alkali_salt_has_no_number_until_the_lab_has_tested_it():
    salts = Ashes.of(
        NOTHING | {"K2O": 63.2, "Cl": 47.6}, NOTHING | {"Na2O": 43.6, "SO3": 56.4}, NOTHING | STRAW
    )
    assert np.isnan(ask(fit(NO_DATA), salts)[:, 3]).tolist() == [True, True, False]
    assert "alkali chlorides" in ask(fit(NO_DATA), salts, "warning")[0, 3]
    tested = fit(lab_of(salts[[1] * 6], np.tile([875.0, 880, 884, 890], (6, 1))))
    assert ask(tested, salts)[1, 3] == pytest.approx(890, abs=30)


def test_chlorine_lowers_the_first_melting_of_straw_but_not_below_that_of_kcl():
    straws = Ashes.of(*(NOTHING | STRAW | {"Cl": pct} for pct in (0, 0.01, 2, 5, 10)))
    points_c = ask(fit(NO_DATA), straws)
    assert (np.diff(points_c[:, 0]) < 0).all() and points_c[-1, 0] > 771
    assert points_c[1] == pytest.approx(points_c[0], abs=0.5)


@pytest.mark.parametrize("flux", ["B2O3", "F"])
def test_a_flux_does_not_raise_the_points_of_a_lime_rich_ash(flux):
    bark = {"SiO2": 7, "Al2O3": 2, "Fe2O3": 2, "CaO": 82, "MgO": 2, "K2O": 1, "SO3": 2, "P2O5": 2}
    ashes = Ashes.of(*(NOTHING | bark | {flux: pct} for pct in (0, 1, 3, 6)))
    points_c = ask(fit(NO_DATA), ashes)
    assert (points_c[1:] <= points_c[0] + 0.5).all()


@pytest.mark.parametrize("ignored", ["Cl", "ZnO"])
def test_what_is_ignored_widens_the_interval_until_the_lab_has_measured_such_ashes(ignored):
    clean, laden = dosed({ignored: 100}, 0), dosed({ignored: 100}, 12)
    assert (width(fit(NO_DATA), laden) > 1.3 * width(fit(NO_DATA), clean)).all()
    readings_c = np.array([1200, 1250, 1300, 1350]) + np.tile([[-10], [10]], (10, 1))
    for tested, is_narrow in ((0, False), (12, True)):
        fitted = fit(lab_of(dosed({ignored: 100}, *[tested] * 20), readings_c))
        assert (width(fitted, laden) < 80).all() == is_narrow


def test_few_real_fuels_are_warned_of_and_neither_pine_nor_glass_is_like_fly_ash(shared_data):
    table = pd.read_csv(shared_data / "sheets/csiro_biomass_and_waste.csv", encoding="latin-1")
    table = table[table["SiO2"].notna()].rename(columns={"K2O3": "K2O"})
    ashes = Ashes.from_columns(
        table[["SiO2", "Al2O3", "Fe2O3", "CaO", "MgO", "Na2O", "K2O", "P2O5"]]
    )
    warnings = ask(fit(NO_DATA), ashes, "warning")[:, 3]
    assert len(warnings) == 97 and warnings[0] == ""
    assert sum(map(bool, warnings)) < 15 and sum("fly ash" in each for each in warnings) < 3
    glass = Ashes.of(NOTHING | {"SiO2": 72, "Al2O3": 1.5, "CaO": 10.5, "MgO": 2, "Na2O": 13.5})
    assert "fly ash" not in ask(fit(NO_DATA), glass, "warning")[0, 3]
