import os
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import create_engine
from sqlalchemy.exc import ProgrammingError

from app.store.engines import parse_url

ROOT = Path(__file__).resolve().parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"


def require(present, reason):
    """Skip where something is absent, except in CI, which installs it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@contextmanager
def new_postgresql_database(template="template1", options=""):
    """Its URL, on the server that ASHCAST_TEST_POSTGRESQL names."""
    server = os.environ.get("ASHCAST_TEST_POSTGRESQL")
    require(server, "ASHCAST_TEST_POSTGRESQL names no PostgreSQL server")
    name, url = f"ashcast_{uuid.uuid4().hex}", parse_url(server)
    engine = create_engine(url, isolation_level="AUTOCOMMIT", pool_pre_ping=True)
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {template} {options}")
    try:
        yield url.set(database=name).render_as_string(hide_password=False)
    finally:
        with engine.connect() as connection:
            try:
                connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
            except ProgrammingError:
                # FORCE may not end an autovacuum worker, which a plain DROP ends by itself.
                connection.exec_driver_sql(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                    f" WHERE datname = '{name}' AND usename = current_user"
                )
                connection.exec_driver_sql(f"DROP DATABASE {name}")
        engine.dispose()
