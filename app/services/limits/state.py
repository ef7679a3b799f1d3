"""A limit with its verdict, as people are shown it."""

from collections.abc import Iterable
from dataclasses import dataclass

from app.notices import NONE, Notices, notices_in
from app.services.limits.limit import Limit
from app.store.forecast import Forecast
from app.store.prediction_queries import Row
from app.vocabulary import STATUSES


@dataclass(frozen=True)
class LimitState:
    limit: Limit
    status: str = "may_break"
    value: float | None = None
    low: float | None = None
    high: float | None = None
    margin: float | None = None
    """From the interval's end to the bound. Negative where the interval crosses it."""
    reasons: Notices = NONE
    limit_id: int | None = None
    """None for a limit that is only being tried."""

    @classmethod
    def of(cls, row: Row) -> "LimitState":
        """Take a row of `latest_verdicts`."""
        limit = Limit(row["quantity"], row["temperature_c"], row["relation"], row["bound"])
        own = {name: row[name] for name in ("value", "low", "high", "margin", "limit_id")}
        return cls(limit, row["limit_status"], reasons=notices_in(row["warning"]), **own)


def states_of(limits: Iterable[Limit], forecasts: Iterable[Forecast]) -> list[LimitState]:
    """Return each limit's worst verdict among the forecasts of one feed."""
    found = [
        LimitState(Limit(*v[:4]), v.status, v.value, v.low, v.high, v.margin, v.reason)
        for forecast in forecasts
        for v in forecast.verdicts
    ]
    return [nearest(s for s in found if s.limit == limit) or LimitState(limit) for limit in limits]


def nearest(states: Iterable[LimitState]) -> LimitState | None:
    """Return the one with the worst verdict and, of those, the least margin for its size."""

    def urgency(state: LimitState) -> tuple[int, float]:
        return STATUSES.index(state.status), -(state.margin or 0) / (abs(state.limit.bound) or 1)

    return max(states, key=urgency, default=None)
