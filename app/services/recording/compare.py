"""A reading as a set of facts, so that two readings of one sample can be compared and merged."""

import json
import math
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from app.ash.fuel import on_dry_basis
from app.intake import validate
from app.intake.records import packed
from app.notices import Notice
from app.readable import readable
from app.store.record_kinds import ASH, MELTING, Kind
from app.store.schema.measurements import OVER_RANGE
from app.vocabulary import MOISTURE_BASES

Facts = dict[str, tuple[Any, str]]
"""Each value that a record gives, with its mark: "", "<", ">" or "n.d."."""

_IRON = ("Fe2O3", "FeO")
_UNSAID = {"atmosphere": "unknown", "gas": "unknown", "simulated": False}
_NEVER_TYPED = ("curve_sha256", "shares")
_PACKED = ("marks", "other_oxides", *OVER_RANGE.values())


def facts_of(kind: Kind, row: Mapping[Any, Any]) -> Facts:
    """Return what a record's columns say. A blank says nothing."""
    get = row.get
    facts = {
        name: (value, "")
        for name in _plain_columns(kind)
        if (value := get(name)) is not None and value == value and value != _UNSAID.get(name)
    }
    if kind is MELTING:
        facts |= {point: (row[point], ">") for point, over in OVER_RANGE.items() if get(over)}
    if isinstance(others := get("other_oxides"), str):
        facts |= {name: (wt_pct, "") for name, wt_pct in json.loads(others).items()}
    if isinstance(marks := get("marks"), str):
        facts |= {name: (facts[name][0], mark) for name, mark in json.loads(marks).items()}
    return facts


@cache
def _plain_columns(kind: Kind) -> list[str]:
    return [name for name in kind.columns if name not in _PACKED]


def columns_of(kind: Kind, facts: Facts) -> dict[str, Any]:
    """Return the columns that say these facts."""
    columns = {
        name: facts[name][0] if name in facts else _UNSAID.get(name) for name in kind.columns
    }
    if kind is MELTING:
        columns |= {over: facts.get(p, (0, ""))[1] == ">" for p, over in OVER_RANGE.items()}
    if "marks" in columns:
        columns["marks"] = packed({name: mark for name, (_, mark) in facts.items() if mark})
    if kind is ASH:
        columns["other_oxides"] = packed({n: f[0] for n, f in facts.items() if n not in columns})
    return columns


def measured(kind: Kind, facts: Facts) -> set[str]:
    """Return the names of the facts that are values, and not conditions or the source."""
    return facts.keys() - {*kind.conditions, "source"}


def says_all_of(whole: Facts, part: Facts) -> bool:
    """Return whether the one gives every fact of the other."""
    return part.keys() <= whole.keys() and not differences(whole, part)


def differences(old: Facts, new: Facts) -> list[str]:
    """Return the facts that both give, but differently."""
    names = [name for name in new if name in old and not _same(old[name], new[name])]
    # All iron as FeO and all iron as Fe2O3 are two readings of one thing.
    irons = [{name for name in _IRON if name in facts} for facts in (old, new)]
    return names + (sorted(irons[1]) if all(irons) and not irons[0] & irons[1] else [])


def merged(old: Facts, new: Facts) -> Facts:
    """Return the new facts, with their blanks filled from the old ones."""
    if set(_IRON) & set(differences(old, new)) - old.keys():
        old = {name: fact for name, fact in old.items() if name not in _IRON}
    return old | new


def written(fact: tuple[Any, str] | None) -> str:
    """Return a fact as the lab would type it."""
    if fact is None:
        return "blank"
    value, mark = fact
    text = f"{value:.10g}" if isinstance(value, float) else readable(value)
    return mark if mark == "n.d." else f"{mark}{text}"


def _same(one: tuple[Any, str], other: tuple[Any, str]) -> bool:
    if isinstance(one[0], float) and isinstance(other[0], float):
        return one[1] == other[1] and math.isclose(one[0], other[0], rel_tol=1e-7, abs_tol=1e-12)
    return one == other


# These scale with the dry matter alone. Hydrogen, oxygen and the net heating value also hold water.
_CONVERTIBLE = (
    "ash_pct", "volatile_pct", "fixed_carbon_pct", "carbon_pct", "nitrogen_pct", "sulfur_pct",
    "hhv_mj_kg", "price_per_t",
)  # fmt: skip
# Rounding, and the scatter of a repeated test.
_ALIKE = {"rel_tol": 0.05, "abs_tol": 0.1}


def contradicted(
    old: Facts, offered: list[Facts], sample: list[Facts]
) -> Iterator[tuple[str, int]]:
    """Yield each value of `old` that the file does not repeat, with the row that tells otherwise.

    `offered` has the file's analyses of the sample, and `sample` all that would be in force.
    """
    for name in (name for name in _CONVERTIBLE if name in old):
        giving = [number for number, new in enumerate(offered) if name in new]
        if not giving or any(basis_of(offered[number]) == basis_of(old) for number in giving):
            continue
        new = offered[giving[0]]
        before, after = (_dry(facts, name, sample) for facts in (old, new))
        if math.isnan(before + after):
            # Without the moisture, only the very same number shows a retyped basis.
            if old[name] == new[name]:
                yield name, giving[0]
        elif not math.isclose(before, after, **_ALIKE):
            yield name, giving[0]


def basis_of(facts: Facts) -> str:
    """Return a fuel analysis's moisture basis."""
    return facts["moisture_basis"][0]


def _dry(facts: Facts, name: str, sample: list[Facts]) -> float:
    def by_basis(name: str, among: list[Facts]) -> dict[str, np.ndarray]:
        known = {basis_of(one): one[name][0] for one in among if name in one}
        return {basis: np.array(known.get(basis, np.nan)) for basis in MOISTURE_BASES}

    moisture = by_basis("moisture_pct", sample)
    dry_ash = on_dry_basis(by_basis("ash_pct", sample), moisture, np.nan)
    return float(on_dry_basis(by_basis(name, [facts]), moisture, dry_ash))


def as_typed(facts: Facts) -> dict[str, str]:
    """Return each fact as the lab would type it. A recipe's shares go by their components."""
    typed = {name: written(fact) for name, fact in facts.items() if name not in _NEVER_TYPED}
    if "shares" in facts:
        typed["shares"] = ", ".join(f"{pct:.10g}% {name}" for name, pct in facts["shares"][0])
    return typed


def violation_in(kind: Kind, facts: Facts) -> Notice | None:
    """Return the first rule of the validator that a reading breaks."""
    broken = validate.violations(kind.name, _as_group(kind, [facts]))
    return broken[0].notice(0) if broken else None


def suspicion_of(kind: Kind, facts: Facts) -> str | None:
    """Return what the validator suspects of a reading by itself."""
    return suspicions_of(kind, [facts])[0]


def suspicions_of(kind: Kind, readings: list[Facts]) -> list[str | None]:
    """Return what the validator suspects of each of one sample's readings."""
    return validate.suspicions(kind.name, _as_group(kind, readings)).tolist()


def _as_group(kind: Kind, readings: list[Facts]) -> dict[str, np.ndarray]:
    rows = [columns_of(kind, facts) | {"sample": ""} for facts in readings]
    return dict(zip(rows[0], np.array([[*row.values()] for row in rows], object).T, strict=True))
