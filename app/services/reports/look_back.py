"""What the plant was told of a material at a past moment."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from app.notices import Message, Notice, notices_in
from app.readable import readable
from app.services.limits.limit import Limit
from app.services.limits.state import LimitState
from app.services.reports.dashboard import Card
from app.store import as_of
from app.store.limits import limit_rows
from app.store.prediction_queries import Filter, Row
from app.vocabulary import AGE, STATUSES

NEVER_PREDICTED = Message("never_predicted", "The plant had been told nothing of this by then.")
WITHDRAWN = Message(
    "withdrawn",
    'The predictions for "{material}" had been withdrawn on {when}, as the records behind them'
    " were no longer in force. Look at an earlier moment to see them.",
)
REFIT_WAITED = Message(
    "refit_waited",
    "Newer records were waiting for a refit then, so the plant may have been shown this as out of"
    " date, and not within its limits.",
)


@dataclass(frozen=True)
class PastCard:
    card: Card
    notices: list[Notice]


def look_back(connection: Connection, material: str, moment: datetime) -> PastCard:
    """Return the predictions, limits and verdicts that were in force."""
    only = Filter([material])
    rows = as_of.served_at(connection, moment, only)
    stored = as_of.verdicts_at(connection, moment, material)
    states = [
        _state(
            row.id, Limit(row.quantity, row.temperature_c, row.relation, row.bound), stored, rows
        )
        for row in limit_rows(connection, as_of.position_at(connection, moment))
        if row.name == material and row.quantity != AGE
    ]
    card = Card(material, rows, None, states, in_use=True)
    return PastCard(card, notices_at(connection, moment, only, rows))


def notices_at(
    connection: Connection, moment: datetime, only: Filter, rows: list[Row]
) -> list[Notice]:
    """Return what one should know beside the rows that were served at a moment."""
    told = {row["material"] for row in rows}
    notices = [
        WITHDRAWN(material=name, when=readable(when))
        for name in only.materials
        if name not in told and (when := as_of.withdrawn_at(connection, moment, name))
    ]
    if as_of.models_waiting_at(connection, moment) & {row["model"] for row in rows}:
        notices.append(REFIT_WAITED())
    return notices if notices or rows else [NEVER_PREDICTED()]


def _state(limit_id: int, limit: Limit, stored: list[Row], rows: list[Row]) -> LimitState:
    """Release 0.1.0 stored no verdicts, but marked the row that a limit concerned."""
    own = [row for row in stored if all(row[n] == value for n, value in vars(limit).items())]
    if not stored:
        marked = (row for row in rows if row["quantity"] == limit.quantity)
        own = [row for row in marked if row["limit_status"] and _is_nearest(row, limit)]
    if not own:
        return LimitState(limit, "may_break", limit_id=limit_id)
    worst = max(own, key=lambda row: STATUSES.index(row["limit_status"]))
    numbers = {name: worst.get(name) for name in ("value", "low", "high", "margin")}
    reasons = notices_in(worst.get("reason"))
    return LimitState(limit, worst["limit_status"], limit_id=limit_id, reasons=reasons, **numbers)


def _is_nearest(row: Row, limit: Limit) -> bool:
    """Within half a step of the widest grid of a curve."""
    return abs((row["temperature_c"] or 0) - (limit.temperature_c or 0)) <= 25
