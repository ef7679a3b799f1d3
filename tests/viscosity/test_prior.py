"""The prior, and how a lab's slags correct it."""

from dataclasses import replace

import numpy as np
import pytest

from app.ash.composition import FE2O3_PER_FEO, Ashes
from app.errors import RefusedError
from app.learning.contest import run_contest
from app.learning.method import Fitted
from app.viscosity.adapted_prior import PRIOR_METHODS, prior_methods
from app.viscosity.model import MODEL
from app.viscosity.prior.build import build_prior
from tests.support.public_melts import melts
from tests.viscosity.slags import (
    COAL,
    NOTHING,
    READINGS_C,
    around,
    ashes,
    curve,
    fitted,
    logs,
    measured,
    urbain,
)

SLAG = ashes(COAL)


def prior(slags, temperature_c=READINGS_C, **conditions):
    return logs(fitted(), slags, temperature_c, **conditions)


def width(result):
    return np.log10(result.high / result.low)


def test_the_shipped_prior_suits_the_code_and_scores_well_on_sources_it_left_out(shared_data):
    contest = run_contest(replace(MODEL, methods=PRIOR_METHODS), melts(shared_data), 0)
    for entry in contest.entries:
        # Its members fit their own melts to about 0.117, so a lower score would be a leak.
        assert 0.125 < entry.score < 0.145


def test_a_prior_is_scored_out_of_sample_on_the_slags_it_was_built_from():
    slags, at_c = around(COAL, 100, spread=0.4), np.array([1350.0, 1450.0])
    luck = np.random.default_rng(0).normal(0, 0.3, (100, 1))
    data = measured(slags, urbain(slags, at_c) + luck, at_c)
    built = build_prior(data, 0)
    method = prior_methods(lambda: built)[1]
    parameters = MODEL.fit(method, NOTHING, 0)
    served = curve(Fitted(method.name, parameters), slags, at_c).value.ravel()
    scored = MODEL.errors(method, parameters, data).loss.mean()
    assert np.abs(np.log10(served / data.viscosity_pa_s)).mean() < np.abs(luck).mean() < scored
    assert scored < 1.4 * np.abs(luck).mean()


def test_a_prior_needs_a_hundred_slags():
    with pytest.raises(RefusedError, match="at least 100 different slags, and there are 30"):
        build_prior(measured(around(COAL, 30)), 0)


def test_a_labs_offset_carries_over_to_its_new_slags_and_narrows_their_interval():
    slags, new = around(COAL, 12), around(COAL, 10, seed=1)
    version = fitted(measured(slags, prior(slags) + 0.3))
    np.testing.assert_allclose(logs(version, new, READINGS_C), prior(new) + 0.3, atol=0.05)
    assert (width(curve(version, new)) < width(curve(fitted(), new))).all()


def test_one_slipped_decimal_point_does_not_spoil_the_other_slags():
    slags, new = around(COAL, 20), around(COAL, 10, seed=1)
    version = fitted(measured(slags, prior(slags) + np.eye(20, 1)))
    assert np.abs(logs(version, new, READINGS_C) - prior(new)).mean() < 0.03


def test_three_points_set_their_slags_curve():
    def truth(temperature_c):
        return -2.5 + 3600 / (temperature_c - 550)

    at_c, between_c = np.array([1300.0, 1420.0, 1550.0]), np.arange(1300.0, 1551.0, 25.0)
    version = fitted(measured(SLAG, truth(at_c), at_c))
    result = curve(version, SLAG, between_c)
    assert np.abs(prior(SLAG, between_c) - truth(between_c)).min() > 0.2
    np.testing.assert_allclose(np.log10(result.value[0]), truth(between_c), atol=0.02)
    assert (width(result) < 0.15).all()
    near, far = width(curve(version, SLAG, [1400, 1100]))[0]
    assert far > 3 * near


def test_one_point_sets_the_level_and_keeps_the_priors_slope():
    at_c = np.array([1400.0])
    version = fitted(measured(SLAG, prior(SLAG, at_c) - 0.6, at_c))
    np.testing.assert_allclose(logs(version, SLAG, READINGS_C), prior(SLAG) - 0.6, atol=0.02)


def test_scattered_readings_give_a_wider_interval_than_smooth_ones():
    smooth, rough = (
        width(curve(fitted(measured(SLAG, prior(SLAG) + noise)), SLAG, [1400]))
        for noise in (0, 0.06 * np.array([-1, 1, -1, 1, -1, 1]))
    )
    assert rough > 3 * smooth


def test_a_measured_curve_does_not_hold_for_an_unlike_slag():
    version = fitted(measured(SLAG, prior(SLAG) + 0.5), "prior_alone")
    other = ashes(COAL | {"SiO2": 45, "CaO": 20})
    np.testing.assert_allclose(logs(version, other, READINGS_C), prior(other))


def test_ferric_iron_stiffens_a_slag_whether_analysed_or_implied_by_the_atmosphere():
    ferrous = ashes(COAL | {"Fe2O3": 0, "FeO": 8 / FE2O3_PER_FEO})
    mostly_ferric = ashes(COAL | {"Fe2O3": 7, "FeO": 1 / FE2O3_PER_FEO})
    assert (prior(mostly_ferric, gas="unknown") > prior(ferrous, gas="unknown") + 0.03).all()
    assert (prior(SLAG, gas="oxidizing") > prior(SLAG, gas="reducing") + 0.03).all()
    np.testing.assert_allclose(prior(SLAG), prior(ferrous), atol=0.02)
    np.testing.assert_allclose(prior(SLAG, gas="unknown"), prior(SLAG, gas="reducing"))


def test_the_effect_of_the_atmosphere_is_learned_from_the_lab():
    slags, gas = around(COAL, 30), np.tile(["reducing", "oxidizing"], 15)
    version = fitted(measured(slags, prior(slags) + 0.3 * (gas == "oxidizing")[:, None], gas=gas))
    effect = logs(version, SLAG, [1400], gas="oxidizing") - logs(version, SLAG, [1400])
    assert effect.item() == pytest.approx(0.3, abs=0.07)


def test_the_effect_of_the_cooling_rate_is_learned_where_rates_are_given():
    slags, rate = around(COAL, 30), np.tile([1.0, 10.0], 15)
    version = fitted(measured(slags, prior(slags) - 0.3 * (rate > 5)[:, None], rate=rate))
    slow, unsaid, fast = (logs(version, SLAG, [1400], rate=r).item() for r in (1, np.nan, 10))
    assert slow - fast == pytest.approx(0.3, abs=0.05)
    assert slow > unsaid > fast


def test_a_cooling_rate_changes_nothing_where_the_lab_gave_none():
    version = fitted(measured(around(COAL, 8)))
    np.testing.assert_array_equal(logs(version, SLAG, rate=5), logs(version, SLAG))


def test_a_slag_run_at_two_cooling_rates_follows_the_nearer():
    twice = Ashes.stack([SLAG, SLAG])
    data = measured(twice, prior(twice) + np.array([[0.4], [0.0]]), rate=[1.0, 10.0])
    version = fitted(replace(data, sample=np.full(len(data), "s0")))
    slow, fast = (logs(version, SLAG, READINGS_C, rate=r) for r in (1, 10))
    np.testing.assert_allclose(slow - fast, 0.4, atol=0.01)
