import csv
import io
from datetime import UTC

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from app.intake.fields import read_fields
from app.intake.names import clean_name
from app.intake.tables.write import (
    TEMPLATES,
    measurements_csv,
    measurements_xlsx,
    template_csv,
    template_xlsx,
    write_csv,
    write_xlsx,
)
from tests.intake.lab_tables import everything, read, values

NAMES = ["=1+1", '="007"', "007", "NA", "-5 mm", "@mill", "Mean", "Date", "SiO2", 'a;b,"c"', "煤 1"]
EXPORTS = pytest.mark.parametrize("export", [measurements_csv, measurements_xlsx])


def lab(names):
    rows = []
    for name in names:
        about = {"sample": name, "material": name, "source": name}
        rows += [
            about | {"sampled_at": "2026-03-14 08:30:15+02:00", "SiO2": "1.234", "FeOT": "7.2"}
            | {"Na2O": "<0.01", "P2O5": "n.d.", "BaO": "<1.125", "LOI": "-0.5"},
            about | {"atmosphere": "air", "IT (°F)": "2100", "FT (°F)": "2700+"},
            about | {"IT (°F)": "2110"},
            about | {"moisture_basis": "dry", "ash_pct": "10", "sulfur": "<0.1", "price": "-40"},
            about | {"temperature_c": "1300", "log viscosity (P)": "2.345", "cooling rate": "2"},
            {"blend": f"{name} mix", "component": name, "share_pct": "100", "basis": "ash"},
        ]  # fmt: skip
    table = read_fields(rows, UTC)
    assert table.faults == []
    return table


@EXPORTS
def test_exported_measurements_import_unchanged(export):
    table = lab(NAMES)
    again = read(export(table.groups))
    assert again.groups["samples"]["sample"].tolist() == NAMES
    assert everything(again) == everything(table)


@EXPORTS
@settings(max_examples=8)
@given(st.text("='+-@\" ,;|\\.0a煤é", max_size=8).map(lambda text: clean_name(text + "x")))
def test_any_name_survives_an_export(export, name):
    table = lab([name])
    assert everything(read(export(table.groups))) == everything(table)


def test_names_are_never_formulas_or_numbers_in_a_workbook():
    sheet = load_workbook(io.BytesIO(write_xlsx({"names": pd.DataFrame({"sample": NAMES})}))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(n, "s") for n in NAMES]


def test_names_are_never_formulas_in_a_csv_file_and_numbers_stay_numbers():
    text = write_csv(pd.DataFrame({"sample": ["=1+1", "@mill"], "price": [-40.0, 1.5]}))
    rows = list(csv.reader(io.StringIO(text.decode("utf-8-sig"))))
    assert rows[1:] == [["'=1+1", "-40"], ["'@mill", "1.5"]]


FILLED = {
    "ash": {"sample": "007", "SiO2": 48.2},
    "fuel": {"sample": "007", "moisture_basis": "dry", "ash_pct": 10},
    "melting": {"sample": "007", "atmosphere": "reducing", "it_c": 1150},
    "viscosity": {"sample": "007", "temperature_c": 1300, "viscosity_pa_s": 41.2},
    "recipes": {"blend": "M", "basis": "dry", "component": "007", "share_pct": 100},
}


@pytest.mark.parametrize("group", TEMPLATES)
def test_a_filled_in_csv_template_imports(group):
    row = ",".join(str(FILLED[group].get(header, "")) for header in TEMPLATES[group])
    assert values(read(template_csv(group) + row.encode()), group) == [
        tuple(FILLED[group].values())
    ]


@pytest.mark.parametrize("groups", [["melting"], list(TEMPLATES)])
def test_a_workbook_template_imports_with_any_of_its_sheets_filled_in(groups):
    book, data = load_workbook(io.BytesIO(template_xlsx())), io.BytesIO()
    for group in groups:
        book[group].append([FILLED[group].get(cell.value) for cell in book[group][1]])
    book.save(data)
    table = read(data.getvalue())
    for group in groups:
        assert values(table, group) == [tuple(FILLED[group].values())]
