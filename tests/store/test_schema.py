import re
from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import CheckConstraint, inspect
from sqlalchemy.exc import DBAPIError

from app.store import views
from app.store.bulk import add_frame
from app.store.database import REVISION
from app.store.schema import metadata
from app.store.schema.measurements import changes
from app.store.view_sql import view_queries
from tests.support.needs import ROOT
from tests.support.plant import series


def test_the_migrations_equal_the_models(database):
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_migrations_have_the_models_checks(sqlite_database):
    """Alembic's comparison leaves checks out."""
    with sqlite_database.reading() as connection:
        for name, table in metadata.tables.items():
            stored = {check["sqltext"] for check in inspect(connection).get_check_constraints(name)}
            declared = (c for c in table.constraints if isinstance(c, CheckConstraint))
            assert stored == {str(check.sqltext) for check in declared}, name


def test_the_known_revision_is_the_newest_migration():
    scripts = ScriptDirectory.from_config(Config(ROOT / "alembic.ini"))
    assert scripts.get_current_head() == REVISION


def test_the_typed_views_have_the_columns_of_the_real_ones(database):
    with database.reading() as connection:
        for name in view_queries(connection.dialect.name):
            real = connection.exec_driver_sql(f"SELECT * FROM {name}").keys()
            assert list(real) == getattr(views, name).c.keys()


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM melting_tests",
        "UPDATE melting_tests SET ft_c = 1",
        "UPDATE changes SET made_by = 'someone else'",
    ],
)
def test_measurements_are_append_only(plant, statement):
    plant.record(series("coal", [1300]))
    with pytest.raises(DBAPIError, match="append-only"), plant.database.writing() as connection:
        connection.exec_driver_sql(statement)


@pytest.mark.parametrize(
    ("sample_id", "it_c", "ft_c", "fault"),
    [(99, 1100, 1200, "foreign key"), (1, 1300, 1200, "check"), (1, 1100, "'NaN'", "check")],
)
def test_the_database_itself_refuses_impossible_rows(plant, sample_id, it_c, ft_c, fault):
    plant.record(series("coal", [1300]))
    insert = (
        "INSERT INTO melting_tests (id, change_id, sample_id, atmosphere, it_c, ft_c, it_over,"
        f" st_over, ht_over, ft_over) VALUES (9, 1, {sample_id}, 'reducing', {it_c}, {ft_c},"
        " false, false, false, false)"
    )
    with pytest.raises(DBAPIError, match=re.compile(fault, re.I)), plant.database.writing() as c:
        c.exec_driver_sql(insert)


def test_a_time_keeps_its_moment_and_comes_back_in_utc(database):
    taipei = datetime(2027, 3, 1, 8, tzinfo=timezone(timedelta(hours=8)))
    with database.writing() as connection:
        row = {"id": 1, "action": "import", "made_at": taipei, "made_by": "lab"}
        connection.execute(changes.insert(), row)
        stored = connection.execute(changes.select()).one().made_at
    assert (stored, stored.tzinfo) == (datetime(2027, 3, 1, tzinfo=UTC), UTC)


def test_a_bulk_insert_fails_with_the_same_error_on_both_engines(database):
    twins = pd.DataFrame({"name": ["coal", "coal"]})
    with pytest.raises(DBAPIError), database.writing() as connection:
        add_frame(connection, metadata.tables["materials"], twins)
