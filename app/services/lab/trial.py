"""The lab as it would be with a table's compositions and recipes, in memory only."""

from dataclasses import replace

import numpy as np
import pandas as pd

from app.errors import RefusedError
from app.intake.records import Table
from app.services.lab.recipes import recipe_list
from app.services.lab.snapshot import Lab, sample_frame
from app.services.lab.timeline import UNDATED
from app.store.record_kinds import ASH, FUEL, TG


def samples_alone(lab: Lab, table: Table) -> Lab:
    """Return a lab of the table's analysed samples only, each a material of its own."""
    named = table.groups["samples"]
    named = named[named["sample"].isin(table.groups[ASH.name]["sample"])]
    empty = Lab(
        lab.database, lab.position, lab.now, lab.samples[:0],
        {kind: frame[:0] for kind, frame in lab.readings.items()}, {}, [], facts=lab.facts,
    )  # fmt: skip
    return _with_samples(empty, table, named.assign(material=named["sample"]))


def with_recipes(lab: Lab, table: Table) -> Lab:
    """Return the lab with the table's recipes, which prefer its materials to stored ones."""
    rows = table.groups["recipes"]
    recipes = recipe_list(rows, ["blend", "valid_from"], np.full(len(rows), lab.now))
    if len({recipe.blend for recipe in recipes}) < len(recipes):
        raise RefusedError("A blend has recipes of several dates. Give each a name of its own.")
    components = {component for recipe in recipes for component in recipe.components}
    named = table.groups["samples"]
    materials = named["material"].where(named["material"].isin(components), named["sample"])
    named = named.assign(material=materials)[materials.isin(components)]
    analysed = named["material"][named["sample"].isin(table.groups[ASH.name]["sample"])]
    redefined = {*analysed, *(recipe.blend for recipe in recipes)}
    # What was measured on the ash of a stored material says nothing of one that takes its name.
    gone = lab.samples.index[lab.samples["material"].isin(redefined)]
    readings = {
        kind: frame if kind in (FUEL.name, TG.name) else frame[~frame["sample_id"].isin(gone)]
        for kind, frame in lab.readings.items()
    }
    kept = [recipe for recipe in lab.recipes if recipe.blend not in redefined]
    tried = [replace(recipe, valid_from=UNDATED) for recipe in recipes]
    waiting = {key: notice for key, notice in lab.waiting.items() if key[0] not in redefined}
    lab = replace(lab, readings=readings, recipes=kept + tried, waiting=waiting)
    return _with_samples(lab, table, named)


def _with_samples(lab: Lab, table: Table, labels: pd.DataFrame) -> Lab:
    """The new samples are the newest, and are taken to describe their materials today."""
    labels = labels.assign(sample_id=np.arange(len(labels)) + max(lab.samples.index, default=0) + 1)
    tried = sample_frame(labels, np.full(len(labels), lab.now), lab.now)
    tried = tried.assign(rank=tried["rank"] + len(lab.samples), known_at=lab.now)
    readings = dict(lab.readings)
    for kind in (ASH, FUEL):
        stored = readings[kind.name]
        new = table.groups[kind.name].merge(labels[["sample", "sample_id"]], on="sample")
        new = new.assign(id=np.arange(len(new)), change_id=lab.position + 1)[stored.columns]
        readings[kind.name] = pd.concat(
            [stored, new.astype(stored.dtypes.to_dict())], ignore_index=True
        )
    return replace(lab, samples=pd.concat([lab.samples, tried]), readings=readings)
