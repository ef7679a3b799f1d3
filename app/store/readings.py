"""Readings, labels and recipes as data frames."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from sqlalchemy import Connection, Table, select

from app.store.bulk import add_frame
from app.store.log import entered_in, known_ids
from app.store.record_kinds import LABEL, Kind
from app.store.schema import measurements as m
from app.store.sql import Query


def select_readings(kind: Kind) -> Query:
    """Select `id`, `sample_id`, the `change_id` that entered it, and the clean columns."""
    table = kind.table
    query = select(table.c.id, entered_in(table).label("change_id"), table.c.sample_id)
    if kind is LABEL:
        return query.add_columns(
            m.materials.c.name.label("material"), *table.c[LABEL.values[1:]]
        ).join_from(table, m.materials)
    return query.add_columns(*(table.c[m.ASH_COLUMNS.get(c, c)].label(c) for c in kind.columns))


def select_recipes() -> Query:
    """Select a row for each component, in the order entered."""
    blends, components = m.materials.alias("blends"), m.materials.alias("components")
    return (
        select(
            m.recipes.c.id,
            entered_in(m.recipes).label("change_id"),
            blends.c.name.label("blend"),
            m.recipes.c.valid_from,
            m.recipes.c.basis,
            components.c.name.label("component"),
            m.recipe_components.c.share_pct,
        )
        .join_from(m.recipes, blends, m.recipes.c.blend_id == blends.c.id)
        .join(m.recipe_components, m.recipe_components.c.recipe_id == m.recipes.c.id)
        .join(components, m.recipe_components.c.material_id == components.c.id)
        .order_by(entered_in(m.recipes), m.recipes.c.id, components.c.id)
    )


def ids_for(
    connection: Connection, table: Table, names: Collection[str], **values: int
) -> dict[str, int]:
    """Return the id of each material or sample. New ones are numbered in the order given."""
    distinct = dict.fromkeys(names)
    ids = known_ids(connection, table, distinct)
    new = [name for name in distinct if name not in ids]
    frame = pd.DataFrame({"name": pd.Series(new, dtype=object), **values})
    return ids | dict(zip(new, add_frame(connection, table, frame).tolist(), strict=True))


def add_readings(
    connection: Connection,
    kind: Kind,
    frame: pd.DataFrame,
    sample_ids: dict[str, int],
    change_id: int,
) -> np.ndarray:
    """Insert labels or readings, and return their ids."""
    samples = frame["sample"].tolist()
    frame = frame.assign(sample_id=[sample_ids[name] for name in samples], change_id=change_id)
    if kind is LABEL:
        names = frame["material"].astype(object).fillna(frame["sample"]).tolist()
        material_ids = ids_for(connection, m.materials, names)
        frame["material_id"] = [material_ids[name] for name in names]
    return add_frame(connection, kind.table, frame.rename(columns=m.ASH_COLUMNS))
