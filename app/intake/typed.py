"""Rows of typed values, from a form, the API or a plan, as checked records. Nothing is guessed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from app.ash.composition import OTHER_OXIDES
from app.intake import validate
from app.intake.records import COLUMNS, READING_GROUPS, Fault, Table, frame_of, packed
from app.intake.size_limits import MAX_NAME_CHARACTERS
from app.notices import Message, Notice
from app.vocabulary import FLUXES, FUEL_VALUES, MELTING_POINTS, OXIDES

MISSING = Message("missing_value", "the {what} is missing. Fill it in.")
NO_VALUE = Message("no_value", "there is no value. Fill in at least one.")
LONG_NAME = Message("long_name", "the name is longer than {most} characters. Shorten it.")
UNLIKE_ROWS = Message("unlike_rows", '"{name}" has another {what} in row {row}. Correct one.')
REPEATED_COMPONENT = Message(
    "repeated_component", '"{component}" is already in this recipe, in row {row}. List it once.'
)

MEASURED = {
    "ash": (*OXIDES, *FLUXES, "Cl", "LOI", *OTHER_OXIDES),
    "fuel": FUEL_VALUES,
    "melting": MELTING_POINTS,
    "viscosity": ("temperature_c", "viscosity_pa_s"),
    "critical": ("tcv_c",),
}
"""The values that make a reading of each group."""
NAMES = ("sample", "material", "source", "blend", "component")
_NEEDED = {
    "viscosity": ("sample", *MEASURED["viscosity"]),
    "recipes": ("blend", "component", "share_pct"),
}
_WORDS = {"sampled_at": "date", "sample": "sample's name", "share_pct": "share"}


class Marked(NamedTuple):
    """A number with its mark: "", "<" (a detection limit), "n.d." or ">" (beyond the furnace)."""

    value: float
    mark: str = ""


Value = float | Marked | str | bool | datetime


@dataclass(frozen=True)
class TypedRow:
    """Values under the clean column names, in the stored units. Blanks are left out."""

    number: int
    values: Mapping[str, Value]
    as_stored: bool = False
    """Its moisture basis is also that of its moisture and its price."""


def table_of(rows: Sequence[TypedRow]) -> Table:
    """Return the records that the rows give. With any fault, none of them is to be stored."""
    records: dict[str, list[dict[str, Any]]] = {group: [] for group in COLUMNS}
    faults, seen = [], set()
    for row in rows:
        found = list(_records(row.values, row.as_stored))
        problems = [*_problems(row.values, found)]
        faults += [Fault("", row.number, column, problem) for column, problem in problems]
        beside_a_point = "viscosity_pa_s" in row.values
        for group, record in [] if problems else found:
            # A repeated analysis is one record; a repeated test is a replicate.
            once = group in ("ash", "fuel") or (beside_a_point and group in ("melting", "critical"))
            if (key := (group, *record.items())) not in seen or not once:
                seen.add(key)
                records[group].append(record | {"row": row.number})
    faults += _join_samples(records) + _repeats_in_recipes(records["recipes"])
    groups = {group: _frame(group, listed) for group, listed in records.items()}
    for group, frame in groups.items():
        # A recipe that lacks a faulty row would not total 100.
        for broken in () if faults and group == "recipes" else validate.violations(group, frame):
            faults += [
                Fault("", int(frame["row"].iloc[i]), broken.column, broken.notice(i))
                for i in np.flatnonzero(broken.rows).tolist()
            ]
        if group in READING_GROUPS:
            frame["suspicion"] = pd.Series(validate.suspicions(group, frame), dtype=object)
    return Table(groups, faults=list(dict.fromkeys(faults)))


def reading_of(group: str, values: Mapping[str, Value]) -> dict[str, Any]:
    """Return a reading's columns, with its marks and rarer oxides packed as they are stored."""
    numbers = {name: _marked(values[name]) for name in MEASURED[group] if name in values}
    record: dict[str, Any] = {name: values.get(name) for name in COLUMNS[group]}
    record |= {name: number.value for name, number in numbers.items() if name in record}
    if "atmosphere" in record:
        record["atmosphere"] = record["atmosphere"] or "unknown"
    if "marks" in record:
        record["marks"] = packed({name: n.mark for name, n in numbers.items() if n.mark})
    if group == "ash":
        rarer = {name: n.value for name, n in numbers.items() if name in OTHER_OXIDES}
        record["other_oxides"] = packed(rarer)
    if group == "melting":
        for point in MELTING_POINTS:
            record[point.replace("_c", "_over")] = point in numbers and numbers[point].mark == ">"
    return record


def _marked(value: Any) -> Marked:
    return value if isinstance(value, Marked) else Marked(float(value))


