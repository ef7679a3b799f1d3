"""Error, bias and interval coverage of the predictions that the plant was served."""

from datetime import datetime, tzinfo
from typing import Literal

import numpy as np
import pandas as pd
from sqlalchemy import Connection, func, select

from app.store.bulk import read_frame
from app.store.frame_cache import checks_now
from app.store.prediction_queries import Filter, Row
from app.store.views import prediction_accuracy

Period = Literal["day", "week", "month", "year", "all"]
_LABELS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y", "all": "all"}
_SCORED = ("model", "quantity", "unit", "value", "measured", "over_range", "covered")
_VIEW = prediction_accuracy.c
_DATED = func.coalesce(_VIEW.measured_sampled_at, _VIEW.measured_at).label("dated")


def read_checks(connection: Connection, start: datetime, end: datetime) -> pd.DataFrame:
    """Return a period's rows of `prediction_accuracy`, each `dated` by its sample or its entry."""
    query = select(
        *_VIEW[*_SCORED, "material", "low", "high", "measured_sample", "measured_source"], _DATED
    )
    query = query.where(start <= _DATED, end > _DATED)
    return read_frame(connection, query).fillna({"measured_source": ""})


def track_record(connection: Connection, only: Filter, period: Period, zone: tzinfo) -> list[Row]:
    """Return a row for each quantity and period."""
    columns = (*_VIEW[*_SCORED, "check_id"], _DATED)
    if only.materials:
        checks = read_frame(
            connection, only.query(connection, prediction_accuracy).with_only_columns(*columns)
        )
    else:
        checks = checks_now(connection, select(*columns))
        for name, wanted in (("model", only.models), ("quantity", only.quantities)):
            checks = checks[checks[name].isin(wanted)] if wanted else checks
    days = checks["dated"].dt.tz_convert(zone).dt.tz_localize(None).dt.normalize()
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
