from dataclasses import replace

import numpy as np
import pytest

from app.ash.composition import Ashes
from app.errors import RefusedError
from app.learning.contest import run_contest
from app.learning.method import PRIOR_PREFIX, no_progress
from app.melting.model import MODEL
from app.melting.prior import build
from app.melting.prior.liquidus import fit_liquidus, predict_liquidus_c
from app.melting.prior.surface import Surface, shipped_prior
from benchmarks.melting_data import read_fusion, simulated_lab

SHIPPED = Surface(shipped_prior())


@pytest.fixture(scope="module")
def fusion(shared_data):
    return read_fusion(shared_data)


def error_c(surface, member, data):
    estimate = surface.predict(member, data.ashes, data.atmosphere)
    return np.abs(estimate.value - data.points_c)[data.exact()].mean()


def test_a_contest_on_the_priors_own_data_stays_out_of_sample(fusion):
    shuffled = fusion[np.random.default_rng(0).permutation(len(fusion))]
    for member, fold in enumerate(MODEL.folds(shuffled), 1):
        assert MODEL.fit(MODEL.method("prior"), fold.train, 0)["member"] == member
        assert error_c(SHIPPED, member, fold.test) > 1.2 * error_c(SHIPPED, 0, fold.test)


def test_the_prior_beats_the_papers_network_on_held_out_sources(fusion):
    methods = [MODEL.method(name) for name in (MODEL.default_method, "prior", "network_8")]
    contest = run_contest(replace(MODEL, methods=methods), fusion, 0)
    default, alone, network = contest.entries
    assert 55 < alone.score < 70 and 55 < default.score < 70 < network.score


def test_ashes_from_several_of_its_folds_are_scored_without_any_public_ash(fusion):
    member = SHIPPED.member_blind_to(fusion.ashes[::10])
    assert not shipped_prior()[PRIOR_PREFIX + "weights"][member].any()


def test_a_labs_own_ashes_are_scored_with_the_whole_prior():
    assert SHIPPED.member_blind_to(simulated_lab(5000).ashes) == 0


def test_a_rebuilt_prior_learns_its_data(monkeypatch):
    monkeypatch.setattr(build, "_SIMULATED", 600)
    monkeypatch.setattr(build, "_CENTRES", 150)
    rebuilt = build.prior_on_liquidus(simulated_lab(60), SHIPPED.liquidus(), 0)
    truth = simulated_lab(100, seed=1, noise_c=0)
    assert rebuilt.keys() == shipped_prior().keys()
    assert error_c(Surface(rebuilt), 0, truth) < 15 < error_c(SHIPPED, 0, truth)


def test_the_liquidus_networks_learn_simulated_melts():
    melts, new = simulated_lab(80, noise_c=0), simulated_lab(50, seed=1, noise_c=0)
    networks = fit_liquidus(melts.ashes, melts.points_c[:, 3], melts.source, 0, no_progress)
    assert np.abs(predict_liquidus_c(networks, new.ashes) - new.points_c[:, 3]).mean() < 10


@pytest.mark.parametrize(
    ("silica", "alumina", "lime", "liquidus_c"),
    [(43.2, 36.6, 20.2, 1553), (62, 14.7, 23.3, 1170), (42, 20, 38, 1265), (51.7, 0, 48.3, 1544)],
    ids=["anorthite", "acid eutectic", "basic eutectic", "wollastonite"],
)
def test_the_shipped_liquidus_follows_the_lime_alumina_silica_diagram(
    silica, alumina, lime, liquidus_c
):
    melt = Ashes.from_reported(np.array([[silica, alumina, 0, 0, lime, *[0] * 7]]))
    assert predict_liquidus_c(SHIPPED.liquidus(), melt)[0] == pytest.approx(liquidus_c, abs=110)


def test_too_few_tests_for_a_prior_are_refused():
    data = simulated_lab(10)
    with pytest.raises(RefusedError, match="50 to 2000 melting tests, and was given 10"):
        build.build_prior(data, data.ashes, data.points_c[:, 3], data.source, 0)
