"""Simulated first-order reactions, whose energies and curves at any rate are known."""

from dataclasses import replace

import numpy as np
import pytest

from app.kinetics.isoconversional import METHODS
from app.thermal.characteristics import UNITS
from app.thermal.data import BlendData, BlendQuery, MeasuredBlend
from app.thermal.kinetic_analysis import KineticAnalysis
from app.thermal.mislabelled import unlike_components, unlike_replicates
from app.thermal.model import MODEL
from app.thermal.rate_studies import SampleRuns, deliveries
from app.thermal.single_run import by_rate, run_burning
from tests.support.tg_runs import (
    CHAR,
    REAL_SERIES,
    STRAW,
    atmosphere_of,
    rate_constant_per_min,
    reacting,
    real_series,
)
from tests.support.tg_scores import fuel_trials
from tests.thermal.fuels import fit

RATES = (5, 10, 20, 40)
HALVES = np.array([0.5, 0.5])
# The straw makes the char burn 40 °C earlier.
CATALYSED = ((42.5, 140, 480), (27.5, 180, 320), (15, 120, 480))


def runs_of(reactions, rates=RATES):
    return tuple(reacting(reactions, rate) for rate in rates)


def energies(runs, method):
    return [row for row in KineticAnalysis.of("fuel", runs).energies() if row.method == method]


def at_rate(data, shares, rate):
    return {p.quantity: p for p in MODEL.predict(fit(data), BlendQuery(np.array([shares]), rate))}


def assert_holds(found, run, within_c):
    true = run_burning(run).values()
    assert found["peak_c"].value == pytest.approx(true["peak_c"], abs=within_c)
    assert all(found[q].low <= true[q] <= found[q].high for q in UNITS)


@pytest.mark.parametrize("method", [*METHODS, "kissinger"])
def test_the_energy_of_one_reaction_is_recovered_through_noise(method):
    noise = np.random.default_rng(0).normal(0, 0.02, 871)
    runs = [
        replace(r, mass_pct=r.mass_pct + np.roll(noise, n)) for n, r in enumerate(runs_of(CHAR))
    ]
    rows = energies(runs, method)
    assert [row.kj_mol for row in rows] == pytest.approx([140] * len(rows), rel=0.05)
    assert rows and all(row.low < 140 < row.high < 160 for row in rows)


def test_the_interval_of_flynn_wall_ozawa_holds_an_energy_below_doyles_range():
    rows = energies(runs_of([(85, 60, 480)], (5, 10, 20)), "flynn_wall_ozawa")
    assert len(rows) == 19 and all(row.low < 60 < row.high for row in rows)


def test_each_of_two_reactions_has_its_own_energy():
    assert [r.kj_mol for r in energies(runs_of(STRAW), "kissinger")] == pytest.approx(
        [180, 120], abs=2
    )
    found = {r.conversion: r.kj_mol for r in energies(runs_of(STRAW), "advanced_vyazovkin")}
    assert (found[0.3], found[0.8]) == pytest.approx((180, 120), abs=1.5)


def test_one_rate_gives_a_weak_estimate_for_each_stage():
    rows = KineticAnalysis.of("fuel", runs_of(STRAW, [10])).energies()
    assert [row.kj_mol for row in rows] == pytest.approx([180, 120], rel=0.06)
    assert all(row.warning.codes == ["single_rate_estimate"] for row in rows)


def test_runs_that_faster_heating_does_not_delay_give_no_energy():
    runs = [replace(reacting(CHAR, 10), heating_rate_c_min=rate) for rate in RATES]
    rows = KineticAnalysis.of("fuel", runs).energies()
    assert all(np.isnan(row.kj_mol) and "energy_not_fixed" in row.warning.codes for row in rows)


@pytest.mark.parametrize("held_c", [450, 520, 580])
def test_the_time_at_a_constant_temperature_follows_first_order_decay(held_c):
    for time in KineticAnalysis.of("fuel", runs_of(CHAR)).held_at(held_c):
        true = -np.log1p(-time.conversion) / rate_constant_per_min(140, 520, held_c)
        assert time.minutes == pytest.approx(true, rel=0.05)


