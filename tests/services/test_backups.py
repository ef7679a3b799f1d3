from contextlib import closing

import pytest
from sqlalchemy.exc import DBAPIError

from app.errors import OvertakenError
from app.store.database import Database
from app.store.schema import metadata
from jobs import claims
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
    plant.do("backup", "copy.db")
    assert "exists already" in plant.refused("backup", "copy.db")
    with closing(Database("new.db")) as new:
        plant_on(new).do("restore", "copy.db")
        assert everything(plant_on(new)) == everything(plant)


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
