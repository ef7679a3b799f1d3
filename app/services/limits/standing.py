"""The limits that the plant has set on its materials, and their marks on predictions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from app.errors import RefusedError
from app.services.limits.limit import Limit
from app.store import log
from app.store.database import Database
from app.store.forecast import Forecast, Point
from app.store.lookup import material_id
from app.store.record_kinds import LIMIT
from app.store.schema.measurements import material_limits, materials
from app.store.sql import add
from app.viscosity.model import TEMPERATURES_C
from app.vocabulary import RATIOS

_WORSE = ("within", "may_break", "breaks")


def limits_in_force(connection: Connection) -> dict[str, dict[int, Limit]]:
    """By material, then by the limit's id."""
    limits: dict[str, dict[int, Limit]] = defaultdict(dict)
    query = select(materials.c.name, material_limits).join_from(material_limits, materials)
    for row in connection.execute(query.where(log.in_force(material_limits)).order_by("id")):
        limits[row.name][row.id] = Limit(row.quantity, row.temperature_c, row.relation, row.bound)
    return dict(limits)


def set_limits(
    database: Database,
    material: str,
    limits: Sequence[Limit],
    author: log.Author,
    *,
    clear: bool = False,
) -> None:
    """A new limit replaces the one on the same side of the same quantity."""
    for limit in limits:
        if limit.quantity == "viscosity_pa_s" and limit.temperature_c not in TEMPERATURES_C:
            grid = ", ".join(f"{temperature:g}" for temperature in TEMPERATURES_C)
            raise RefusedError(f"{limit}: viscosity is published at {grid} °C. Choose one.")
    wanted = {(limit.subject, limit.relation): limit for limit in limits}
    with database.writing() as connection:
        owner = material_id(connection, material)
        standing = limits_in_force(connection).get(material, {})
        replaced = [
            id_
            for id_, old in standing.items()
            if old not in limits and (clear or (old.subject, old.relation) in wanted)
        ]
        new = [limit for limit in wanted.values() if limit not in standing.values()]
        if not new and not replaced:
            return
        what = f"{material}: {', '.join(map(str, new)) or 'limit removed'}"
        author = replace(author, reason=author.reason or what)
        change_id = log.open_change(connection, "limit", author)
        log.mark(connection, LIMIT, replaced, "retracted_in", change_id)
        for limit in new:
            add(connection, material_limits, change_id=change_id, material_id=owner, **vars(limit))
        log.note_effects(connection, change_id, [LIMIT])


def mark_limits(forecast: Forecast, limits: Sequence[Limit]) -> None:
    """A limit on a ratio marks the melting points, beside which the ratios stand."""
    for limit in limits:
        for quantity in forecast.quantities:
            if limit.quantity in RATIOS and quantity.name == "ft_c":
                ratio = forecast.ratios.get(limit.quantity)
                status = limit.status(ratio, ratio, ratio)
                quantity.points[0] = _marked(quantity.points[0], limit, status)
            elif limit.quantity == quantity.name:
                apart = [
                    abs((point.temperature_c or 0) - (limit.temperature_c or 0))
                    for point in quantity.points
                ]
                point = quantity.points[nearest := apart.index(min(apart))]
                status = limit.status(point.value, point.low, point.high)
                quantity.points[nearest] = _marked(point, limit, status)


def _marked(point: Point, limit: Limit, status: str) -> Point:
    return point._replace(
        warning=f"{limit.sentence(status)} {point.warning}".strip(),
        limit_status=max(status, point.limit_status or "within", key=_WORSE.index),
    )
