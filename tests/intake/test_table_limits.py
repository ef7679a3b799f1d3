import subprocess
import sys
from pathlib import Path

import pytest

from app.intake import size_limits
from tests.intake.lab_tables import read, refusal, repacked, values, workbook


def changed_workbook(old, new):
    return repacked(workbook([["sample", "SiO2"], ["A", 40]]), (old, new))


def padded_workbook(rows_xml):
    return changed_workbook(b"</sheetData>", rows_xml + b"</sheetData>")


SHEET = b'<sheet name="S" sheetId="1" r:id="rId1"/>'
NAME = b'<definedName name="a">A1</definedName>'
FAR_CELL = b'<row r="400000"><c r="ZZ400000"><v>1</v></c></row>'


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: bytes(50_000_001), "more than 50 MB"),
        (lambda: "sample,SiO2\n" + "A,1\n" * 500_000, "500,000 rows"),
        (lambda: "sample,SiO2" + ",x" * 2_000 + "\nA,1", "2,000 columns"),
        (lambda: "sample,SiO2" + "," * 1_000 + "\nA,1" * 10_000, "10,000,000 cells"),
        (lambda: padded_workbook(b"<row><c><v>1</v></c></row>" * 500_000), "500,000 rows"),
        (lambda: padded_workbook(b"<row/>" * 2_000_000), "500,000 rows"),
        (lambda: padded_workbook(b"<row>" + b"<c/>" * 100_000 + b"</row>"), "2,000 columns"),
        (lambda: padded_workbook(b"<x/>" * 6_000_000), "20 MB of formats"),
        (lambda: padded_workbook(FAR_CELL), "10,000,000 cells"),
        (lambda: changed_workbook(b"</worksheet>", b"<x/>" * 6_000_000), "20 MB of formats"),
        (lambda: changed_workbook(b"</sheets>", b"</sheets>" + NAME * 600_000), "20 MB of formats"),
        (lambda: changed_workbook(b"</sheets>", SHEET * 5_000 + b"</sheets>"), "1,000 sheets"),
    ],
)
def test_a_file_past_a_limit_is_refused_with_the_limit(make, limit):
    assert limit in refusal(make())


def test_a_small_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_UNPACKED_BYTES", 2_000_000)
    assert "more than 2 MB once unpacked" in refusal(padded_workbook(b" " * 3_000_000))


def test_rows_that_hold_only_formatting_count_for_nothing(monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_ROWS", 100)
    assert values(read(padded_workbook(b'<row><c s="0"/></row>' * 500)), "ash") == [("A", 40)]


@pytest.mark.skipif(sys.platform != "linux", reason="the caps on time and memory are Linux's")
def test_damaged_files_give_records_or_a_message_within_the_caps():
    command = [sys.executable, "-m", "benchmarks.tables_fuzz", "80"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert all(outcome in run.stdout for outcome in ("'read'", "'refused'", "'faulty rows'"))
