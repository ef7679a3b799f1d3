"""The signs, within one TG run, that a specimen heated itself."""

from app.arrays import Bools, Floats
from app.notices import Message, Notice
from app.thermal.curves import dtg, smoothed_tg
from app.thermal.data import Ramp

LEAST_OVERSHOOT_C = 3.0
"""A sensor follows the programme more closely than this, unless the specimen's heat reaches it."""
_NEAR_VERTICAL_PCT_C = 2.2
"""Wood in air loses up to 1.8% of its mass a degree, and cellulose that heats itself 2.4 to 3.7."""

_NEAR_VERTICAL = Message(
    "self_heating_steep",
    "It loses {loss_pct:.1f}% of its mass in one degree near {at_c:.0f} °C, which in oxygen is a "
    "sign of self-heating. Predictions at other heating rates allow for that. A smaller specimen "
    "would burn more evenly.",
)


def may_burn(atmosphere: str) -> bool:
    """Return whether a gas is not known to lack oxygen."""
    return atmosphere not in ("inert", "reducing")


def runs_away(tg_pct: Floats, atmosphere: str) -> Bools:
    """Return whether each curve falls almost vertically, in a gas in which it may burn.

    Many instruments record the furnace's temperature, and then this is the only sign.
    """
    return (dtg(tg_pct, 1.0).max(axis=-1) >= _NEAR_VERTICAL_PCT_C) & may_burn(atmosphere)


def runaway_notices(run: Ramp, atmosphere: str) -> list[Notice]:
    """Return the notice of a near-vertical loss, unless the sensor has already told of it."""
    grid_c, tg_pct = smoothed_tg(run)
    if run.overshoot_c or not runs_away(tg_pct, atmosphere):
        return []
    losses = dtg(tg_pct, 1.0)
    return [_NEAR_VERTICAL(loss_pct=losses.max(), at_c=grid_c[losses.argmax()])]
