import os

# Set before NumPy loads: the tests already run one process for each core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import shutil
import subprocess
import sys
from contextlib import closing

import hypothesis
import pytest
from filelock import FileLock

from app.settings import Settings
from app.store.database import Database
from app.store.engines import parse_url
from tests.support.needs import SHARED_DATA, new_postgresql_database
from tests.support.plant import Plant

# A developer's own database and inbox must stay out of reach.
for variable in [name for name in os.environ if name.startswith("ASHCAST_")]:
    if variable != "ASHCAST_TEST_POSTGRESQL":
        del os.environ[variable]

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None
)
hypothesis.settings.load_profile("seeded")

# Slow tests, by the start of their ids, with the one engine that they run on by default.
_ONE_ENGINE = {
    "tests/jobs/test_alarm_messages.py": "postgresql",
    "tests/jobs/test_faults.py::test_a_kill": "sqlite",
    "tests/jobs/test_faults.py::test_two_services": "postgresql",
    "tests/services/test_alarms.py": "postgresql",
    "tests/services/test_backups.py::test_a_backup_restores_every_row": "postgresql",
    "tests/services/test_corrections.py": "sqlite",
    "tests/services/test_drift.py": "sqlite",
    "tests/services/test_export.py": "sqlite",
    "tests/services/test_history.py": "sqlite",
    "tests/services/test_lab_offsets.py": "sqlite",
    "tests/services/test_limits.py": "postgresql",
    "tests/services/test_predictions.py": "postgresql",
    "tests/services/test_rival_records.py": "sqlite",
    "tests/services/test_rollback.py": "postgresql",
    "tests/services/test_settings.py": "sqlite",
    "tests/services/test_undo.py": "postgresql",
    "tests/services/test_undo_is_exact.py": "sqlite",
    "tests/store/test_frame_cache.py": "sqlite",
    "tests/web/test_plant_pages.py": "postgresql",
}


def pytest_addoption(parser):
    parser.addoption("--both-engines", action="store_true", help="Also for the slow tests.")


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        engine = item.callspec.params.get("database") if hasattr(item, "callspec") else None
        chosen = (only for start, only in _ONE_ENGINE.items() if item.nodeid.startswith(start))
        return engine is None or engine == next(chosen, engine)

    if "ASHCAST_TEST_POSTGRESQL" in os.environ and not config.getoption("--both-engines"):
        config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
        items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def settings():
    return Settings(workers=1, time_zone="UTC", poll_s=0.1)


@pytest.fixture
def sqlite_url(tmp_path):
    return str(tmp_path / "ashcast.db")


@pytest.fixture
def postgresql_url():
    with new_postgresql_database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    """Of a database that has no tables yet."""
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    """Copying a database is many times faster than migrating one."""
    with closing(Database(str(tmp_path_factory.mktemp("template") / "a.db"))) as template:
        return template.path


@pytest.fixture(scope="session")
def postgresql_template():
    with new_postgresql_database() as url:
        Database(url).close()
        yield parse_url(url).database


@pytest.fixture
def sqlite_database(sqlite_template, sqlite_url):
    with closing(Database(shutil.copy(sqlite_template, sqlite_url))) as opened:
        yield opened


@pytest.fixture
def postgresql_database(postgresql_template):
    with new_postgresql_database(postgresql_template) as url, closing(Database(url)) as opened:
        yield opened


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.getfixturevalue(f"{request.param}_database")


@pytest.fixture
def plant_on(settings, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASHCAST_DB", str(tmp_path / "unused.db"))
    monkeypatch.setenv("ASHCAST_TIME_ZONE", "UTC")
    return lambda database: Plant(database, settings, tmp_path, capsys)


@pytest.fixture
def plant(plant_on, database):
    return plant_on(database)


@pytest.fixture
def sqlite_plant(plant_on, sqlite_database):
    """For what does not depend on the engine."""
    return plant_on(sqlite_database)


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    """`ashcast demo`, run once for all processes in a folder that has a user's own files."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    with FileLock(f"{folder}.lock"):
        if not (folder / "story.txt").exists():
            (folder / "inbox").mkdir(parents=True)
            (folder / "inbox" / "lab.csv").write_text("sample,ft_c\na,1200\n")
            mine = {"ASHCAST_DB": "mine.db", "ASHCAST_INBOX": "inbox"}
            command = [sys.executable, "-m", "jobs", "demo"]
            story = subprocess.check_output(command, cwd=folder, env=os.environ | mine)
            (folder / "story.txt").write_bytes(story)
    return folder / "ashcast-demo.db"


@pytest.fixture
def demo(demo_run, plant_on, tmp_path):
    """The demo's plant, on a copy of its database."""
    with closing(Database(shutil.copy(demo_run, str(tmp_path)))) as database:
        yield plant_on(database)
