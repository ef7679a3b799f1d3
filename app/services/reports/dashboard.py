"""What the plant sees of its materials at a glance, and how each stands to its limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from app.services.lab.recipes import Recipe
from app.services.lab.snapshot import Lab
from app.services.lab.timeline import DAY, as_date, as_time
from app.services.limits.standing import limits_in_force
from app.services.limits.state import LimitState, nearest
from app.services.limits.subject import FEED_CARRIER
from app.store.database import now
from app.store.freshness import overtaken
from app.store.in_use import first_change_since, touched_materials
from app.store.prediction_queries import (
    Row,
    in_order,
    sampling_dates,
    served_by_material,
    stale_models,
    worst_verdicts,
)
from app.store.views import current_predictions
from app.vocabulary import ACTIVATION_ENERGY, CURVES

ALL_CURVES = (*CURVES, "synergy_pct_min", ACTIVATION_ENERGY)
_URGENCY = ("breaks", "may_break", "within", None)


@dataclass(frozen=True)
class Card:
    material: str
    rows: list[Row]
    recipe: Recipe | None
    verdicts: list[LimitState]
    in_use: bool
    is_waiting: bool = False
    """Something has happened to it that the jobs have not yet taken up."""

    @property
    def is_stale(self) -> bool:
        return any(row["stale"] for row in self.rows)

    @property
    def status(self) -> str | None:
        return worst(self.verdicts)


@dataclass(frozen=True)
class Summary:
    """One line of the table of materials."""

    material: str
    nearest: LimitState | None
    sampled_at: datetime | None
    """Of its analysis or, for a blend, its oldest component's; else when that was recorded."""
    is_stale: bool


@dataclass(frozen=True)
class Dashboard:
    lab: Lab
    materials: list[str]
    """Those near or past a limit first, then those with limits, then the last sampled."""
    in_use: set[str]
    verdicts: dict[str, list[LimitState]]
    waiting: set[str]
    """The materials that wait for a refit."""
    recorded_at: dict[str, int]
    """When each material was last sampled, or else recorded."""

    def summaries(self, connection: Connection, names: Sequence[str]) -> list[Summary]:
        """Return a line for each of these materials."""
        dates, jobs_stale = sampling_dates(connection, FEED_CARRIER), bool(stale_models(connection))

        def recorded(name: str) -> datetime | None:
            plain = set(self.lab.parts(name)) - self.lab.blends
            times = [self.recorded_at[part] for part in plain if part in self.recorded_at]
            return as_date(min(times)) if times else None

        return [
            Summary(
                name,
                nearest(self.verdicts.get(name, ())),
                dates.get(name) or recorded(name),
                jobs_stale or name in self.waiting,
            )
            for name in names
        ]

    def with_status(self, *statuses: str) -> list[str]:
        """Return the materials whose worst verdict is one of these."""
        return [name for name, verdicts in self.verdicts.items() if worst(verdicts) in statuses]

    def cards(
        self, connection: Connection, names: Sequence[str], *, curves: bool = False
    ) -> list[Card]:
        """Return a card for each material named."""
        single = () if curves else (current_predictions.c.quantity.not_in(ALL_CURVES),)
        rows = served_by_material(connection, names, *single)
        return [
            Card(
                name,
                in_order(rows[name]),
                self.lab.recipe(name) if name in self.lab.blends else None,
                self.verdicts.get(name, []),
                name in self.in_use,
                name in self.waiting,
            )
            for name in names
        ]


def read_dashboard(connection: Connection, lab: Lab, in_use_days: float) -> Dashboard:
    """Read what the front page shows.

    The lab may have been read earlier, before a recipe dated ahead came into force.
    """
    moment, limits = now(connection), limits_in_force(connection)
    lab = replace(lab, now=as_time(moment))
    since = first_change_since(connection, moment - timedelta(days=in_use_days))
    in_use = touched_materials(connection, since) | limits.keys()
    in_use |= {part for blend in lab.blends for part in lab.parts(blend)}
    verdicts: dict[str, list[LimitState]] = {}
    for row in worst_verdicts(connection):
        verdicts.setdefault(row["material"], []).append(LimitState.of(row))
    urgency = {name: _URGENCY.index(worst(own)) for name, own in verdicts.items()}
    newest = {recipe.blend: recipe.recorded_at for recipe in lab.recipes}
    by_time = lab.samples.sort_values("known_at")
    newest |= dict(zip(by_time["material"].tolist(), by_time["known_at"].tolist(), strict=True))
    names = sorted(
        lab.materials | limits.keys(),
        key=lambda n: (urgency.get(n, len(_URGENCY)), -(newest.get(n, 0) // DAY), n.casefold(), n),
    )
    waiting = {row.name for row in overtaken(connection, moment)}
    return Dashboard(lab, names, in_use & set(names), verdicts, waiting, newest)


def worst(verdicts: Sequence[LimitState]) -> str | None:
    """Return the worst status; None if there is no limit."""
    return state.status if (state := nearest(verdicts)) else None
