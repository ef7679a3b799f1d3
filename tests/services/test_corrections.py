import pytest

from tests.support.plant import COAL, WASTE, as_csv, series

WHY = ("--reason", "typing slip", "--by", "lab")


def in_force(plant, columns="ft_c"):
    rows = plant.sql(f"SELECT {columns} FROM melting_tests WHERE retracted_in IS NULL ORDER BY id")
    return [row if len(row) > 1 else row[0] for row in rows]


def test_a_growing_sheet_adds_only_its_new_rows(plant):
    plant.record(series("coal", [1200, 1210]))
    assert "1 melting test; 2 already stored" in plant.record(series("coal", [1200, 1210, 1220]))
    assert in_force(plant) == [1200, 1210, 1220]


def test_a_changed_value_is_a_conflict_until_the_user_says_what_it_is(plant):
    plant.record(series("coal", [1200]))
    changed = plant.file(series("coal", [1250]))
    assert "1250 conflicts with 1200" in plant.refused("import", changed)
    assert "--reason" in plant.refused("import", changed, "--correct")
    plant.do("import", changed, "--correct", *WHY)
    assert in_force(plant) == [1250]
    old, new = (row for row in plant.ask("log", "coal-1") if row["record"].startswith("melting"))
    assert (old["state"], old["ended_by"], old["ended_because"]) == ("superseded", "lab", WHY[1])
    assert (new["state"], new["values"]["ft_c"]) == ("in force", "1250")
    plant.record(series("coal", [1260]), "--replicate")
    assert in_force(plant) == [1250, 1260]


def test_two_readings_in_one_file_are_replicates(sqlite_plant):
    for _ in range(2):
        sqlite_plant.record("sample,ft_c\na,1200\na,1210\na,1210\n")
    assert in_force(sqlite_plant) == [1200, 1210, 1210]


def test_filling_a_blank_completes_the_reading_and_a_blank_erases_nothing(sqlite_plant):
    sqlite_plant.record("sample,it_c,ft_c\na,1100,\n")
    sqlite_plant.record("sample,it_c,ft_c\na,1100,1200\n")
    sqlite_plant.record("sample,it_c,ft_c\na,,1200\n")
    assert in_force(sqlite_plant, "it_c, ft_c") == [(1100, 1200)]


def test_a_completion_that_makes_a_reading_impossible_is_refused(sqlite_plant):
    sqlite_plant.record("sample,it_c\na,1300\n")
    assert "already stored" in sqlite_plant.refused(
        "import", sqlite_plant.file("sample,ft_c\na,1200\n")
    )


def test_a_retraction_retrains_and_the_daily_sheet_does_not_undo_it(plant):
    sheet = series("coal", [1190, 1200, 1250, 1200, 1400])
    plant.record(sheet)
    plant.run()
    assert "--reason" in plant.refused("retract", "coal-5")
    plant.do("retract", "coal-5", *WHY)
    assert "withdrawn earlier" in plant.record(sheet)
    plant.run()
    assert plant.told("coal", "next_ft_c")["value"] == pytest.approx(1216.7, abs=0.05)
    assert plant.count("melting_tests") == 5


def test_one_record_can_be_retracted_by_its_reference(sqlite_plant):
    sqlite_plant.record("sample,ft_c\na,1200\na,1900\n")
    sqlite_plant.do("retract", "melting:2", *WHY)
    assert in_force(sqlite_plant) == [1200]
    assert "Nothing is in force" in sqlite_plant.refused("retract", "melting:2", *WHY)


def test_retracting_an_import_brings_back_what_it_had_superseded(plant):
    plant.record(series("coal", [1200]))
    plant.record(series("coal", [1250, 1260]), "--correct", *WHY, name="wrong.csv")
    plant.do("retract", "--import", "wrong.csv", *WHY)
    assert in_force(plant) == [1200]


def test_a_material_whose_measurements_are_all_retracted_has_no_predictions(plant):
    plant.record(as_csv({"sample": "coal"} | COAL))
    plant.run()
    plant.do("retract", "--import", 1, *WHY)
    plant.run()
    assert plant.count("latest_predictions") == 0
    assert plant.count("prediction_history") > 0


def test_a_suspect_value_trains_nothing_and_warns_until_confirmed(plant):
    plant.record(series("coal", [1190, 1200, 1250, 1200]))
    assert "held out of training" in plant.record(series("coal", [2300], first=5))
    plant.run()
    told = plant.told("coal", "next_ft_c")
    assert told["value"] == pytest.approx(1216.7, abs=0.05)
    assert 'suspect melting test of sample "coal-5"' in told["warning"]
    (suspect,) = plant.ask("suspects")
    plant.do("confirm", suspect["record"])
    plant.run()
    told = plant.told("coal", "next_ft_c")
    assert told["sample"] == "coal-5" and "suspect" not in (told["warning"] or "")


def test_a_sample_moved_to_another_material_leaves_the_first(sqlite_plant):
    plant = sqlite_plant
    plant.record(
        as_csv(
            {"sample": "a", "material": "coal"} | COAL, {"sample": "b", "material": "coal"} | WASTE
        )
    )
    plant.run()
    moved = plant.file("sample,material\nb,waste\n")
    assert "conflicts" in plant.refused("import", moved)
    plant.do("import", moved, "--correct", *WHY)
    plant.run()
    assert [plant.told(name, "ft_c")["sample"] for name in ("coal", "waste")] == ["a", "b"]
