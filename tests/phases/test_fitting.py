import numpy as np
import pytest
from numpy.testing import assert_allclose

from app.ash.melt import cation_fractions, melt_pct
from app.errors import RefusedError
from app.phases import build
from app.phases.build import fit_model
from app.phases.liquidus import liquidus
from app.phases.model import PhaseModel, shipped_model
from app.phases.simulated import simulated_ashes
from app.phases.system import with_traces


def test_a_short_refit_learns_a_simulated_liquidus_and_survives_storage(monkeypatch):
    monkeypatch.setattr("app.phases.build._ASHES_PER_TRIAL", 20)
    monkeypatch.setattr("app.phases.build._FREE", build._FREE[:2])
    ashes = simulated_ashes(1200, np.random.default_rng(5))
    true_c = liquidus(ashes, "unknown").temperature_c
    model = fit_model(ashes[:1000], true_c[:1000], np.arange(1000).astype(str), steps=160)
    stored = PhaseModel.from_parameters(model.parameters())
    error_c = liquidus(ashes[1000:], "unknown", stored).temperature_c - true_c[1000:]
    assert np.abs(error_c).mean() < 0.3 * true_c.std()


def test_too_few_melts_are_refused():
    ashes = simulated_ashes(10, np.random.default_rng(0))
    with pytest.raises(RefusedError, match="was given 10"):
        fit_model(ashes, np.full(10, 1300.0), np.full(10, "lab"))


def test_the_curvature_is_the_slope_of_the_potentials_and_the_liquid_is_stable():
    liquid = shipped_model().systems[0].liquid
    melts = melt_pct(simulated_ashes(20, np.random.default_rng(0)), "unknown")
    x, coldness = with_traces(cation_fractions(melts) + 0.01).astype(float), np.full(20, 0.8)

    def potentials(amounts):
        enthalpy, log_activity = liquid.potentials(amounts / amounts.sum(axis=1, keepdims=True))
        return log_activity + 0.8 * enthalpy

    steps = 1e-5 * np.eye(x.shape[1])
    slopes = [(potentials(x * (1 + step)) - potentials(x * (1 - step))) / 2e-5 for step in steps]
    curvature = liquid.curvature(x, coldness)
    assert_allclose(curvature, np.stack(slopes, axis=2), atol=1e-3)
    assert np.linalg.eigvalsh(curvature / x[:, None]).min() > -1e-3
