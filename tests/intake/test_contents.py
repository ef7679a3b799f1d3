import os
import time

import numpy as np
import pytest

from app.errors import RefusedError
from app.intake import size_limits
from app.intake.contents import read_contents
from app.intake.tables.options import TableOptions
from app.intake.tg.read import TgOptions
from app.intake.worker import in_worker
from tests.intake.lab_tables import values, workbook


def test_a_workbook_gives_its_tg_run_and_its_tables():
    hot = np.arange(30.0, 800.0, 2.0)
    mass = 100 - 90 / (1 + np.exp((350 - hot) / 30))
    run = [["Time (min)", "Temperature (°C)", "Weight (%)"], *np.c_[hot / 10, hot, mass].tolist()]
    ash = [["sample", "SiO2", "CaO"], ["A", 48, 12]]
    data = workbook({"Details": [["Operator", "JS"]], "TG": run, "XRF": ash})
    contents = read_contents("lab.xlsx", data, TableOptions(), TgOptions())
    assert values(contents.table, "ash") == [("A", 48, 12)]
    assert [each.run.ramp.heating_rate_c_min for each in contents.runs] == [pytest.approx(10)]


@pytest.mark.parametrize(
    ("work", "argument", "code"),
    [
        (time.sleep, 30, "too_much_time"),
        (np.ones, 10**8, "too_much_memory"),
        (os._exit, 1, "reader_stopped"),
    ],
)
def test_a_reader_that_passes_a_cap_or_dies_gives_a_refusal(monkeypatch, work, argument, code):
    monkeypatch.setattr(size_limits, "MAX_READING_S", 1 if work is time.sleep else 60)
    monkeypatch.setattr(size_limits, "MAX_READING_MB", 200)
    with pytest.raises(RefusedError, match=r"^big\.xlsx: ") as caught:
        in_worker("big.xlsx", work, argument)
    assert caught.value.notices[0].code == code


def test_a_sheet_of_unknown_numbers_beside_a_run_is_named():
    hot = np.arange(30.0, 800.0, 2.0)
    mass = 100 - 90 / (1 + np.exp((350 - hot) / 30))
    run = [["Time (min)", "Temperature (°C)", "Weight (%)"], *np.c_[hot / 10, hot, mass].tolist()]
    data = workbook({"Details": [["Operator", "JS"]], "TG": run, "Sieves": [["coal", 12, 30, 58]]})
    (read,) = read_contents("lab.xlsx", data, TableOptions(), TgOptions()).runs
    assert [*map(str, read.run.notices)] == ['The sheet "Sieves" is not used.']


@pytest.mark.parametrize("command", ["inspect", "predict"])
def test_commands_that_store_nothing_read_within_the_caps(sqlite_plant, monkeypatch, command):
    monkeypatch.setattr(size_limits, "MAX_READING_S", 0)
    book = workbook([["SiO2", "CaO"], *[[60, n % 30] for n in range(20_000)]])
    file = sqlite_plant.file(book, "big.xlsx")
    assert "which is the limit" in sqlite_plant.refused(command, file)
