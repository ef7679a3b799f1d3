"""The one check of a limit. Every verdict, stored or planned, comes from `check`."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from app.arrays import Floats, Names
from app.learning.intervals import Z90
from app.notice_arrays import flagged
from app.notices import NONE, Message, Notices, Severity
from app.readable import readable
from app.services.limits.limit import Limit
from app.services.models.values import Values
from app.vocabulary import LOGARITHMIC

CONFIDENCE = 95.0
"""One-sided, in per cent: the end of the 90% interval."""
# A cost of exactly 50 must not break cost<=50 by a rounding error.
_ROUNDING = 1e-12

# A page gives each limit a line of its own.
BREAKS = Message("limit_breaks", "Breaks the plant's limit: {subject} {bound}.", page="")
MAY_BREAK = Message("limit_may_break", "May break the plant's limit: {subject} {bound}.", page="")
READING_BREAKS = Message(
    "reading_breaks_limit",
    "The newest measurement puts it at {reading}, allowing for its lab and for later analyses.",
)


@dataclass(frozen=True)
class Check:
    """How n predictions stand to one limit. NaN is no number."""

    limit: Limit
    likely: Floats
    """The predicted value, or the newest measurement where that is worse."""
    worst: Floats
    """What the quantity may reach, at the confidence asked for."""
    status: Names
    """within, may_break or breaks."""
    by_reading: Floats
    """The measurement that breaks the limit; NaN where none does."""

    def notices(self, row: int) -> Notices:
        """Return what the plant is told of one prediction."""
        if self.status[row] == "within":
            return NONE
        limit = self.limit
        bound = f"{'at most' if limit.sign > 0 else 'at least'} {readable(limit.bound)}"
        message = BREAKS if self.status[row] == "breaks" else MAY_BREAK
        notices = Notices(message(subject=str(limit.subject), bound=bound))
        if np.isnan(reading := self.by_reading[row]):
            return notices
        return notices + READING_BREAKS(reading=f"{readable(float(reading))} {limit.subject.unit}")


def check(limit: Limit, point: Values, confidence: float = CONFIDENCE) -> Check:
    """Hold n predictions of the limit's subject against it.

    A limit `breaks` if the value or the newest measurement is past it. It is `within` only if
    the interval is inside it too, and no warning makes the number unreliable.
    """
    sign = limit.sign
    value, low, high = point.value[:, 0], point.low[:, 0], point.high[:, 0]
    end = high if sign > 0 else low
    part = NormalDist().inv_cdf(confidence / 100) / Z90
    with np.errstate(divide="ignore", invalid="ignore"):
        by_factor = limit.quantity in LOGARITHMIC
        worst = value * (end / value) ** part if by_factor else value + part * (end - value)
    beyond = np.select([low == np.inf, high == -np.inf], [np.inf, -np.inf], np.nan)
    likely, worst = (np.where(np.isnan(value), beyond, each) for each in (value, worst))
    reading = (point.read_at_least if sign > 0 else point.read_at_most)[:, 0]

    def is_past(values: Floats) -> np.ndarray:
        return sign * (values - limit.bound) > _ROUNDING * abs(limit.bound)

    by_reading = np.where(is_past(reading), reading, np.nan)
    worse = np.fmax if sign > 0 else np.fmin
    likely, worst = worse(likely, by_reading), worse(worst, by_reading)
    unsure = is_past(worst) | np.isnan(worst) | flagged(point.warning[:, 0], Severity.UNRELIABLE)
    status = np.select([is_past(likely), unsure], ["breaks", "may_break"], "within")
    return Check(limit, likely, worst, status, by_reading)
