"""Error, bias and interval coverage of the predictions that the plant was served."""

from datetime import tzinfo
from typing import Literal

import numpy as np
from sqlalchemy import Connection

from app.store.bulk import read_frame
from app.store.prediction_queries import Filter, Row
from app.store.views import prediction_accuracy

Period = Literal["day", "week", "month", "year", "all"]
_LABELS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y", "all": "all"}
_USED = ("model", "quantity", "unit", "value", "measured", "over_range", "covered")
_DATES = ("measured_sampled_at", "measured_at")


def track_record(connection: Connection, only: Filter, period: Period, zone: tzinfo) -> list[Row]:
    """Return a row for each quantity and period. Bias is predicted minus measured.

    A sample counts on its date or, without one, when it was recorded.
    Viscosity is compared in log10. An over-range reading counts for coverage only.
    """
    query = only.query(connection, prediction_accuracy)
    checks = read_frame(connection, query.with_only_columns(*prediction_accuracy.c[_USED + _DATES]))
    logged = checks["quantity"] == "viscosity_pa_s"
    checks.loc[logged, ["value", "measured"]] = np.log10(checks.loc[logged, ["value", "measured"]])
    checks.loc[logged, "unit"] = "log10 Pa·s"
    error = (checks["value"] - checks["measured"]).mask(checks["over_range"])
    days = checks[_DATES[0]].fillna(checks[_DATES[1]]).dt.tz_convert(zone).dt.date
    labels = {day: day.strftime(_LABELS[period]) for day in days.unique()}
    summary = (
        checks.assign(period=days.map(labels), error=error, absolute=error.abs())
        .groupby(["model", "quantity", "period", "unit"], as_index=False)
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
