"""Exports that need more than a header to be read right."""

import numpy as np
import pytest

from app.errors import RefusedError
from app.intake.tg.inspection import inspect_export
from app.intake.tg.read import read_tg_run
from tests.support.tg_exports import workbook
from tests.support.tg_runs import inspected

C = np.arange(30.0, 800.1, 1.0)
MINUTES = (C - 30) / 10


def mass_pct(centre_c=450, temperature_c=C):
    """5% moisture, and a step whose ignition is 40 °C before its centre."""
    steps = ((5, 70, 8), (80, centre_c, 20))
    return 100 - sum(loss / (1 + np.exp((at - temperature_c) / w)) for loss, at, w in steps)


def table(head, *columns, separator=","):
    rows = (
        separator.join(f"{column[n]:.5f}" if n < len(column) else "" for column in columns)
        for n in range(max(map(len, columns)))
    )
    return "\n".join([head, *rows]).encode()


def test_the_shared_cases_are_read_as_expected(shared_data):
    def case(name, **options):
        return inspected(name, (shared_data / "cases" / "files" / name).read_bytes(), **options)

    coarse = case("r_lost_digits_coarse.csv")
    assert (coarse["ignition_c"], coarse["peak_c"]) == pytest.approx((290, 330), abs=3)
    tail = case("tg_drying_tail.csv")
    assert (tail["ignition_c"], tail["peak_c"]) == (None, None) and "only falls" in tail["reason"]
    assert "below zero" in case("r_negative_mass.csv")["notices"][0]
    heated = case("tg_self_heating.csv")
    assert heated["moisture_pct"] == pytest.approx(5, abs=0.2) and "45 °C" in heated["notices"][0]
    assert case("tg_dtg_only.csv")["peak_c"] == pytest.approx(330, abs=1)
    assert case("tg_trios_selected_gas.txt")["gas"] == "Ar"
    assert case("trios_export.xls")["final_mass_pct"] == pytest.approx(10, abs=0.01)
    weighed = case("rigaku_nomass_cp932.csv", sample_mass_mg=10)
    assert weighed["final_mass_pct"] == pytest.approx(10, abs=0.01)


@pytest.mark.parametrize("step_pct", [0.2, 0.5, 1])
def test_a_rounded_mass_gives_the_same_values(step_pct):
    noisy = mass_pct() + np.random.default_rng(0).normal(0, 0.03, len(C))
    rounded = np.round(noisy / step_pct) * step_pct
    found = inspected("run", table("T (°C),t (min),TG (%)", C, MINUTES, rounded))
    assert (found["ignition_c"], found["peak_c"]) == pytest.approx((410, 450), abs=5)
    assert "rounded" in found["notices"][0]


@pytest.mark.parametrize(("height_c", "width_c"), [(15, 25), (45, 12), (90, 20)])
def test_self_heating_is_no_change_of_programme(height_c, width_c):
    sensor_c = C + height_c * np.exp(-(((C - 450) / width_c) ** 2) / 2)
    run = read_tg_run("run", table("T (°C),t (min),TG (%)", sensor_c, MINUTES, mass_pct()))
    assert run.suspicion is None
    assert run.ramp.overshoot_c == pytest.approx(height_c, rel=0.05)
    assert np.interp(C, run.ramp.temperature_c, run.ramp.mass_pct) == pytest.approx(
        mass_pct(), abs=1
    )


@pytest.mark.parametrize(
    ("header", "per_pct_c"),
    [("DTG (%/min)", 10), ("Deriv. Weight (%/°C)", -1), ("dm/dt [mg/s]", 0.08 / 6)],
)
def test_a_dtg_alone_is_integrated(header, per_pct_c):
    data = table(f"T (°C),t (min),{header}", C, MINUTES, per_pct_c * np.gradient(mass_pct()))
    found = inspected("run", data, sample_mass_mg=8)
    assert (found["final_mass_pct"], found["ignition_c"]) == pytest.approx((15, 410), abs=0.6)


