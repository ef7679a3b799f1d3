"""The lab as it would be with a table's compositions and recipes on top, in memory only."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from app.errors import RefusedError
from app.intake.records import Table
from app.services.lab.recipes import recipe_list
from app.services.lab.snapshot import Lab, sample_frame
from app.services.lab.timeline import UNDATED
from app.store.record_kinds import ASH, FUEL

# No stored name holds a control character.
_OWN = "\x1f"


@dataclass(frozen=True)
class Subject:
    """Something to predict, under one set of conditions."""

    key: str
    """Its name as a material of the overlaid lab."""
    material: str
    sample: str | None
    atmosphere: str
    suspicion: str = ""
    temperatures_c: tuple[float, ...] = ()
    cooling_rate_c_min: float = np.nan


def overlay(lab: Lab, table: Table, atmosphere: str) -> tuple[Lab, list[Subject]]:
    """Each of the table's samples is predicted from its own analysis, and its recipes prefer its
    materials to stored ones."""
    groups = table.groups
    named = groups["samples"].assign(material=lambda f: f["material"].fillna(f["sample"]))
    recipes = recipe_list(
        groups["recipes"], ["blend", "valid_from"], np.full(len(groups["recipes"]), lab.now)
    )
    if len({recipe.blend for recipe in recipes}) < len(recipes):
        raise RefusedError("A blend has recipes of several dates. Give each a name of its own.")
    blends = [recipe.blend for recipe in recipes]
    components = {component for recipe in recipes for component in recipe.components}
    analysed = named["sample"].isin(groups["ash"]["sample"])
    labels = pd.concat(
        [
            named[analysed].assign(material=_OWN + named["sample"]),
            named[named["material"].isin(components)],
            named[~named["material"].isin(components) & named["sample"].isin(components)].assign(
                material=named["sample"]
            ),
        ]
    ).dropna(subset="sample")
    labels["sample_id"] = np.arange(len(labels)) + max(lab.samples.index, default=0) + 1
    tried = sample_frame(labels, np.full(len(labels), lab.now), lab.now)
    tried = tried.assign(rank=tried["rank"] + len(lab.samples), known_at=UNDATED)
    readings = dict(lab.readings)
    for kind in (ASH, FUEL):
        new = groups[kind.name].merge(labels[["sample", "sample_id"]], on="sample")
        stored = readings[kind.name]
        if kind is ASH:
            # A stored analysis must not stand in for one in the table that lacks an oxide.
            replaced = lab.samples["material"].isin(tried["material"][new["sample_id"]])
            stored = stored[~stored["sample_id"].isin(lab.samples.index[replaced])]
        new = new.assign(id=np.arange(len(new)), change_id=0)[stored.columns]
        readings[kind.name] = pd.concat(
            [stored, new.astype(stored.dtypes.to_dict())], ignore_index=True
        )
    redefined = {
        *blends,
        *tried["material"][tried.index.isin(readings[ASH.name]["sample_id"])],
    }
    overlaid = replace(
        lab,
        samples=pd.concat([lab.samples, tried]),
        readings=readings,
        recipes=[r for r in lab.recipes if r.blend not in redefined]
        + [replace(recipe, valid_from=UNDATED) for recipe in recipes],
        unstored=frozenset(tried["material"]),
    )
    suspect = groups["ash"].dropna(subset="suspicion")
    suspicions = dict(zip(suspect["sample"], suspect["suspicion"], strict=True))
    plain = {
        sample: Subject(_OWN + sample, material, sample, atmosphere, suspicions.get(sample, ""))
        for sample, material in named[analysed][["sample", "material"]].to_numpy()
    }
    plain |= {blend: Subject(blend, blend, None, atmosphere) for blend in blends}
    for name in groups["viscosity"]["sample"].unique():
        if name not in plain and name not in lab.materials:
            raise RefusedError(f'"{name}" has a temperature, but no composition or recipe.')
        plain.setdefault(name, Subject(name, name, None, atmosphere))
    return overlaid, _under_conditions(plain, table)


def _under_conditions(plain: dict[str, Subject], table: Table) -> list[Subject]:
    """With the temperatures, atmosphere and cooling rate that the table gives for each."""
    asked: dict[str, dict[tuple[str, float], list[float]]] = {name: {} for name in plain}
    columns = ["sample", "atmosphere", "cooling_rate_c_min", "temperature_c"]
    for name, atmosphere, rate, temperature_c in table.groups["viscosity"][columns].to_numpy():
        key = (atmosphere, np.nan if np.isnan(rate) else rate)
        asked[name].setdefault(key, []).append(temperature_c)
    for name, atmosphere in table.groups["melting"][["sample", "atmosphere"]].to_numpy():
        if name in asked and not any(asked[name].values()):
            asked[name][atmosphere, np.nan] = []
    subjects = [
        replace(
            subject,
            atmosphere=subject.atmosphere if atmosphere == "unknown" else atmosphere,
            temperatures_c=tuple(dict.fromkeys(temperatures)),
            cooling_rate_c_min=rate,
        )
        for name, subject in plain.items()
        for (atmosphere, rate), temperatures in (asked[name] or {("unknown", np.nan): []}).items()
    ]
    return list(dict.fromkeys(subjects))
