"""The sequences that a lab really makes, each with the records that it should leave."""

from contextlib import closing

import pytest

from app.services.recording.replay import Log, Owners
from app.services.recording.writing import Difference
from app.store.database import Database
from app.store.lookup import names_in_force
from tests.support.format_0001 import write_format_0001
from tests.support.plant import COAL, WASTE, as_csv, series

WHY = ("--reason", "a slip")
CORRECT = ("--correct", *WHY)


@pytest.fixture
def lab(sqlite_plant):
    return sqlite_plant


def values(plant, sample, kind):
    trail = plant.ask("log", sample)
    return [r["values"] for r in trail if r["record"].startswith(kind) and not r["ended_at"]]


@pytest.mark.parametrize("order", [(2, 1), (1, 2)])
def test_a_sheet_stored_twice_with_one_more_header_is_undone_in_either_order(lab, order):
    sheet = "sample,SiO2,CaO,Pot ash\na,50,30,2\n"
    lab.record(sheet, "--map", "Pot ash=ignore")
    lab.record(sheet, "--map", "Pot ash=K2O")
    lab.do("retract", "--import", order[0], *WHY)
    left = {"SiO2": "50", "CaO": "30"} | ({"K2O": "2"} if order[0] == 1 else {})
    assert values(lab, "a", "ash") == [left]
    lab.do("undo", order[1], *WHY)
    assert values(lab, "a", "") == lab.ask("mappings") == []


def test_undoing_an_import_leaves_only_what_later_changes_brought(lab):
    lab.record("sample,material,sampled_at,it_c,st_c\na,coal,2026-03-04,1100,1150\n")
    lab.record("sample,ht_c,ft_c\na,1200,1250\n")
    gone, back = "it_c 1100, st_c 1150, ht_c 1200", "ht_c 1200, ft_c 1250"
    listed = lab.do("undo", 1, "--dry-run", "--format", "csv").out
    assert f'goes,melting,a,"{gone}' in listed and f'comes back,melting,a,"{back}"' in listed
    lab.do("undo", 1, *WHY)
    assert values(lab, "a", "") == [{"material": "a"}, {"ht_c": "1200", "ft_c": "1250"}]
    assert "undone already" in lab.refused("undo", 1, *WHY)
    assert [(row["concerns"], row["undone"]) for row in lab.ask("log")][-1] == ("a", True)
    lab.do("redo", 1, *WHY)
    assert len(values(lab, "a", "melting")[0]) == 4
    assert values(lab, "a", "label")[0]["material"] == "coal"


def test_samples_take_the_order_of_the_file_that_still_counts(lab):
    header, *rows = series("coal", [1190, 1200, 1250, 1200]).splitlines()
    lab.record("\n".join([header, *rows[::-1]]))
    lab.record("\n".join([header, *rows]))
    lab.do("undo", 1, *WHY)
    lab.run()
    assert lab.told("coal", "next_ft_c")["value"] == pytest.approx(1216.7, abs=0.05)


def test_a_corrected_row_comes_back_only_when_it_is_asked_for(lab):
    lab.record("sample,it_c,ft_c\nG-1,1100,1620\nG-2,1100,1300\n")
    lab.record("sample,ft_c\nG-1,1260\n", *CORRECT)
    running = "sample,it_c,ft_c\nG-1,1110,1620\nG-2,1100,1310\n"
    said = lab.record(running, *CORRECT, "--dry-run")
    assert '"G-2", melting test: ft_c 1300 → 1310' in said and "1620 of" in said
    lab.record(running, *CORRECT)
    assert values(lab, "G-1", "melting") == [{"it_c": "1110", "ft_c": "1260"}]
    lab.record(running, *CORRECT, "--restore", "G-1")
    assert values(lab, "G-1", "melting") == [{"it_c": "1110", "ft_c": "1620"}]


