"""Which materials' predictions have been overtaken, by a new record or by time."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import Connection, bindparam, literal, or_, select

from app.store.schema.measurements import materials, recipe_components, recipes
from app.store.schema.predictions import current_sets, freshness
from app.store.sql import Record, among, chunks


def mark_outdated(
    connection: Connection, change_id: int, names: Collection[str], models: Collection[str]
) -> None:
    """Note that a change bears on these materials, and on the blends that have held them."""
    ids = {row.id for row in among(connection, select(materials.c.id), materials.c.name, names)}
    holding = select(recipes.c.blend_id).join(recipe_components).distinct()
    new = ids
    while new:
        found = among(connection, holding, recipe_components.c.material_id, new)
        new = {row.blend_id for row in found} - ids
        ids = ids | new
    for model in models:
        for chunk in chunks(sorted(ids)):
            own = (freshness.c.model == model) & freshness.c.material_id.in_(chunk)
            connection.execute(freshness.update().where(own).values(outdated_by=change_id))
            absent = select(materials.c.id, literal(model), literal(change_id)).where(
                materials.c.id.in_(chunk),
                materials.c.id.not_in(select(freshness.c.material_id).where(own)),
            )
            columns = ["material_id", "model", "outdated_by"]
            connection.execute(freshness.insert().from_select(columns, absent))


def served_materials(connection: Connection) -> list[str]:
    """Return the materials that have a prediction now."""
    return list(connection.scalars(select(materials.c.name).join(current_sets).distinct()))


def mark_up_to_date(
    connection: Connection, model: str, position: int, valid_until: Mapping[int, datetime | None]
) -> None:
    """Note that the model has seen the log up to a position, and until when its answers hold."""
    own = freshness.c.model == model
    seen = freshness.update().where(own, freshness.c.outdated_by <= position)
    connection.execute(seen.values(outdated_by=None))
    stored: dict[int, datetime | None] = dict(
        connection.execute(select(*freshness.c["material_id", "valid_until"]).where(own)).all()
    )
    new = [
        {"material_id": id_, "model": model, "valid_until": until}
        for id_, until in valid_until.items()
        if until and id_ not in stored
    ]
    moved = [
        {"material": id_, "until": until}
        for id_, until in valid_until.items()
        if stored.get(id_, until) != until
    ]
    if new:
        connection.execute(freshness.insert(), new)
    if moved:
        one = freshness.update().where(own, freshness.c.material_id == bindparam("material"))
        connection.execute(one.values(valid_until=bindparam("until")), moved)


def models_behind(connection: Connection) -> set[str]:
    """Return the models that have yet to see some change."""
    query = select(freshness.c.model).where(freshness.c.outdated_by.is_not(None))
    return set(connection.scalars(query.distinct()))


def overtaken(connection: Connection, moment: datetime) -> list[Record]:
    """Return the `name`, `model` and `valid_until` of the predictions that wait for a refit."""
    query = select(materials.c.name, freshness).join_from(freshness, materials)
    waits = or_(freshness.c.outdated_by.is_not(None), freshness.c.valid_until <= moment)
    return list(connection.execute(query.where(waits)))
