from contextlib import closing

from app.store.database import Database
from jobs.demo.story import new_demo_database
from tests.plant import series


def test_the_demo_fills_a_database_of_its_own_and_says_that_it_is_simulated(
    sqlite_plant, plant_on, monkeypatch
):
    monkeypatch.setenv("ASHCAST_INBOX", str(sqlite_plant.folder))
    users_file = sqlite_plant.file(series("coal", [1200]))
    assert "SIMULATED" in sqlite_plant.do("demo").out
    assert sqlite_plant.count("changes") == 0 and users_file.exists()
    with closing(Database("ashcast-demo.db")) as database:
        demo = plant_on(database)
        renewed = "SELECT DISTINCT model FROM live_log WHERE reason = 'new data'"
        assert len(demo.sql(renewed)) == 4
        assert demo.count("latest_predictions", "COALESCE(warning, '') NOT LIKE '%simulated%'") == 0
        assert demo.count("prediction_accuracy") > 0


def test_a_new_demo_replaces_the_last_unless_someone_stored_something_there(tmp_path, plant_on):
    paths = []
    for by in ("demo", "lab", "demo"):
        with closing(new_demo_database(tmp_path)) as database:
            assert plant_on(database).count("changes") == 0
            plant_on(database).record(series("coal", [1200]), "--by", by)
            paths.append(database.path.name)
    assert paths == ["ashcast-demo.db", "ashcast-demo.db", "ashcast-demo (2).db"]
