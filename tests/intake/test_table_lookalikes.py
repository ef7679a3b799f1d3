"""Tables whose letters, flags or headings could pass for something else."""

import pytest

from tests.intake.lab_tables import everything, faults, read, refusal, values


def same(written, clean):
    assert everything(read(written)) == everything(read(clean))


def test_cement_notation_is_read_as_oxides_and_a_fuels_letters_are_not():
    same("Sample,C,S,A,F,M\nP,64,21,5,3,2", "sample,CaO,SiO2,Al2O3,Fe2O3,MgO\nP,64,21,5,3,2")
    same("Sample,C,S,A,M\nP,64,2,15,9", "sample,Carbon,Sulfur,Ash,Moisture\nP,64,2,15,9")
    assert "cement notation" in refusal("Sample,C,S,A,F\nP,38,4,40,15")
    assert "cement notation" in refusal("Sample,C,S,M\nP,40,30,4")


@pytest.mark.parametrize(
    "written",
    [
        "Sample,SiO2,Na2O,K2O\nA,48 J,0.05 U,1",
        "Sample,SiO2,Na2O,K2O\nA,48,0.05 ND,1",
        "Sample,SiO2,Q,Na2O,Q,K2O,Q\nA,48,J,0.05,U,1,",
        "Sample,SiO2,Flag,Na2O,Flag,K2O,Flag\nA,48,,0.05,<,1,",
        "Sample,SiO2,,Na2O,K2O\nA,48,<,0.05,1",
        "Sample,Hg,Hg flag,SiO2,Na2O,K2O,Na2O qualifier\nA,0.1,<,48,0.05,1,U",
        "Sample,Analyte,Result,Qualifier\nA,SiO2,48,J\nA,Na2O,0.05,U\nA,K2O,1,",
        "Sample,Analyte,Result,detect_flag\nA,SiO2,48,Y\nA,Na2O,0.05,N\nA,K2O,1,Y",
        "Analyte,A,Q\nSiO2,48,\nNa2O,0.05,ND\nK2O,1,J",
    ],
)
def test_a_qualifier_makes_its_own_value_a_detection_limit(written):
    same(written, "sample,SiO2,Na2O,K2O\nA,48,<0.05,1")


def test_qualifiers_name_no_samples():
    assert values(read("SiO2,Q,CaO,Q\n48,J,12,"), "samples") == [("lab",)]


def test_a_qualifier_of_no_one_value_or_of_a_rejected_one_is_refused():
    assert "unclear of which column" in refusal("Sample,SiO2,Na2O,Qualifier\nA,48,0.05,U")
    assert "0.05 R" in faults("Sample,SiO2,Na2O,Na2O Q\nA,48,0.05,R")[0]
    same("Sample,Seam,SiO2,Hg,CaO\nA,U,48,ND,5", "sample,SiO2,CaO\nA,48,5")


@pytest.mark.parametrize("head", ["", "Parameter,Result\n"])
@pytest.mark.parametrize("label", ["Sample ", "Sample ID: ", ""])
def test_headings_in_a_list_name_samples_that_are_never_merged(head, label):
    written = f"{head}{label}A1\nSiO2,48\nCaO,12\n{label}A2\nIT,1100\nFT,1200"
    same(written, "sample,SiO2,CaO,IT,FT\nA1,48,12,,\nA2,,,1100,1200")


@pytest.mark.parametrize("second", ["Sample\u00a0A2,,", "Sample A2,,late", "A2,,"])
def test_a_heading_counts_however_it_is_typed(second):
    written = f"Parameter,Result,Note\nSample A1,,\nSiO2,48,\nCaO,9,\n{second}\nSiO2,47,\nCaO,8,"
    same(written, "sample,SiO2,CaO\nA1,48,9\nA2,47,8")


def test_any_headings_over_the_same_results_are_names_but_those_of_analyses():
    rows = "Parameter,Result\n{}\nMoisture,5\nAsh,10\n{}\nMoisture,5\nAsh,10\nCarbon,70"
    clean = "sample,Moisture,Ash,Carbon\nNorth,5,10,\nSouth,5,10,70"
    same(rows.format("North", "South"), clean)
    one = read("Sample ID: C1\n" + rows.format("Proximate analysis", "Ultimate analysis"))
    assert values(one, "samples") == [("C1",)]


def test_an_atmosphere_above_a_heading_holds_until_the_next():
    test = "Sample A{0}\nIT,11{0}0\nFT,1300\n".format
    found = read(f"Parameter,Result\nReducing\n{test(1)}{test(2)}Oxidizing\n{test(3)}")
    assert [row[1] for row in values(found, "melting")] == ["reducing", "reducing", "oxidizing"]


def test_vanadium_makes_no_fuel_of_an_xrf_report():
    same(
        "Sample,SiO2,CaO,V,Cr,Ni,Cl,S\nA,48,12,0.03,1,1,0.2,0.4", "sample,SiO2,CaO,Cl\nA,48,12,0.2"
    )
    same("Sample,Ash,S,V,Zn\nA,10,1,35,20", "sample,Ash,Sulfur\nA,10,1")


