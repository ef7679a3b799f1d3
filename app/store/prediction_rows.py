"""Write predicted quantities in the compact form that the view `prediction_points` reads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import pandas as pd
from sqlalchemy import Connection, select

from app.digests import sha256_of
from app.notices import NONE, Notices, notices_in
from app.store.bulk import add_frame
from app.store.forecast import Quantity
from app.store.messages import message_ids
from app.store.packed_decimal import pack
from app.store.schema.predictions import curves, grid_points, grids, prediction_labels, predictions
from app.store.shared_rows import shared_ids
from app.store.sql import among, last_id
from app.vocabulary import DECIMALS

Numbers = list[list[float | None]]
Curve = tuple[int, bytes]
"""Its grid's id, and its packed numbers."""


class _GridPoint(NamedTuple):
    along: float | None
    warning: Notices
    limit_status: str | None


@dataclass(frozen=True)
class _Parts:
    """A quantity, split into what changes with each refit and what seldom does."""

    quantity: Quantity
    scale: int
    numbers: Numbers
    warning: Notices
    """Of a single value."""
    grid: tuple[_GridPoint, ...]
    """Of a curve."""


def shared_warning(quantities: Sequence[Quantity]) -> Notices:
    """Return the notices that all warnings begin with, which are stored once for the set.

    The view joins two lists of codes, so no code may stand both here and in a point's own
    warning. A point without a number keeps a reason of its own.
    """
    points = [point for quantity in quantities for point in quantity.points]
    warnings = [list(warning) for warning in {point.warning for point in points}]
    reasons = {point.warning for point in points if point.value is None}
    alike = takewhile(lambda column: len(set(column)) == 1, zip(*warnings, strict=False))
    first = [column[0] for column in alike]
    for length in range(len(first), 0, -1):
        shared = Notices(*first[:length])
        later = {notice.code for warning in warnings for notice in warning[length:]}
        if later.isdisjoint(shared.codes) and shared not in reasons:
            return shared
    return NONE


def write_quantities(
    connection: Connection,
    by_set: Mapping[int, tuple[Sequence[Quantity], Notices]],
    earlier_sets: Sequence[int],
) -> None:
    """Store each set's quantities, without its shared warning.

    A curve that one of the earlier sets has too is not stored again.
    """
    places = [(set_id, place) for set_id, (own, _) in by_set.items() for place in range(len(own))]
    parts = [_parts_of(quantity, shared) for own, shared in by_set.values() for quantity in own]
    distinct_grids = list(dict.fromkeys(each.grid for each in parts if each.grid))
    ids = message_ids(
        connection,
        {notices_in(note) for note in {each.quantity.note for each in parts}}
        | {each.warning for each in parts}
        | {point.warning for grid in distinct_grids for point in grid},
    )
    labels = [
        {"quantity": each.quantity.name, "unit": each.quantity.unit, "scale": each.scale}
        | {"note_id": ids.get(notices_in(each.quantity.note))}
        | {"limit_status": None if each.grid else each.quantity.points[0].limit_status}
        for each in parts
    ]
    grid_ids = dict(zip(distinct_grids, _grid_ids(connection, distinct_grids, ids), strict=True))
    drawn = [(grid_ids[each.grid], pack(each.numbers)) if each.grid else None for each in parts]
    curve_ids = _curve_ids(connection, filter(None, drawn), earlier_sets)
    singles = [[None] * 3 if each.grid else each.numbers[0] for each in parts]
    frame = pd.DataFrame(singles, columns=["value", "low", "high"], dtype=float)
    frame["set_id"], frame["position"] = ([place[n] for place in places] for n in (0, 1))
    frame["label_id"] = shared_ids(connection, prediction_labels, labels)
    frame["warning_id"] = [ids.get(each.warning) for each in parts]
    frame["curve_id"] = [curve and curve_ids[curve] for curve in drawn]
    add_frame(connection, predictions, frame)


def _parts_of(quantity: Quantity, shared: Notices) -> _Parts:
    points, skipped = quantity.points, len(list(shared))
    scale, numbers = _scaled([[p.value, p.low, p.high] for p in points], quantity.unit)
    own = {whole: Notices(*list(whole)[skipped:]) for whole in {p.warning for p in points}}
    if not quantity.is_curve:
        return _Parts(quantity, scale, numbers, own[points[0].warning], ())
    grid = tuple(_GridPoint(p.temperature_c, own[p.warning], p.limit_status) for p in points)
    return _Parts(quantity, scale, numbers, NONE, grid)


def _scaled(numbers: Numbers, unit: str) -> tuple[int, Numbers]:
    """Return a scale, and the numbers times it: whole ones, if dividing gives each back exactly."""
    scale = 10 ** DECIMALS.get(unit, 0)
    if all(round(x * scale) / scale == x for point in numbers for x in point if x):
        return scale, [[x and round(x * scale) for x in point] for point in numbers]
    return 1, numbers


def _grid_ids(
    connection: Connection, wanted: list[tuple[_GridPoint, ...]], ids: Mapping[Notices, int]
) -> list[int]:
    rows = [
        [
            {"position": place, "along": point.along, "limit_status": point.limit_status}
            | {"warning_id": ids.get(point.warning)}
            for place, point in enumerate(grid)
        ]
        for grid in wanted
    ]
    last = last_id(connection, grids)
    grid_ids = shared_ids(connection, grids, [{"sha256": sha256_of(points)} for points in rows])
    new = {id_: points for id_, points in zip(grid_ids, rows, strict=True) if id_ > last}
    listed = [point | {"grid_id": id_} for id_, points in new.items() for point in points]
    add_frame(connection, grid_points, pd.DataFrame(listed))
    return grid_ids


def _curve_ids(
    connection: Connection, wanted: Iterable[Curve], earlier_sets: Sequence[int]
) -> dict[Curve, int]:
    query = select(curves).join_from(predictions, curves)
    rows = among(connection, query, predictions.c.set_id, earlier_sets)
    known = {(row.grid_id, row.points): row.id for row in rows}
    new = [curve for curve in dict.fromkeys(wanted) if curve not in known]
    added = add_frame(connection, curves, pd.DataFrame(new, columns=["grid_id", "points"]))
    return known | dict(zip(new, added.tolist(), strict=True))