def test_a_test_with_no_atmosphere_is_the_rival_of_one_that_has_it(lab):
    lab.record("sample,ft_c\na,1620\n")
    retyped = "sample,atmosphere,ft_c\na,reducing,1260\n"
    assert "conflicts" in lab.refused("import", lab.file(retyped))
    lab.record(retyped, *CORRECT)
    assert values(lab, "a", "melting") == [{"atmosphere": "reducing", "ft_c": "1260"}]
    lab.record("sample,it_c\na,1100\n")
    assert {"it_c": "1100"} in values(lab, "a", "melting")


def test_a_retest_keeps_the_details_of_its_retracted_sample(lab):
    lab.record("sample,material,sampled_at,source,ft_c\na,coal,2026-03-04,lab A,1200\n")
    before = values(lab, "a", "label")
    lab.do("retract", "melting:1", *WHY)
    lab.record("sample,ft_c\na,1250\n")
    assert values(lab, "a", "label") == before


@pytest.mark.parametrize("by_command", [False, True])
def test_a_header_that_is_mapped_anew_takes_its_value_with_it(lab, by_command):
    sheet = "sample,SiO2,Spalte\na,50,2\n"
    lab.record(sheet, "--map", "Spalte=P2O5")
    if by_command:
        lab.do("mappings", "Spalte=K2O")
    again = () if by_command else ("--map", "spalte=K2O")
    assert "P2O5 2 → blank" in lab.record(sheet + "b,40,3\n", *again)
    assert values(lab, "a", "ash") == [{"SiO2": "50", "K2O": "2"}]
    assert [row["read_as"] for row in lab.ask("mappings")] == ["K2O"]
    lab.do("undo", 3 if by_command else 2, *WHY)
    assert values(lab, "a", "ash") == [{"SiO2": "50", "P2O5": "2"}]


@pytest.mark.parametrize("name", ["Cl", "LOI"])
def test_chlorine_or_a_loss_on_ignition_completes_an_analysis_but_makes_none(lab, name):
    lab.record("sample,SiO2,CaO\na,50,30\n")
    lab.record(f"sample,{name}\na,2.5\n")
    assert values(lab, "a", "ash") == [{"SiO2": "50", "CaO": "30", name: "2.5"}]
    assert 'no sample "b"' in lab.refused("import", lab.file(f"sample,{name}\nb,2.5\n"))
    assert lab.count("samples") == 1


def test_a_second_lab_adds_its_test_under_its_own_name(lab):
    lab.record("sample,source,SiO2\na,lab A,50\n")
    for _ in range(2):
        lab.record("sample,source,ft_c\na,lab B,1200\n")
    lab.record("sample,source,ft_c\na,lab B,1210\n", *CORRECT)
    assert values(lab, "a", "label")[0]["source"] == "lab A"
    assert values(lab, "a", "melting") == [{"ft_c": "1210", "source": "lab B"}]


def test_mending_the_one_bad_point_of_a_curve_clears_the_others(lab):
    curve = "sample,temperature_c,viscosity_pa_s\n"
    lab.record(curve + "a,1300,40\na,1400,12\na,1500,450\n")
    lab.record(curve + "k,1573,40\nk,1673,12\nk,1773,4\n")
    assert len(lab.ask("suspects")) == 6
    lab.record(curve + "a,1500,4.5\nk,1773,5\n", *CORRECT)
    assert {row["sample"] for row in lab.ask("suspects")} == {"k"}
    lab.do("undo", 3, *WHY)
    assert len(lab.ask("suspects")) == 6


