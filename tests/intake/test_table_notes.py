"""Titles, notes and labels that hold for a part of a file only."""

import pytest

from tests.intake.lab_tables import attempt, read, records, refusal, values


def bases(table):
    return {
        name.split("_")[0]: record["moisture_basis"]
        for record in records(table, "fuel")
        for name in record
        if name.endswith(("_pct", "_kg"))
    }


WET, DRY = "as_received", "dry"


@pytest.mark.parametrize(
    ("headers", "notes", "ash", "hhv", "lhv"),
    [
        ("Ash (%)*,HHV (MJ/kg)*,LHV", "* on dry basis", DRY, DRY, WET),
        ("Ash*,HHV**,LHV", "*Dry basis; **Dry ash-free basis", DRY, "dry_ash_free", WET),
        ("Ashᵃ (%),HHVᵇ (MJ/kg),LHV", "ᵃ Dry basis\nᵇ Dry ash-free", DRY, "dry_ash_free", WET),
        ("Ash a,HHV a (MJ/kg),LHV", "a Dry basis", DRY, DRY, WET),
        ("Ash,HHV,LHV", "Note: all results on dry basis except moisture and LHV", DRY, DRY, WET),
        ("Ash,HHV,LHV", "Dry basis except the LHV which is as received", DRY, DRY, WET),
        ("Ash,HHV,LHV", "Note: ash is reported on a dry basis", DRY, WET, WET),
        ("Ash,HHV,LHV", "Ash: dry basis", DRY, WET, WET),
        ("Ash,HHV,LHV", "Ash and HHV on dry basis", DRY, DRY, WET),
        ("Ash,HHV,LHV", "* All results are on a dry basis", DRY, DRY, DRY),
        ("Ash,HHV,LHV", "Moisture and ash are by ISO methods; dry basis", DRY, DRY, DRY),
    ],
)
@pytest.mark.parametrize("corner", [None, "Sample,wood", "Parameter,Result"])
def test_a_note_gives_its_basis_to_the_columns_that_it_is_about(
    corner, headers, notes, ash, hhv, lhv
):
    pairs = zip(["Moisture", *headers.split(",")], (40, 2, 19.6, 10), strict=True)
    listed = "\n".join([str(corner), *(f"{header},{value}" for header, value in pairs)])
    wide = f"Sample,Moisture,{headers}\nwood,40,2,19.6,10"
    table = read(f"{listed if corner else wide}\n{notes}\n")
    assert bases(table) == {"moisture": WET, "ash": ash, "hhv": hhv, "lhv": lhv}


def test_tables_with_the_same_headers_keep_the_units_of_their_own_titles():
    table = read(
        "Ash fusion in °C\nSample,IT,FT\nA,1200,1300\n\n"
        "Ash fusion in kelvin\nSample,IT,FT\nB,1450,1560\n"
    )
    assert values(table, "melting") == [("A", 1200, 1300), ("B", 1176.85, 1286.85)]
    assert "around the table: K" in " ".join(map(str, table.notices))


def test_a_later_tables_title_says_nothing_of_the_table_above():
    table = read("Sample,Moisture,LHV\nA,12,23.5\n\nDry basis\nSample,Ash,HHV\nA,10,28\n")
    assert bases(table) == {"moisture": WET, "lhv": WET, "ash": DRY, "hhv": DRY}


def test_count_rates_are_not_stored_as_contents():
    assert "kcps" in refusal("Sample,SiO2,Al2O3,CaO\n,kcps,kcps,kcps\nS1,45.1,30.2,18.3\n")


def test_rows_of_errors_and_recoveries_are_no_samples():
    table = read(
        "Sample,Type,SiO2,CaO\nS1,Concentration,62,30\nS1,Error,0.3,0.2\n"
        "S2,Concentration,60,31\nS2,Error,0.3,0.1\nRecovery %,,99.1,100.2\n"
    )
    assert values(table, "ash") == [("S1", 62, 30), ("S2", 60, 31)]


