import numpy as np
import pytest

from app.thermal.characteristics import combustion_index
from app.thermal.data import BlendData, Ramp
from app.thermal.single_run import moisture_pct, nominal_rate_c_min, run_burning, run_curves, stages
from tests.thermal.fuels import AXIS_C, RATE_C_MIN, STEPS, fit, mass_pct, predict, run

# S × 10⁹, peak and mean rate in %/s, ignition and burnout in °C.
TABLE_3 = {
    "ZC": (10.67, 0.193, 0.053, 393.53, 617.17),
    "SS5": (8.53, 0.152, 0.054, 391.93, 615.88),
    "SS7": (8.26, 0.143, 0.054, 389.88, 608.80),
    "SS10": (9.14, 0.158, 0.054, 389.19, 612.35),
    "SS15": (6.83, 0.136, 0.045, 384.19, 612.03),
    "SS20": (7.77, 0.140, 0.050, 383.04, 611.71),
    "SS30": (7.23, 0.149, 0.048, 380.76, 682.63),
    "SS50": (4.56, 0.123, 0.037, 374.64, 703.64),
    "SS": (1.56, 0.044, 0.019, 266.76, 750.21),
}


def values_of(mass):
    return {name: value[0] for name, value in run_burning(run(mass)).values().items()}


@pytest.mark.parametrize("sample", TABLE_3)
def test_the_index_gives_the_papers_table_3_but_for_its_factor_of_100(sample):
    printed, *readings = TABLE_3[sample]
    assert 100 * combustion_index(*readings) == pytest.approx(printed * 1e-9, rel=0.018, abs=0)


def test_one_step_gives_the_values_that_follow_by_hand():
    found = values_of(mass_pct([(80, 450, 20)]))
    burnout_c = 450 + 20 * np.log(49)
    peak_pct_s, mean_pct_s = RATE_C_MIN / 60, 0.98 * 80 * RATE_C_MIN / 60 / (burnout_c - 30)
    assert found["ignition_c"] == pytest.approx(410, abs=0.5)
    assert found["burnout_c"] == pytest.approx(burnout_c, abs=0.5)
    assert found["peak_c"] == pytest.approx(450, abs=0.1)
    assert found["peak_rate_pct_min"] == pytest.approx(60 * peak_pct_s, rel=0.005)
    index = peak_pct_s * mean_pct_s / (410**2 * burnout_c)
    assert found["combustion_index"] / index == pytest.approx(1, rel=0.01)


def test_moisture_that_leaves_faster_than_the_fuel_burns_is_not_ignition():
    wet = mass_pct([(60, 80, 7), (25, 330, 20)])
    found = values_of(wet)
    assert found["ignition_c"] == pytest.approx(290, abs=1)
    assert found["peak_c"] == pytest.approx(330, abs=0.5)
    assert moisture_pct(run(wet)) == pytest.approx(60, abs=0.1)


def test_oxygen_uptake_is_not_ignition():
    found = values_of(mass_pct([(2, 70, 8), (-3, 230, 15), (90, 470, 20)]))
    assert found["ignition_c"] == pytest.approx(430, abs=1)


def test_ignition_is_read_at_the_volatiles_even_if_the_char_burns_faster():
    found = values_of(mass_pct([(30, 300, 15), (50, 520, 15)]))
    assert found["ignition_c"] == pytest.approx(270, abs=1)
    assert found["peak_c"] == pytest.approx(520, abs=0.5)


def test_a_noisy_balance_moves_ignition_little():
    noise = np.random.default_rng(0).normal(0, 0.05, len(AXIS_C))
    assert values_of(mass_pct([(80, 450, 20)]) + noise)["ignition_c"] == pytest.approx(410, abs=2)


def test_a_specimen_that_only_dries_has_no_values():
    assert np.isnan(list(values_of(mass_pct([(10, 70, 8)])).values())).all()


def test_the_dtg_curve_is_positive_and_adds_up_to_the_loss():
    curves = run_curves(run(mass_pct([(80, 450, 20)])))
    area = np.trapezoid(curves.dtg_pct_min, curves.temperature_c / RATE_C_MIN)
    assert area == pytest.approx(80, abs=0.01)


def test_each_step_is_a_stage():
    found = stages(run_curves(run(mass_pct(STEPS["sludge"]))))
    assert [stage.kind for stage in found] == ["drying", "decomposition", "decomposition"]
    assert [stage.peak_c for stage in found] == pytest.approx([70, 310, 660], abs=2.5)
    assert [stage.loss_pct for stage in found] == pytest.approx([3, 22, 12], abs=0.1)


@pytest.mark.parametrize(
    ("measured", "stated", "nominal"),
    [(9.88, None, 10), (10.1, 10, 10), (10.0, 15, 10), (20.6, 19.9, 20), (17.1, None, 17)],
)
def test_runs_are_grouped_by_the_programmed_rate(measured, stated, nominal):
    assert nominal_rate_c_min(measured, stated) == nominal


def test_each_stage_has_its_own_ignition():
    found = stages(run_curves(run(mass_pct([(30, 300, 15), (50, 520, 15)]))))
    assert [stage.ignition_c for stage in found] == pytest.approx([270, 490], abs=1)


def test_ignition_has_no_cliff_as_an_early_stage_grows():
    shares = np.linspace(0, 0.6, 61)
    found = [values_of(mass_pct([(80 * p, 300, 15), (80 - 80 * p, 600, 25)])) for p in shares]
    ignitions_c = np.array([each["ignition_c"] for each in found])
    assert ignitions_c[[0, -1]] == pytest.approx([550, 270], abs=1)
    assert -25 < np.diff(ignitions_c).min() <= np.diff(ignitions_c).max() < 1


def test_a_run_that_ends_before_its_peak_has_no_values():
    burning = run_burning(run(mass_pct([(80, 900, 30)])))
    assert np.isnan(list(burning.values().values())).all()
    assert burning.reasons()[0].codes == ["peak_not_reached"]


def with_slow_tail(last_c):
    """80% at 400 °C, and then 8% evenly up to 850 °C, so that 98% is lost by 751 °C."""
    mass = mass_pct([(80, 400, 15)]) - 8 * ((AXIS_C - 400) / 450).clip(min=0)
    return Ramp(AXIS_C[last_c >= AXIS_C], mass[last_c >= AXIS_C], RATE_C_MIN)


@pytest.mark.parametrize("last_c", [550, 600, 700])
def test_a_run_that_ends_in_its_tail_has_no_burnout_but_an_interval_that_holds_it(last_c):
    whole, cut = run_burning(with_slow_tail(850)).values(), with_slow_tail(last_c)
    assert whole["burnout_c"] == pytest.approx(751, abs=2)
    read = run_burning(cut).readings()
    assert read["peak_c"] == pytest.approx(400, abs=1)
    told = predict(fit(BlendData(("wood",), ((cut,),), (), "inert", RATE_C_MIN)), [[1]])
    for quantity in ("burnout_c", "combustion_index"):
        assert np.isnan(read[quantity])
        assert told[quantity].low < whole[quantity] < told[quantity].high


def test_a_short_run_that_has_burnt_out_keeps_its_burnout_though_the_balance_drifts():
    mass = (mass_pct([(80, 400, 15)]) - 0.002 * AXIS_C)[AXIS_C <= 600]
    read = run_burning(Ramp(AXIS_C[AXIS_C <= 600], mass, RATE_C_MIN)).readings()
    assert read["burnout_c"] == pytest.approx(400 + 15 * np.log(49), abs=4)