def test_a_blank_is_subtracted():
    buoyancy_mg = 0.2 * np.log(C / 30)
    data = table("T (°C),t (min),Mass (mg)", C, MINUTES, 0.05 * mass_pct() + buoyancy_mg)
    blank = table("T (°C),t (min),Mass (mg)", C, MINUTES, buoyancy_mg + 0.01)
    found = inspected("run", data, blank=("empty.csv", blank))
    assert (found["final_mass_pct"], found["moisture_pct"]) == pytest.approx((15, 5), abs=0.05)
    with pytest.raises(RefusedError, match="no empty crucible"):
        inspected("run", data, blank=("run", data))
    with pytest.raises(RefusedError, match="same programme"):
        inspected("run", data, blank=("fast", table("T (°C),t (s),TG (mg)", C, C, buoyancy_mg)))


COAL, STRAW = mass_pct(450), mass_pct(330)
BLOCK = "Temperature (°C),Time (min),Mass (%)"
SHEET = BLOCK.replace(",", "\t")


@pytest.mark.parametrize(
    "data",
    [
        table("T (°C),t (min),TG coal (%),TG straw (%)", C, MINUTES, COAL, STRAW),
        table(",,coal,straw\nT (°C),t (min),TG (%),TG (%)", C, MINUTES, COAL, STRAW),
        table(
            f"coal,,,straw,,\n{BLOCK},{BLOCK}",
            C,
            MINUTES,
            COAL,
            C[:600],
            MINUTES[:600],
            STRAW[:600],
        ),
        table(
            f"coal,,,,straw\n{BLOCK},,{BLOCK}",
            C[:700],
            MINUTES[:700],
            COAL[:700],
            [],
            C,
            MINUTES,
            STRAW,
        ),
        workbook(
            {
                name: table(SHEET, C, MINUTES, mass, separator="\t").decode()
                for name, mass in (("coal", COAL), ("straw", STRAW))
            }
        ),
    ],
    ids=["in the headers", "over the headers", "in blocks", "with a gap", "on sheets"],
)
def test_several_runs_are_all_read_and_named(data):
    found = {run["run"]: run["peak_c"] for run in inspect_export("runs", data)}
    assert found == pytest.approx({"coal": 450, "straw": 330}, abs=0.5)


def test_runs_side_by_side_may_state_their_rates():
    data = table("T (°C),TG 5 K/min (%),TG 20 °C/min (%)", C, COAL, mass_pct(470))
    assert [run["heating_rate_c_min"] for run in inspect_export("runs", data)] == [5, 20]


def test_a_comma_between_thousands_is_no_decimal_mark():
    rows = (f'{c:.1f},"{60 * t:,.0f}",{m:.2f}' for c, t, m in zip(C, MINUTES, COAL, strict=True))
    data = "\n".join(["temperature_c,time_s,mass_pct", *rows]).encode()
    assert inspected("run", data)["heating_rate_c_min"] == pytest.approx(10)


@pytest.mark.parametrize(
    ("preamble", "gas"),
    [
        ("Gas 1\tArgon\nGas 2\tAir\nSelected Gas Channel\t2", "air"),
        (
            "segments\tSelect Gas: Gas 1; Ramp 10 °C/min; Select Gas: Gas 2\nGas 1\tN2\nGas 2\tAir",
            "N2",
        ),
        ("Gas 1\tArgon\nGas 2\tAir", "unknown"),
    ],
)
def test_the_selected_gas_channel_is_read(preamble, gas):
    assert (
        inspected("run", table(f"{preamble}\n{SHEET}", C, MINUTES, COAL, separator="\t"))["gas"]
        == gas
    )


def test_a_fast_ramp_before_a_hold_and_a_slow_ramp_is_no_self_heating():
    minutes = np.arange(0, 80, 0.05)
    sensor_c = np.interp(minutes, [0, 25, 50, 80], [100, 600, 600, 900])
    data = table("T (°C),t (min),TG (%)", sensor_c, minutes, mass_pct(400, sensor_c))
    ramp = read_tg_run("run", data).ramp
    assert (ramp.heating_rate_c_min, ramp.overshoot_c) == pytest.approx((20, 0), abs=0.1)
