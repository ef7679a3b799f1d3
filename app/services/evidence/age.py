"""How long a material's newest measurement may speak for it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.notices import Message, Severity
from app.services.lab.fuel_figures import stating
from app.services.lab.timeline import DAY
from app.services.models.binding import Scene
from app.store.record_kinds import ASH, FUEL, Kind

# By default a measurement lasts for three of the material's usual intervals between samples.
_INTERVALS, _RECENT_DAYS, _LEAST_DAYS_FOR_RHYTHM = 3, 12, 4
_SHORTEST_DAYS, _WITHOUT_RHYTHM_DAYS, _LONGEST_DAYS = 14, 365, 730

TOO_OLD = Message(
    "too_old",
    'The newest {kind} of "{material}" is over {days:g} days old. Measure it again.',
    Severity.UNRELIABLE,
)


@dataclass(frozen=True)
class Expiry:
    """When a material's newest measurement grows too old."""

    days: float
    """The longest age."""
    at: int


def expiries(
    scene: Scene, kind: Kind, materials: Collection[str], figure: str | None = None
) -> dict[str, Expiry]:
    """Return when each plain material's newest reading, or that of a fuel figure, grows too old."""
    lab = scene.lab
    frame = scene.analyses.usable if kind is ASH else lab.labelled(kind)
    frame = stating(frame, figure) if figure else frame
    frame = frame[frame["material"].isin(set(materials) - lab.blends)]
    newest = frame.sort_values("rank").groupby("material")["known_at"].last()
    days = pd.DataFrame({"material": frame["material"], "day": frame["known_at"] // DAY})
    days = days.drop_duplicates().sort_values("day").groupby("material").tail(_RECENT_DAYS)
    gaps = days.groupby("material")["day"].diff().groupby(days["material"])
    by_rhythm = (_INTERVALS * gaps.median()).clip(_SHORTEST_DAYS, _LONGEST_DAYS)
    longest = by_rhythm.where(gaps.size() >= _LEAST_DAYS_FOR_RHYTHM, _WITHOUT_RHYTHM_DAYS)
    found = dict(zip(longest.index, np.ceil(longest).tolist(), strict=True))
    if kind in (ASH, FUEL):
        found |= _set_by_the_plant(scene)
    # A sample dated by its day may have been taken at the end of it.
    return {
        name: Expiry(found[name], int(known_at + (found[name] + 1) * DAY))
        for name, known_at in zip(newest.index, newest.tolist(), strict=True)
    }


def _set_by_the_plant(scene: Scene) -> dict[str, float]:
    """A blend's longest age holds for its components, and the shortest one counts."""
    longest_first = sorted(scene.lab.longest_age_days.items(), key=lambda item: -item[1])
    return {part: days for name, days in longest_first for part in scene.lab.parts(name)}
