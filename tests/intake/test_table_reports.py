"""XRF reports and fuel certificates, in the shapes that instruments and outside labs give them."""

import datetime as dt

import pytest

from app.intake.tables.read import UnclearHeadersError
from tests.intake.lab_tables import (
    attempt,
    day,
    everything,
    faults,
    read,
    records,
    refusal,
    repacked,
    values,
    workbook,
)

ASH = {"sample": "FA-7", "SiO2": 51.2, "Al2O3": 26.4, "Fe2O3": 8.1, "CaO": 7.3}
REPORTS = {
    "compound beside analyte": "Quantification of sample FA-7\nSum:,93 %\n\n"
    "Analyte,Calibration,Compound,Concentration,Unit\n,status,formula,,\n"
    "Si,Calibrated,SiO2,51.2,%\nAl,Calibrated,Al2O3,26.4,%\nFe,Calibrated,Fe2O3,8.1,%\n"
    "Ca,Calibrated,CaO,73000,ppm",
    "elements beside oxides": "Sample Ident: FA-7\nCompound,m/m%,StdErr,El,m/m%,StdErr\n"
    "SiO2,51.2,0.2,Si,23.9,0.1\nAl2O3,26.4,0.2,Al,14,0.1\nFe2O3,8.1,0.1,Fe,5.7,0.1\n"
    "CaO,7.3,0.1,Ca,5.2,0.1",
    "microscope": "Sample:,FA-7\nElement,Weight%,Atomic%,Compd%,Formula\nAl K,14,11,26.4,Al2O3\n"
    "Si K,23.9,18,51.2,SiO2\nCa K,5.2,3,7.3,CaO\nFe K,5.7,2,8.1,Fe2O3\nO,45,66,,",
    "wrapped": "Sample ident,FA-7\nCompound,Al2O3,SiO2\nConc,26.4,51.2\nUnit,%,%\n\n"
    "Compound,CaO,Fe2O3\nConc,7.3,8.1\nUnit,%,%",
    "two lists": "Sample: FA-7\nOxide,wt%,Oxide,wt%\nSiO2,51.2,Fe2O3,8.1\nAl2O3,26.4,CaO,7.3",
    "headers in two rows": "Sample,Ash content (%),Ash composition (wt%),,,\n"
    ",,SiO2,Al2O3,Fe2O3,CaO\nFA-7,12,51.2,26.4,8.1,7.3",
    "beside a certified value": "Sample: FA-7\nOxide,Measured,Certified\nSiO2,51.2,51\n"
    "Al2O3,26.4,26\nFe2O3,8.1,8\nCaO,7.3,7",
    # By hand, from the factors 2.139, 1.889, 1.430 and 1.399.
    "elements": "Sample,O,Si,Si Error,Al,Fe,Ca\nFA-7,45,23.93,0.1,13.97,5.665,5.217",
    "elements in ppm": "Sample,Units,Si,Al,Fe,Ca\nFA-7,ppm,239300,139700,56650,52170",
    "mol% beside wt%": "Sample: FA-7\nOxide,mol%,wt%\nSiO2,66,51.2\nAl2O3,20,26.4\nFe2O3,4,8.1\n"
    "CaO,10,7.3",
}


@pytest.mark.parametrize("report", REPORTS)
def test_each_xrf_report_gives_its_one_analysis(report):
    assert records(read(REPORTS[report]), "ash") == [pytest.approx(ASH, abs=0.01)]


@pytest.mark.parametrize(
    "table",
    ["Composition (mol%)\nsample,SiO2,CaO\nA,50,50", "sample,SiO2,CaO\n,mol%,mol%\nA,50,50"],
)
def test_wollastonite_in_mol_percent_is_converted(table):
    assert values(read(table), "ash") == [pytest.approx(("A", 51.72, 48.28), abs=0.01)]
    assert "only a whole analysis" in faults(table.replace("50,50", "50,20"))[0]


@pytest.mark.parametrize("cell", ["<LOD=0.35", "< LOD : 0.35", "ND (<0.35)", "<0.35 (LOD)"])
def test_a_detection_limit_is_kept(cell):
    assert values(read(f"sample,SiO2,MgO\nA,50,{cell}"), "ash") == [("A", 50, 0.35, '{"MgO": "<"}')]


def test_a_small_negative_reading_is_not_detected():
    assert values(read("sample,SiO2,MgO\nA,50,-0.03"), "ash") == [("A", 50, 0, '{"MgO": "n.d."}')]


