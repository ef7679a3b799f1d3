"""Error, bias and interval coverage of the predictions that the plant was served."""

from datetime import datetime, tzinfo
from typing import Literal

import numpy as np
import pandas as pd
from sqlalchemy import Connection, func

from app.store.bulk import read_frame
from app.store.prediction_queries import Filter, Row
from app.store.views import prediction_accuracy

Period = Literal["day", "week", "month", "year", "all"]
_LABELS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y", "all": "all"}
_USED = (
    "model", "quantity", "unit", "value", "low", "high", "measured", "over_range", "covered",
    "material", "measured_sample", "measured_source",
)  # fmt: skip


def read_checks(
    connection: Connection, only: Filter, during: tuple[datetime, datetime] | None = None
) -> pd.DataFrame:
    """Return rows of `prediction_accuracy`, each `dated` by its sample or else its recording."""
    view = prediction_accuracy.c
    dated = func.coalesce(view.measured_sampled_at, view.measured_at)
    query = only.query(connection, prediction_accuracy)
    query = query.with_only_columns(*view[_USED], dated.label("dated"))
    if during:
        query = query.where(dated >= during[0], dated < during[1])
    return read_frame(connection, query).fillna({"measured_source": ""})


def track_record(connection: Connection, only: Filter, period: Period, zone: tzinfo) -> list[Row]:
    """Return a row for each quantity and period."""
    checks = read_checks(connection, only)
    days = checks["dated"].dt.tz_convert(zone).dt.date
    labels = {day: day.strftime(_LABELS[period]) for day in days.unique()}
    return summarised(checks.assign(period=days.map(labels)), ["model", "quantity", "period"])


def summarised(checks: pd.DataFrame, by: list[str]) -> list[Row]:
    """Return a row for each group of checks. Bias is predicted minus measured.

    Viscosity is compared in log10. An over-range reading counts for coverage only.
    """
    checks, logged = checks.copy(), checks["quantity"] == "viscosity_pa_s"
    checks.loc[logged, ["value", "measured"]] = np.log10(checks.loc[logged, ["value", "measured"]])
    checks.loc[logged, "unit"] = "log10 Pa·s"
    error = (checks["value"] - checks["measured"]).mask(checks["over_range"])
    summary = (
        checks.assign(error=error, absolute=error.abs())
        .groupby([*by, "unit"], as_index=False)
        .agg(
            n=("covered", "size"),
            mean_absolute_error=("absolute", "mean"),
            bias=("error", "mean"),
            coverage_pct=("covered", "mean"),
        )
    )
    summary["coverage_pct"] *= 100
    plain = summary.astype(object).where(summary.notna(), None)
    return [{str(name): value for name, value in row.items()} for row in plain.to_dict("records")]
