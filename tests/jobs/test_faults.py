"""Quick versions of benchmarks/faults.py."""

import psutil
import pytest

from tests.support.kills import PHASES, kill_at_random, start_plant
from tests.support.machines import under_load
from tests.support.needs import require
from tests.support.witnesses import delivery, wait_until


@pytest.fixture(autouse=True)
def _linux():
    require(psutil.LINUX, "the faults are made with Linux's signals and limits")


def test_a_kill_in_any_phase_loses_nothing(database, tmp_path):
    start_plant(database)
    assert set(kill_at_random(database, tmp_path, kills=len(PHASES))) == set(PHASES)


def test_two_services_publish_new_versions_through_backups_and_cut_connections(plant):
    start_plant(plant.database)
    first = plant.told("BL ash", "ft_c")

    def harm(witnesses):
        wait_until(lambda: plant.count("live_log", "model = 'melting'") > 1)
        plant.do("backup", "copy.db")
        if not plant.database.path:
            plant.sql(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )

    under_load(plant.database, harm, n_services=2)
    assert plant.told("BL ash", "ft_c")["model_version"] > first["model_version"]
    old = f"live AND model_version = {first['model_version']} AND value = {first['value']}"
    assert plant.count("prediction_history", old) == 1


def test_an_import_onto_a_full_disk_says_so_and_stores_nothing(sqlite_plant):
    import resource

    path = sqlite_plant.file(delivery("a").content)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    sqlite_plant.count("changes")
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, before[1]))
    try:
        message = sqlite_plant.refused("import", path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert "Nothing of this step was stored" in message and sqlite_plant.count("changes") == 0
    assert "3 melting tests" in sqlite_plant.do("import", path).err