REPLICATES = (
    "Sample,SiO2,Al2O3,Fe2O3,CaO\nA1,51.2,26.4,8.1,7.3\n"
    "A2,50.8,26.9,8.4,7.1\nA3,51.9,26.1,7.7,7.6\n"
)


@pytest.mark.parametrize(
    "statistics",
    [
        "Number,3,3,3,3\nAverage,51.3,26.47,8.07,7.33",
        "Nombre,3,3,3,3",
        "Moyenne,51.3,26.47,8.07,7.33\nÉcart-type,0.56,0.40,0.35,0.25",
        "\nStatistics\nCompound,Mean,Std dev,n\nSiO2,51.3,0.56,3\nAl2O3,26.47,0.4,3",
    ],
)
def test_statistics_are_no_samples_in_any_language(statistics):
    assert read(REPLICATES + statistics).groups["samples"]["sample"].tolist() == ["A1", "A2", "A3"]


def test_a_blend_that_is_the_mean_of_its_parts_is_a_sample():
    assert len(read(REPLICATES + "Mix,51.3,26.47,8.07,7.33").groups["samples"]) == 4


def test_a_result_that_is_no_believable_set_of_samples_is_not_stored():
    assert "cannot be right" in refusal("Name,SiO2,Al2O3,CaO\nSi,51,,\nAl,,26,\nCa,,,7")
    assert "same value" in faults(REPLICATES + "LQ 1,0.1,0.1,0.1,0.1")[0]


def test_rows_of_one_name_that_are_no_replicates_are_told_apart_or_doubted():
    fractions = "Sample,Fraction,SiO2,CaO\nU,coarse,68,4\nU,fine,31,33"
    assert values(read(fractions), "ash") == [("U coarse", 68, 4), ("U fine", 31, 33)]
    alike = "Sample,SiO2,CaO\nU,68,4\nU,31,33"
    assert read(alike).groups["ash"]["suspicion"].str.contains("different samples").all()
    assert "too widely" in faults(alike, for_prediction=True)[0]


def test_fluorspar_is_lime_and_fluorine_as_xrf_would_report_it():
    (ash,) = records(read("sample,CaF2,CaO,SiO2\nspar,90,2,6"), "ash")
    assert (ash["CaO"], ash["F"]) == pytest.approx((2 + 64.64, 43.80), abs=0.01)


def test_chlorine_belongs_to_the_analysis_that_it_stands_in():
    table = read("sample,C,H,S,Cl,SiO2,CaO,Cl,F,Tcv (°C)\nA,50,6,0.1,0.3,40,20,2,0.4,1310")
    (fuel,), (ash,) = records(table, "fuel"), records(table, "ash")
    assert (fuel["chlorine_pct"], ash["Cl"], ash["F"]) == (0.3, 2, 0.4)
    assert values(table, "critical") == [("A", 1310)]
    assert records(read("sample,Cl,LOI\nA,2,5"), "ash") == [{"sample": "A", "Cl": 2, "LOI": 5}]


def test_an_f_after_the_melting_points_is_not_taken_for_fluorine():
    assert records(read("sample,SiO2,HT,F\nA,40,1250,1300"), "ash") == [{"sample": "A", "SiO2": 40}]


TWO_MOISTURES = "sample,Total Moisture (TM),Inherent Moisture,Ash,VM,FC\n"
FUELS = {
    TWO_MOISTURES + "A,10.5,8,12,35,45": [("as_received", 10.5), ("air_dried", 8, 12, 35, 45)],
    TWO_MOISTURES + "A,10,8,12,35,43": [("as_received", 10, 12, 35, 43), ("air_dried", 8)],
    "sample,Total moisture,Moisture,Ash\nA,27,12,6": [("as_received", 27), ("air_dried", 12, 6)],
    "sample,Pbasis,Ash,VM,Ubasis,C,H\nA,db,8,72,daf,54,6": [
        ("dry", 8, 72),
        ("dry_ash_free", 54, 6),
    ],
    "sample,Ash,VM,Basis,C,H,Basis\nA,8,72,ad,54,6,dry": [("air_dried", 8, 72), ("dry", 54, 6)],
    "sample,Standard_Ash,Total Sulphur (TS),Btu\nA,11,1,10000": [("as_received", 11, 1, 23.26)],
    "sample,Ash,C,H,N,O\nA,5,50,6,1,43": [("as_received", 5), ("dry_ash_free", 50, 6, 1, 43)],
    "样品编号：A\n项目,符号,结果\n灰分,Ad,15\n挥发分,Vdaf,36": [("dry", 15), ("dry_ash_free", 36)],
    "Sample: A\nProperty,Value,\n,ar,dry\nAsh,9,10\nVM,27,30": [
        ("as_received", 9, 27),
        ("dry", 10, 30),
    ],
    "Sample ID;;;A;\nParameter;Method;LOQ;ar;db\nAsh;ISO 1171;0,1;9;10\nVM;ISO 562;0,1;27;30": [
        ("as_received", 9, 27),
        ("dry", 10, 30),
    ],
}


