"""Notice when a material's measurements have moved away from its predictions or its own past."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlalchemy import Connection, func, select

from app.learning.cusum import against_own_past, first_shift
from app.learning.intervals import Z90
from app.store.bulk import read_frame
from app.store.contest_requests import request_contest
from app.store.database import now
from app.store.log import known_ids
from app.store.schema.measurements import materials, recipes
from app.store.schema.predictions import drift_alarms, prediction_checks
from app.store.sql import add, last_id
from app.store.views import prediction_accuracy

_RECENT_CHECKS = 20_000
_LEAST_SAMPLES = 3
# About the repeatability of a melting point.
_LEAST_SPREAD_C = 10.0


@dataclass(frozen=True)
class Drift:
    material: str
    check_id: int
    finding: str


def find_drifts(connection: Connection, model: str) -> list[Drift]:
    """Among the checks that came after each material's last alarm."""
    view = prediction_accuracy.c
    query = select(
        view.material, view.measured_sample, view.quantity, view.check_id,
        view.value, view.low, view.high, view.measured,
    ).where(
        view.model == model,
        ~view.over_range,
        view.check_id > last_id(connection, prediction_checks) - _RECENT_CHECKS,
    )  # fmt: skip
    checks = read_frame(connection, query).sort_values("check_id")
    last_alarms = select(materials.c.name, func.max(drift_alarms.c.check_id)).join(drift_alarms)
    rows = connection.execute(last_alarms.where(drift_alarms.c.model == model).group_by("name"))
    checks = checks[checks["check_id"] > checks["material"].map(dict(rows.all())).fillna(0)]
    checks = checks[
        checks.groupby("material")["measured_sample"].transform("nunique") >= _LEAST_SAMPLES
    ]
    blends = set(connection.scalars(select(materials.c.name).join(recipes)))
    found = (
        # A blend's level moves with its recipe, which is no drift.
        drift_in(str(name), own, watch_level=model == "melting" and name not in blends)
        for name, own in checks.groupby("material")
    )
    return [drift for drift in found if drift]


def drift_in(material: str, checks: pd.DataFrame, *, watch_level: bool) -> Drift | None:
    """The service adapts within a few samples, so a shift can hide from its errors alone."""
    error = checks["measured"] - checks["value"]
    reach = np.where(error > 0, checks["high"] - checks["value"], checks["value"] - checks["low"])
    by_sample = checks.assign(score=error / np.maximum(reach / Z90, 1e-300)).groupby(
        "measured_sample", sort=False
    )
    watched = {"their predictions": by_sample["score"].mean().to_numpy()}
    last_checks = by_sample["check_id"].max()
    if watch_level:
        readings = checks.groupby(["measured_sample", "quantity"])["measured"].mean().unstack()
        watched["this material's earlier ones"] = against_own_past(
            readings.loc[last_checks.index].to_numpy(), _LEAST_SPREAD_C
        )
    shifts = [(*shift, what) for what, scores in watched.items() if (shift := first_shift(scores))]
    if not shifts:
        return None
    index, sign, what = min(shifts)
    finding = (
        f'Measurements up to sample "{last_checks.index[index]}" have run'
        f" {'above' if sign > 0 else 'below'} {what}."
    )
    return Drift(material, int(last_checks.iloc[: index + 1].max()), finding)


def raise_alarms(connection: Connection, model: str, drifts: list[Drift]) -> None:
    ids = known_ids(connection, materials, [drift.material for drift in drifts])
    for drift in drifts:
        alarm = {"model": model, "material_id": ids[drift.material], "check_id": drift.check_id}
        if not connection.execute(drift_alarms.select().filter_by(**alarm)).first():
            add(connection, drift_alarms, **alarm, raised_at=now(connection), finding=drift.finding)
            request_contest(connection, model, "changed", f'drift in "{drift.material}"')
