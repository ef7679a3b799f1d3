"""Compare a file's recipes with those stored, and store the new ones."""

from collections.abc import Collection
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

import pandas as pd
from sqlalchemy import Connection, select, union

from app.intake.records import Fault
from app.services.lab.timeline import UNDATED, as_date, as_time, as_times
from app.services.recording.intent import Intent
from app.store import log
from app.store.bulk import read_frame
from app.store.lookup import unknown_name
from app.store.readings import ids_for, select_recipes
from app.store.schema import measurements as m
from app.store.sql import add, among

MOST_NESTING = 10


@dataclass(frozen=True)
class Written:
    """A recipe as it stands in a file or in the store."""

    blend: str
    valid_from: int
    basis: str
    share_pct: dict[str, float]
    rows: list[dict[Any, Any]] = field(compare=False)

    def says(self, other: "Written") -> bool:
        shares = [{c: round(s, 6) for c, s in r.share_pct.items()} for r in (self, other)]
        return self.basis == other.basis and shares[0] == shares[1]

    def fault(self, header: str, problem: str, component: str | None = None) -> Fault:
        row = next(r for r in self.rows if component in (None, r["component"]))
        return Fault(row["sheet"], row["row"], header, problem)


@dataclass
class RecipeAmendments:
    new: list[Written] = field(default_factory=list)
    superseded: list[int] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    known: int = 0


def written_recipes(frame: pd.DataFrame, key: list[str]) -> list[Written]:
    grouped: dict[tuple[Any, ...], list[dict[Any, Any]]] = {}
    for row in frame.assign(valid_from=as_times(frame["valid_from"])).to_dict("records"):
        grouped.setdefault(tuple(row[name] for name in key), []).append(row)
    return [
        Written(
            rows[0]["blend"],
            rows[0]["valid_from"],
            rows[0]["basis"],
            {row["component"]: row["share_pct"] for row in rows},
            rows,
        )
        for rows in grouped.values()
    ]


def reconcile_recipes(
    connection: Connection, frame: pd.DataFrame, also_known: Collection[str], intent: Intent
) -> RecipeAmendments:
    """`also_known` names the materials that the same file brings."""
    amendments = RecipeAmendments()
    if frame.empty:
        return amendments
    made, ended = m.changes.alias(), m.changes.alias()
    query = (
        select_recipes()
        .add_columns(ended.c.action, made.c.made_at)
        .join(made, made.c.id == m.recipes.c.change_id)
        .outerjoin(ended, ended.c.id == m.recipes.c.retracted_in)
    )
    stored = written_recipes(read_frame(connection, query), ["id"])
    standing = [recipe for recipe in stored if recipe.rows[0]["action"] is None]
    by_date: dict[tuple[str, int], list[Written]] = {}
    for recipe in stored:
        by_date.setdefault((recipe.blend, recipe.valid_from), []).append(recipe)
        if recipe.valid_from == UNDATED:
            # An export dates it by when it was recorded.
            recorded = as_time(recipe.rows[0]["made_at"])
            by_date.setdefault((recipe.blend, recorded), []).append(recipe)
    for recipe in written_recipes(frame, ["blend", "valid_from"]):
        _compare(recipe, by_date.get((recipe.blend, recipe.valid_from), []), intent, amendments)
    kept = [recipe for recipe in standing if recipe.rows[0]["id"] not in amendments.superseded]
    by_blend: dict[str, list[Written]] = {}
    for recipe in kept:
        by_blend.setdefault(recipe.blend, []).append(recipe)
    for recipe in amendments.new:
        amendments.notices += _against_undated(recipe, by_blend.get(recipe.blend, []))
    amendments.faults += structural_faults(connection, amendments.new, kept, also_known)
    return amendments


