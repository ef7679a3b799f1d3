import pytest

from tests.intake.lab_tables import (
    attempt,
    day,
    everything,
    faults,
    read,
    records,
    refusal,
    values,
    workbook,
)

ASHES = [("A", 48.2, 12.5), ("B", 40.0, 20.5)]
PLAIN = "sample,SiO2,CaO\nA,48.2,12.5\nB,40,20.5\n"
SHAPES = {
    "semicolons": "sep=;\r\nsample;SiO2;CaO\r\nA;48,2;12,5\r\nB;40;20,5",
    "old Mac": "sample\tSiO2\tCaO\rA\t48.2\t12.5\rB\t40\t20.5",
    "spaces": "sample  SiO2  CaO\nA  48.2  12.5\nB  40  20.5",
    "Markdown": "| sample | SiO2 | CaO |\n|---|---|---|\n| A | 48.2 | 12.5 |\n| B | 40 | 20.5 |",
    "titles": f"SiO2 and CaO, week 12\nClient,Works\n\n{PLAIN}Analyst,JS,\nPage 1 of 1",
    "units row": "sample,SiO2,CaO\n,wt%,wt%\n\nA,48.2,12.5\n,,\nB,40,20.5",
    "row of dashes": "sample,SiO2,CaO\n,-,-\nA,48.2,12.5\nB,40,20.5",
    "method rows": "Test,SiO2,CaO\nMethod,XRF,XRF\nUnit,%,%\nLOD,0.1,0.1\nA,48.2,12.5\nB,40,20.5",
    "repeated header": "sample,SiO2,CaO\nA,48.2,12.5\nsample,SiO2,CaO\nB,40,20.5",
    "footers": f"{PLAIN}Ave.,44.1,16.5\nSD,5.8,5.7\n%RSD,13,34\nn,2,2\nTotal,88.2,33",
    "unnamed mean": f"{PLAIN},44.1,16.5",
    "named mean": f"{PLAIN}March average,44.1,16.5",
    "means and spreads": "sample,SiO2,,CaO,\n,mean,sd,mean,sd\nA,48.2,1,12.5,1\nB,40,1,20.5,1",
    "units beside": "sample,SiO2,Unit,CaO,Unit\nA,48.2,%,125,g/kg\nB,40,%,20.5,%",
    "in columns": "Oxide,A,B,Mean\nSiO2,48.2,40,44.1\nCaO,12.5,20.5,16.5\nTotal,60.7,60.5,",
    "certificate": "Test,Method,LOD,A,B,Unit\nSiO2,XRF,0.1,48.2,40,%\nCaO,XRF,1,125,205,g/kg",
    "headers on the right": "A,B,Oxide\n48.2,40,SiO2\n12.5,20.5,CaO",
    "LIMS": "Sample,Analyte,Result,Unit\nA,SiO2,48.2,%\n,CaO,12.5,%\nB,CaO,205,g/kg\nB ,SiO2,40,%",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_records_of_a_clean_file(shape):
    assert values(read(SHAPES[shape]), "ash") == ASHES


def test_sawdust_and_an_average_coal_are_samples():
    table = read(f"{PLAIN}SD,20,45\nAverage coal,50,5")
    assert table.groups["ash"]["sample"].tolist() == ["A", "B", "SD", "Average coal"]


def test_the_mean_of_replicates_is_no_third_replicate():
    table = read("sample,run,IT\nA,1,1100\n,2,1110\nA,Mean,1105\n,Mean,1105")
    assert values(table, "melting") == [("A", 1100), ("A", 1110)]


def test_sheets_join_on_the_sample_and_merged_cells_hold_for_each_row():
    curves = [["sample", "T (°C)", "viscosity_pa_s"], ["A", 1300, 41], [None, 1350, 20]]
    ash = [["sample", "material", "SiO2"], ["A", "slag", 48]]
    table = read(workbook({"Curves": curves, "XRF": ash, "Notes": [["Hello"]]}, merged=["A2:A3"]))
    assert values(table, "viscosity") == [("A", 1300, 41), ("A", 1350, 20)]
    assert values(table, "samples") == [("A", "slag")]
    assert 'sheet "Notes": not used' in str(table.notices[0])


CURVES = [("A", 1300, 41), ("A", 1350, 20), ("B", 1300, 30)]
POINT = ["T (°C)", "viscosity_pa_s"]


@pytest.mark.parametrize(
    "data",
    [
        "Viscosity (Pa s)\nT (°C),A,B\n1300,41,30\n1350,20,",
        "T (K),A (P),B (P)\n1573.15,410,300\n1623.15,200,",
        "Viscosity in poise\nSample,1300 °C,1350 °C\nA,410,200\nB,300,",
        "A,,B,\nT,viscosity_pa_s,T,viscosity_pa_s\n1300,41,1300,30\n1350,20,,",
        "sample,Visc. at 1300 °C (Pa s),Visc. at 1350 °C (Pa s)\nA,41,20\nB,30,",
        "sample,Temp,Temp unit,Viscosity,Viscosity unit\n"
        "A,1300,C,410,P\nA,1350,C,20,Pa s\nB,1573.15,K,300,P",
        workbook({"A": [POINT, [1300, 41], [1350, 20]], "B": [POINT, [1300, 30]]}),
    ],
    ids=["columns", "columns with units", "rows", "pairs", "headers", "unit columns", "sheets"],
)
def test_viscosity_curves_side_by_side(data):
    assert sorted(values(read(data), "viscosity")) == CURVES


@pytest.mark.parametrize(
    "data",
    [
        "blend,component,share\nM,coal,0.9\n,sludge,0.1\n,Total,1\nN,coal,1",
        "Blend,Material,wt%\nM,coal,90\nM,sludge,10\nN,coal,100",
        "Blend,coal,sludge,Total\nM,90,10,100\nN,100,0,100",
        "Component,M,N\ncoal,90%,100%\nsludge,10%,\nTotal,100%,100%",
    ],
)
def test_recipes_in_each_shape(data):
    assert sorted(values(read(data), "recipes")) == [
        ("M", "fuel", "coal", 90),
        ("M", "fuel", "sludge", 10),
        ("N", "fuel", "coal", 100),
    ]


@pytest.mark.parametrize(
    "data",
    [
        "sample,Reducing,,Oxidizing,\n,IT,FT,IT,FT\nA,1100,1200,1180,1290",
        "sample,IT,FT,IT,FT\n,Reducing,,Oxidizing,\nA,1100,1200,1180,1290",
        "sample,IT red,FT red,IT ox,FT ox\nA,1100,1200,1180,1290",
        "sample,Atm,IT,FT\nA,CO/CO2,1100,1200\n,air,1180,1290",
        "Sample: A\nAsh fusion,Reducing,Oxidizing\nIT,1100,1180\nFT,1200,1290",
        ",A\nReducing,\nIT,1100\nFT,1200\nOxidizing,\nIT,1180\nFT,1290",
    ],
)
def test_two_atmospheres_of_one_sample(data):
    assert values(read(data), "melting") == [
        ("A", "reducing", 1100, 1200),
        ("A", "oxidizing", 1180, 1290),
    ]


@pytest.mark.parametrize(
    "data",
    [
        "sample,Moisture,Ash,\n,ar,ar,db\nA,10,9,10",
        "sample,basis,Moisture,Ash\nA,as received,10,9\n,dry,,10",
        "Sample: A\nParameter,As received,Dry basis\nMoisture,10,\nAsh,9,10",
        "Lab ID,Date,Test,Result,Basis\nA,2026-03-14,Moisture,10,ar\n"
        "A,2026-03-15,Ash,9,ar\nA,2026-03-16,Ash,10,db",
    ],
)
def test_two_moisture_bases_of_one_sample(data):
    assert values(read(data), "fuel") == [("A", "as_received", 10, 9), ("A", "dry", 10)]


def test_a_proximate_analysis_that_totals_100_without_its_moisture_is_dry():
    table = read("sample,Moisture,Ash,VM,FC\nA,2,10,30,60")
    assert values(table, "fuel") == [("A", "as_received", 2), ("A", "dry", 10, 30, 60)]


def test_a_sign_in_a_column_of_its_own_stays_with_its_value():
    long = "sample,Analyte,Qualifier,Result\nA,SiO2,,48\nA,Na2O,<,0.1\nA,FT,>,1500"
    wide = "sample,SiO2,,Na2O,,FT\nA,48,<,0.1,>,1500"
    clean = "sample,SiO2,Na2O,FT\nA,48,<0.1,>1500"
    assert everything(read(long)) == everything(read(wide)) == everything(read(clean))


def test_a_result_that_comes_again_in_a_lims_report_is_a_replicate():
    table = read("sample,Test,Result\nA,IT,1100\nA,FT,1200\nA,IT,1110\nA,FT,1210")
    assert values(table, "melting") == [("A", 1100, 1200), ("A", 1110, 1210)]


def test_a_fault_in_a_lims_report_names_the_row_of_its_result():
    (fault,) = faults("Sample: A\nCompound,Conc (%)\nSiO2,48\nCaO,-2")
    assert 'row 4, "CaO"' in fault


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("sample,Analyte,Result\nA,SiO2,48,2\nA,CaO,12", "decimal comma"),
        ('sample,SiO2\n"A,48\nB,40', "never closed"),
        ("sample,SiO2\n", "no values"),
        (" \n", "empty"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "damaged"),
        (b"PK\x03\x04" + bytes(100), "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    assert cause in refusal(data)


def test_one_sample_may_be_dated_apart_for_two_tests_but_not_for_one():
    two_tests = (
        "sample,date,SiO2,IT\nA,2026-03-14 08:00,48,\nA,2026-03-14 08:10,49,\nA,2026-03-16,,1100"
    )
    assert values(read(two_tests), "samples") == [("A", day("2026-03-14 08:00"))]
    (fault,) = faults("sample,date,IT\nA,2026-03-14,1100\nA,2026-03-15,1110")
    assert "another date in row 2" in fault


def test_a_daily_sheet_names_its_samples_by_material_and_date():
    table = read("date,IT\n2026-03-14,1100\n2026-03-15,1110", material="coal")
    assert values(table, "melting") == [("coal 2026-03-14", 1100), ("coal 2026-03-15", 1110)]


def test_a_table_to_predict_carries_its_atmospheres_without_melting_points():
    data = "atmosphere,SiO2\noxidizing,40\n,50"
    table = read(data, for_prediction=True)
    assert records(table, "melting") == [{"sample": "row 2", "atmosphere": "oxidizing"}]
    assert attempt(data, sample="A").groups["melting"].empty
    recipe = read("blend,component,share_pct,atmosphere\nM,coal,100,air", for_prediction=True)
    assert values(recipe, "melting") == [("M", "oxidizing")]
