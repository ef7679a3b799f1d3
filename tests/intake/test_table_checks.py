from dataclasses import replace
from datetime import UTC

import pytest

from app.intake.fields import read_fields
from app.intake.records import Fault
from app.intake.tables.options import TableOptions
from app.intake.tables.read import rejected_rows
from tests.intake.lab_tables import attempt, day, faults, read, values, workbook

OXIDES = "sample,SiO2,Al2O3,CaO,MgO\n"
POINTS = "sample,IT,ST,HT,FT\n"
CURVE = "sample,temperature_c,viscosity_pa_s\n"
RECIPE = "blend,component,share_pct\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (OXIDES + "A,48,22,-1,2", "negative"),
        (OXIDES + "A,68,42,20,2", "total 132.0%"),
        (OXIDES + "A,0,0,0,0", "every oxide is 0"),
        (OXIDES + "A,48,2,22,12,2", "decimal comma"),
        (OXIDES + "A,48,22,12,2\n,30,22,30,2", "no name"),
        (POINTS + "A,1200,1150,1230,1290", "below IT"),
        (POINTS + "A,1150,1200,>1500,1400", "below HT (>1500"),
        (CURVE + "A,1300,0", "outside the possible"),
        (CURVE + "A,,4", "no temperature"),
        ("sample,Moisture,Ash,VM,FC\nA,30,30,30,30", "total 120.0%"),
        ("sample,GCV,NCV\nA,20,22", "above the gross"),
        ("sample,atmosphere,IT\nA,warm,1100", "no atmosphere"),
        ("sample,date,IT\nA,31/02/2026,1100", "no date"),
        (RECIPE + "M,coal,60\nM,sludge,30", "total 90%"),
        (RECIPE + "M,coal,50\nM,coal,50", "already in this recipe"),
    ],
)
def test_impossible_values_are_faults(data, cause):
    assert cause in faults(data)[0]


def test_a_recipe_with_a_faulty_row_is_left_out_whole():
    table = attempt(RECIPE + "M,coal,60\nM,sludge,4O\nN,coal,100")
    assert values(table, "recipes") == [("N", "fuel", "coal", 100)]


@pytest.mark.parametrize(
    ("data", "group", "doubt"),
    [
        (POINTS + "A,2102,2192,2246,2372", "melting", "°F"),
        (POINTS + "A,1423,1473,1503,1573", "melting", "in K"),
        (POINTS + "A,1423.15,1474.15,,", "melting", "in K"),
        (CURVE + "A,1573,40\nA,1623,20\nA,1673,10", "viscosity", "in K"),
        (CURVE + "A,1450,250000", "viscosity", "cP"),
        (OXIDES + "A,0.48,0.22,0.2,0.05\nB,48,22,20,5", "ash", "fractions"),
        (OXIDES + "A,4.8,2.2,2,0.5", "ash", "shares of the fuel"),
        ("sample,Moisture,Ash\nA,0.1,0.12", "fuel", "fractions"),
    ],
)
def test_a_value_that_suggests_another_unit_is_kept_with_its_suspicion(data, group, doubt):
    assert doubt in read(data).groups[group]["suspicion"].iloc[0]


def test_ordinary_readings_raise_no_suspicion():
    assert read(POINTS + "A,1153,1203,1243,1291").groups["melting"]["suspicion"].isna().all()
    curve = read(CURVE + "A,1323,40\nA,1348,20\nA,1371,10")
    assert curve.groups["viscosity"]["suspicion"].isna().all()


def test_a_table_of_fractions_is_read_as_percentages():
    assert values(read(OXIDES + "A,0.48,0.22,0.2,0.05"), "ash") == [("A", 48, 22, 20, 5)]


def test_a_form_gets_the_checks_of_a_file():
    rows = [{"sample": "A", "it_c": "1150", "ft_c": ">1500"}, {"sample": "B", "it_c": "11"}]
    table = read_fields(rows, UTC)
    assert values(table, "melting") == [("A", 1150, 1500, True)]
    assert [(fault.row, fault.header) for fault in table.faults] == [(2, "it_c")]


def rejected(data, *from_store):
    data = data.encode() if isinstance(data, str) else data
    table = attempt(data)
    table = replace(table, faults=[*table.faults, *from_store])
    return rejected_rows("lab.csv", data, TableOptions(), table)


def test_corrected_rejects_import_with_what_they_took_from_other_rows_and_titles():
    data = "Reducing, in °F\nsample;date;IT;FT\nA;14/03/2026;2102;2372\nB;02/03/2026;21O2;2372"
    table = read(rejected(data).replace(b"21O2", b"2102"))
    assert values(table, "melting") == [("B", "reducing", 1150, 1300)]
    assert values(table, "samples") == [("B", day("2026-03-02"))]


def test_rows_that_the_store_refuses_are_written_out_too():
    data = workbook(
        {
            "Fusion": [["sample", "IT"], ["A", 1100], ["B", 1110], ["C", "11O0"]],
            "XRF": [["sample", "SiO2"], ["A", 40], ["B", 50]],
        }
    )
    table = read(rejected(data, Fault("Fusion", 3, "IT", "conflicts")).replace(b"11O0", b"1120"))
    assert values(table, "melting") == [("B", 1110), ("C", 1120)]
    assert table.groups["ash"].empty


def test_a_recipe_that_the_store_refuses_is_written_out_whole():
    data = RECIPE + "M,coal,60\n,peat,40\nN,coal,100"
    table = read(rejected(data, Fault("", 3, "component", "unknown material")))
    assert values(table, "recipes") == [("M", "fuel", "coal", 60), ("M", "fuel", "peat", 40)]


def test_only_the_faulty_sample_of_a_table_in_columns_is_rejected():
    table = read(rejected("Oxide,A,B\nSiO2,40,5O\nCaO,20,10").replace(b"5O", b"50"))
    assert values(table, "ash") == [("B", 50, 10)]
