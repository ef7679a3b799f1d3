import os
import threading
import time
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import inspect

from app.store import engines
from app.store.database import Database
from app.store.errors import BusyError
from jobs.console import execute
from tests.support.plant import COAL, as_csv


@pytest.mark.parametrize("command", ["backup", "status"])
def test_a_command_that_stores_nothing_creates_no_schema(url, command, capsys, plant_on):
    assert execute([command, "--db", url]) == 1
    assert "There is no database" in capsys.readouterr().err
    assert not os.path.exists(url)  # noqa: PTH110  It may be no path.
    with closing(Database(url, prepare=False)) as database:
        assert inspect(database.engine).get_table_names() == []


def test_predict_works_with_no_database_and_leaves_none(tmp_path, sqlite_url, capsys):
    (tmp_path / "ash.csv").write_text(as_csv({"sample": "a"} | COAL))
    assert execute(["predict", str(tmp_path / "ash.csv"), "--db", sqlite_url]) == 0
    assert "ft_c" in capsys.readouterr().out
    assert [path.name for path in tmp_path.iterdir()] == ["ash.csv"]


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX")
def test_only_its_owner_can_read_a_new_database(sqlite_url, tmp_path):
    with closing(Database(sqlite_url)) as database, database.writing():
        assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


def test_a_waiting_writer_gives_up_when_the_service_stops(database):
    threading.Timer(0.1, database.stop_waiting).start()
    started = time.monotonic()
    with database.writing(), pytest.raises(BusyError), database.writing():
        pass
    assert time.monotonic() - started < engines.LOCK_WAIT_S / 4
    with database.writing():
        pass


def test_sqlite_checkpoints_only_under_the_writers_lock(sqlite_database, tmp_path):
    """The main file changes only in a checkpoint."""
    path, wal_sizes = sqlite_database.path, []
    size = path.stat().st_size
    with sqlite_database.writing() as connection:
        connection.exec_driver_sql("CREATE TABLE ballast AS SELECT zeroblob(5000000) AS b")
    assert path.stat().st_size == size
    for _ in range(8):
        with sqlite_database.writing() as connection:
            assert path.stat().st_size > 5e6
            connection.exec_driver_sql("INSERT INTO ballast VALUES (zeroblob(2500000))")
        wal_sizes.append(path.with_name(f"{path.name}-wal").stat().st_size)
    assert max(wal_sizes) < 8e6


def test_a_reader_of_postgresql_gets_utc_by_default(postgresql_url):
    Database(postgresql_url).close()
    with psycopg.connect(postgresql_url.replace("+psycopg", "")) as reader:
        query = "SELECT setting, source FROM pg_settings WHERE name = 'TimeZone'"
        assert reader.execute(query).fetchone() == ("UTC", "database")


def test_a_connection_leaves_nothing_that_pgbouncer_would_refuse_or_lose(postgresql_database):
    for _ in range(10):
        with postgresql_database.reading() as connection:
            assert connection.exec_driver_sql("SHOW jit").scalar() == "off"
    with postgresql_database.reading() as connection:
        assert not connection.connection.driver_connection.info.options
        assert not connection.exec_driver_sql("SELECT * FROM pg_prepared_statements").all()