def test_a_merged_material_brings_its_samples_recipes_and_limits(plant):
    sheet = as_csv({"sample": "a", "material": "coal"} | COAL, {"sample": "waste"} | WASTE)
    plant.record(sheet)
    slip = as_csv({"sample": "b", "material": "Coal."} | WASTE)
    assert '"Coal." is stored as a new material, apart from "coal"' in plant.record(slip)
    plant.record("blend,component,share_pct,basis\nmix,coal,60,ash\nmix,Coal.,40,ash\n")
    plant.do("limit", "Coal.", "ft_c<=1600")
    assert "--merge" in plant.refused("rename", "material", "Coal.", "coal", *WHY)
    assert "contain itself" in plant.refused("rename", "material", "coal", "mix", "--merge", *WHY)
    plant.do("rename", "material", "Coal.", "coal", "--merge", *WHY)
    assert 'now called "coal"' in plant.record(slip.replace("b,", "c,"))
    plant.run()
    told = plant.told("coal", "ft_c")
    assert (told["sample"], told["limit_status"]) == ("c", "within")
    assert plant.told("mix", "ft_c")["value"] == pytest.approx(told["value"], abs=0.1)
    assert plant.count("latest_predictions", "material = 'Coal.'") == 0
    plant.do("limit", "coal", "ft_c<=900")
    plant.do("undo", 5, *WHY)
    plant.run()
    told = [plant.told(name, "ft_c") for name in ("coal", "Coal.")]
    assert [(row["sample"], row["limit_status"]) for row in told] == [
        ("a", "breaks"),
        ("c", "within"),
    ]


def test_a_renamed_material_keeps_its_history_and_track_record(plant):
    plant.record(series("coal", [1190, 1200, 1250, 1200]))
    plant.run()
    plant.record(series("coal", [1230], first=5))
    plant.do("rename", "material", "coal", "lignite", *WHY)
    checked = "SELECT material, measured FROM prediction_accuracy"
    assert plant.sql(checked) == [("lignite", 1230)]
    assert "\ncoal," in plant.do("export", "history", "--material", "lignite").out
    plant.do("undo", 3, *WHY)
    assert plant.sql(checked) == [("coal", 1230)]


def test_a_renamed_sample_keeps_its_place_its_history_and_its_rows_in_the_sheet(lab):
    sheet = series("coal", [1190, 1900, 1250, 1200])
    lab.record(sheet)
    lab.record("sample,ft_c\ncoal-2,1200\n", *CORRECT)
    lab.do("rename", "sample", "coal-2", "second", *WHY)
    assert "nothing new" in lab.record(sheet)
    lab.run()
    assert lab.told("coal", "next_ft_c")["value"] == pytest.approx(1216.7, abs=0.05)
    assert "1900" in [row["values"].get("ft_c") for row in lab.ask("log", "second")]
    lab.do("undo", 2, *WHY)
    assert values(lab, "second", "melting") == [{"ft_c": "1900"}]


def test_replaying_a_database_of_format_0001_gives_what_is_in_force(url, plant_on):
    write_format_0001(url)
    with closing(Database(url)) as database:
        with database.reading() as connection:
            history = Log(connection)
            scope = Owners(
                frozenset(n for (n,) in plant_on(database).sql("SELECT name FROM samples")), True
            )
            rows = history.rows(scope)
            replayed = history.replayed(scope, rows, ())
            assert Difference.between(history.standing(rows), replayed) == Difference([], [], [])
            samples = len(names_in_force(connection, "sample"))
        plant = plant_on(database)
        before = plant.do("export", "measurements").out
        plant.do("undo", 1, *WHY)
        assert plant.count("sample_labels", "retracted_in IS NULL") < samples
        plant.do("redo", 1, *WHY)
        assert plant.do("export", "measurements").out == before


def test_an_import_takes_its_own_samples_with_it_and_leaves_those_that_were_repeated(lab):
    lab.record("sample,ft_c\na,1200\nb,1210\nc,1220\n")
    lab.record("sample,ft_c\nb,1210\nd,1230\n")
    listed = lab.do("undo", 1, "--dry-run", "--format", "csv").out
    assert [name for name in "abcd" if f"goes,melting,{name}," in listed] == ["a", "c"]
    assert "2 samples, 2 melting tests went" in lab.do("undo", 1, *WHY).err
    assert [name for name in "abcd" if values(lab, name, "melting")] == ["b", "d"]