def true_minutes(reactions, held_c, conversion):
    minutes = np.geomspace(1e-8, 1e9, 2000)
    lost = sum(
        loss * -np.expm1(-rate_constant_per_min(*kinetics, held_c) * minutes)
        for loss, *kinetics in reactions
    )
    return np.interp(conversion * sum(loss for loss, *_ in reactions), lost, minutes)


@pytest.mark.parametrize("held_c", [330, 400, 480])
def test_the_times_of_reactions_that_run_side_by_side_are_held_or_absent(held_c):
    reactions = [(36, 90, 330), (36, 220, 480)]
    times = KineticAnalysis.of("fuel", runs_of(reactions)).held_at(held_c)
    given = [time for time in times if np.isfinite(time.minutes)]
    assert given
    assert all(t.low < true_minutes(reactions, held_c, t.conversion) < t.high for t in given)


def test_a_tail_that_outlasts_the_ramp_keeps_its_energy_and_has_no_burnout_time():
    reactions = [(55, 170, 330), (25, 90, 830)]
    analysis = KineticAnalysis.of("fuel", runs_of(reactions, (5, 10, 20)))
    assert [row.kj_mol for row in analysis.by_conversion()[-3:]] == pytest.approx([90] * 3, rel=0.1)
    burnout = analysis.held_at(750)[-1]
    assert np.isnan(burnout.minutes) and "conversion_unfinished" in burnout.warning.codes


def test_there_is_no_time_outside_the_temperatures_at_which_it_reacted():
    times = KineticAnalysis.of("fuel", runs_of(CHAR)).held_at(800)
    assert all(
        np.isnan(t.minutes) and t.warning.codes == ["temperature_outside_data"] for t in times
    )


@pytest.mark.parametrize("rate", [2, 7, 10.5, 30, 100])
def test_a_fuel_is_predicted_at_a_rate_that_was_not_run(rate):
    found = at_rate(BlendData(("straw",), (runs_of(STRAW),), (), "oxidizing", 10), [1.0], rate)
    assert_holds(found, reacting(STRAW, rate), 1.5)
    assert ("rate_outside_data" in found["peak_c"].warning[0].codes) == (rate in (2, 100))


def test_noise_does_not_sharpen_a_peak_far_beyond_the_rates():
    slow = [(70, 65, 400)]
    noises = np.random.default_rng(0).normal(0, 0.01, (3, 871))
    runs = zip(runs_of(slow, (5, 10, 20)), noises, strict=True)
    runs = tuple(replace(run, mass_pct=run.mass_pct + noise) for run, noise in runs)
    found = at_rate(BlendData(("fuel",), (runs,), (), "oxidizing", 20), [1.0], 100)
    assert_holds(found, reacting(slow, 100), 4)
    true = run_burning(reacting(slow, 100)).peak()[1]
    assert found["peak_rate_pct_min"].value == pytest.approx(true, rel=0.05)


def test_ignition_allows_for_a_shoulder_that_slower_heating_sets_apart():
    wood = [(22, 110, 295), (40, 200, 345), (25, 150, 450)]
    data = BlendData(("wood",), (runs_of(wood, (10, 20, 40)),), (), "oxidizing", 10)
    assert_holds(at_rate(data, [1.0], 2), reacting(wood, 2), 3)


@pytest.mark.parametrize(
    ("name", "rates", "asked"),
    [
        ("mixture_n2/both", (5, 10), 20),
        ("mixture_o2/both", (15, 20), 5),
        ("mixture_o2/caoh2", (15, 20), 5),
    ],
)
def test_two_erratic_rates_do_not_multiply_a_peak(shared_data, name, rates, asked):
    runs = by_rate(real_series(name))
    pure = (runs[rates[0]] + runs[rates[1]],)
    found = at_rate(BlendData((name,), pure, (), "unknown", rates[0]), [1.0], asked)
    peak, true = found["peak_rate_pct_min"], run_burning(runs[asked][0]).peak()[1]
    assert peak.value == pytest.approx(true, rel=0.5) and peak.low < true < peak.high


def test_a_rate_far_from_those_run_has_no_number():
    found = at_rate(BlendData(("straw",), (runs_of(STRAW),), (), "oxidizing", 10), [1.0], 1000)
    assert all(
        np.isnan(p.value).all() and p.warning[0].codes == ["rate_too_far"] for p in found.values()
    )


