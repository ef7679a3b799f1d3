"""A reading as a set of facts, so that two readings of one sample can be compared and merged."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from app.ash.fuel import on_dry_basis
from app.intake import validate
from app.readable import readable
from app.store.record_kinds import ASH, LABEL, MELTING, Kind
from app.store.schema.measurements import OVER_RANGE
from app.vocabulary import MOISTURE_BASES

Reading = Mapping[Any, Any]
Facts = dict[str, tuple[Any, str]]
"""Each value that a reading gives, with its mark: "", "<", ">" or "n.d."."""

_IRON = ("Fe2O3", "FeO")
_UNSAID = (("atmosphere", "unknown"), ("simulated", False))
_PACKED = ("marks", "other_oxides", *OVER_RANGE.values())


def facts_of(kind: Kind, reading: Reading) -> Facts:
    marks, others = (_unpacked(reading, column) for column in ("marks", "other_oxides"))
    marks |= {point: ">" for point, over in OVER_RANGE.items() if reading.get(over)}
    values = {name: reading[name] for name in kind.columns if name not in _PACKED} | others
    return {
        name: (value, marks.get(name, ""))
        for name, value in values.items()
        if not pd.isna(value) and (name, value) not in _UNSAID
    }


def differences(old: Facts, new: Facts) -> list[str]:
    """The facts that both give, but differently."""
    names = [name for name in new if name in old and not _same(old[name], new[name])]
    # All iron as FeO and all iron as Fe2O3 are two readings of one thing.
    irons = [{name for name in _IRON if name in facts} for facts in (old, new)]
    return names + (sorted(irons[1]) if all(irons) and not irons[0] & irons[1] else [])


def merged(kind: Kind, old: Facts, new: Facts) -> dict[str, Any]:
    """The columns of the new reading, with its blanks filled from the old one."""
    if any(name in new for name in _IRON) and set(_IRON) & set(differences(old, new)):
        old = {name: fact for name, fact in old.items() if name not in _IRON}
    facts = old | new
    columns = {name: facts.get(name, (None,))[0] for name in kind.columns}
    if "atmosphere" in columns:
        columns["atmosphere"] = columns["atmosphere"] or "unknown"
    if kind is LABEL:
        columns["simulated"] = bool(columns["simulated"])
    if kind is MELTING:
        columns |= {over: facts.get(p, (0, ""))[1] == ">" for p, over in OVER_RANGE.items()}
    if "marks" in columns:
        columns["marks"] = _packed({name: mark for name, (_, mark) in facts.items() if mark})
    if kind is ASH:
        columns["other_oxides"] = _packed({n: f[0] for n, f in facts.items() if n not in columns})
    return columns


def written(fact: tuple[Any, str] | None) -> str:
    """As the lab would type it."""
    if fact is None:
        return "blank"
    value, mark = fact
    text = f"{value:.10g}" if isinstance(value, float) else readable(value)
    return mark if mark == "n.d." else f"{mark}{text}"


def _same(one: tuple[Any, str], other: tuple[Any, str]) -> bool:
    if isinstance(one[0], float) and isinstance(other[0], float):
        return one[1] == other[1] and math.isclose(one[0], other[0], rel_tol=1e-7, abs_tol=1e-12)
    return one == other


def _unpacked(reading: Reading, column: str) -> dict[str, Any]:
    text = reading.get(column)
    return json.loads(text) if isinstance(text, str) else {}


def _packed(values: dict[str, Any]) -> str | None:
    return json.dumps(values, sort_keys=True) if values else None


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
    """Each value of `old` that the file does not repeat, with the row that tells otherwise.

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
    return facts["moisture_basis"][0]


def _dry(facts: Facts, name: str, sample: list[Facts]) -> float:
    def by_basis(name: str, among: list[Facts]) -> dict[str, np.ndarray]:
        known = {basis_of(one): one[name][0] for one in among if name in one}
        return {basis: np.array(known.get(basis, np.nan)) for basis in MOISTURE_BASES}

    moisture = by_basis("moisture_pct", sample)
    dry_ash = on_dry_basis(by_basis("ash_pct", sample), moisture, np.nan)
    return float(on_dry_basis(by_basis(name, [facts]), moisture, dry_ash))


def as_typed(kind: Kind, reading: Reading) -> dict[str, str]:
    return {name: written(fact) for name, fact in facts_of(kind, reading).items()}


def impossible(kind: Kind, reading: Reading) -> str:
    """What is wrong with it, or ""."""
    if kind is LABEL:
        return ""
    columns = {name: np.array([value], object) for name, value in reading.items()}
    return " ".join(str(broken.notice(0)) for broken in validate.violations(kind.name, columns))