def test_a_basis_that_is_spelt_in_several_ways_gives_one_analysis():
    table = read(
        "Sample,Parameter,Basis,Result\nA,Moisture,adb,14\nA,Ash,ADB.,5\nA,Sulfur,air dried,1\n"
    )
    assert values(table, "fuel") == [("A", "air_dried", 14, 5, 1)]


def test_a_footnote_of_one_table_says_nothing_of_the_next():
    table = read("Sample,Moisture,Ash*\nA,30,2\n* dry basis\n\nSample,Carbon,HHV\nA,35,14\n")
    assert bases(table) == {"moisture": WET, "ash": DRY, "carbon": WET, "hhv": WET}


def test_a_footnote_on_one_sample_is_not_applied_to_the_others():
    assert "single samples" in refusal("Sample,Ash,LHV\nA*,2,18\nB,2,12\n* dry basis\n")


def test_a_note_on_the_temperatures_gives_their_atmosphere():
    table = read("Sample,IT,FT\nA,1100,1200\nTemperatures are in a reducing atmosphere\n")
    assert values(table, "melting") == [("A", "reducing", 1100, 1200)]


@pytest.mark.parametrize(
    ("first", "second", "readings", "expected"),
    [
        ("Ash fusion in °F", "Second lab", "1150,1260", (1150, 1260)),
        ("Ash fusion in °F", "Second lab", "2102,2300", (1150, 1260)),
        ("Ash fusion in kelvin", "Page 2", "1450,1560", (1176.85, 1286.85)),
        ("All temperatures in K", "Second lab", "1450,1560", (1176.85, 1286.85)),
    ],
)
def test_a_new_title_ends_the_unit_of_the_table_above(first, second, readings, expected):
    table = read(f"{first}\nSample,IT,FT\nA,1832,1940\n\n{second}\nSample,IT,FT\nB,{readings}\n")
    assert values(table, "melting")[1] == ("B", *expected)


@pytest.mark.parametrize(
    "text",
    [
        "Ash fusion in kelvin\nSample,IT,FT\nA,1450,1560\n\nLab B\nSample,IT,FT\nB,1250,1400\n",
        "Slags in mol%\nSample,SiO2,CaO\nA,60,40\n\nAshes\nSample,SiO2,CaO\nB,55,45\n",
    ],
)
def test_values_that_suit_the_unit_above_and_the_usual_one_are_refused(text):
    assert "names no unit" in refusal(text)


@pytest.mark.parametrize(
    ("text", "lhv"),
    [
        ("{table}\nProximate analysis on dry basis", WET),
        ("Proximate analysis (dry basis)\n{table}", WET),
        ("Proximate analysis and GCV (dry basis)\n{table}", WET),
        ("Proximate analysis and heating value (dry basis)\n{table}", DRY),
        (",,Proximate analysis (db),\n{table}", WET),
        ("Dry basis\n{stacked}", WET),
        ("All results on dry basis\n{stacked}", DRY),
    ],
)
def test_the_basis_of_other_values_does_not_cover_a_net_heating_value(text, lhv):
    stacked = "Sample,Moisture,Ash\nA,40,2\n\nCalorific value\nSample,LHV\nA,10"
    table = read(text.format(table="Sample,Moisture,Ash,LHV\nA,40,2,10", stacked=stacked) + "\n")
    assert bases(table) == {"moisture": WET, "ash": DRY, "lhv": lhv}
    assert ("net_as_received" in {notice.code for notice in table.notices}) == (lhv == WET)


def test_a_gross_heating_value_beside_a_dry_proximate_analysis_must_state_its_basis():
    text = "Sample,Ash,HHV\nA,2,19\nProximate analysis on dry basis\n"
    assert "stated for another analysis" in refusal(text)
    assert bases(read(text, mapping={"HHV": "hhv_mj_kg dry"})) == {"ash": DRY, "hhv": DRY}


