"""The views, typed for queries. Light to import."""

from typing import Any

from sqlalchemy import Boolean, Double, Integer, TableClause, Text, column, table

from app.ash.index_classes import CLASS_COLUMNS
from app.store.utc import UtcTime
from app.vocabulary import RATIO_COLUMNS

_NUMBERS = {
    "temperature_c", "heating_rate_c_min", "value", "low", "high", "score", "measured", "error",
    "offset_c", "along",
    "bound", "margin", "conversion", *RATIO_COLUMNS,
}  # fmt: skip
_WHOLE = {"model_version", "n_samples", "seed", "log_position", "batch", "contest", "check_id"}
_WHOLE |= {"revision", "refit_of", "limit_id", "alarm", "set_id", "position"}
_FLAGS = {"live", "stale", "failing", "winner", "over_range", "covered"}


def _type(name: str) -> Any:
    if name.endswith("_at"):
        return UtcTime()
    kinds = ((_NUMBERS, Double), (_WHOLE, Integer), (_FLAGS, Boolean))
    return next((type_ for names, type_ in kinds if name in names), Text)()


def _view(name: str, columns: str) -> TableClause:
    return table(name, *(column(each, _type(each)) for each in columns.split()))


_PREDICTION = (
    "material sample sampled_at quantity temperature_c atmosphere heating_rate_c_min value low high"
    " unit model method model_version warning predicted_at gas note limit_status "
) + " ".join(RATIO_COLUMNS[:6])
# Later columns stand last, for programs that read by position.
_INDICES = " ".join([*RATIO_COLUMNS[6:], *CLASS_COLUMNS.values()])

latest_predictions = _view(
    "latest_predictions", f"{_PREDICTION} stale warning_codes conversion {_INDICES}"
)
latest_verdicts = _view(
    "latest_verdicts",
    "material quantity temperature_c relation bound limit_status value low high margin atmosphere"
    " gas heating_rate_c_min sampled_at stale warning warning_codes limit_id",
)
prediction_history = _view(
    "prediction_history", f"{_PREDICTION} live batch warning_codes conversion {_INDICES}"
)
model_history = _view(
    "model_history",
    "model scope method model_version trained_at n_samples metric score live seed log_position"
    " revision release prior_sha256 refit_of",
)
contest_results = _view(
    "contest_results",
    "contest model scope held_at n_samples method outcome metric score winner remark",
)
prediction_accuracy = _view(
    "prediction_accuracy",
    "material sample measured_sample quantity temperature_c atmosphere heating_rate_c_min value"
    " low high measured over_range error covered unit model method model_version predicted_at"
    " measured_at measured_sampled_at check_id measured_source",
)
model_health = _view("model_health", "model failing stale")
drift_history = _view("drift_history", "material model raised_at finding source offset_c")
alarm_history = _view(
    "alarm_history",
    "alarm kind level subject message codes opened_at closed_at acknowledged_at acknowledged_by"
    " reason limit_id",
)
open_alarms = _view("open_alarms", " ".join(alarm_history.c.keys()))

# For ashcast's own queries: what the sets of predictions hold.
prediction_points = _view(
    "prediction_points",
    "set_id position quantity unit along value low high note limit_status warning codes notices",
)

# The latest, for ashcast's own pages, with the notices behind each warning.
current_predictions, current_verdicts = (
    _view(name, " ".join([*view.c.keys(), "notices", "staleness"]))
    for name, view in (
        ("current_predictions", latest_predictions),
        ("current_verdicts", latest_verdicts),
    )
)

PREDICTION_COLUMNS = latest_predictions.c.keys()
