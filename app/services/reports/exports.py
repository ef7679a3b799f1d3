"""Measurements, predictions and history as files."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.intake import validate
from app.intake.records import CONFIRMED, SUSPECT
from app.intake.tables.write import (
    measurements_csv,
    measurements_xlsx,
    template_csv,
    template_xlsx,
    write_csv,
    write_xlsx,
)
from app.intake.tg.archive import run_file_name
from app.intake.tg.own_format import write_run_file
from app.services.lab.recipes import RecipeHistory, recipe_list
from app.services.lab.snapshot import first_recorded, recording_times
from app.services.lab.timeline import Times
from app.store import in_force
from app.store import views as views
from app.store.prediction_queries import Filter, fetch, in_order
from app.store.record_kinds import TABLE_READINGS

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
    """Yield a view's file in pieces, since the history can be larger than memory."""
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
    """Return all that is in force but the TG runs, as a table that trains the same models."""
    wanted, times = _with_components(connection, only), recording_times(connection)
    labels = in_force.labels(connection)
    labels = labels[labels["material"].isin(wanted)] if wanted else labels
    labels["recorded_at"] = _as_dates(first_recorded(labels, times), labels.index)
    groups = {"samples": labels}
    order = pd.Series(np.arange(len(labels)), labels["sample_id"].to_numpy())
    for kind in TABLE_READINGS:
        readings = in_force.with_review(connection, kind)
        readings = readings[readings["sample_id"].isin(order.index)]
        readings = readings.iloc[np.argsort(order[readings["sample_id"]].to_numpy(), kind="stable")]
        readings["sample"] = labels["sample"].to_numpy()[order[readings["sample_id"]]]
        groups[kind.name] = _reviewed(kind.name, readings)
    recipes = in_force.recipes(connection)
    recipes = recipes[recipes["blend"].isin(wanted)] if wanted else recipes
    groups["recipes"] = _with_dates(recipes, times)
    return measurements_csv(groups) if file_type == "csv" else measurements_xlsx(groups)


def _with_components(connection: Connection, only: Filter) -> set[str]:
    """Return the materials asked for, with all that any of their recipes holds."""
    only.check_materials(connection)
    recipes, wanted = in_force.recipes(connection), set(only.materials)
    while more := set(recipes["component"][recipes["blend"].isin(wanted)]) - wanted:
        wanted |= more
    return wanted


def _reviewed(group: str, readings: pd.DataFrame) -> pd.DataFrame:
    """Say which readings wait, and which train although a reader would suspect them."""
    is_odd = pd.notna(validate.suspicions(group, readings))
    review = np.where(readings["is_trusted"], np.where(is_odd, CONFIRMED, ""), SUSPECT)
    return readings.assign(review=review) if (review != "").any() else readings


def _as_dates(times: Times, index: pd.Index) -> pd.Series:
    return pd.Series(times.view("datetime64[us]"), index).dt.tz_localize("UTC")


def _with_dates(recipes: pd.DataFrame, change_times: pd.Series) -> pd.DataFrame:
    """Date each recipe by when it came into force, since a table has no order of recording."""
    recorded_at = change_times[recipes["change_id"]].to_numpy()
    starts = RecipeHistory(recipe_list(recipes, "id", recorded_at), 0).starts
    return recipes.assign(
        valid_from=_as_dates(starts[pd.factorize(recipes["id"])[0]], recipes.index)
    )


def export_runs(connection: Connection, only: Filter) -> Iterator[tuple[str, bytes]]:
    """Yield a file's name and content for each TG run in force."""
    for run in in_force.runs(connection, _with_components(connection, only)):
        yield run_file_name(run.id, run.sample), write_run_file(run)


def export_template(group: str, file_type: FileType) -> bytes:
    """Return a blank table. A workbook has a sheet for every group."""
    return template_csv(group) if file_type == "csv" else template_xlsx()