@pytest.mark.parametrize("table", FUELS, ids=range(len(FUELS)))
def test_each_fuel_value_gets_its_own_basis(table):
    assert values(read(table), "fuel") == [("A", *analysis) for analysis in FUELS[table]]


def test_a_table_with_no_names_takes_the_files():
    assert values(read("Ash,VM\n6,35"), "samples") == [("lab",)]
    assert values(read("Ash,VM\n6,35\n7,36"), "samples") == [("lab row 2",), ("lab row 3",)]
    assert "no name" in faults("sample,Ash,VM\n,6,35")[0]


@pytest.mark.parametrize(
    ("value", "unit"), [(4100, "kcal/kg"), (12000, "Btu/lb"), (21000, "kJ/kg")]
)
def test_a_heating_value_with_no_unit_gets_one_question(value, unit):
    table = f"sample,GCV\nA,{value}\nB,{value + 100}"
    with pytest.raises(UnclearHeadersError) as caught:
        attempt(table)
    assert len(caught.value.notices) == 1
    assert "--" not in caught.value.notices[0].worded("page")
    assert caught.value.suggestions == {"GCV": f"hhv_mj_kg ({unit})"}
    assert 15 < read(table, mapping=caught.value.suggestions).groups["fuel"]["hhv_mj_kg"][0] < 30


@pytest.mark.parametrize(
    "headers", ["Shrinkage temperature (ST),Softening temperature (DT),HT", "ST,DT,HT"]
)
def test_the_start_of_shrinkage_is_no_softening(headers):
    table = read(f"sample,{headers}\nA,800,1100,1250")
    assert records(table, "melting") == [{"sample": "A", "it_c": 1100, "ht_c": 1250}]


@pytest.mark.parametrize(
    "sheet",
    [
        "sample,SiO2,CaO\nA,48,12\nB,40,20\nsample,IT,FT\nB,1100,1200\nA,1150,1250",
        "XRF,,,,Fusion,,\nsample,SiO2,CaO,,sample,IT,FT\nA,48,12,,B,1100,1200\nB,40,20,,A,1150,1250",
        "Oxide,A,B\nSiO2,48,40\nCaO,12,20\n\nPoint,B,A\nIT,1100,1150\nFT,1200,1250",
        "Oxide,A,B\nSiO2,48,40\nCaO,12,20\n\nsample,IT,FT\nB,1100,1200\nA,1150,1250",
        "sample,SiO2,CaO\nA,48,12\nB,40,20\n\nsample,HGI,Density\nA,50,2\n\n"
        "sample,IT,FT\nB,1100,1200\nA,1150,1250",
    ],
    ids=["stacked", "side by side", "lists", "list and table", "one unknown"],
)
def test_several_tables_in_one_sheet_read_as_one_clean_table(sheet):
    clean = "sample,SiO2,CaO,IT,FT\nA,48,12,1150,1250\nB,40,20,1100,1200"
    table = read(sheet)
    assert everything(table) == everything(read(clean))
    assert ("HGI" in sheet) == any(notice.code == "unused_sheet" for notice in table.notices)


def test_each_table_has_the_conditions_of_its_own_title_and_faults_keep_their_rows():
    sheet = (
        "Reducing\nsample,IT,FT\nA,1100,1200\n\nOxidizing\nsample,IT,FT\nA,1200,1300\nB,12O0,1300"
    )
    table = attempt(sheet)
    assert values(table, "melting") == [
        ("A", "reducing", 1100, 1200),
        ("A", "oxidizing", 1200, 1300),
    ]
    assert [(fault.row, fault.header) for fault in table.faults] == [(8, "IT")]


def test_a_bare_serial_date_counts_from_the_workbooks_own_first_day():
    serial = (dt.date(2026, 3, 14) - dt.date(1904, 1, 1)).days
    book = workbook([["sample", "date", "IT"], ["A", serial, 1100]])
    mac = repacked(book, (b"<workbookPr ", b'<workbookPr date1904="1" '))
    assert values(read(mac), "samples") == [("A", day("2026-03-14"))]