def test_a_new_lot_moves_as_the_lot_that_was_run_at_several_rates():
    later = ((85, 140, 540),)
    data = BlendData(("char",), (runs_of(later, [10]),), (), "oxidizing", 10, (runs_of(CHAR),))
    assert_holds(at_rate(data, [1.0], 30), reacting(later, 30), 3)


def grouped(runs, names="abcd", days=(0, 0, 0, 0)):
    found = [SampleRuns(n, day, (run,)) for run, n, day in zip(runs, names, days, strict=False)]
    return sorted("".join(each.sample for each in g) for g in deliveries(found, "oxidizing"))


@pytest.mark.parametrize(
    ("rates", "other", "expected"),
    [
        ((10, 20), (85, 140, 490), ["a", "b"]),  # It burns earlier, though it is heated faster.
        ((5, 10, 20), (75, 140, 520), ["ab", "c"]),  # It leaves more ash.
        ((5, 10, 20), (85, 140, 535), ["abc"]),  # Any of the three may be the odd one.
        ((5, 10, 20, 40), (85, 140, 500), ["abc", "d"]),  # Being early is not self-heating.
        ((5, 20, 40, 10), (85, 140, 535), ["abc", "d"]),
    ],
)
def test_a_run_that_the_rate_does_not_explain_is_another_delivery(rates, other, expected):
    runs = [*runs_of(CHAR, rates[:-1]), reacting([other], rates[-1])]
    assert grouped(runs) == expected


def test_two_rates_rule_out_a_third_that_its_name_or_date_sets_apart():
    runs = [*runs_of(CHAR, (5, 10)), reacting([(85, 140, 535)], 20)]
    assert grouped(runs, "aab") == ["aa", "b"]
    assert grouped(runs, days=(0, 1, 20)) == ["ab", "c"]
    assert grouped(runs_of(CHAR, (5, 10, 20)), "aab", (0, 0, 20)) == ["aab"]


@pytest.mark.parametrize(("delay_c", "expected"), [(0, ["aabb"]), (8, ["aa", "bb"])])
def test_two_samples_of_two_rates_are_one_delivery_only_if_they_line_up(delay_c, expected):
    runs = [*runs_of(CHAR, (5, 10)), *runs_of([(85, 140, 520 + delay_c)], (20, 40))]
    assert grouped(runs, "aabb") == expected


@pytest.mark.parametrize("name", REAL_SERIES)
def test_a_real_series_of_separate_samples_stays_whole(shared_data, name):
    found = [SampleRuns(str(rate), 0, runs) for rate, runs in by_rate(real_series(name)).items()]
    assert len(deliveries(found, atmosphere_of(name))) == 1


@pytest.mark.parametrize(("delay_c", "rates"), [(12, (10,)), (-12, (5, 10)), (40, (5, 10))])
def test_samples_that_are_not_shown_to_be_alike_are_warned_and_covered(delay_c, rates):
    later = [(85, 140, 520 + delay_c)]
    runs = (*runs_of(CHAR, rates), reacting(later, 20))
    data = BlendData(("char",), (runs,), (), "oxidizing", 20, (runs,), (True,))
    peak = at_rate(data, [1.0], 15)["peak_c"]
    assert peak.low < run_burning(reacting(later, 15)).peak()[0] < peak.high
    assert {"two_samples_two_rates", "samples_out_of_line"} & {*peak.warning[0].codes}
    analysis = KineticAnalysis.of("char", runs, several_samples=True)
    assert all(row.low < 140 < row.high for row in analysis.energies())
    for time in analysis.held_at(500):
        true = -np.log1p(-time.conversion) / rate_constant_per_min(140, 520, 500)
        assert np.isnan(time.minutes) or time.low < true < time.high


@pytest.mark.parametrize("delay_c", [-15, 15])
def test_two_runs_from_each_of_two_deliveries_are_covered(delay_c):
    later = [(85, 140, 520 + delay_c)]
    runs = (*runs_of(CHAR, (5, 10)), *runs_of(later, (20, 40)))
    data = BlendData(("char",), (runs,), (), "oxidizing", 5, (runs,), (True,))
    assert_holds(at_rate(data, [1.0], 7), reacting(later, 7), 18)


