import sqlite3
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from multiprocessing import get_context

import pytest
from sqlalchemy.exc import DBAPIError

from app.errors import RefusedError
from app.store.database import REVISION, Database
from app.store.engines import stored_revision
from app.store.upgrade import upgrade
from tests.support.plant import series
from tests.support.releases import add_migration


def later_release(plant, then="pass"):
    return add_migration(plant.folder, plant.database, then)


def test_an_upgrade_keeps_rows_views_and_guards(plant):
    plant.record(series("coal", [1190, 1200, 1250, 1200]))
    plant.run()
    before = plant.sql("SELECT * FROM latest_predictions")
    upgrade(plant.database.engine, later_release(plant))
    assert plant.sql("SELECT * FROM latest_predictions") == before
    assert plant.count("melting_tests") == plant.count("samples", "added_9000 IS NULL") == 4
    with pytest.raises(DBAPIError, match="append-only"), plant.database.writing() as connection:
        connection.exec_driver_sql("UPDATE samples SET name = 'x' || name")


def test_an_upgrade_does_not_deadlock_with_a_reader(plant_on, postgresql_database):
    plant = plant_on(postgresql_database)
    scripts = later_release(plant)
    with ThreadPoolExecutor(1) as pool, plant.database.reading() as reader:
        reader.exec_driver_sql("SELECT * FROM latest_predictions")
        upgrading = pool.submit(upgrade, plant.database.engine, scripts)
        while not plant.count("pg_locks", "NOT granted AND mode = 'AccessExclusiveLock'"):
            assert not upgrading.done()
        reader.exec_driver_sql("SELECT * FROM model_history")
        reader.rollback()
        upgrading.result()
    assert plant.count("samples", "added_9000 IS NULL") == 0


def test_sqlite_is_copied_before_an_upgrade(sqlite_plant):
    sqlite_plant.record(series("coal", [1190]))
    upgrade(sqlite_plant.database.engine, later_release(sqlite_plant))
    (copy,) = sqlite_plant.folder.glob("*.bak")
    with closing(sqlite3.connect(copy)) as old:
        assert old.execute("SELECT * FROM alembic_version").fetchall() == [(REVISION,)]
        assert old.execute("SELECT ft_c FROM melting_tests").fetchall() == [(1190,)]


def test_a_failed_upgrade_changes_nothing(plant):
    with pytest.raises(ZeroDivisionError):
        upgrade(plant.database.engine, later_release(plant, then="1 / 0"))
    with plant.database.reading() as connection:
        assert stored_revision(connection) == REVISION
        assert "added_9000" not in list(connection.exec_driver_sql("SELECT * FROM samples").keys())
    assert plant.count("latest_predictions") == 0


def test_a_newer_database_is_refused_with_the_fix(plant):
    upgrade(plant.database.engine, later_release(plant))
    assert "Upgrade ashcast on this machine" in plant.refused("latest")


def test_another_programs_database_is_left_alone(url):
    with closing(Database(url, prepare=False)) as other, other.writing() as connection:
        connection.exec_driver_sql("CREATE TABLE samples (x INTEGER)")
    with pytest.raises(RefusedError, match="not ashcast's"):
        Database(url)


def test_four_processes_can_create_one_database_at_once(url):
    script = f"from app.store.database import Database; Database({url!r})"
    with ProcessPoolExecutor(4, get_context("spawn")) as pool:
        list(pool.map(exec, [script] * 4))
    with closing(Database(url, prepare=False)) as made, made.reading() as connection:
        assert stored_revision(connection) == REVISION


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("mysql://host/db", "SQLite or PostgreSQL"),
        ("no/such/folder/a.db", "does not exist"),
        ("lab.csv", "not a database"),
    ],
)
def test_a_wrong_address_gets_a_message(sqlite_plant, address, message):
    table = sqlite_plant.file(series("coal", [1190] * 20))
    assert message in sqlite_plant.refused("latest", "--db", address)
    assert table.read_text() == series("coal", [1190] * 20)
