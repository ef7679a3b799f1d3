"""What the plant is told now, and what it was told before."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, TableClause, select

from app.errors import NotFoundError
from app.notices import NONE, Notice, Notices, WordedText
from app.readable import suggestion
from app.store.messages import stored_notices
from app.store.sql import Query, chunks
from app.store.view_sql import FAILING, STALE, STALENESS
from app.store.views import (
    current_predictions,
    current_verdicts,
    latest_predictions,
    model_health,
    prediction_history,
)
from app.vocabulary import FEED_UNITS, MODELS, OCCASIONAL, STATUSES, UNITS

Row = dict[str, Any]
QUANTITIES = [
    *(quantity for units in UNITS.values() for quantity in units),
    *OCCASIONAL,
    *FEED_UNITS,
]
_PLACE = {quantity: place for place, quantity in enumerate(QUANTITIES)}


@dataclass(frozen=True)
class Filter:
    """An empty list lets everything through."""

    materials: Sequence[str] = ()
    models: Sequence[str] = ()
    quantities: Sequence[str] = ()

    def __post_init__(self) -> None:
        for noun, given, known in (
            ("model", self.models, list(MODELS)),
            ("quantity", self.quantities, QUANTITIES),
        ):
            for name in set(given) - set(known):
                raise NotFoundError(
                    f'There is no {noun} "{name}".{suggestion(name, known)}'
                    f" Choose from {', '.join(known)}."
                )

    def check_materials(self, connection: Connection) -> None:
        """Refuse a misspelt material, which must not look like one with no news."""
        if self.materials:
            from app.store.lookup import material_id

            for name in self.materials:
                material_id(connection, name)

    def query(self, connection: Connection, view: TableClause) -> Query:
        """Return the view's rows that pass."""
        self.check_materials(connection)
        materials = self.materials
        if materials and view is prediction_history:
            from app.store.lookup import with_former_names

            materials = with_former_names(connection, materials)
        wanted = {"material": materials, "model": self.models, "quantity": self.quantities}
        return select(view).where(
            *(view.c[name].in_(given) for name, given in wanted.items() if given and name in view.c)
        )


def fetch(connection: Connection, query: Query) -> list[Row]:
    """Return a query's rows as dictionaries."""
    result = connection.execute(query)
    columns = [str(name) for name in result.keys()]  # noqa: SIM118
    return [dict(zip(columns, row, strict=True)) for row in result.all()]


def in_order(rows: list[Row]) -> list[Row]:
    """Return predictions by material, model, conditions, quantity and temperature."""
    return sorted(
        rows,
        key=lambda row: (
            row["material"],
            MODELS.index(row["model"]),
            row["atmosphere"] or "",
            row["gas"] or "",
            row["heating_rate_c_min"] or 0,
            _PLACE[row["quantity"]],
            row["temperature_c"] or row.get("conversion") or 0,
        ),
    )


def latest(connection: Connection, only: Filter) -> list[Row]:
    """Return the rows of `latest_predictions` that pass, in order."""
    return in_order(fetch(connection, only.query(connection, latest_predictions)))


def served_by_material(
    connection: Connection, names: Collection[str], *conditions: ColumnElement[bool]
) -> dict[str, list[Row]]:
    """Return rows of `latest_predictions`. The conditions are on `current_predictions`."""
    rows = defaultdict(list)
    query = select(current_predictions).where(*conditions)
    for chunk in chunks(names):
        for row in _worded(connection, query.where(current_predictions.c.material.in_(chunk))):
            rows[row["material"]].append(row)
    return rows


def worst_verdicts(connection: Connection) -> list[Row]:
    """Return for each limit its worst row of `latest_verdicts`, in the order they were set."""

    def urgency(row: Row) -> tuple[int, float]:
        return STATUSES.index(row["limit_status"]), -(row["margin"] or 0)

    rows = sorted(_worded(connection, select(current_verdicts)), key=urgency)
    return [row for _, row in sorted({row["limit_id"]: row for row in rows}.items())]


def stale_models(connection: Connection) -> dict[str, Notice]:
    """Return the warning of each model whose job fails or has left data waiting."""
    rows = connection.execute(select(model_health))
    return {r.model: FAILING() if r.failing else STALE() for r in rows if r.failing or r.stale}


def sampling_dates(connection: Connection, model: str) -> dict[str, datetime | None]:
    """Return the date of the analysis behind each material's live prediction by a model."""
    from app.store.schema.measurements import materials
    from app.store.schema.predictions import current_sets, prediction_contexts, prediction_sets

    query = (
        select(materials.c.name, prediction_contexts.c.sampled_at)
        .select_from(current_sets.join(prediction_sets).join(prediction_contexts))
        .join(materials, materials.c.id == current_sets.c.material_id)
        .where(current_sets.c.model == model, current_sets.c.live)
    )
    return {name: sampled_at for name, sampled_at in connection.execute(query)}  # noqa: C416


def _worded(connection: Connection, query: Query) -> list[Row]:
    """Fetch rows whose warnings keep their notices."""

    @cache
    def worded(warning: str | None, stored: str | None, staleness: str | None) -> WordedText:
        first = Notices(STALENESS[staleness]()) if staleness else NONE
        return WordedText.of(first + stored_notices(warning or "", stored))

    rows = fetch(connection, query)
    for row in rows:
        # A warning that an earlier release stored has no notices, and stays plain text.
        text = worded(row["warning"], row.pop("notices"), row.pop("staleness"))
        if text == row["warning"]:
            row["warning"] = text
    return rows