def _compare(new: Written, stored: list[Written], intent: Intent, into: RecipeAmendments) -> None:
    """`stored` has the blend's recipes of the same date, oldest first."""
    standing = [old for old in stored if old.rows[0]["action"] is None]
    earlier = [old for old in stored if old.rows[0]["action"] != "undo"]
    if standing and standing[-1].says(new):
        into.known += 1
    elif intent.correct:
        into.superseded += [old.rows[0]["id"] for old in standing[-1:]]
        into.new.append(new)
    elif any(old.says(new) for old in earlier):
        into.notices.append(
            f'This recipe of "{new.blend}" was replaced or withdrawn, and is NOT in force.'
            " To return to it, give it a new date in a valid_from column."
        )
    elif standing and new.valid_from != UNDATED:
        problem = (
            f'"{new.blend}" has a different recipe of this date, stored by import'
            f" {standing[-1].rows[0]['change_id']}. Use --correct --reason to replace it,"
            " or give the new recipe a date of its own."
        )
        into.faults.append(new.fault("share_pct", problem))
    else:
        into.new.append(new)
        if standing:
            into.notices.append(
                f'"{new.blend}" has a new recipe, in force from now. Its earlier samples keep the'
                " old one; if that was a mistake, retract it."
            )


def _against_undated(new: Written, kept: list[Written]) -> list[str]:
    """A date before an undated recipe was recorded does not show which of the two is newer."""
    if not kept or kept[-1].valid_from != UNDATED:
        return []
    if not UNDATED < new.valid_from < as_time(kept[-1].rows[0]["made_at"]):
        return []
    outcome = (
        "it is in force. If it is the older of the two, import the other with a date"
        if len(kept) == 1
        else "it is NOT in force. If it is the newer one, retract the other"
    )
    return [
        f'This recipe of "{new.blend}" is dated before its undated one was recorded: {outcome}.'
    ]


def structural_faults(
    connection: Connection, new: list[Written], kept: list[Written], also_known: Collection[str]
) -> list[Fault]:
    """Unknown components, and recipes that contain themselves or nest too deeply."""
    graph: dict[str, set[str]] = {}
    for recipe in (*kept, *new):
        graph.setdefault(recipe.blend, set()).update(recipe.share_pct)
    wanted = {component for recipe in new for component in recipe.share_pct}
    unknown = wanted - graph.keys() - set(also_known) - _in_force(connection, wanted)
    faults = [
        recipe.fault("component", _unknown(connection, component), component)
        for recipe in new
        for component in recipe.share_pct
        if component in unknown
    ]
    depth: dict[str, int] = {}
    try:
        for name in TopologicalSorter(graph).static_order():
            depth[name] = max((depth[part] + 1 for part in graph.get(name, ())), default=0)
    except CycleError as error:
        cycle = error.args[1][::-1]
        problem = f"A recipe cannot contain itself: {' contains '.join(cycle)}."
        return faults + [r.fault("component", problem) for r in new if r.blend in cycle]
    if new and max(depth.values()) > MOST_NESTING:
        deepest = max(new, key=lambda recipe: depth[recipe.blend])
        faults.append(deepest.fault("blend", f"Blends nest more than {MOST_NESTING} deep."))
    return faults


def _in_force(connection: Connection, names: Collection[str]) -> set[str]:
    used = union(
        select(m.sample_labels.c.material_id).where(log.in_force(m.sample_labels)),
        select(m.recipes.c.blend_id).where(log.in_force(m.recipes)),
    )
    query = select(m.materials.c.name).where(m.materials.c.id.in_(used))
    return {name for (name,) in among(connection, query, m.materials.c.name, names)}


def _unknown(connection: Connection, name: str) -> str:
    owner = connection.scalar(
        select(m.materials.c.name)
        .select_from(m.sample_labels.join(m.materials).join(m.samples))
        .where(m.samples.c.name == name, log.in_force(m.sample_labels))
    )
    if owner:
        return f'"{name}" is a sample of the material "{owner}". Name the material.'
    missing = unknown_name(connection, m.materials, "material", name)
    return f"{missing} A component must have a sample before a recipe uses it."


def add_recipes(connection: Connection, recipes: list[Written], change_id: int) -> None:
    names = [name for recipe in recipes for name in (*recipe.share_pct, recipe.blend)]
    ids = ids_for(connection, m.materials, names)
    for recipe in recipes:
        recipe_id = add(
            connection,
            m.recipes,
            change_id=change_id,
            blend_id=ids[recipe.blend],
            valid_from=as_date(recipe.valid_from),
            basis=recipe.basis,
        )
        components = [
            {"recipe_id": recipe_id, "material_id": ids[name], "share_pct": float(share)}
            for name, share in recipe.share_pct.items()
        ]
        connection.execute(m.recipe_components.insert(), components)
