"""What users stored with release 0.1.0 opens whole."""

from collections import Counter
from contextlib import closing

import pandas as pd
import pytest
from sqlalchemy import inspect

from app.store.database import Database
from tests.support.format_0001 import write_format_0001

# The jobs' own bookkeeping, and the views that follow the clock.
UNCOMPARED = {"alembic_version", "job_states", "model_health", "latest_predictions.stale"}
UNCOMPARED |= {"latest_predictions.warning"}
# Fluxes have moved from here to columns of their own, where the next test finds them.
UNCOMPARED |= {"ash_analyses.other_oxides"}
# These tables have been split, and `prediction_history` shows all that they held.
UNCOMPARED |= {"predictions", "prediction_sets"}


def columns_of(database):
    with database.reading() as connection:
        found = inspect(connection)
        return {
            name: [
                c["name"]
                for c in found.get_columns(name)
                if f"{name}.{c['name']}" not in UNCOMPARED
            ]
            for name in {*found.get_table_names(), *found.get_view_names()} - UNCOMPARED
        }


def contents(database, columns):
    def rows(name):
        listed = ", ".join(f'"{column}"' for column in columns[name])
        return Counter(map(repr, connection.exec_driver_sql(f"SELECT {listed} FROM {name}")))

    with database.reading() as connection:
        return {name: rows(name) for name in columns}


def test_every_row_of_every_table_and_view_survives_the_upgrade(url):
    write_format_0001(url)
    with closing(Database(url, prepare=False)) as old:
        columns = columns_of(old)
        before = contents(old, columns)
    assert {name for name, rows in before.items() if not rows} == {"drift_alarms", "drift_history"}
    with closing(Database(url)) as upgraded:
        after = contents(upgraded, columns)
    for name in before:
        assert not before[name] - after[name], name
        # A migration may add to a table, but the views tell what they told.
        assert name not in ("latest_predictions", "prediction_history", "model_history") or (
            before[name] == after[name]
        ), name


@pytest.fixture
def upgraded(plant_on, url):
    write_format_0001(url)
    with closing(Database(url)) as database:
        yield plant_on(database)


def test_what_was_in_force_is_in_force_and_the_jobs_go_on(upgraded):
    plant = upgraded
    plant.do("export", "measurements", "-o", "all.csv")
    table = pd.read_csv(plant.folder / "all.csv", dtype=str).set_index("sample")
    ft_c = table["ft_c"].dropna()
    assert "coal 2026-09-01" not in ft_c and "peat 2026-09-08" not in table.index
    assert (ft_c["coal 2026-09-06"], ft_c["coal 2026-09-07"]) == ("1256", "1239")
    assert table["B2O3"].dropna().to_dict() == {"glass 2026-09-03": "6"}
    assert table["ZnO"].dropna().to_dict() == {"glass 2026-09-03": "0.4"}
    assert [row["sample"] for row in plant.ask("suspects")] == ["salt 2026-09-09"]
    assert [row["name"] for row in plant.ask("users", "list")] == ["tech"]
    assert len(plant.ask("pictures", "list")) == 1
    plant.run()
    served = plant.sql("SELECT DISTINCT model FROM latest_predictions WHERE value IS NOT NULL")
    assert {model for (model,) in served} >= {"melting", "trend", "viscosity", "dtg"}
    assert plant.told("feed", "ft_c")["limit_status"] is not None
