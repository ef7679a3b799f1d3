import os

# Set before NumPy loads: the tests already run one process for each core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import uuid
from contextlib import closing

import hypothesis
import pytest
from sqlalchemy import create_engine

from app.settings import Settings
from app.store.database import Database, parse_url
from tests.needs import SHARED_DATA, require

# A developer's own database and inbox must stay out of reach.
for variable in [name for name in os.environ if name.startswith("ASHCAST_")]:
    if variable != "ASHCAST_TEST_POSTGRESQL":
        del os.environ[variable]

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    require(SHARED_DATA.is_dir(), "the public data is not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def settings():
    return Settings(workers=1, time_zone="UTC", poll_s=0.1)


@pytest.fixture
def sqlite_url(tmp_path):
    return str(tmp_path / "ashcast.db")


@pytest.fixture
def postgresql_url():
    """A new, empty database on the server that ASHCAST_TEST_POSTGRESQL names."""
    server = os.environ.get("ASHCAST_TEST_POSTGRESQL")
    require(server, "ASHCAST_TEST_POSTGRESQL names no PostgreSQL server")
    name, url = f"ashcast_{uuid.uuid4().hex}", parse_url(server)
    engine = create_engine(url, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture
def database(url):
    with closing(Database(url)) as opened:
        yield opened


@pytest.fixture
def sqlite_database(sqlite_url):
    with closing(Database(sqlite_url)) as opened:
        yield opened
