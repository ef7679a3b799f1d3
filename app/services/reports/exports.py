"""Measurements, predictions and history as files."""

import re
from collections.abc import Iterator
from typing import Literal

import pandas as pd
from sqlalchemy import Connection, select

from app.intake.tables.write import (
    measurements_csv,
    measurements_xlsx,
    template_csv,
    template_xlsx,
    write_csv,
    write_xlsx,
)
from app.intake.tg.own_format import write_run_file
from app.services.lab.recipes import RecipeHistory, recipe_list
from app.services.lab.snapshot import recording_times
from app.store import log
from app.store import views as views
from app.store.bulk import read_frame
from app.store.prediction_queries import Filter, fetch, in_order
from app.store.readings import select_readings, select_recipes
from app.store.record_kinds import LABEL, TABLE_READINGS
from app.store.schema import measurements as m

FileType = Literal["csv", "xlsx"]
VIEWS = {
    "predictions": views.latest_predictions,
    "history": views.prediction_history,
    "versions": views.model_history,
    "contests": views.contest_results,
    "accuracy": views.prediction_accuracy,
}
_ROWS_AT_A_TIME = 20_000


def export_view(
    connection: Connection, name: str, only: Filter, file_type: FileType
) -> Iterator[bytes]:
    """In pieces, since the history can be larger than memory."""
    query = only.query(connection, VIEWS[name])
    columns = query.selected_columns.keys()
    if name == "predictions":
        frame = pd.DataFrame(in_order(fetch(connection, query)), columns=columns, dtype=object)
        yield write_csv(frame) if file_type == "csv" else write_xlsx({name: frame})
    elif file_type == "xlsx":
        # One row more than a sheet holds is enough to be refused.
        rows = connection.execute(query.limit(2**20)).all()
        yield write_xlsx({name: pd.DataFrame(rows, columns=columns, dtype=object)})
    else:
        yield (header := write_csv(pd.DataFrame(columns=columns)))
        result = connection.execute(query, execution_options={"yield_per": _ROWS_AT_A_TIME})
        for part in result.partitions(_ROWS_AT_A_TIME):
            yield write_csv(pd.DataFrame(part, columns=columns, dtype=object))[len(header) :]


def export_measurements(connection: Connection, only: Filter, file_type: FileType) -> bytes:
    """All that is in force but the TG runs, as a table that imports again unchanged."""
    only.check_materials(connection)
    groups = {}
    for group, kind in {"samples": LABEL, **{k.name: k for k in TABLE_READINGS}}.items():
        query = (
            select_readings(kind)
            .add_columns(m.samples.c.name.label("sample"))
            .join(m.samples, m.samples.c.id == kind.table.c.sample_id)
            .where(log.in_force(kind.table))
        )
        groups[group] = read_frame(connection, query.order_by(m.samples.c.id, kind.table.c.id))
    recipes = read_frame(connection, select_recipes().where(log.in_force(m.recipes)))
    if only.materials:
        named = groups["samples"]["sample"][groups["samples"]["material"].isin(only.materials)]
        groups = {group: frame[frame["sample"].isin(named)] for group, frame in groups.items()}
        recipes = recipes[recipes["blend"].isin(only.materials)]
    groups["recipes"] = _with_dates(connection, recipes)
    return measurements_csv(groups) if file_type == "csv" else measurements_xlsx(groups)


def _with_dates(connection: Connection, recipes: pd.DataFrame) -> pd.DataFrame:
    """Date each recipe by when it came into force, since a table has no order of recording."""
    recorded_at = recording_times(connection)[recipes["change_id"]].to_numpy()
    starts = RecipeHistory(recipe_list(recipes, "id", recorded_at), 0).starts
    dates = starts[pd.factorize(recipes["id"])[0]].view("datetime64[us]")
    return recipes.assign(valid_from=pd.Series(dates, recipes.index).dt.tz_localize("UTC"))


def export_runs(connection: Connection, only: Filter) -> Iterator[tuple[str, bytes]]:
    """A file name and its content for each TG run in force."""
    only.check_materials(connection)
    query = select(m.tg_runs, m.samples.c.name.label("sample")).join(m.samples)
    if only.materials:
        labelled = select(m.sample_labels.c.sample_id).join(m.materials)
        labelled = labelled.where(log.in_force(m.sample_labels))
        query = query.where(
            m.samples.c.id.in_(labelled.where(m.materials.c.name.in_(only.materials)))
        )
    query = query.where(log.in_force(m.tg_runs)).order_by(m.tg_runs.c.id)
    for run in connection.execute(query, execution_options={"yield_per": 50}):
        plain_name = re.sub(r"[^\w-]+", "_", run.sample)[:50]
        yield f"run{run.id:05}_{plain_name}.csv", write_run_file(run)


def export_template(group: str, file_type: FileType) -> bytes:
    """A workbook has a sheet for every group."""
    return template_csv(group) if file_type == "csv" else template_xlsx()
