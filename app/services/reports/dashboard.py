"""What the plant sees of its materials at a glance, and how each stands to its limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import Connection

from app.notices import NONE, Notices, notices_in
from app.services.lab.recipes import Recipe
from app.services.lab.snapshot import Lab
from app.services.lab.timeline import DAY, as_time
from app.services.limits.limit import Limit
from app.services.limits.standing import limits_in_force
from app.store.database import now
from app.store.in_use import first_change_since, touched_materials
from app.store.prediction_queries import Row, in_order, served_by_material, worst_verdicts
from app.store.views import current_predictions
from app.vocabulary import CURVES

ALL_CURVES = (*CURVES, "synergy_pct_min")
_URGENCY = ("breaks", "may_break", "within", None)


@dataclass(frozen=True)
class LimitState:
    """One of a material's limits, with its verdict as the plant is told it now."""

    limit_id: int
    limit: Limit
    status: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    margin: float | None = None
    reasons: Notices = NONE
    stale: bool = False

    @classmethod
    def of(cls, row: Row) -> "LimitState":
        """Take a row of `latest_verdicts`."""
        limit = Limit(row["quantity"], row["temperature_c"], row["relation"], row["bound"])
        own = {name: row[name] for name in ("value", "low", "high", "margin", "stale")}
        return cls(
            row["limit_id"], limit, row["limit_status"], reasons=notices_in(row["warning"]), **own
        )


@dataclass(frozen=True)
class Card:
    material: str
    rows: list[Row]
    recipe: Recipe | None
    verdicts: list[LimitState]
    in_use: bool

    @property
    def status(self) -> str | None:
        return worst(self.verdicts)


@dataclass(frozen=True)
class Dashboard:
    lab: Lab
    materials: list[str]
    """Those near or past a limit first, then those with limits, then the last sampled."""
    in_use: set[str]
    verdicts: dict[str, list[LimitState]]

    def with_status(self, *statuses: str) -> list[str]:
        return [name for name, verdicts in self.verdicts.items() if worst(verdicts) in statuses]

    def cards(
        self, connection: Connection, names: Sequence[str], *, curves: bool = False
    ) -> list[Card]:
        single = () if curves else (current_predictions.c.quantity.not_in(ALL_CURVES),)
        rows = served_by_material(connection, names, *single)
        return [
            Card(
                name,
                in_order(rows[name]),
                self.lab.recipe(name) if name in self.lab.blends else None,
                self.verdicts.get(name, []),
                name in self.in_use,
            )
            for name in names
        ]


def read_dashboard(connection: Connection, lab: Lab, in_use_days: float) -> Dashboard:
    """The lab may have been read earlier, before a recipe dated ahead came into force."""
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
    return Dashboard(lab, names, in_use & set(names), verdicts)


def worst(verdicts: Sequence[LimitState]) -> str | None:
    return min((verdict.status for verdict in verdicts), key=_URGENCY.index, default=None)
