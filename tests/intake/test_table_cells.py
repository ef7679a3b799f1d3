import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.intake.lab_tables import day, faults, read, records, refusal, values, workbook


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *(
            (cell, {"Na2O": 0.01, "marks": '{"Na2O": "<"}'})
            for cell in ("<0.01", "< 0,01", "＜0.01")
        ),
        *((cell, {"Na2O": 0, "marks": '{"Na2O": "n.d."}'}) for cell in ("n.d.", "BDL", "<LOR")),
        *((cell, {}) for cell in ("", "-", "n/a", "pending")),
        *((cell, {"Na2O": 1.5}) for cell in ("1,5", "1.5 %", "1.5 ± 0.1", "15000 ppm", "１.５")),
    ],
)
def test_oxide_cells_keep_their_meaning(cell, expected):
    table = read(f"sample;SiO2;Na2O\nA;40;{cell}")
    assert records(table, "ash") == [{"sample": "A", "SiO2": 40, **expected}]


@pytest.mark.parametrize("rows_above", [0, 150])
@pytest.mark.parametrize("cell", [">1500", "> 1 500", "1500+", "+1500", "≥1500"])
def test_over_range_marks_are_kept_anywhere_in_a_file(cell, rows_above):
    rows = "".join(f"S{number},1300\n" for number in range(rows_above))
    assert values(read(f"sample,FT\n{rows}A,{cell}"), "melting")[-1] == ("A", 1500, True)


@pytest.mark.parametrize(
    "cell", ["115O", "1200-1220", "#DIV/0!", "about 1200", "inf", "10³", "True"]
)
@pytest.mark.parametrize("rows_above", [0, 150])
def test_a_cell_that_is_no_number_is_a_fault_of_its_row(cell, rows_above):
    rows = "".join(f"S{number},1300\n" for number in range(rows_above))
    (fault,) = faults(f"sample,FT\n{rows}A,{cell}")
    assert f'row {rows_above + 2}, "FT": "{cell}"' in fault


def test_a_mark_that_could_be_decimal_or_thousands_is_never_guessed():
    table = "sample;temperature_c;viscosity_pa_s\nA;1300;1,234"
    assert "--decimal" in faults(table)[0]
    assert values(read(table, decimal=","), "viscosity") == [("A", 1300, 1.234)]
    assert values(read(table + "\nA;1350;20.5"), "viscosity")[0] == ("A", 1300, 1234)


@given(
    st.lists(st.integers(1, 99_999_999), min_size=1, max_size=4),
    st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")]),
    st.sampled_from([1, 60]),
)
def test_numbers_read_the_same_in_every_locale(hundredths, marks, repeats):
    numbers = [number / 100 for number in hundredths] * repeats
    locale = str.maketrans({",": marks[0], ".": marks[1]})
    rows = "".join(f"A;1200;{f'{number:,.2f}'.translate(locale)}\n" for number in numbers)
    table = read(f"sample;temperature_c;viscosity_pa_s\n{rows}")
    assert table.groups["viscosity"]["viscosity_pa_s"].tolist() == numbers


def test_short_rows_late_in_a_file_lack_only_their_last_cells():
    rows = "".join(f"S{number},40.5,coal\n" for number in range(150))
    table = read(f"sample,SiO2,material\n{rows}\nA,41.5")
    assert values(table, "samples")[-1] == ("A",)
    assert table.groups["ash"]["row"].iloc[-1] == 153


def test_accountants_negative_prices_and_a_gain_on_ignition_are_possible():
    table = read("sample,price,SiO2,LOI\nA,(40),50,-1.5")
    assert values(table, "fuel") == [("A", "as_received", -40)]
    assert values(table, "ash") == [("A", 50, -1.5)]


def test_names_stay_as_typed():
    names = ["007", "NA", "None", "1e5", "TRUE", "1.10"]
    table = read("sample,IT\n" + "".join(f"{name},1100\n" for name in names) + '="008",1100')
    assert table.groups["melting"]["sample"].tolist() == [*names, "008"]


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-14", "14/03/2026", "3/14/26", "14.03.2026", "14 03 2026", "14-Mar-26", "46095",
        "March 14, 2026", "14th March 2026", "14. März 2026", "2026年3月14日", "20260314",
    ],
)  # fmt: skip
def test_dates_as_people_write_them(cell):
    assert values(read(f"sample;date;IT\nA;{cell};1100"), "samples") == [("A", day("2026-03-14"))]


@pytest.mark.parametrize("cell", ["14/03/2026 14.30", "3/14/2026 2:30 PM", "2026-03-14T13:30Z"])
def test_times_are_in_the_plants_zone_unless_they_state_one(cell):
    table = read(f"sample;date;IT\nA;{cell};1100", time_zone="Europe/Berlin")
    assert values(table, "samples") == [("A", day("2026-03-14 13:30"))]


def test_ambiguous_dates_are_reported_and_not_used():
    data = "sample,date,IT\nA,01/02/2026,1100"
    table = read(data)
    assert values(table, "samples") == [("A",)]
    assert "--date-order" in str(table.notices[0])
    assert values(read(data, date_order="mdy"), "samples") == [("A", day("2026-01-02"))]


def test_ambiguous_dates_are_refused_where_they_name_the_samples():
    assert "--date-order" in refusal("material,date,IT\ncoal,01/02/2026,1100")


def test_workbook_cells_are_read_as_they_are_shown():
    rows = [["sample", "date", "SiO2", "MgO", "FT"], [7, dt.date(2026, 3, 14), 0.482, 0.1, 1500]]
    table = read(workbook(rows, formats={"A2": "000", "C2": "0.0%", "D2": '"<"0.0', "E2": "\\>0"}))
    assert values(table, "samples") == [("007", day("2026-03-14"))]
    assert values(table, "ash") == [("007", 48.2, 0.1, '{"MgO": "<"}')]
    assert values(table, "melting") == [("007", 1500, True)]


def test_a_formula_that_was_never_calculated_is_not_an_empty_cell():
    (fault,) = faults(workbook([["sample", "SiO2", "CaO"], ["A", "=40+8", 20]]))
    assert "formula with no result" in fault
