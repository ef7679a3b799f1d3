"""The fields of a form or a JSON object as typed rows. Each field is read by itself."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import Any

import numpy as np

from app.ash.composition import FE2O3_PER_FEO
from app.intake import size_limits
from app.intake.bases import RECIPE_BASES
from app.intake.names import dated_name
from app.intake.records import Fault, Table
from app.intake.tables.headers.formulas import ELEMENTS, FLUORIDES, RESTATED, TOTAL_IRON
from app.intake.tables.headers.parse import Meaning, read_header
from app.intake.tables.headers.spellings import DRY_MATTER, QUANTITIES
from app.intake.tables.headers.units import MOLE_PERCENT
from app.intake.tables.rows.fuel import LITTLE_DRY_MATTER, NOT_THE_MOISTURE, WATER_ROUNDING_PCT
from app.intake.tables.rows.samples import read_yes_or_no
from app.intake.tables.sheet import UnreadableError, read_name
from app.intake.tables.values.cells import MARKS, read_cell, to_stored
from app.intake.tables.values.conditions import (
    read_atmosphere_cell,
    read_basis,
    read_moisture_basis,
)
from app.intake.tables.values.dates import read_lone_date, read_time
from app.intake.typed import MEASURED, NAMES, Marked, TypedRow, Value, table_of
from app.notices import Message, Notice

UNKNOWN_KEY = Message("unknown_key", "this is no column that ashcast knows.")
REPEATED_KEY = Message("repeated_key", 'this gives the same as "{other}". Send one of them.')
UNREADABLE = Message("unreadable_value", "{problem}")
TIME_ALONE = Message("time_without_date", "a time of day needs its date.")
NOT_A_NUMBER = Message("not_a_number", "this is no plain number.")
NO_UNIT = Message("no_unit", "the unit is not stated. Send Pa·s under viscosity_pa_s.")

_Conditions = tuple[tuple[str, Value], ...]
Field = str | float | bool | None
_WORDS: dict[str, Callable[[str], Any]] = {
    "atmosphere": read_atmosphere_cell,
    "moisture_basis": read_moisture_basis,
    "basis": lambda text: read_basis(text, RECIPE_BASES),
    "simulated": read_yes_or_no,
    "time": read_time,
    "record": read_name,
    **dict.fromkeys(NAMES, read_name),
}
_MAY_BE_MARKED = {*MEASURED["ash"], *MEASURED["fuel"], *MEASURED["melting"], TOTAL_IRON}


def read_fields(
    rows: Sequence[Mapping[str, Field]],
    zone: tzinfo,
    decimal_mark: str | None = ".",
    *,
    as_stored: bool = False,
) -> Table:
    """Return the checked records of rows of fields. The first is row 1."""
    size_limits.check_table_size(len(rows), max(map(len, rows), default=0))
    typed, faults = [], []
    for number, fields in enumerate(rows, 1):
        parts, problems = _typed(fields, number, zone, decimal_mark)
        faults += [Fault("", number, key, problem) for key, problem in problems.items()]
        typed += (
            []
            if problems
            else [replace(part, as_stored=True) if as_stored else part for part in parts]
        )
    table = table_of(_with_names(typed))
    # A recipe that lacks an unreadable row would not total 100.
    later = [fault for fault in table.faults if not (faults and fault.header == "share_pct")]
    return replace(table, faults=sorted(faults + later, key=lambda fault: fault.row or 0))


def _with_names(rows: list[TypedRow]) -> list[TypedRow]:
    """Let a material and date name the samples, if no row names one.

    A component with no blend belongs to the recipe above, which states its basis once.
    """
    has_samples, named = any("sample" in row.values for row in rows), []
    above: dict[str, Any] = {}
    bases: dict[tuple[Any, ...], Value] = {}
    for row in rows:
        values: dict[str, Any] = dict(row.values)
        if "component" in values:
            values = values if "blend" in values else above | values
            above = {name: values[name] for name in ("blend", "valid_from") if name in values}
            values.setdefault(
                "basis", bases.setdefault((*above.values(),), values.get("basis", "fuel"))
            )
        elif "material" in values and not has_samples:
            date = values.get("sampled_at")
            values["sample"] = dated_name(values["material"], date) if date else values["material"]
        named.append(replace(row, values=values))
    return named


def _typed(
    fields: Mapping[str, Field], number: int, zone: tzinfo, decimal_mark: str | None
) -> tuple[list[TypedRow], dict[str, Notice]]:
    """Return the values, and each field's fault.

    Keys that state a condition, such as "Ash (dry)", give values of their own.
    """
    fields = {
        key: field for key, field in fields.items() if field is not None and str(field).strip()
    }
    meanings = _in_their_row(_with_one_melting_unit({key: _meaning(key) for key in fields}))
    groups = {m.quantity.group for m in meanings.values() if m and not m.doubtful}
    by_condition: dict[_Conditions, dict[str, Any]] = {(): {}}
    problems: dict[str, Notice] = {}
    slots: dict[tuple[object, ...], str] = {}
    for key, field in fields.items():
        meaning = meanings[key]
        if meaning and (other := slots.setdefault(meaning.slot, key)) != key:
            problems[key] = REPEATED_KEY(other=other)
        elif not meaning or (
            meaning.doubtful and meaning.quantity.group not in (*groups, "identity")
        ):
            problems[key] = UNKNOWN_KEY()
        else:
            try:
                if (value := _value(field, meaning, zone, decimal_mark)) is not None:
                    name = RESTATED.get(meaning.name, (meaning.name,))[0]
                    own = by_condition.setdefault(_conditions(meaning), {})
                    # MnO2 only stands in for an MnO that is not given.
                    own[name] = own.get(name, value) if meaning.name in RESTATED else value
                    if name == "share_pct" and meaning.basis:
                        own["basis"] = meaning.basis.replace("as_received", "fuel")
            except UnreadableError as error:
                (said,) = error.args
                problems[key] = said if isinstance(said, Notice) else UNREADABLE(problem=said)
    problems |= _from_dry_matter(by_condition, meanings)
    plain = by_condition.pop(())
    if (clock := plain.pop("time", None)) and "sampled_at" in plain:
        day = plain["sampled_at"]
        plain["sampled_at"] = day.combine(day, clock, day.tzinfo)
    elif clock and "sampled_at" not in problems:
        problems["sampled_at"] = TIME_ALONE()
    is_given = any("viscosity_pa_s" in own for own in (plain, *by_condition.values()))
    if not is_given and any(m and m.name == "viscosity_pa_s" for m in meanings.values()):
        plain.pop("temperature_c", None)  # its viscosity is "n/a"
    _split_total_iron(plain)
    measured = {name for names in MEASURED.values() for name in names} - {"temperature_c"}
    shared = {n: v for n, v in plain.items() if n not in (*measured, "component", "share_pct")}
    parts = []
    for conditions, own in ((c, own) for c, own in by_condition.items() if own):
        part = shared | own | dict(conditions)
        if "viscosity_pa_s" not in part:
            part.pop("temperature_c", None)
        parts.append(TypedRow(number, part, as_stored=True))
    if not parts or plain.keys() - shared.keys():
        parts.insert(0, TypedRow(number, plain, as_stored="record" in plain))
    return parts, problems


def _meaning(key: str) -> Meaning | None:
    meaning = Meaning(key, clean=True) if key in QUANTITIES else read_header(key)
    if meaning and meaning.name == "Cl" and meaning.basis:
        return replace(meaning, name="chlorine_pct")
    if meaning and (meaning.name in (*FLUORIDES, *ELEMENTS) or meaning.unit is MOLE_PERCENT):
        return None  # these are converted only with the rest of a table's analysis
    texts = (*_WORDS, "sampled_at", "valid_from")
    return meaning if meaning and (meaning.quantity.dimension or meaning.name in texts) else None


def _in_their_row(meanings: dict[str, Meaning | None]) -> dict[str, Meaning | None]:
    """Let "basis", "blend" and "material" mean what they do in a recipe's row, or outside one."""
    names = {meaning.name for meaning in meanings.values() if meaning}
    if not names & {"component", "share_pct"}:
        other = {"basis": "moisture_basis", "blend": "material" if "sample" in names else "sample"}
    elif "blend" in names:
        other = {} if "component" in names else {"material": "component"}
    else:
        other = {"material" if "material" in names else "sample": "blend"}
    return {
        key: Meaning(other[meaning.name]) if meaning and meaning.name in other else meaning
        for key, meaning in meanings.items()
    }


