"""What the plant sees of its materials at a glance, and how each stands to its limits."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select

from app.services.lab.recipes import Recipe
from app.services.lab.snapshot import Lab
from app.services.lab.timeline import DAY, as_time
from app.services.limits.limit import Limit
from app.services.limits.standing import limits_in_force
from app.store.database import now
from app.store.in_use import first_change_since, touched_materials
from app.store.prediction_queries import Row, fetch, in_order
from app.store.sql import chunks
from app.store.views import latest_predictions
from app.vocabulary import CURVES, RATIOS

ALL_CURVES = (*CURVES, "synergy_pct_min")
_URGENCY = ("breaks", "may_break", "within", None)


@dataclass(frozen=True)
class Verdict:
    limit_id: int
    limit: Limit
    status: str
    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Card:
    material: str
    rows: list[Row]
    recipe: Recipe | None
    verdicts: list[Verdict]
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
    verdicts: dict[str, list[Verdict]]

    def with_status(self, *statuses: str) -> list[str]:
        return [name for name, verdicts in self.verdicts.items() if worst(verdicts) in statuses]

    def cards(
        self, connection: Connection, names: Sequence[str], *, curves: bool = False
    ) -> list[Card]:
        single = () if curves else (latest_predictions.c.quantity.not_in(ALL_CURVES),)
        rows = rows_by_material(connection, names, *single)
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
    verdicts = _verdicts(connection, limits)
    urgency = {name: _URGENCY.index(worst(own)) for name, own in verdicts.items()}
    newest = {recipe.blend: recipe.recorded_at for recipe in lab.recipes}
    by_time = lab.samples.sort_values("known_at")
    newest |= dict(zip(by_time["material"].tolist(), by_time["known_at"].tolist(), strict=True))
    names = sorted(
        lab.materials | limits.keys(),
        key=lambda n: (urgency.get(n, len(_URGENCY)), -(newest.get(n, 0) // DAY), n.casefold(), n),
    )
    return Dashboard(lab, names, in_use & set(names), verdicts)


def worst(verdicts: Sequence[Verdict]) -> str | None:
    return min((verdict.status for verdict in verdicts), key=_URGENCY.index, default=None)


def rows_by_material(
    connection: Connection, names: Collection[str], *conditions: ColumnElement[bool]
) -> dict[str, list[Row]]:
    """Of `latest_predictions`."""
    rows = defaultdict(list)
    query = select(latest_predictions).where(*conditions)
    for chunk in chunks(names):
        for row in fetch(connection, query.where(latest_predictions.c.material.in_(chunk))):
            rows[row["material"]].append(row)
    return rows


def _verdicts(
    connection: Connection, limits: Mapping[str, Mapping[int, Limit]]
) -> dict[str, list[Verdict]]:
    """Worked out here, so that a limit shows from the moment it is set."""
    limited = {_carrier(limit) for own in limits.values() for limit in own.values()}
    rows = rows_by_material(connection, limits, latest_predictions.c.quantity.in_(limited))
    return {
        name: [_verdict(id_, limit, rows[name]) for id_, limit in own.items()]
        for name, own in limits.items()
    }


def _carrier(limit: Limit) -> str:
    """The quantity whose rows hold the limited value."""
    return "ft_c" if limit.quantity in RATIOS else limit.quantity


def _verdict(limit_id: int, limit: Limit, rows: list[Row]) -> Verdict:
    """The worst among the run conditions, each at its point nearest to the limit's."""
    by_conditions = defaultdict(list)
    for row in rows:
        if row["quantity"] == _carrier(limit):
            by_conditions[row["atmosphere"], row["gas"], row["heating_rate_c_min"]].append(row)
    verdicts = []
    for points in by_conditions.values():
        row = min(points, key=lambda p: abs((p["temperature_c"] or 0) - (limit.temperature_c or 0)))
        columns = [limit.quantity] * 3 if limit.quantity in RATIOS else ["value", "low", "high"]
        numbers = [row[column] for column in columns]
        verdicts.append(Verdict(limit_id, limit, limit.status(*numbers), *numbers))
    unknown = Verdict(limit_id, limit, limit.status(None, None, None))
    return min(verdicts, key=lambda verdict: _URGENCY.index(verdict.status), default=unknown)
