"""Compare offered recipes with those in force, and check how blends hold one another."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.intake.records import Fault
from app.notices import Message, Notice
from app.services.lab.recipes import Recipe, RecipeHistory
from app.services.lab.timeline import UNDATED, as_date, as_time, as_times
from app.services.recording.entries import LogEntry, Outcome, Records, Step
from app.services.recording.reconcile import with_advice
from app.services.recording.samples import FORMER_NAME
from app.store import lookup
from app.store.record_kinds import RECIPE

MOST_NESTING = 10

OTHER_RECIPE = with_advice(
    "conflict",
    '"{blend}" has a different recipe of this date, stored by import {change}. Give the new one a'
    " date of its own, unless the stored one is wrong.",
    replicate=False,
)
EARLIER_RECIPE = Message(
    "earlier_recipe",
    'This recipe of "{owner}" was replaced or withdrawn, and is NOT in force. To return to it,'
    " give it a new date.",
)
NEW_RECIPE = Message(
    "new_recipe",
    '"{blend}" has a new recipe, in force from now. Its earlier samples keep the old one; if that'
    " was a mistake, retract it.",
)
_BEFORE = 'This recipe of "{blend}" is dated before its undated one was recorded: '
DATED_IN_FORCE = Message(
    "dated_recipe_in_force",
    _BEFORE + "it is in force. If it is the older of the two, give the other a date.",
)
DATED_NOT_IN_FORCE = Message(
    "dated_recipe_not_in_force",
    _BEFORE + "it is NOT in force. If it is the newer one, retract the other.",
)
CONTAINS_ITSELF = Message("recipe_contains_itself", "A recipe cannot contain itself: {chain}.")
TOO_DEEP = Message("recipes_nest_too_deep", "Blends nest more than {most} deep.")
COMPONENT_IS_SAMPLE = Message(
    "component_is_sample", '"{name}" is a sample of the material "{material}". Name the material.'
)
UNKNOWN_COMPONENT = Message(
    "unknown_component", "{missing} A component must have a sample before a recipe uses it."
)


@dataclass(frozen=True)
class Written:
    """A recipe as it stands in a table."""

    blend: str
    valid_from: int
    basis: str
    share_pct: dict[str, float]
    rows: list[dict[Any, Any]] = field(compare=False)

    @classmethod
    def of(cls, entry: LogEntry, rows: list[dict[Any, Any]]) -> Self:
        """Build from a record, and the table's rows that gave it."""
        shares = dict(entry.facts["shares"][0])
        return cls(entry.owner, _date(entry), entry.facts["basis"][0], shares, rows)

    def columns(self) -> dict[str, Any]:
        """Return the row that a `LogEntry` is built from."""
        return {
            **self.rows[0],
            "owner": self.blend,
            "valid_from": as_date(self.valid_from),
            "shares": tuple(sorted(self.share_pct.items())),
        }

    def fault(self, header: str, problem: Notice, component: str | None = None) -> Fault:
        """Return a fault of the component's row, or of the first."""
        row = next((row for row in self.rows if row["component"] == component), self.rows[0])
        return Fault(row["sheet"], row["row"], header, problem)


def written_recipes(frame: pd.DataFrame, key: list[str]) -> list[Written]:
    """Return the recipes of a table's rows."""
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


def with_component_renamed(recipe: LogEntry, names: Mapping[str, str]) -> LogEntry:
    """Return the recipe under its components' new names. Merged ones add their shares."""
    shares: dict[str, float] = defaultdict(float)
    for component, share_pct in recipe.facts["shares"][0]:
        shares[names.get(component, component)] += share_pct
    facts = recipe.facts | {"shares": (tuple(sorted(shares.items())), "")}
    return recipe if facts == recipe.facts else recipe.changed(facts=facts)


