from datetime import UTC

import pytest

from app.intake.fields import read_fields
from tests.intake.lab_tables import attempt, everything
from tests.support.plant import as_csv

A = {"sample": "A"}


@pytest.mark.parametrize(
    "rows",
    [
        [A | {"SiO2": 50, "FeOT": 7.2, "Mn3O4": 1, "Na2O": "<0.01", "BaO": "n.d.", "F": 2}],
        [A | {"SiO2": 50, "Fe2O3": 3, "Fe2O3T": 8}],
        [A | {"IT (°F)": 2102, "FT reducing": ">1500", "FT oxidizing": 1400, "tcv_c": 1300}],
        [A | {"IT (°F)": 2102, "FT": 2372}],
        [A | {"SiO2": 50, "MnO": 1, "Mn3O4": 2}],
        [A | {"blend": "M", "basis": "dry", "ash_pct": 10}],
        [A | {"Price (dry)": 100}],
        [A | {"dry matter": 24.5, "Ash (% dry matter)": 41}],
        [A | {"dry_matter_pct": 24.5, "moisture_basis": "dry matter", "ash_pct": 41}],
        [A | {"Dry solids": 24.5, "Total moisture": 75.4, "Ash (DM)": 41}],
        [{"material": "coal", "sampled_at": "2026-03-04 08:30", "ft_c": 1200}],
        [
            {"blend": "M", "component": "a", "share_pct": 50, "basis": "ash"},
            {"component": "b", "share_pct": 50},
        ],
        [{"blend": "M", "material": c, "share (ash basis)": 50} for c in "ab"],
        [A | {"Ash (dry)": 10, "moisture": 8, "C": 60, "GCV (kcal/kg)": 6000}],
        [A | {"moisture_basis": "dry", "moisture_pct": 8, "ash_pct": 10, "price_per_t": -40}],
        [A | {"ft_c": 1300, "T": t, "viscosity (P)": p} for t, p in ((1400, 120), (1500, 40))],
        [A | {"viscosity at 1400 °C (cP)": 12, "date": "14.03.2026", "time": "08:30"}],
        [A | {"source": "lab A", "SiO2": 50}, A | {"source": "lab B", "ft_c": 2300}],
        [{"blend": "M", "component": c, "share_pct": 50, "basis": "dry"} for c in "ab"],
    ],
)
def test_fields_give_the_records_of_the_same_table(rows):
    table = read_fields(rows, UTC)
    assert table.faults == []
    assert everything(table) == everything(attempt(as_csv(*rows)))


@pytest.mark.parametrize(
    ("rows", "key", "code"),
    [
        ([A | {"SiO2": 68, "CaO": 52}], None, "ash_total"),
        ([A | {"ht_c": 1240, "ft_c": 1180}], "ft_c", "melting_order"),
        ([A | {"ft_c": 12}], "ft_c", "impossible_value"),
        ([A | {"ft_c": 10**400}], "ft_c", "not_a_number"),
        ([A | {"viscosity_pa_s": 12}], "temperature_c", "missing_value"),
        ([A | {"ft_c": 1200}, {"ft_c": 1210}], "sample", "missing_value"),
        ([A | {"ft_c": 1200, "FT": 1210}], "FT", "repeated_key"),
        ([A | {"ft_c": 1200, "colour": "red"}], "colour", "unknown_key"),
        ([A | {"material": "a"}, A | {"material": "b"}], "material", "unlike_rows"),
        ([A | {"T": 1400, "viscosity": 12}], "viscosity", "no_unit"),
        ([A], None, "no_value"),
        ([{"blend": "M", "component": "a", "share_pct": 90}], "share_pct", "shares_total"),
    ],
)
def test_a_fault_names_its_key_and_has_a_code(rows, key, code):
    (fault,) = read_fields(rows, UTC).faults
    assert (fault.row, fault.header, fault.problem.code) == (len(rows), key, code)


def test_nothing_is_guessed_from_the_values():
    row = {"sample": "Mean", "SiO2": 0.48, "Al2O3": 0.22, "CaO": 0.2, "MgO": 0.05}
    (ash,) = read_fields([row], UTC).groups["ash"].to_dict("records")
    assert (ash["sample"], ash["SiO2"], "fractions" in ash["suspicion"]) == ("Mean", 0.48, True)


def test_a_dry_matter_must_agree_with_the_moisture_and_be_no_fraction():
    for row in ({"moisture_pct": 20, "dry matter": 24}, {"ash_pct": 20, "dry matter": 0.24}):
        assert [fault.header for fault in read_fields([A | row], UTC).faults] == ["dry matter"]
