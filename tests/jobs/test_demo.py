from contextlib import closing

from jobs.demo.story import new_demo_database
from tests.support.plant import series


def test_the_demo_renews_all_four_models_and_says_that_it_is_simulated(demo, demo_run):
    assert "SIMULATED" in (demo_run.parent / "story.txt").read_text("utf-8")
    assert len(demo.sql("SELECT DISTINCT model FROM live_log WHERE reason = 'new data'")) == 4
    assert demo.count("latest_predictions", "COALESCE(warning, '') NOT LIKE '%simulated%'") == 0


def test_the_demo_leaves_the_users_database_and_inbox_alone(demo_run):
    files = {path.name for path in demo_run.parent.rglob("*")}
    assert files == {"ashcast-demo.db", "story.txt", "inbox", "lab.csv"}


def test_a_new_demo_replaces_the_last_unless_someone_stored_something_there(tmp_path, plant_on):
    paths = []
    for by in ("demo", "lab", "demo"):
        with closing(new_demo_database(tmp_path)) as database:
            assert plant_on(database).count("changes") == 0
            plant_on(database).record(series("coal", [1200]), "--by", by)
            paths.append(database.path.name)
    assert paths == ["ashcast-demo.db", "ashcast-demo.db", "ashcast-demo (2).db"]