def test_a_second_list_beside_the_first_keeps_its_own_labels():
    beside = ',Proximate (ar),,"Ultimate (wt %, daf)"\nMoisture,2,C,78\nAsh,8,H,6\nVM,45,N,1'
    same(beside, "sample,Moisture,Ash,VM,C daf,H daf,N daf\nlab,2,8,45,78,6,1")
    same(",A,,A\nMoisture,8,HGI,50\nAsh,10,FSI,5", "sample,Moisture,Ash\nA,8,10")


def test_headers_with_no_corner_do_not_slip_a_column():
    same(
        "      ar  dry\nAsh    9   10\nVM    27   30", "sample,Ash,VM,Ash db,VM db\nlab,9,27,10,30"
    )
    assert "wrong headers" in refusal("S1,S2\nSiO2,48,47\nCaO,12,11")


def test_a_column_that_tells_one_names_rows_apart_does_so_for_all():
    found = read("Sample,Cut,SiO2,CaO\nA,fine,58,1\nA,coarse,93,1\nB,fine,84,1\nB,coarse,92,1")
    assert values(found, "samples") == [("A fine",), ("A coarse",), ("B fine",), ("B coarse",)]


def test_a_unit_joined_to_a_lists_header_is_read():
    same("Oxide,Concentration_mg_kg\nSiO2,480000\nMnO,50", "sample,SiO2,MnO\nlab,48,0.005")


@pytest.mark.parametrize(
    "written",
    [
        "Sample,Parameter,Result,Remarks\nA,Ash,10,dry basis\nB,Ash,11,late\nB,IT,1100,Reducing",
        "Sample,Ash,IT,Comment\nA,10,,dry basis\nB,11,1100,reducing atmosphere",
        "Parameter,A,B,Note\nAsh,10,,dry basis\nAsh (ar),,11,late\nIT,,1100,reducing",
    ],
)
def test_a_condition_among_remarks_holds_for_its_own_row(written):
    same(written, "sample,Ash db,Ash,IT red\nA,10,,\nB,,11,1100")


@pytest.mark.parametrize("head", ["", "Parameter,Result\n"])
@pytest.mark.parametrize("gap", ["", "\n", "\nParameter,Result\n"])
def test_unknown_headings_over_different_results_are_never_one_sample_unasked(head, gap):
    rows = f"{head}{{}}\nSiO2,48\nCaO,12\n{gap}{{}}\nIT,1100\nFT,1200".format
    assert 'like "Sample: Fly ash"' in refusal(rows("Fly ash", "Bottom ash"))
    two = "sample,SiO2,CaO,IT,FT\nFly ash,48,12,,\nBottom ash,,,1100,1200"
    same(rows("Sample: Fly ash", "Sample: Bottom ash"), two)
    one = "sample,SiO2,CaO,IT,FT\nlab,48,12,1100,1200"
    same(rows("Chemical composition (XRF)", "Fusibility ISO 540"), one)
    same(rows("Main biomass properties", "Halides"), one)
    same("Sample: lab\n" + rows("Bench", "Furnace"), one)
    assert everything(read(rows("Bench", "Furnace"), sample="lab")) == everything(read(one))


@pytest.mark.parametrize("head", ["", "Parameter,Result\n"])
def test_one_unknown_heading_that_is_set_apart_does_not_join_the_sample_above(head):
    rows = f"{head}SiO2,48\nCaO,12\n\n{{}}\n{head}IT,1100\nFT,1200".format
    assert '"Bottom ash" may name another sample' in refusal(rows("Bottom ash"))
    one = "sample,SiO2,CaO,IT,FT\nlab,48,12,1100,1200"
    same(rows("Fusibility ISO 540"), one)
    same("Sample: lab\n" + rows("Furnace"), one)


def test_a_metal_is_no_ash_and_an_ash_with_traces_is_no_metal():
    assert "a metal" in refusal("Alloy,Cr,Fe,Si,C,Ti,Mn\nA,50.4,36,3.6,6.7,0.6,0.2")
    assert "a metal" in refusal("Steel,Fe,Cr (%),Ni (%),Mn,Si,P\nA,69,18,10,1.5,0.5,0.03")
    ash = "Sample,Si,Al,Fe,Ca{}\nA,24,12,7,9{}".format
    same(ash(",Cr,Ni", ",30,15"), ash("", ""))


def test_the_heating_value_of_a_gas_is_no_fuels():
    assert "of a gas" in refusal("Run,H2,CH4,CO,CO2,LHV\nA,12,3,18,11,4.9")
    assert "of a gas" in refusal("Run,Ash,Moisture,H2 (%),CO (%),LHV\nA,2,9,12,18,4.9")
    same(
        "Run,Ash,LHV,Air,H2,CO\nA,2,17,0.3,12,18".replace("Run", "Sample"), "Sample,Ash,LHV\nA,2,17"
    )


@pytest.mark.parametrize(
    "written",
    [
        "Details,,Values,,,\nSample,Date,SiO2,Q,Na2O,Q\nA,,48,,0.05,U",
        "Details,,Values,,\nSample,Analyte,Result,Qualifier,Units\nA,SiO2,48,,%\nA,Na2O,500,U,mg/kg",
    ],
)
def test_values_over_the_headers_is_the_name_of_a_group(written):
    same(written, "sample,SiO2,Na2O\nA,48,<0.05")
