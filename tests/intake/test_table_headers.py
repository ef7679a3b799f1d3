import pytest

from app.intake.tables.read import UnclearHeadersError
from tests.intake.lab_tables import attempt, read, records, refusal, values

SPELLINGS = {
    "SiO2": "sio2|SiO₂|SiO_2 (%)|%SiO2|SiO2 (% m/m)|Silicon as SiO2|Silica|w(SiO2)/%|二氧化硅",
    "CaO": "Lime (CaO)|Calcium oxide|СаО",
    "FeO": "Iron oxide (FeO)|Iron(II) oxide",
    "Fe2O3": "Iron as Fe2O3|Fe2O3(T)|TFe2O3|Fe (total) as Fe2O3",
    "P2O5": "Phosphorus as P2O5",
    "LOI": "L.O.I.|LOI1000|LOI (950 °C)|Loss on ignition",
}
POINTS = {
    "it_c": "IT|IDT|DT/℃|Initial Def.|Deformation temperature|IT (ASTM D1857)|变形温度|AFT ID",
    "st_c": "Softening (H=W)|Sphere temp.|软化温度(ST)|灰熔点ST|H=W",
    "ht_c": "Hemispherical (H=1/2W)|Hemisphere|半球温度 HT（℃）|Halbkugeltemperatur",
    "ft_c": "Fluid|Flow|FT (ISO 540)|Ash Fusion Temperature - Flow|流动温度",
}


def pairs(spellings):
    return [(name, header) for name, headers in spellings.items() for header in headers.split("|")]


@pytest.mark.parametrize(("name", "header"), pairs(SPELLINGS))
def test_oxide_spellings(name, header):
    table = read(f"sample;MgO;{header}\nA;2;7.5")
    assert records(table, "ash") == [{"sample": "A", "MgO": 2, name: 7.5}]


@pytest.mark.parametrize(("name", "header"), pairs(POINTS))
def test_melting_point_spellings(name, header):
    headers = "sample;it_c;st_c;ht_c;ft_c".replace(name, header)
    assert values(read(f"{headers}\nA;1100;1150;1200;1250"), "melting") == [
        ("A", 1100, 1150, 1200, 1250)
    ]


@pytest.mark.parametrize(
    ("header", "cell", "name", "expected"),
    [
        ("FeOT", 7.2, "Fe2O3", 8.002),
        ("TFe", 6.994, "Fe2O3", 10),
        ("Manganese oxide (Mn3O4)", 1, "MnO", 0.930),
        ("MnO (ppm)", 500, "MnO", 0.05),
    ],
)
def test_other_forms_of_an_oxide_are_converted(header, cell, name, expected):
    (ash,) = records(read(f"sample,SiO2,{header}\nA,40,{cell}"), "ash")
    assert ash[name] == pytest.approx(expected, abs=0.001)


def test_total_iron_beside_ferrous_iron_counts_none_twice():
    (ash,) = records(read("sample,Fe2O3T,FeO\nA,10,4.5"), "ash")
    assert (ash["Fe2O3"], ash["FeO"]) == (pytest.approx(5.0, abs=0.002), 4.5)


@pytest.mark.parametrize(
    "table",
    [
        "sample,IT (°F),FT (°F)\nA,2102,2372",
        "sample,IT (ºF),FT (ºF)\nA,2102,2372",
        "sample,IT (°F),FT\nA,2102,2372",
        "sample,IT,FT\n,°F,\nA,2102,2372",
        "sample,IT,FT\nA,2102 °F,2372F",
        "sample,IT,FT\nA,2102,2372\nAll temperatures in °F",
        "sample,Ash fusion (°F),\n,IT,FT\nA,2102,2372",
        "sample,IT,FT,Unit\nA,2102,2372,°F",
        "sample,IT [K],FT [K]\nA,1423.15,1573.15",
    ],
)
def test_a_temperature_unit_counts_wherever_it_stands(table):
    assert values(read(table), "melting") == [("A", 1150, 1300)]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("η/Pa·s", 100),
        ("Viscosity [P]", 1000),
        ("visc (dPa s)", 1000),
        ("Viscosity mPa·s", 100000),
        ("黏度/Pa·s", 100),
        ("log η (Pa s)", 2),
        ("lg(η/dPas)", 3),
        ("ln viscosity (Pa s)", 4.60517),
    ],
)
def test_viscosity_units(header, cell):
    table = read(f"sample;Sample temperature (°C);{header}\nA;1300;{cell}")
    assert values(table, "viscosity") == [("A", 1300, pytest.approx(100))]