@pytest.mark.parametrize(
    ("text", "ash"),
    [
        ("Sample,Dry matter (%),Ash\nA,22.5,9", WET),
        ("Sample,Dry matter (%),Ash (% dry matter)\nA,22.5,9", DRY),
        ("Sample,DM,Ash\n,g/kg,% DM\nA,225,9", DRY),
        ("Sample,Dry matter,Ash\n,%,% dry matter\nA,22.5,9", DRY),
        ("Dry basis\nSample,Dry matter (%),Ash\nA,22.5,9", DRY),
        ("Sample,Moisture,Dry matter (wt%),Ash\nA,77.5,22.4,9", WET),
        ("Sample,A\nDry matter (%),22.5\nAsh,9", WET),
        ("Sample,Parameter,Result,Unit\nA,Dry matter,22.5,%\nA,Ash,9,% DM", DRY),
        ("Parameter,As received,Dry matter\nMoisture,77.5,\nAsh,,9", DRY),
        ("Parameter,As received (%),Dry matter (%)\nMoisture,77.5,\nAsh,,9", DRY),
    ],
)
def test_dry_matter_gives_the_moisture_and_is_still_a_basis(text, ash):
    table = read(f"{text}\n")
    assert bases(table) == {"moisture": WET, "ash": ash}
    assert records(table, "fuel")[0]["moisture_pct"] == 77.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [("Sample,Moisture,DM\nA,60,22\n", "total 100"), ("Sample,Ash,DM\nA,9,0.22\n", "fraction")],
)
def test_a_dry_matter_that_is_unclear_is_refused(text, cause):
    (fault,) = attempt(text).faults
    assert cause in fault.describe("lab.csv")


@pytest.mark.parametrize(
    ("text", "basis"),
    [
        ("Sample,Ash,HHV,Remarks\nA,2,19,ok\n{note},,,ok", DRY),
        ("Sample,Ash,HHV,Remarks\nA,2,19,ok\n,{note},,ok", DRY),
        ("Fuel code x,Ash,HHV,Remarks\nA,2,19,ok\n{note},,,ok", DRY),
        ("Shelf,Sample,Ash,HHV\n1,A,2,19\n2,{note},,", DRY),
        ("Sample,Parameter,Result,Remarks\nA,Ash,2,ok\nA,HHV,19,ok\n{note},,,ok", DRY),
        ("Sample,Ash,HHV,Remarks\nA,2,19,ok\nB,,,dry basis to come", WET),
    ],
)
def test_unused_columns_neither_hide_a_note_nor_make_one(text, basis):
    table = read(text.format(note="All values on dry basis") + "\n")
    assert values(table, "fuel") == [("A", basis, 2, 19)]


def test_a_row_that_may_be_a_note_or_a_sample_is_refused():
    assert "may be a note" in refusal("Sample,Ash,Remarks\nA,2,ok\nAir-dried wood,,to come\n")


LAYOUTS = [
    "Sample,Ash,HHV\nA,2,19\n{},,\n",
    "Parameter,Result\nAsh,2\nHHV,19\n{},\n",
    "Sample,Parameter,Result\nA,Ash,2\nA,HHV,19\n,{},\n",
    "Sample,A,B\nAsh,2,3\nHHV,19,18\n{},,\n",
]


@pytest.mark.parametrize("name", ["Air-dried wood", "Bulk density (dry basis)", "S2: as received"])
@pytest.mark.parametrize("layout", [*LAYOUTS, "Parameter,Result\nAsh,2\n{},\nHHV,19\n"])
def test_a_name_with_no_values_does_not_set_the_basis_of_the_others(layout, name):
    assert "may be a note" in refusal(layout.format(name))


@pytest.mark.parametrize(
    ("note", "basis"),
    [
        ("All values on dry basis", DRY),
        ("* dry basis", DRY),
        ("On a dry basis", DRY),
        ("wt% dry basis", DRY),
        ("Basis: dry matter", DRY),
        ("Results are given air-dried", "air_dried"),
        ("Pine bark", WET),
    ],
)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_note_alone_in_its_row_sets_the_basis(layout, note, basis):
    assert bases(read(layout.format(note))) == {"ash": basis, "hhv": basis}


@pytest.mark.parametrize("layout", ["Parameter,Result", "Sample,A"])
def test_an_unknown_parameter_with_a_result_keeps_its_basis_to_itself(layout):
    table = read(f"{layout}\nAsh,2\nHHV,19\nBulk density (dry basis),650\n")
    assert bases(table) == {"ash": WET, "hhv": WET}
