import numpy as np
import pytest

from app.errors import RefusedError
from app.intake.tg.read import read_tg_run
from tests.support.tg_exports import EXPORTS, Export
from tests.support.tg_runs import inspected

CLEAN = EXPORTS["clean"]


def programme(minutes, temperatures_c):
    """A fuel that loses 70% around 450 °C, heated along straight lines between these points."""
    time_min = np.arange(0, minutes[-1], 0.05)
    c = np.interp(time_min, minutes, temperatures_c)
    pct = 100 - 70 / (1 + np.exp((450 - np.maximum.accumulate(c)) / 25))
    rows = (f"{a:.2f},{60 * b:.1f},{m:.4f}" for a, b, m in zip(c, time_min, pct, strict=True))
    return "\n".join(["temperature_c,time_s,mass_pct", *rows]).encode()


def edited(edit, export=CLEAN):
    return "\n".join(edit(export.text().splitlines())).encode()


def test_holds_and_cooling_are_left_out():
    data = programme([0, 10, 18, 48, 117, 137, 160], [30, 30, 110, 110, 800, 800, 100])
    run = read_tg_run("run", data)
    assert run.ramp.heating_rate_c_min == pytest.approx(10, rel=0.002)
    assert run.ramp.temperature_c[[0, -1]] == pytest.approx([30, 800], abs=6)
    assert run.suspicion is None
    assert inspected("run", data)["ignition_c"] == pytest.approx(400, abs=1)


def test_the_rate_is_that_of_the_main_ramp_and_not_of_drying():
    run = read_tg_run("run", programme([0, 8, 18, 32], [30, 110, 110, 810]))
    assert run.ramp.heating_rate_c_min == pytest.approx(50, rel=0.002)


def test_a_change_of_rate_while_the_fuel_burns_gives_no_values():
    data = programme([0, 42, 50], [30, 450, 770])
    found = inspected("run", data)
    assert found["ignition_c"] is None and "several rates" in found["reason"]
    assert "several rates" in read_tg_run("run", data).suspicion


def test_a_wrong_stated_rate_is_named_and_the_measured_one_used():
    run = read_tg_run("run", EXPORTS["netzsch"].data().replace(b"20.0(K", b"15.0(K"))
    assert run.ramp.heating_rate_c_min == pytest.approx(20)
    assert "stated as 15 °C/min but measures 20 °C/min" in run.notices[0]


def test_a_table_with_no_time_needs_the_rate():
    data = Export("Temperature (°C),Mass (%)", "{c},{pct}").data()
    with pytest.raises(RefusedError, match="--heating-rate"):
        read_tg_run("run", data)
    found = inspected("run", data, heating_rate_c_min=5)
    assert found["peak_rate_pct_min"] == pytest.approx(5 * 70 / 100, rel=0.005)


def test_the_stated_gas_overrides_the_files_with_a_notice():
    run = read_tg_run("run", EXPORTS["perkinelmer"].data(), atmosphere="air")
    assert (run.atmosphere, run.gas) == ("oxidizing", "air")
    assert any("names the gas as N2" in notice for notice in run.notices)


def test_a_knocked_balance_holds_the_run_out():
    def knock(lines):
        rows = [line.rsplit(",", 1) for line in lines[300:]]
        return lines[:300] + [f"{rest},{float(mass) + 8}" for rest, mass in rows]

    assert "balance was disturbed" in read_tg_run("run", edited(knock)).suspicion


def test_spaces_between_thousands_are_read():
    def group(lines):
        rows = [line.split(",") for line in lines[1:]]
        return lines[:1] + [f"{c},{f'{int(s):_}'.replace('_', ' ')},{m}" for c, s, m in rows]

    assert inspected("run", edited(group))["last_temperature_c"] == 800


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (edited(lambda lines: lines[:6]), "5 complete rows"),
        (edited(lambda lines: lines + lines[1:]), "Line 388: a second run"),
        (edited(lambda lines: [*lines[:9], "46,48,oops", *lines[10:]]), 'Line 10, "mass_pct"'),
        (edited(lambda lines: lines[:200] + [f"{x} mg" for x in lines[200:]]), "Line 201"),
        (
            edited(lambda lines: lines[:200] + [f"{x} 1" for x in lines[200:]], EXPORTS["dM"]),
            "From line 201 on",
        ),
        (Export(CLEAN.head, "{c},{s},").data(), '"mass_pct" has no numbers'),
        (CLEAN.data().replace(b",1002,", b",1.002,"), "thousands separator"),
        (Export(CLEAN.head, CLEAN.row, decimal=",").data(), "commas both separate"),
        (Export("T (K),t (s),m (%)", CLEAN.row).data(), "as if it were in °C"),
        (Export("T (°C),t (s),TG (mg)", "{c},{s},{dmg}").data(), "change of mass"),
        (Export("T (°C),t (s),DSC (W/g)", "{c},{s},{other}").data(), "a mass header"),
        (programme([0, 60], [105, 105]), "no heating ramp"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_faulty_file_is_refused_with_the_cause(data, cause):
    with pytest.raises(RefusedError, match=rf"^run\.csv: .*{cause}"):
        read_tg_run("run.csv", data)
