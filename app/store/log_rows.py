"""The rows of the measurement log one by one, in force or not, and what each change asked for."""

import json
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd
from sqlalchemy import Connection, literal, or_, select, union

from app.store import log
from app.store.readings import add_readings, ids_for
from app.store.record_kinds import (
    LABEL,
    LIMIT,
    OF_SAMPLES,
    PICTURE,
    READINGS,
    RECIPE,
    TG,
    Kind,
)
from app.store.schema import measurements as m
from app.store.sql import Query, add, among

LogRow = dict[str, Any]
"""A record's `owner`, its kind's columns, and those of the log."""

_OF_THE_LOG = ("id", "change_id", "entered_in", "retracted_in", "confirmed_in", "suspicion")
_CURVE = ("temperature_c", "mass_pct")
_OWNERS = {RECIPE: "blend_id", LIMIT: "material_id"}
_MOST_NAMED = 5


class Change(NamedTuple):
    id: int
    action: str
    file_name: str | None
    made_at: datetime
    undoes: int | None = None
    follows: int | None = None


def changes_by_id(connection: Connection, ids: Collection[int] | None = None) -> dict[int, Change]:
    """Return some changes, or all, in order."""
    query = select(*m.changes.c[Change._fields]).order_by(m.changes.c.id)
    rows = (
        connection.execute(query) if ids is None else among(connection, query, m.changes.c.id, ids)
    )
    return {row.id: Change(*row) for row in rows}