def test_fuels_run_at_different_single_rates_are_blended_with_a_warning():
    pure = (runs_of(CHAR, [10]), runs_of(STRAW, [20]))
    found = at_rate(BlendData(("char", "straw"), pure, (), "oxidizing", 10), HALVES, 10)
    assert_holds(found, reacting([(loss / 2, *rest) for loss, *rest in CHAR + STRAW], 10), 6)
    assert "activation_energy_assumed" in found["peak_c"].warning[0].codes


@pytest.mark.parametrize("fitted_rate", [10, 40])
def test_an_interaction_at_one_rate_informs_another_with_a_wider_interval(fitted_rate):
    def predicted(blend_rate, version_rate):
        pure = (runs_of(CHAR), runs_of(STRAW))
        blend = MeasuredBlend(HALVES, runs_of(CATALYSED, [blend_rate]), pure)
        return at_rate(
            BlendData(("char", "straw"), pure, (blend,), "unknown", version_rate), HALVES, 40
        )

    carried, measured = predicted(10, fitted_rate), predicted(40, 40)
    assert_holds(carried, reacting(CATALYSED, 40), 4)
    widths = [each["burnout_c"].high - each["burnout_c"].low for each in (measured, carried)]
    assert widths[1] > 1.5 * widths[0]


@pytest.mark.parametrize("wood", ["rates/wood_imt_n2", "rates/wood_imt_o2"])
def test_real_wood_is_predicted_at_a_rate_that_was_left_out(shared_data, wood):
    trials = list(fuel_trials(real_series(wood)))
    assert np.mean([trial.r2 for trial in trials]) > 0.99
    assert max(trial.peak_error_c for trial in trials) < 3
    assert not KineticAnalysis.of(
        "wood", real_series(wood), several_samples=True
    ).series.unconfirmed


def test_stages_whose_yields_change_with_the_rate_make_no_false_peak(shared_data):
    *slower, test, _ = real_series("mixture_o2/both")
    found = at_rate(BlendData(("both",), (tuple(slower),), (), "oxidizing", 10), [1.0], 15)
    (measured,) = run_burning(test).peak()[1]
    assert found["peak_rate_pct_min"].value[0] == pytest.approx(measured, rel=0.3)


def test_self_heating_is_named_and_the_intervals_hold_the_truth(shared_data):
    runs = real_series("rates/cellulose")
    assert all(trial.values_covered == 1 for trial in fuel_trials(runs))
    assert "self_heating" in energies(runs, "kas")[0].warning.codes
    assert "self_heating" not in energies(real_series("rates/wood_imt_o2"), "kas")[0].warning.codes


@pytest.mark.parametrize(("rate", "asked"), [(5, 10), (10, 50), (100, 50)])
def test_self_heating_is_seen_in_a_single_run(shared_data, rate, asked):
    runs = by_rate(real_series("rates/cellulose"))
    found = at_rate(BlendData(("cellulose",), (runs[rate][:1],), (), "oxidizing", rate), [1], asked)
    assert "self_heating" in found["peak_c"].warning[0].codes
    assert_holds(found, runs[asked][0], 25)


def test_a_steep_loss_without_oxygen_is_not_self_heating(shared_data):
    run = real_series("mixture_n2/tbbpa")[:1]
    assert not KineticAnalysis.of("TBBPA", run, "inert").series.self_heating


def test_a_pure_fuel_under_a_blends_name_is_suspect_and_an_interaction_is_not():
    pure = {"char": reacting(CHAR, 10), "straw": reacting(STRAW, 10)}
    assert "100% straw" in str(unlike_components(pure["straw"], np.array([0.9, 0.1]), pure, []))
    assert unlike_components(reacting(CATALYSED, 10), HALVES, pure, []) is None
    assert unlike_replicates(pure["straw"], runs_of(CHAR), "char")
    assert unlike_replicates(reacting(CHAR, 2), runs_of(CHAR, [40]), "char") is None


@pytest.mark.parametrize("gas", ["n2", "o2"])
def test_a_real_mixture_that_reacts_strongly_is_no_suspect(shared_data, gas):
    both, *parts = (real_series(f"mixture_{gas}/{name}") for name in ("both", "tbbpa", "caoh2"))
    for n, run in enumerate(both):
        assert unlike_components(run, HALVES, {"a": parts[0][n], "b": parts[1][n]}, []) is None
        assert unlike_replicates(run, both[:n], "both") is None