def _records(values: Mapping[str, Value], as_stored: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    is_recipe = "component" in values or "share_pct" in values
    groups = [group for group in READING_GROUPS if values.keys() & set(MEASURED[group])]
    if groups or (not is_recipe and values.keys() & COLUMNS["samples"][1:]):
        yield "samples", {name: values.get(name) for name in COLUMNS["samples"]}
    for group in groups:
        parts = _by_basis(values) if group == "fuel" and not as_stored else [values]
        yield from ((group, reading_of(group, part)) for part in parts)
    if is_recipe:
        record = {name: values.get(name) for name in COLUMNS["recipes"]}
        dated = record["valid_from"] or values.get("sampled_at")
        yield "recipes", record | {"basis": record["basis"] or "fuel", "valid_from": dated}


def _by_basis(values: Mapping[str, Value]) -> list[dict[str, Value]]:
    """Dry fuel has no moisture, and the basis of an analysis says nothing of the price beside it.

    So both are those of the fuel as it came.
    """
    by_basis: dict[Value, dict[str, Value]] = {}
    stated = values.get("moisture_basis", "as_received")
    for name in (name for name in FUEL_VALUES if name in values):
        is_wet = name == "moisture_pct" and _marked(values[name]).value > 0
        as_it_came = name == "price_per_t" or (is_wet and stated in ("dry", "dry_ash_free"))
        by_basis.setdefault("as_received" if as_it_came else stated, {})[name] = values[name]
    others = {name: value for name, value in values.items() if name not in FUEL_VALUES}
    return [others | own | {"moisture_basis": basis} for basis, own in by_basis.items()]


def _problems(
    values: Mapping[str, Value], records: list[tuple[str, dict[str, Any]]]
) -> Iterator[tuple[str | None, Notice]]:
    if not records:
        yield None, NO_VALUE()
    for group, record in records:
        for name in _NEEDED.get(group, ("sample",)):
            if record[name] is None:
                yield name, MISSING(what=_WORDS.get(name, name.partition("_")[0]))
    for name, value in values.items():
        if isinstance(value, str) and len(value) > MAX_NAME_CHARACTERS:
            yield name, LONG_NAME(most=MAX_NAME_CHARACTERS)
        elif isinstance(value, float | Marked) and (
            problem := validate.out_of_range(name, _marked(value).value)
        ):
            yield name, problem


def _join_samples(records: dict[str, list[dict[str, Any]]]) -> list[Fault]:
    """Leave one record for each sample, with the first that any row says of it."""
    faults = []
    samples: dict[str, dict[str, Any]] = {}
    days: dict[tuple[str, str], tuple[Any, int]] = {}
    dates = {record["row"]: record["sampled_at"] for record in records["samples"]}
    for record in records["samples"]:
        first = samples.setdefault(record["sample"], record)
        first |= {name: value for name, value in record.items() if not first[name]}
        if record["material"] not in (None, first["material"]):
            problem = UNLIKE_ROWS(name=record["sample"], what="material", row=first["row"])
            faults.append(Fault("", record["row"], "material", problem))
    for group in READING_GROUPS:
        for record in records[group]:
            name, row = record["sample"], record["row"]
            if record["source"] == samples[name]["source"]:
                record["source"] = None
            # Its ash and its melting points may be dated apart, but not two tests of one kind.
            if date := dates[row]:
                day, first_row = days.setdefault((group, name), (date.date(), row))
                if day != date.date():
                    problem = UNLIKE_ROWS(name=name, what="date", row=first_row)
                    faults.append(Fault("", row, "sampled_at", problem))
    records["samples"] = list(samples.values())
    return faults


def _repeats_in_recipes(parts: list[dict[str, Any]]) -> list[Fault]:
    faults = []
    firsts: dict[tuple[Any, ...], dict[str, Any]] = {}
    for part in parts:
        recipe = part["blend"], part["valid_from"]
        first, same = (firsts.setdefault(k, part) for k in (recipe, (*recipe, part["component"])))
        if same is not part:
            problem = REPEATED_COMPONENT(component=part["component"], row=same["row"])
            faults.append(Fault("", part["row"], "component", problem))
        if first["basis"] != part["basis"]:
            problem = UNLIKE_ROWS(name=part["blend"], what="basis", row=first["row"])
            faults.append(Fault("", part["row"], "basis", problem))
    return faults


def _frame(group: str, records: list[dict[str, Any]]) -> pd.DataFrame:
    columns = {name: np.array([r[name] for r in records], object) for name in COLUMNS[group]}
    frame = frame_of(group, np.ones(len(records), bool), **columns)
    return frame.assign(sheet="", row=np.array([record["row"] for record in records], int))
