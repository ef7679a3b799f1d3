import csv
import json

import pytest
import typer
from typer.testing import CliRunner

from app.cli.inspect import inspect
from tests.support.tg_exports import EXPORTS


@pytest.fixture
def printed(tmp_path):
    path = tmp_path / "coal.txt"
    path.write_bytes(EXPORTS["perkinelmer"].data())
    command = typer.Typer()
    command.command()(inspect)
    return lambda fmt: CliRunner().invoke(command, [str(path), "--format", fmt])


def test_json_holds_the_public_keys_and_notices_go_to_standard_error(printed):
    result = printed("json")
    expected = {
        "first_temperature_c": 30,
        "last_temperature_c": 800,
        "initial_mass_mg": 12.5,
        "final_mass_pct": 25,
        "heating_rate_c_min": 20,
        "ignition_c": 400,
        "burnout_c": 547.3,
        "peak_c": 450,
        "peak_rate_pct_min": 14,
    }
    found = json.loads(result.stdout)
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=0.002)
    assert "The gas is inert" in result.stderr


def test_csv_is_one_row(printed):
    (row,) = csv.DictReader(printed("csv").stdout.splitlines())
    assert (row["file"], float(row["initial_mass_mg"])) == ("coal.txt", 12.5)


def test_the_table_shows_the_stages_and_defines_the_index(printed):
    text = printed("table").stdout
    assert "drying" in text and "decomposition" in text and "S = peak rate" in text
