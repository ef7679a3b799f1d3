"""A material's predictions, sorted into the groups and remarks of its card."""

from dataclasses import dataclass
from itertools import groupby

from app.services.reports.dashboard import ALL_CURVES, Card
from app.store.prediction_queries import Row, in_order
from app.vocabulary import ACTIVATION_ENERGY, MELTING_POINTS
from app.web.charts.material import conditions_of
from app.web.display.labels import GROUP_TITLES
from app.web.display.temperature_scale import Ruler, ruler_of
from app.web.display.warnings import Remark, remarks_on

_BRIEF = (
    *MELTING_POINTS, "tap_c", "t25_c", "t2_5_c", "ignition_c", "peak_c", "burnout_c",
    "next_ft_c",
)  # fmt: skip
_PLACE = {quantity: place for place, quantity in enumerate(_BRIEF)}


@dataclass(frozen=True)
class Group:
    model: str
    title: str
    conditions: str
    rows: list[Row]


@dataclass(frozen=True)
class Glance:
    groups: list[Group]
    remarks: list[Remark]
    ruler: Ruler | None


def glance_at(card: Card, whole: bool) -> Glance:
    """Return the main values, and nothing of a trend that has too few samples yet."""
    rows = [row for row in card.rows if row["quantity"] != ACTIVATION_ENERGY]
    if not whole:
        rows = [row for row in rows if row["quantity"] in _BRIEF]
        told = [row for row in rows if row["model"] != "trend" or row["value"] is not None]
        rows = told or rows
    groups = []
    single = (row for row in in_order(rows) if row["temperature_c"] is None)
    for (model, conditions), members in groupby(single, _heading):
        own = [row for row in members if row["quantity"] not in ALL_CURVES]
        if any(row["value"] is not None for row in own):
            own.sort(key=lambda row: _PLACE.get(row["quantity"].removeprefix("next_"), len(_PLACE)))
            groups.append(Group(model, GROUP_TITLES[model], conditions, own))
    groups.sort(key=lambda group: list(GROUP_TITLES).index(group.model))
    return Glance(groups, remarks_on(rows), ruler_of(card))


def _heading(row: Row) -> tuple[str, str]:
    return row["model"], str(conditions_of(row)) if row["gas"] else row["atmosphere"] or ""
