from jobs.demo.simulation import COAL_STEPS, SimulatedLab
from tests.support.plant import COAL, WASTE, as_csv, series

RECIPE = "blend,component,share_pct,basis\nmix,coal,70,ash\nmix,waste,30,ash\n"
ASHES = as_csv({"sample": "coal"} | COAL, {"sample": "waste"} | WASTE)


def coal_run(seed=0):
    return SimulatedLab(seed).tg_run("coal", [(COAL_STEPS, 1)]).content


def test_one_table_can_hold_every_group_of_a_sample(plant):
    row = {"sample": "007", "material": "coal", "sampled_at": "2026-05-04", "source": "lab A"}
    row |= COAL | {"moisture_pct": 8, "ash_pct": 12, "it_c": 1200, "ft_c": ">1500"}
    plant.record(as_csv(row | {"temperature_c": 1400, "viscosity_pa_s": 31, "atmosphere": "air"}))
    assert plant.sql("SELECT name FROM samples") == [("007",)]
    assert plant.sql("SELECT sio2_pct, so3_pct FROM ash_analyses") == [(50, None)]
    assert plant.sql("SELECT moisture_pct, ash_pct FROM fuel_analyses") == [(8, 12)]
    assert plant.sql("SELECT atmosphere, it_c, it_over, ft_c, ft_over FROM melting_tests") == [
        ("oxidizing", 1200, False, 1500, True)
    ]
    assert plant.sql("SELECT temperature_c, viscosity_pa_s FROM viscosity_points") == [(1400, 31)]


def test_a_faulty_file_stores_nothing_and_lists_every_fault(plant):
    table = plant.file("sample,SiO2,ht_c,ft_c\na,50,1200,1250\nb,-3,1200,1250\nc,50,1240,1180\n")
    message = plant.refused("import", table)
    assert 'row 3, "SiO2"' in message and 'row 4, "ft_c"' in message
    assert plant.count("samples") == plant.count("changes") == plant.count("files") == 0


def test_a_refused_file_does_not_keep_the_others_out(sqlite_plant):
    bad = sqlite_plant.file("sample,SiO2\nb,-3\n", "bad.csv")
    sqlite_plant.refused("import", bad, sqlite_plant.file(ASHES))
    assert sqlite_plant.count("ash_analyses") == 2


def test_the_same_measurements_again_add_nothing(plant):
    files = [
        plant.file(ASHES, "a.csv"),
        plant.file(RECIPE, "r.csv"),
        plant.file(coal_run(), "t.csv"),
    ]
    plant.do("import", *files)
    changes = plant.count("changes")
    assert plant.do("import", *files).err.count("nothing new") == 3
    assert plant.count("changes") == changes
    assert "nothing new" in plant.record(ASHES.replace(",", ";"), name="resaved.csv")


def test_unused_columns_are_named_and_the_file_is_kept(plant):
    content = "sample,ft_c,crucible\na,1250,B7\n"
    assert '"crucible"' in plant.record(content)
    plant.do("export", "original", "--import", 1, "-o", "back.csv")
    assert (plant.folder / "back.csv").read_text() == content


def test_a_recipe_may_come_before_its_components_in_one_command(sqlite_plant):
    files = sqlite_plant.file(RECIPE, "r.csv"), sqlite_plant.file(ASHES)
    assert "would store 1 recipe" in sqlite_plant.do("import", *files, "--dry-run").err
    assert sqlite_plant.count("changes") == 0
    sqlite_plant.do("import", *files)
    assert sqlite_plant.count("recipe_components") == 2


def test_a_recipe_needs_known_components_and_cannot_contain_itself(plant):
    plant.record(ASHES)
    assert 'Did you mean "waste"' in plant.refused(
        "import", plant.file(RECIPE.replace("waste", "wast"))
    )
    plant.record(RECIPE)
    circle = plant.file("blend,component,share_pct\ncoal,mix,50\ncoal,waste,50\n")
    assert "cannot contain itself" in plant.refused("import", circle)


def test_a_dry_run_shows_the_columns_and_stores_nothing(plant):
    read = plant.ask("import", plant.file("Sample ID,FT (°F),note\na,2372,x\n"), "--dry-run")
    assert [column["read_as"] for column in read] == ["sample", "ft_c", None]
    assert plant.count("changes") == 0


def test_skipped_rows_go_to_a_file_that_imports_once_fixed(plant):
    plant.record(series("coal", [1200]))
    plant.record(series("coal", [1290, 1210, -5]), "--skip-bad")
    assert plant.sql("SELECT ft_c FROM melting_tests ORDER BY id") == [(1200,), (1210,)]
    rejected = (plant.folder / "lab.rejected.csv").read_text("utf-8-sig")
    assert "coal-1" in rejected and "coal-3" in rejected and "coal-2" not in rejected
    plant.record(rejected.replace("1290", "1200").replace("-5", "1220"), name="fixed.csv")
    assert plant.sql("SELECT ft_c FROM melting_tests ORDER BY id") == [(1200,), (1210,), (1220,)]


def test_a_mistyped_header_stops_the_import_and_its_mapping_is_remembered(plant):
    table = ASHES.replace("K2O", "K2O3")
    assert "K2O" in plant.refused("import", plant.file(table))
    plant.record(table, "--map", "K2O3=K2O")
    plant.record(table.replace("coal", "lignite"))
    plant.record(series("coal", [1200]))
    assert plant.sql("SELECT k2o_pct FROM ash_analyses") == [(1,), (1,), (1,)]


def test_a_value_far_from_the_history_is_used_and_pointed_out(sqlite_plant):
    sqlite_plant.record(series("coal", [1200, 1210, 1190, 1205]))
    assert "far from the history" in sqlite_plant.record(series("coal", [1400], first=5))
    assert sqlite_plant.ask("suspects") == []


def test_a_tg_run_is_named_by_its_file_or_by_options(plant):
    plant.record(coal_run(), name="lignite.csv")
    plant.record(coal_run(1), "--sample", "c2", "--material", "coal", "--atmosphere", "air")
    assert plant.sql(
        "SELECT name, atmosphere, gas, heating_rate_c_min FROM tg_runs r"
        " JOIN samples s ON s.id = r.sample_id ORDER BY r.id"
    ) == [("lignite", "unknown", "unknown", 20), ("c2", "oxidizing", "air", 20)]


def test_a_changed_tg_file_conflicts_but_another_file_is_a_replicate(sqlite_plant):
    sqlite_plant.record(coal_run(), "--sample", "c", name="a.csv")
    changed = sqlite_plant.file(coal_run(1), "a.csv")
    assert "conflicts" in sqlite_plant.refused("import", changed, "--sample", "c")
    assert "replicate" in sqlite_plant.record(coal_run(1), "--sample", "c", name="b.csv")
    assert sqlite_plant.count("tg_runs", "retracted_in IS NULL") == 2


def test_names_stay_text_in_queries_and_on_the_terminal(plant):
    name = "x'); DROP TABLE samples; -- [red]%s:a"
    plant.record(as_csv({"sample": name} | COAL))
    plant.run()
    assert plant.told(name, "ft_c")["material"] == name
    assert name in plant.do("latest").out


def test_a_missing_file_gets_a_message(sqlite_plant):
    assert "nowhere.csv: No such file" in sqlite_plant.refused("import", "nowhere.csv")
