"""The public tables, against their stated readings and against pandas."""

import numpy as np
import pandas as pd
import pytest

from app.intake.tables.read import UnclearHeadersError, read_liquidus
from app.vocabulary import MELTING_POINTS, OXIDES
from tests.intake.lab_tables import attempt, day, read, records, values


@pytest.fixture
def sheet(shared_data):
    return lambda name: (shared_data / "sheets" / name).read_bytes()


def test_semicolon_sheet_keeps_names_marks_and_gaps(sheet):
    first, second = records(read(sheet("typed_semicolons.csv")), "ash")
    assert (first["sample"], second["sample"]) == ("007", "NA")
    assert first["Fe2O3"] == pytest.approx(8.0, abs=0.005)
    assert (first["SiO2"], first["Na2O"], first["P2O5"]) == (48.2, 0.01, 0)
    assert first["marks"] == '{"Na2O": "<", "P2O5": "n.d."}'
    assert "MgO" not in second


def test_a_fly_ash_in_a_column_may_total_58_percent(sheet):
    ash = read(sheet("typed_samples_in_columns.csv")).groups["ash"]
    assert ash["sample"].tolist() == ["Fly ash", "BL ash"]
    assert ash[list(OXIDES)].iloc[0].sum() == pytest.approx(58.23)
    assert ash["suspicion"].isna().all()


def test_fahrenheit_sheet_gives_celsius_and_month_first_dates(sheet):
    table = read(sheet("typed_fahrenheit.csv"))
    limit = pytest.approx(1482.2, abs=0.05)
    assert values(table, "melting") == [
        ("C-1", "reducing", 1150, 1200, 1230, 1300),
        ("C-2", "oxidizing", 1400, limit, limit, limit, True, True, True),
    ]
    assert values(table, "samples") == [("C-1", day("2026-03-14")), ("C-2", day("2026-03-02"))]


def test_kelvin_and_poise_sheet_gives_three_points_of_one_slag(sheet):
    assert values(read(sheet("typed_kelvin_poise.csv")), "viscosity") == [
        ("S1", 1300, 41.2),
        ("S1", 1350, 20.5),
        ("S1", 1400, 11.0),
    ]


def test_both_faults_of_a_sheet_are_named(sheet):
    table = attempt(sheet("typed_two_faults.csv"))
    assert [(fault.row, fault.header) for fault in table.faults] == [(3, "ft_c"), (4, "it_c")]
    assert "below HT" in str(table.faults[0].problem)
    assert "letter O" in str(table.faults[1].problem)
    assert table.groups["melting"]["sample"].tolist() == ["A"]


def test_mistyped_potassium_stops_the_import_until_it_is_mapped(sheet):
    data = sheet("csiro_biomass_and_waste.csv")
    with pytest.raises(UnclearHeadersError) as caught:
        read(data)
    assert caught.value.suggestions == {"K2O3": "K2O"}
    groups = read(data, mapping=caught.value.suggestions).groups
    assert (len(groups["samples"]), len(groups["ash"])) == (136, 97)
    assert groups["ash"]["K2O"].iloc[0] == 4.15
    assert groups["fuel"]["moisture_basis"].nunique() == 4


def test_xrf_report_has_five_samples_and_no_sodium(sheet):
    ash = read(sheet("xrf_report.xlsx")).groups["ash"]
    assert ash["SiO2"].tolist() == [49.5, 45.7, 47.2, 50.5, 45.9]
    assert ash["Na2O"].isna().all()


def test_fusion_table_reads_as_pandas_reads_it(shared_data):
    expected = pd.read_csv(shared_data / "fusion.csv", dtype=dict.fromkeys(MELTING_POINTS, str))
    groups = read((shared_data / "fusion.csv").read_bytes()).groups
    oxides = expected.columns.intersection(OXIDES)
    np.testing.assert_allclose(groups["ash"][oxides], expected[oxides])
    for point in MELTING_POINTS:
        cells = expected[point].fillna("nan")
        np.testing.assert_allclose(groups["melting"][point], cells.str.lstrip(">").astype(float))
        over = groups["melting"][point.replace("_c", "_over")]
        assert over.tolist() == cells.str.startswith(">").tolist()
    assert groups["melting"]["suspicion"].isna().all()


@pytest.mark.parametrize(("name", "melts"), [("viscosity.csv", 970), ("viscosity_124.csv", 124)])
def test_viscosity_tables_keep_every_point_and_one_analysis_a_melt(shared_data, name, melts):
    expected = pd.read_csv(shared_data / name)
    groups = read((shared_data / name).read_bytes()).groups
    point = ["temperature_c", "viscosity_pa_s"]
    np.testing.assert_allclose(groups["viscosity"][point], expected[point])
    assert len(groups["ash"]) == melts
    assert groups["viscosity"]["suspicion"].notna().mean() < 0.002


def test_liquidus_table_needs_no_sample_names(shared_data):
    expected = pd.read_csv(shared_data / "liquidus.csv")
    _, liquidus_c, sources = read_liquidus((shared_data / "liquidus.csv").read_bytes())
    np.testing.assert_allclose(liquidus_c, expected["liquidus_c"])
    assert sources.tolist() == expected["source"].tolist()