@pytest.mark.parametrize(
    ("header", "cell", "basis", "name", "expected"),
    [
        ("Ash (% d.b.)", 10, "dry", "ash_pct", 10),
        ("Ash 815 (dw)", 10, "dry", "ash_pct", 10),
        ("Aad/%", 10, "air_dried", "ash_pct", 10),
        ("Vdaf", 30, "dry_ash_free", "volatile_pct", 30),
        ("Calorific value, net (MJ kg⁻¹)", 20, "as_received", "lhv_mj_kg", 20),
        ("Btu/lb dry", 10000, "dry", "hhv_mj_kg", 23.26),
        ("Qgr,ad (kcal/kg)", 5000, "air_dried", "hhv_mj_kg", 20.934),
    ],
)
def test_fuel_headers_give_their_basis(header, cell, basis, name, expected):
    fuel = read(f"sample;Total moisture;{header}\nA;8;{cell}").groups["fuel"]
    assert fuel.set_index("moisture_basis").loc[basis, name] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("header", "suggestion"),
    [
        ("K2O3", "K2O"),
        ("Ti02", "TiO2"),
        ("AL203", "Al2O3"),
        ("Fe", "TFe"),
        ("MgOO", "MgO"),
        ("N2aO", "Na2O"),
        ("Mositure", "moisture_pct"),
    ],
)
def test_a_mistyped_header_stops_the_import_with_a_suggestion(header, suggestion):
    table = f"sample,SiO2,CaO,{header}\nA,40,20,3"
    with pytest.raises(UnclearHeadersError) as caught:
        attempt(table)
    assert caught.value.suggestions == {header: suggestion}
    assert read(table, mapping={header: suggestion}).columns[-1].read_as is not None
    assert read(table, mapping={header: "ignore"}).columns[-1].read_as is None


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("sample,T,Viscosity\nA,1300,412", "unit is not stated"),
        ("sample,SiO2,CaO,Silica\nA,40,20,41", "both read as SiO2"),
        ("sample,viscosity_pa_s\nA,4", "need their temperatures"),
        ("sample,Si,Al,Ca\nA,52,26,10", "as oxides they would total 174%"),
    ],
)
def test_headers_that_leave_a_doubt_are_refused_with_the_cause(table, cause):
    assert cause in refusal(table)


def test_unused_and_ambiguous_columns_are_reported():
    table = read("sample,SiO2,CaO,SiO2 norm,S,SiO2/Al2O3,Mn (ppm),Notes\nA,40,20,66,1,2,90,ok")
    assert values(table, "ash") == [("A", 40, 20)]
    unused = {column.header: column.remark for column in table.columns if not column.read_as}
    assert list(unused) == ["SiO2 norm", "S", "SiO2/Al2O3", "Mn (ppm)", "Notes"]
    assert "ambiguous" in unused["S"]


def test_remembered_mappings_of_absent_headers_change_nothing():
    mapping = {"K2O3": "K2O", "Old": "no such column", "A": "Na2O", "B": "MgO"}
    table = read("sample,IT\nA,1100\nB,1200", mapping=mapping)
    assert values(table, "melting") == [("A", 1100), ("B", 1200)]


@pytest.mark.parametrize(
    "table",
    [
        "No.,Coal,SiO2,CaO\n1,A,40,20\n2,B,50,10",
        ",SiO2,CaO\nA,40,20\nB,50,10",
        "Ash,SiO2,CaO\nA,40,20\nB,50,10",
        "Source,SiO2,CaO\nA,40,20\nB,50,10",
        "SiO2,CaO,Origin\n40,20,A\n50,10,B",
    ],
)
def test_the_first_text_column_names_the_sample(table):
    assert values(read(table), "ash") == [("A", 40, 20), ("B", 50, 10)]


def test_an_id_names_the_sample_when_descriptions_repeat():
    table = read("ID,Description,SiO2\n007,coal,40\n008,coal,50")
    assert values(table, "ash") == [("007", 40), ("008", 50)]


def test_a_red_ash_is_not_a_reducing_atmosphere():
    assert values(read("sample,Colour,IT\nA,red,1100"), "melting") == [("A", 1100)]