def details(connection: Connection, ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """Return who made some changes, when and why."""
    query = select(*m.changes.c["id", "action", "made_at", "made_by", "file_name", "reason"])
    return {row.id: dict(row._mapping) for row in among(connection, query, m.changes.c.id, ids)}


def reversals(connection: Connection) -> list[Change]:
    """Return the undos and redos, and the changes that follow another, in order."""
    columns = m.changes.c
    query = select(*columns[Change._fields]).order_by(columns.id)
    linked = columns.undoes.is_not(None) | columns.follows.is_not(None)
    return [Change(*row) for row in connection.execute(query.where(linked))]


def undone_after(linked: Sequence[Change]) -> set[int]:
    """Return the changes that no longer count, once these `reversals` have been made."""
    last_word = {change.undoes: change.action for change in linked if change.undoes}
    undone = {number for number, action in last_word.items() if action == "undo"}
    return undone | {change.id for change in linked if change.follows in undone}


def undone_changes(connection: Connection) -> set[int]:
    """Return the changes that do not count now."""
    return undone_after(reversals(connection))


def subjects(names: Collection[str]) -> dict[str, Any]:
    """Return a change's `subjects`."""
    return {"names": list(names)[:_MOST_NAMED], "count": len(names)}


def keep_request(connection: Connection, change_id: int, request: Mapping[str, Any]) -> None:
    """Keep what a change asked for."""
    text = json.dumps(request, separators=(",", ":"), default=lambda time: time.isoformat())
    content = zlib.compress(text.encode())
    connection.execute(m.change_requests.insert(), {"change_id": change_id, "content": content})


def requests(
    connection: Connection, first: int = 0, last: int | None = None, action: str | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the numbers and requests of those changes in a range that kept one, in order."""
    kept = m.change_requests.c
    query = select(kept.change_id, kept.content).where(kept.change_id >= first)
    if last is not None:
        query = query.where(kept.change_id <= last)
    if action:
        query = query.join(m.changes).where(m.changes.c.action == action)
    for number, content in connection.execute(query.order_by(kept.change_id)).all():
        yield number, json.loads(zlib.decompress(content))


def request_of(connection: Connection, change_id: int) -> dict[str, Any]:
    """Return what a change asked for, as far as its rows do not show it."""
    return dict(requests(connection, change_id, change_id)).get(change_id, {})


def last_acceptance(connection: Connection, picture_import: int) -> dict[str, Any] | None:
    """Return how a picture was last accepted, by a change that counts."""
    linked = reversals(connection)
    own = {change.id for change in linked if change.follows == picture_import}
    return request_of(connection, max(own - undone_after(linked), default=0)).get("accepted")


@cache
def carried_columns(kind: Kind) -> tuple[str, ...]:
    """Return the columns that a record keeps, but is not compared by."""
    said = {*_OF_THE_LOG, *_CURVE, *(m.ASH_COLUMNS.get(name, name) for name in kind.columns)}
    said |= {"sample_id", "material_id", "blend_id"}
    return tuple(column.name for column in kind.table.c if column.name not in said)


def _select(kind: Kind) -> Query:
    table, names = kind.table, (*_OF_THE_LOG, *kind.columns, *carried_columns(kind))
    stored = {name: m.ASH_COLUMNS.get(name, name) for name in names}
    query = select(*(table.c[c].label(name) for name, c in stored.items() if c in table.c))
    if kind is PICTURE:
        query = query.add_columns(literal("").label("owner"), m.changes.c.file_id)
        return query.join_from(table, m.changes, m.changes.c.id == log.entered_in(table))
    if kind is LABEL:
        query = query.add_columns(m.materials.c.name.label("material")).join_from(
            table, m.materials
        )
    owners = m.samples if kind in OF_SAMPLES else m.materials
    return query.add_columns(owners.c.name.label("owner")).join_from(table, owners)


def rows_of(
    connection: Connection,
    kind: Kind,
    values: Collection[Any] | None = None,
    key: str = "sample_id",
) -> list[LogRow]:
    """Return in order the rows that have one of the values under a key, or all."""
    query = _select(kind)
    found = (
        connection.execute(query).all()
        if values is None
        else among(connection, query, kind.table.c[key], values)
    )
    names = query.selected_columns.keys()
    rows = sorted((dict(zip(names, row, strict=True)) for row in found), key=lambda row: row["id"])
    if kind is RECIPE:
        parts = m.recipe_components.c
        listed = select(parts.recipe_id, m.materials.c.name, parts.share_pct).join(m.materials)
        listed = listed.order_by(parts.recipe_id, parts.material_id)
        by_recipe = groupby(connection.execute(listed), lambda part: part.recipe_id)
        shares = {number: tuple(sorted(part[1:] for part in own)) for number, own in by_recipe}
        rows = [row | {"shares": shares[row["id"]]} for row in rows]
    return rows


def samples_touched(connection: Connection, change_ids: Collection[int]) -> set[str]:
    """Return the samples that had a row written, withdrawn or confirmed by these changes."""
    names: set[str] = set()
    for table in (kind.table for kind in OF_SAMPLES if change_ids):
        marks = (table.c[c] for c in ("change_id", "retracted_in", "confirmed_in") if c in table.c)
        touched = or_(*(mark.in_(list(change_ids)) for mark in marks))
        names |= set(connection.scalars(select(m.samples.c.name).join(table).where(touched)))
    return names


def rows_written_only_by(
    connection: Connection, change_id: int
) -> dict[Kind, list[tuple[int, str]]]:
    """Return the ids and owners of the rows of those samples that no other change has touched."""
    others = []
    for table in (kind.table for kind in OF_SAMPLES):
        later = (table.c[c] for c in ("entered_in", "retracted_in", "confirmed_in") if c in table.c)
        is_other = or_(table.c.change_id != change_id, *(mark.is_not(None) for mark in later))
        others.append(select(table.c.sample_id).where(is_other))
    shared = set(connection.scalars(union(*others)))
    found = {}
    for kind in OF_SAMPLES:
        columns = kind.table.c
        query = select(columns.id, m.samples.c.name, columns.sample_id).join(m.samples)
        rows = connection.execute(query.where(columns.change_id == change_id).order_by(columns.id))
        found[kind] = [(id_, name) for id_, name, sample in rows.all() if sample not in shared]
    return found


def samples_of_materials(connection: Connection, materials: Collection[str]) -> set[str]:
    """Return the samples that ever belonged to one of these materials."""
    query = select(m.samples.c.name).select_from(m.sample_labels.join(m.samples).join(m.materials))
    return set(connection.scalars(query.where(m.materials.c.name.in_(list(materials)))))


def samples_of_picture(connection: Connection, number: int | None) -> set[str]:
    """Return the samples that ever had a run from a picture."""
    query = select(m.samples.c.name).join(m.tg_runs).where(m.tg_runs.c.image_id == (number or 0))
    return set(connection.scalars(query))


def add_rows(
    connection: Connection,
    kind: Kind,
    rows: Sequence[LogRow],
    change_id: int,
    curves: Mapping[str, Mapping[str, Any]],
) -> None:
    """Insert records. A TG run's curve is among `curves`, by its hash, or else already stored."""
    owners = [row["owner"] for row in rows]
    if kind in OF_SAMPLES:
        ids = ids_for(connection, m.samples, owners, change_id=change_id)
    elif kind is not PICTURE:
        parts = [name for row in rows for name, _ in row.get("shares", ())]
        ids = ids_for(connection, m.materials, [*parts, *owners])
    if kind is LABEL or (kind in READINGS and kind is not TG):
        frame = pd.DataFrame(rows, dtype=object).rename(columns={"owner": "sample"})
        add_readings(connection, kind, frame.infer_objects(), ids, change_id)
        return
    owner = "sample_id" if kind in OF_SAMPLES else _OWNERS.get(kind)
    for row in rows:
        values = {name: value for name, value in row.items() if name in kind.table.c}
        values |= {owner: ids[row["owner"]]} if owner else {}
        if kind is TG:
            values |= curves.get(row["curve_sha256"]) or _curve(connection, row["curve_sha256"])
        new_id = add(connection, kind.table, change_id=change_id, **values)
        if components := [
            {"recipe_id": new_id, "material_id": ids[name], "share_pct": share_pct}
            for name, share_pct in row.get("shares", ())
        ]:
            connection.execute(m.recipe_components.insert(), components)


def _curve(connection: Connection, sha256: str) -> dict[str, Any]:
    query = select(*m.tg_runs.c[_CURVE]).where(m.tg_runs.c.curve_sha256 == sha256).limit(1)
    return dict(connection.execute(query).mappings().one())