def settle_recipe(records: Records, step: Step, outcome: Outcome, offer: LogEntry) -> None:
    """Take an offered recipe, unless it is known, withdrawn or in conflict."""
    used = (offer.owner, *dict(offer.facts["shares"][0]))
    names = {name: now for name in used if (now := records.name_now("material", name)) != name}
    outcome.notices += [FORMER_NAME(noun="material", old=o, new=n) for o, n in names.items()]
    new = with_component_renamed(offer.entered(owner=names.get(offer.owner, offer.owner)), names)
    standing, *withdrawn = (
        sorted((old for old in entries[new.slot] if _same_date(old, new)), key=_when_entered)
        for entries in (records.standing, records.retracted, records.corrected)
    )
    asked_back = offer.owner in step.restore or new.owner in step.restore
    if standing and _alike(standing[-1], new):
        standing[-1].lineage.add(offer)
        outcome.known += 1
    elif not asked_back and any(_alike(o, new) for own in (standing, *withdrawn) for o in own):
        outcome.notices.append(EARLIER_RECIPE(owner=new.owner))
    elif standing and step.corrects:
        new.lineage.update(standing[-1].lineage)
        records.replace(standing[-1], new, step.change.action)
        outcome.replaced.append((standing[-1], new))
    elif standing and _date(new) != UNDATED:
        problem = OTHER_RECIPE(blend=new.owner, change=standing[-1].change.id)
        outcome.refuse(new, "share_pct", problem)
    else:
        outcome.notices += [NEW_RECIPE(blend=new.owner)] if standing else []
        outcome.notices += _against_undated(records.standing[RECIPE, new.owner], new)
        records.standing[new.slot].append(new)


def _date(recipe: LogEntry) -> int:
    return as_time(recipe.facts["valid_from"][0]) if "valid_from" in recipe.facts else UNDATED


def _when_entered(recipe: LogEntry) -> int:
    return recipe.change.id


def _same_date(old: LogEntry, new: LogEntry) -> bool:
    """An export dates an undated recipe by when it was recorded."""
    exported = as_time(old.change.made_at) if _date(old) == UNDATED else _date(old)
    return _date(new) in (_date(old), exported)


def _alike(one: LogEntry, other: LogEntry) -> bool:
    shares = [{c: round(pct, 6) for c, pct in r.facts["shares"][0]} for r in (one, other)]
    return one.facts["basis"] == other.facts["basis"] and shares[0] == shares[1]


def _against_undated(kept: list[LogEntry], new: LogEntry) -> list[Notice]:
    """A date before an undated recipe was recorded does not show which of the two is newer."""
    entries = [*sorted(kept, key=_when_entered), new]
    if not kept or _date(entries[-2]) != UNDATED or entries[-2].change is new.change:
        return []
    if not UNDATED < _date(new) < as_time(entries[-2].change.made_at):
        return []
    recipes = [Recipe("", "", (), np.ones(0), _date(e), as_time(e.change.made_at)) for e in entries]
    holds = RecipeHistory(recipes, as_time(new.change.made_at)).in_force("") is recipes[-1]
    return [(DATED_IN_FORCE if holds else DATED_NOT_IN_FORCE)(blend=new.owner)]


def structural_faults(
    connection: Connection, new: list[Written], kept: list[Written], also_known: Collection[str]
) -> list[Fault]:
    """Return the faults of unknown components, and of blends that nest wrongly."""
    blends = {recipe.blend for recipe in (*kept, *new)}
    wanted = {component for recipe in new for component in recipe.share_pct}
    unknown = wanted - {*blends, *also_known, *lookup.names_in_force(connection, "material")}
    faults = [
        recipe.fault("component", _unknown(connection, component), component)
        for recipe in new
        for component in recipe.share_pct
        if component in unknown
    ]
    if new and (wrong := nesting_fault([*kept, *new])):
        problem, involved = wrong
        guilty = [recipe for recipe in new if recipe.blend in involved] or new[:1]
        faults += [recipe.fault("component", problem) for recipe in guilty]
    return faults


def nesting_fault(recipes: list[Written]) -> tuple[Notice, list[str]] | None:
    """Return the fault and its blends, if recipes contain themselves or nest too deeply."""
    graph: dict[str, set[str]] = defaultdict(set)
    for recipe in recipes:
        graph[recipe.blend].update(recipe.share_pct)
    depth: dict[str, int] = {}
    try:
        for name in TopologicalSorter(graph).static_order():
            depth[name] = max((depth[part] + 1 for part in graph.get(name, ())), default=0)
    except CycleError as error:
        cycle = error.args[1][::-1]
        return CONTAINS_ITSELF(chain=" contains ".join(cycle)), cycle
    deep = [name for name, levels in depth.items() if levels > MOST_NESTING]
    return (TOO_DEEP(most=MOST_NESTING), deep) if deep else None


def _unknown(connection: Connection, name: str) -> Notice:
    if material := lookup.material_of(connection, name):
        return COMPONENT_IS_SAMPLE(name=name, material=material)
    return UNKNOWN_COMPONENT(missing=lookup.unknown_name(connection, "material", name))
