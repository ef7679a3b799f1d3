"""Names that users type, resolved or refused with the nearest that exists."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, Table, exists, select, union

from app.errors import NotFoundError
from app.readable import suggestion
from app.store.log import in_force, known_ids
from app.store.record_kinds import LABEL, READINGS
from app.store.schema.measurements import (
    materials,
    recipes,
    renamed_materials,
    sample_labels,
    samples,
)
from app.store.sql import Query, among

_MOST_CANDIDATES = 5000


def material_id(connection: Connection, name: str) -> int:
    """Return a material's id."""
    return _id(connection, materials, "material", name)


def sample_id(connection: Connection, name: str) -> int:
    """Return a sample's id."""
    return _id(connection, samples, "sample", name)


def sources(connection: Connection) -> list[str]:
    """Return the labs that the records in force name."""
    tables = (kind.table for kind in (LABEL, *READINGS))
    named = union(*(select(table.c.source).where(in_force(table)) for table in tables))
    return sorted(filter(None, connection.scalars(named)))


def select_names(noun: str) -> Query:
    """Select the names of the samples, or of the materials that have a sample or a recipe."""
    if noun == "sample":
        return select(samples.c.name).join(sample_labels).where(in_force(sample_labels))
    has_sample = exists().where(
        sample_labels.c.material_id == materials.c.id, in_force(sample_labels)
    )
    has_recipe = exists().where(recipes.c.blend_id == materials.c.id, in_force(recipes))
    return select(materials.c.name).where(has_sample | has_recipe)


def names_in_force(connection: Connection, noun: str) -> list[str]:
    """Return the names of the samples or materials in force."""
    return list(connection.scalars(select_names(noun)))


def newest_sample_names(connection: Connection, most: int, also: Collection[str]) -> list[str]:
    """Return the names of the newest samples in force, and of those that are `also` in force."""
    query = select_names("sample")
    newest = connection.scalars(query.order_by(samples.c.id.desc()).limit(most)).all()
    older = among(connection, query, samples.c.name, also) if len(newest) == most else ()
    return [*(name for (name,) in older), *reversed(newest)]


def non_ascii_names(connection: Connection) -> frozenset[str]:
    """Return those that are not ASCII, of the newest names of samples, materials and sources."""
    newest = (
        select_names(noun).order_by(table.c.id.desc()).limit(_MOST_CANDIDATES)
        for noun, table in (("sample", samples), ("material", materials))
    )
    labs = select(sample_labels.c.source).where(in_force(sample_labels))
    labs = labs.order_by(sample_labels.c.id.desc()).limit(_MOST_CANDIDATES)
    names = (name for query in (*newest, labs) for name in connection.scalars(query))
    return frozenset(name for name in names if name and not name.isascii())


def with_former_names(connection: Connection, names: Sequence[str]) -> list[str]:
    """Return the materials' names, and those that they had before."""
    now, renamed = materials.alias(), renamed_materials.c
    query = select(materials.c.name).join(renamed_materials, renamed.material_id == materials.c.id)
    query = query.join(now, now.c.id == renamed.now_id).where(now.c.name.in_(names))
    return [*names, *connection.scalars(query)]


def keep_new_names(connection: Connection, new_names: Mapping[str, str]) -> None:
    """Store what each renamed material is called now."""
    ids = known_ids(connection, materials, {*new_names, *new_names.values()})
    connection.execute(renamed_materials.delete())
    for old, new in new_names.items():
        if old in ids and new in ids:
            connection.execute(
                renamed_materials.insert().values(material_id=ids[old], now_id=ids[new])
            )


def samples_of(connection: Connection, material: str) -> list[str]:
    """Return the names of a material's samples."""
    return list(connection.scalars(_labelled(samples).where(materials.c.name == material)))


def material_of(connection: Connection, sample: str) -> str | None:
    """Return the name of a sample's material; None if the sample is not in force."""
    return connection.scalar(_labelled(materials).where(samples.c.name == sample))


def _labelled(named: Table) -> Query:
    joined = sample_labels.join(materials).join(samples)
    return select(named.c.name).select_from(joined).where(in_force(sample_labels))


def unknown_name(connection: Connection, noun: str, name: str) -> str:
    """Return the sentence that there is no such sample or material, with the nearest name."""
    table = samples if noun == "sample" else materials
    newest = select(table.c.name).order_by(table.c.id.desc()).limit(_MOST_CANDIDATES)
    others = [other for other in connection.scalars(newest) if other != name]
    return f'There is no {noun} "{name}".{suggestion(name, others)}'


def _id(connection: Connection, table: Table, noun: str, name: str) -> int:
    # PostgreSQL cannot even compare text that holds a NUL.
    if found := "\0" not in name and known_ids(connection, table, [name]):
        return found[name]
    raise NotFoundError(unknown_name(connection, noun, name))
