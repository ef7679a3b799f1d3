import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy.exc import DBAPIError

from app.errors import OvertakenError
from app.services.reports import upkeep
from app.store import triggers
from app.store.database import Database
from app.store.schema import metadata
from jobs import claims
from jobs.backups import back_up_if_due
from jobs.console import execute
from jobs.demo.simulation import COAL_STEPS, SimulatedLab
from tests.support.plant import melted_ashes, series


def fill(plant):
    plant.record(melted_ashes(6))
    plant.record(SimulatedLab(0).tg_run("", [(COAL_STEPS, 1)]).content, name="coal.csv")
    for values, first in (([1190, 1200, 1250, 1200], 1), ([1210], 5)):
        plant.record(series("line", values, first))
        plant.run()


def everything(plant):
    with plant.database.reading() as connection:
        return {
            name: connection.execute(table.select().order_by(*table.primary_key)).all()
            for name, table in metadata.tables.items()
        }


def test_a_backup_restores_every_row(plant, plant_on):
    fill(plant)
    before = everything(plant)
    plant.do("backup", "copy.db")
    assert "exists already" in plant.refused("backup", "copy.db")
    with closing(Database("new.db")) as new:
        plant_on(new).do("restore", "copy.db")
        assert everything(plant_on(new)) == before


def test_a_restore_over_data_saves_it_first_and_discards_work_in_hand(plant, plant_on):
    fill(plant)
    plant.do("backup", "copy.db")
    then = plant.ask("latest")
    plant.record(series("line", [1300], 6))
    in_hand = claims.claim(plant.database, "update trend", plant.settings)
    assert "not empty" in plant.refused("restore", "copy.db")
    plant.do("restore", "copy.db", "--replace")
    assert plant.ask("latest") == then
    (saved,) = plant.folder.glob("replaced-*.db")
    with closing(Database(str(saved))) as replaced:
        assert plant_on(replaced).count("melting_tests", "ft_c = 1300") == 1
    plant.record(series("line", [1220], 6))
    assert claims.claim(plant.database, "update trend", plant.settings).run_id > in_hand.run_id
    with pytest.raises(OvertakenError), plant.database.writing() as connection:
        claims.succeed(connection, in_hand, "late")
    with pytest.raises(DBAPIError, match="append-only"), plant.database.writing() as connection:
        connection.exec_driver_sql("DELETE FROM melting_tests")


def test_a_file_that_is_no_backup_changes_nothing(sqlite_plant):
    sqlite_plant.record(series("line", [1200]))
    for content in ("", "sample,ft_c\n" * 100):
        sqlite_plant.refused("restore", sqlite_plant.file(content), "--replace")
    assert sqlite_plant.count("melting_tests") == 1
    assert execute(["restore", str(sqlite_plant.file("")), "--db", "new.db"]) == 1
    assert not (sqlite_plant.folder / "new.db").exists()


def test_a_database_moves_to_postgresql_with_its_history(sqlite_plant, plant_on, postgresql_url):
    fill(sqlite_plant)
    sqlite_plant.do("move", postgresql_url)
    assert "not empty" in sqlite_plant.refused("move", postgresql_url)
    with closing(Database(postgresql_url)) as server:
        moved = plant_on(server)
        assert everything(moved) == everything(sqlite_plant)
        assert moved.ask("latest") == sqlite_plant.ask("latest")
        assert moved.run() == []
        moved.record(series("line", [1300], 6))
        assert "update trend" in moved.run()


def of_backups(plant):
    return {f["level"]: f["message"] for f in plant.ask("status") if f["subject"] == "backup"}


def test_a_nightly_backup_creates_its_folder_and_shows_in_status(sqlite_plant):
    for _ in range(2):
        sqlite_plant.do("backup", "backups/ashcast")
    made = list((sqlite_plant.folder / "backups" / "ashcast").iterdir())
    assert len(made) == 2
    assert any(str(file) in of_backups(sqlite_plant)["ok"] for file in made)


def test_status_shows_nightly_backups_that_fail_on_their_name_or_have_stopped(
    sqlite_plant, monkeypatch
):
    sqlite_plant.do("backup", "backups.d")
    sqlite_plant.refused("backup", "backups.d")
    assert "exists already" in of_backups(sqlite_plant)["problem"]
    monkeypatch.setattr(upkeep, "now", lambda _: datetime.now(UTC) + timedelta(days=8))
    assert "over a week ago" in of_backups(sqlite_plant)["note"]


def test_scheduled_backups_rotate_and_delete_no_other_file(sqlite_plant):
    folder = sqlite_plant.folder / "kept"

    def back_up(**changes):
        changes |= {"backups": folder, "backups_kept": 2}
        settings = sqlite_plant.settings.model_copy(update=changes)
        return list(back_up_if_due(sqlite_plant.database, settings))

    assert len(back_up()) == 1 and back_up() == []
    sqlite_plant.do("backup", folder)
    (folder / "ashcast-scheduled-20200101-000000.db").write_text("another plant's")
    for _ in range(3):
        (last,) = back_up(backup_every_hours=1e-9)
    assert len(list(folder.glob("*.db"))) == 4
    assert any(str(file) in last for file in folder.glob("*.db"))


def test_a_failed_backup_is_a_problem_until_one_succeeds(sqlite_plant, monkeypatch):
    monkeypatch.setenv("ASHCAST_BACKUPS", str(sqlite_plant.file("", "taken")))
    assert "is a file, not a folder" in sqlite_plant.refused("run")
    assert set(of_backups(sqlite_plant)) == {"problem"}
    sqlite_plant.do("backup", "good.db")
    assert set(of_backups(sqlite_plant)) == {"ok"}
    sqlite_plant.do("restore", "good.db", "--replace")
    assert "problem" not in of_backups(sqlite_plant)


@pytest.mark.parametrize("table", ["melting_tests", None])
def test_a_damaged_database_is_not_backed_up_but_can_be_restored_over(sqlite_plant, table):
    sqlite_plant.record(series("line", [1200]))
    sqlite_plant.do("backup", "good.db")
    sqlite_plant.database.close()
    with closing(sqlite3.connect(sqlite_plant.database.path)) as plain:
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        (page,) = plain.execute(query, [table]).fetchone() or [1]
    with sqlite_plant.database.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    sqlite_plant.refused("backup", "bad.db")
    assert not list(sqlite_plant.folder.glob("bad.db*"))
    assert "damaged-" in sqlite_plant.do("restore", "good.db", "--replace").err
    assert sqlite_plant.sql("SELECT ft_c FROM melting_tests") == [(1200,)]


def test_a_restore_behind_an_idle_reader_names_it(plant_on, postgresql_database, monkeypatch):
    monkeypatch.setattr(triggers, "_LOCK_ATTEMPTS", 2)
    plant = plant_on(postgresql_database)
    plant.record(series("line", [1200]))
    plant.do("backup", "copy.db")
    with postgresql_database.reading() as idle:
        idle.exec_driver_sql("SELECT * FROM latest_predictions")
        pid = idle.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        assert f"Session {pid} " in plant.refused("restore", "copy.db", "--replace")
    assert not list(plant.folder.glob("replaced-*"))
    plant.do("restore", "copy.db", "--replace")