def _with_one_melting_unit(meanings: dict[str, Meaning | None]) -> dict[str, Meaning | None]:
    """In "IT (°F), ST, HT, FT" the unit is that of all four."""
    points = {key: m for key, m in meanings.items() if m and m.quantity.group == "melting"}
    stated = {meaning.unit for meaning in points.values() if meaning.states_unit}
    shared = stated.pop() if len(stated) == 1 else None
    return meanings | {k: replace(m, unit=shared) for k, m in points.items() if not m.states_unit}


def _conditions(meaning: Meaning) -> _Conditions:
    stated = {
        "moisture_basis": meaning.quantity.group == "fuel" and meaning.basis,
        "atmosphere": meaning.atmosphere,
        "temperature_c": meaning.at_c and float(round(meaning.at_c, 2)),
    }
    return tuple((name, value) for name, value in stated.items() if value)


def _value(field: Any, meaning: Meaning, zone: tzinfo, decimal_mark: str | None) -> Any:
    if meaning.name in _WORDS:
        return _WORDS[meaning.name](str(field).strip())
    if not meaning.quantity.dimension:
        return read_lone_date(str(field).strip(), zone)
    if isinstance(field, str):
        number, mark, converted = read_cell(field.strip(), meaning, decimal_mark)
    elif isinstance(field, bool) or abs(field) > 1e300:
        raise UnreadableError(NOT_A_NUMBER())
    else:
        number, mark, converted = float(field), 0, False
    if math.isnan(number):
        return None
    if meaning.name == "viscosity_pa_s" and not (meaning.states_unit or converted):
        raise UnreadableError(NO_UNIT())
    number = number if converted else float(to_stored(np.array(number), meaning))
    if meaning.name == DRY_MATTER and (mark or (number <= 1 and not meaning.states_unit)):
        raise UnreadableError(LITTLE_DRY_MATTER())
    name, factor = RESTATED.get(meaning.name, (meaning.name, 1))
    if factor != 1:
        number = round(number * factor, 9)
    if name == "cooling_rate_c_min":
        number = abs(number)
    if mark and name not in _MAY_BE_MARKED:
        raise UnreadableError(NOT_A_NUMBER())
    return Marked(number, MARKS[mark]) if name in _MAY_BE_MARKED else number


