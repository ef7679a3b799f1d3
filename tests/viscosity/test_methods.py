"""What holds for every method."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.ash.composition import Ashes
from app.learning.contest import run_contest
from app.learning.method import PRIOR_PREFIX
from app.viscosity.model import MODEL, oxide_importances
from tests.viscosity.slags import (
    COAL,
    NOTHING,
    READINGS_C,
    SODA,
    around,
    ashes,
    curve,
    fitted,
    logs,
    measured,
    urbain,
)

LAB = measured(Ashes.stack([around(COAL, 14), around(SODA, 10)]))
every_method = pytest.mark.parametrize("name", [method.name for method in MODEL.methods])


@cache
def version(name):
    return fitted(LAB, name)


@every_method
@settings(max_examples=5)
@given(wt_pct=st.lists(st.floats(0, 100), min_size=12, max_size=12).filter(lambda x: sum(x) > 1))
def test_any_ash_gets_a_positive_falling_curve_inside_its_band(name, wt_pct):
    slag = Ashes.from_reported(100 * np.array([wt_pct]) / sum(wt_pct))
    result = curve(version(name), slag, np.arange(700.0, 2400.0, 17.0))
    assert np.isfinite(result.high).all()
    assert (result.low > 0).all()
    assert (np.diff(result.value) < 0).all()
    assert ((result.low < result.value) & (result.value < result.high)).all()


@pytest.mark.parametrize("name", [m.name for m in MODEL.methods if m.name != "prior_alone"])
def test_new_slags_are_predicted_far_better_than_by_the_mean_curve(name):
    new = Ashes.stack([around(COAL, 15, seed=1), around(SODA, 15, seed=2)])
    error = np.abs(logs(version(name), new, READINGS_C) - urbain(new)).mean()
    assert error < 0.6 * np.abs(urbain(new) - urbain(LAB.ashes).mean(axis=0)).mean()


@every_method
def test_stored_parameters_and_the_same_seed_give_the_same_numbers(name):
    file = io.BytesIO()
    np.savez_compressed(file, **fitted(LAB, name).parameters)
    file.seek(0)
    stored = replace(version(name), parameters=dict(np.load(file, allow_pickle=False)))
    slags = Ashes.stack([LAB.ashes[:1], ashes(COAL, SODA)])
    first, again = curve(version(name), slags), curve(stored, slags)
    np.testing.assert_array_equal([first.value, first.low], [again.value, again.low])


@every_method
def test_a_curve_does_not_depend_on_what_else_is_asked(name):
    together = logs(version(name), ashes(COAL, SODA), [1200, 1333, 1600])
    assert logs(version(name), ashes(SODA), [1333])[0, 0] == pytest.approx(together[1, 1], abs=1e-4)


@every_method
def test_a_method_says_what_it_needs_or_predicts_without_data(name):
    if need := MODEL.method(name).needs(NOTHING):
        assert "Measure the viscosity of at least" in need
    else:
        assert 3 < curve(fitted(NOTHING, name), ashes(COAL), [1400]).value < 60


def test_another_seed_gives_another_network():
    other = fitted(LAB, "single_network", seed=1)
    assert (logs(other, ashes(COAL)) != logs(version("single_network"), ashes(COAL))).any()


def test_the_contest_finds_the_formula_that_made_the_data():
    few = replace(MODEL, methods=[MODEL.method("adapted_prior"), MODEL.method("urbain")])
    assert run_contest(few, LAB, 0).winner == "urbain"


def test_a_twin_in_training_does_not_flatter_the_score():
    slag, method = ashes(COAL), MODEL.method("prior_alone")
    thick = logs(fitted(), slag, READINGS_C) + 0.5
    parameters = MODEL.fit(method, measured(slag, thick), 0)
    errors = MODEL.errors(method, parameters, measured(slag, thick, name="twin"))
    assert errors.loss.mean() == pytest.approx(0.5, abs=0.01)


def test_a_version_of_thousands_of_slags_stays_small():
    parameters = fitted(measured(around(COAL, 5000))).parameters
    own = [array.nbytes for name, array in parameters.items() if not name.startswith(PRIOR_PREFIX)]
    assert sum(own) < 250_000


def test_importances_single_out_the_oxides_that_varied():
    lab = measured(ashes(*(COAL | {"SiO2": 50 - x, "CaO": 15 + x} for x in range(8))))
    shares = oxide_importances(fitted(lab))
    assert shares["SiO2"] + shares["CaO"] == pytest.approx(1, abs=1e-4)
