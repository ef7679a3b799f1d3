"""Drift alarms, and the checks of predictions that they rest on."""

from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Connection, func, select

from app.store.bulk import read_frame
from app.store.contest_requests import request_contest
from app.store.database import now
from app.store.log import known_ids
from app.store.schema.measurements import materials
from app.store.schema.predictions import drift_alarms, prediction_checks
from app.store.sql import add, last_id
from app.store.views import prediction_accuracy

_RECENT_CHECKS = 20_000


@dataclass(frozen=True)
class Drift:
    """Of a material, up to a check; or of a source, by an offset."""

    finding: str
    material: str | None = None
    check_id: int | None = None
    source: str | None = None
    offset_c: float | None = None

    @property
    def summary(self) -> str:
        return f'drift in "{self.material}"' if self.material else f'offset of "{self.source}"'


def checks_since_alarms(connection: Connection, model: str) -> pd.DataFrame:
    """Return the recent checks that came after their material's last alarm, oldest first."""
    view = prediction_accuracy.c
    query = select(
        view.material, view.measured_sample, view.measured_source, view.quantity, view.check_id,
        view.value, view.low, view.high, view.measured,
    ).where(
        view.model == model,
        ~view.over_range,
        view.check_id > last_id(connection, prediction_checks) - _RECENT_CHECKS,
    )  # fmt: skip
    checks = read_frame(connection, query).sort_values("check_id")
    last_alarms = select(materials.c.name, func.max(drift_alarms.c.check_id)).join(drift_alarms)
    rows = connection.execute(last_alarms.where(drift_alarms.c.model == model).group_by("name"))
    return checks[checks["check_id"] > checks["material"].map(dict(rows.all())).fillna(0)]


def source_offsets_c(connection: Connection) -> dict[str, float]:
    """Return the offset of each source that has raised an alarm."""
    query = select(*drift_alarms.c["source", "offset_c"]).where(drift_alarms.c.source.is_not(None))
    return dict(connection.execute(query).all())


def raise_alarms(connection: Connection, model: str, drifts: list[Drift]) -> None:
    """Store those that are new, and ask for a contest."""
    ids = known_ids(connection, materials, [drift.material for drift in drifts if drift.material])
    for drift in drifts:
        alarm = {"model": model, "material_id": ids.get(drift.material or "")}
        alarm |= {"check_id": drift.check_id, "source": drift.source}
        if not connection.execute(drift_alarms.select().filter_by(**alarm)).first():
            found = {"finding": drift.finding, "offset_c": drift.offset_c}
            add(connection, drift_alarms, **alarm, **found, raised_at=now(connection))
            request_contest(connection, model, "changed", drift.summary)