def _from_dry_matter(
    by_condition: Mapping[_Conditions, dict[str, Any]], meanings: Mapping[str, Meaning | None]
) -> dict[str, Notice]:
    """Turn dry matter into moisture, and return the fault of one that the moisture contradicts."""
    problems = {}
    keys = {(m.name, _conditions(m)): key for key, m in meanings.items() if m}
    received: _Conditions = (("moisture_basis", "as_received"),)
    for conditions, own in by_condition.items():
        if (dry := own.pop(DRY_MATTER, None)) is None:
            continue
        alike = [(), received] if conditions in ((), received) else [conditions]
        beside = next((c for c in alike if "moisture_pct" in by_condition.get(c, ())), None)
        if beside is None:
            own["moisture_pct"] = Marked(round(100 - dry, 9))
        elif abs(by_condition[beside]["moisture_pct"].value + dry - 100) > WATER_ROUNDING_PCT:
            other = keys.get(("moisture_pct", beside), "moisture_pct")
            problems[keys[DRY_MATTER, conditions]] = NOT_THE_MOISTURE(other=other)
    return problems


def _split_total_iron(values: dict[str, Any]) -> None:
    """Total iron gives whichever of Fe2O3 and FeO is not stated, so no iron counts twice."""
    if total := values.pop(TOTAL_IRON, None):
        ferric, ferrous = (values.get(name, Marked(0)).value for name in ("Fe2O3", "FeO"))
        rest = total.value - ferric - FE2O3_PER_FEO * ferrous
        if "Fe2O3" not in values:
            values["Fe2O3"] = Marked(round(rest, 9), total.mark)
        elif "FeO" not in values and abs(rest) > 0.1:
            values["FeO"] = Marked(round(rest / FE2O3_PER_FEO, 9))
