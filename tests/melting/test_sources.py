"""A steady material, and the labs that test it. Every lab here is simulated."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from app.ash.composition import Ashes
from app.melting.model import MODEL
from app.melting.sources import source_offsets
from tests.melting.test_model import COAL, NO_DATA, ask, fit, lab_of, width

TRUE_C = np.array([1200.0, 1260, 1295, 1330])
STRAW = {"SiO2": 55, "Al2O3": 2, "Fe2O3": 1, "CaO": 7, "MgO": 2, "Na2O": 2, "K2O": 25, "SO3": 5}


def steady(n, seed=0, noise_c=10):
    rng = np.random.default_rng(seed)
    ashes = Ashes.from_reported(Ashes.of(COAL).wt_pct * rng.normal(1, 0.03, (n, 12)))
    errors = 0.8 * rng.standard_normal((n, 1)) + 0.6 * rng.standard_normal((n, 4))
    return lab_of(ashes, TRUE_C + noise_c * errors)


def switched(before, after):
    """Lab B takes over from lab A, and reads 60 °C lower."""
    data = steady(before + after)
    by_b = np.arange(len(data)) >= before
    points_c = data.points_c - 60 * by_b[:, None]
    return replace(data, points_c=points_c, source=np.where(by_b, "B", "A"))


@pytest.mark.parametrize("noise_c", [10, 20])
def test_a_steady_materials_interval_is_its_readings_scatter(noise_c):
    new, inside, half_widths = steady(100, 99, noise_c), [], []
    for seed in range(8):
        fitted = fit(steady(12, seed, noise_c))
        low, high = ask(fitted, new.ashes, "low"), ask(fitted, new.ashes, "high")
        inside.append((low <= new.points_c) & (new.points_c <= high))
        half_widths.append((high - low) / 2)
    assert 0.85 < np.mean(inside) < 0.96
    assert np.mean(half_widths) < 2.2 * noise_c


def test_a_steady_material_does_not_narrow_the_interval_of_another():
    straw = Ashes.of(STRAW)
    assert (width(fit(steady(100)), straw) > 0.85 * width(fit(NO_DATA), straw)).all()


def test_poor_scores_on_other_materials_hardly_widen_a_steady_one():
    fitted, coal = fit(steady(30)), Ashes.of(COAL)
    assert (width(replace(fitted, interval_scale=4.0), coal) < 1.2 * width(fitted, coal)).all()


def test_replicates_that_agree_do_not_hide_the_scatter_between_samples():
    data, coal = steady(12, noise_c=25), Ashes.of(COAL)
    assert_allclose(width(fit(data[np.repeat(np.arange(12), 3)]), coal), width(fit(data), coal))


def test_one_mistyped_test_leaves_a_steady_interval_narrow():
    data = steady(26)
    data.points_c[10] += 400
    assert (width(fit(data), Ashes.of(COAL)) < 60).all()


def test_two_tests_show_a_new_labs_offset():
    fitted, coal = fit(switched(14, 2)), Ashes.of(COAL)
    a, b = source_offsets(fitted, "A")
    assert (a.source, a.tests, b.source, b.tests) == ("A", 14, "B", 2)
    assert_allclose([a.offset_c, a.std_c], 0, atol=0.1)
    assert (np.abs(b.offset_c + 60) < 2.5 * b.std_c).all() and (b.std_c < 15).all()
    assert_allclose(ask(fitted, coal, source="A")[0], TRUE_C, atol=8)
    assert_allclose(ask(fitted, coal, source="B")[0], TRUE_C - 60, atol=20)


@pytest.mark.parametrize("method", [MODEL.default_method, "network_2"])
def test_an_unknown_or_empty_source_gets_the_mean_of_the_labs(method):
    fitted, coal = fit(switched(20, 20), method), Ashes.of(COAL)
    a, b = (ask(fitted, coal, source=name) for name in "AB")
    assert_allclose(a - b, 60, atol=15)
    assert_allclose(ask(fitted, coal, source=""), (a + b) / 2)
    assert_array_equal(ask(fitted, coal, source="C"), ask(fitted, coal, source=""))
    assert_allclose([lab.offset_c.mean() for lab in source_offsets(fitted)], [30, -30], atol=8)


def test_a_lab_long_replaced_keeps_its_scale():
    assert_allclose(ask(fit(switched(30, 700)), Ashes.of(COAL), source="A")[0], TRUE_C, atol=8)


def test_without_tests_there_are_no_offsets():
    assert source_offsets(fit(NO_DATA)) == []
