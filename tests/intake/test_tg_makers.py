import csv
import random

import pytest

from app.errors import RefusedError
from app.intake.tg.read import is_tg_export, read_tg_run
from tests.support import tg_exports as made
from tests.support.tg_damage import mutated, outcome, simulated_files
from tests.support.tg_exports import EXPORTS, workbook
from tests.support.tg_runs import inspected


def assert_is_the_simulated_run(data, states_mass=True):
    assert is_tg_export("run", data, None)
    found = inspected("run", data)
    expected = {
        "first_temperature_c": made.FIRST_C,
        "last_temperature_c": made.LAST_C,
        "final_mass_pct": made.FINAL_PCT,
        "heating_rate_c_min": made.RATE_C_MIN,
        "peak_c": made.PEAK_C,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-3)
    assert found["initial_mass_mg"] == (
        pytest.approx(made.INITIAL_MG, rel=1e-3) if states_mass else None
    )
    assert read_tg_run("run", data).suspicion is None
    return found


def test_real_exports_give_the_expected_values(shared_data):
    folder = shared_data / "instruments"
    rows = list(csv.DictReader((folder / "expected.csv").read_text("utf-8").splitlines()))
    assert len(rows) >= 11
    for row in rows:
        name, data = row["file"], (folder / row["file"]).read_bytes()
        assert is_tg_export(name, data, None), name
        if "MUST BE REFUSED" in row["note"]:
            with pytest.raises(RefusedError, match="thousands separator"):
                inspected(name, data)
            continue
        found = inspected(name, data)
        for key in ("first_temperature_c", "last_temperature_c", "final_mass_pct"):
            expected = float(row[key.replace("temperature", "temp")])
            assert found[key] == pytest.approx(expected, abs=0.011), (name, key)
        assert found["initial_mass_mg"] == pytest.approx(float(row["initial_mass_mg"]), abs=1e-4)
        if rate := row["heating_rate_fitted_c_min"]:
            assert found["heating_rate_c_min"] == pytest.approx(float(rate), rel=0.02), name


def test_no_lab_table_is_taken_for_an_export(shared_data):
    tables = [*shared_data.glob("*.csv"), *(shared_data / "sheets").iterdir()]
    assert len(tables) > 5
    assert not [path.name for path in tables if is_tg_export(path.name, path.read_bytes(), None)]


@pytest.mark.parametrize("maker", EXPORTS)
def test_every_layout_gives_the_same_run(maker):
    export = EXPORTS[maker]
    found = assert_is_the_simulated_run(export.data(), export.states_mass)
    assert found["gas"] == export.gas
    assert (found["atmosphere"] == "unknown") == (export.gas == "unknown")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_make_no_difference(encoding, line_end):
    text = EXPORTS["setaram, French"].text().replace("\n", line_end)
    assert_is_the_simulated_run(text.encode(encoding))


def test_a_japanese_encoding_can_be_named():
    data = EXPORTS["rigaku"].text().encode("cp932")
    assert inspected("run", data, encoding="cp932")["initial_mass_mg"] == made.INITIAL_MG


def test_a_workbook_with_a_sheet_for_each_step_is_one_run():
    rows = made.Export("", "{min}\t{c}\t{mg}\t{pct}").text().split("\n")[1:]
    header = "Time\tTemperature\tWeight\tWeight\nmin\t°C\tmg\t%\n"
    sheets = {
        "Details": "Filename\tcoal\nSample Mass\t12.5 mg",
        "Step 1": "Ramp 20 °C/min to 110 °C\n" + header + "\n".join(rows[:40]),
        "Step 2": "Ramp 20 °C/min to 800 °C\n" + header + "\n".join(rows[40:]),
    }
    assert_is_the_simulated_run(workbook(sheets))


def test_the_mass_is_found_behind_another_curve():
    mettler = EXPORTS["mettler, German"]
    heat_flow = made.Export(mettler.head.replace("[%]", "[mW]"), mettler.row.replace("pct", "dtg"))
    assert_is_the_simulated_run(heat_flow.data() + mettler.data())


def test_damaged_files_are_read_or_refused_but_never_crash():
    files = simulated_files()
    outcomes = {outcome(mutated(files[n % len(files)], random.Random(n))) for n in range(300)}
    assert outcomes == {"read", "refused"}
