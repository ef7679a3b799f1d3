"""A reading as a set of facts, so that two readings of one sample can be compared and merged."""

import json
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from app.readable import readable
from app.store.kinds import ASH, MELTING, Kind
from app.store.schema.measurements import OVER_RANGE

Reading = Mapping[Any, Any]
Facts = dict[str, tuple[Any, str]]
"""Each value that a reading gives, with its mark: "", "<", ">" or "n.d."."""

_IRON = ("Fe2O3", "FeO")
_PACKED = ("marks", "other_oxides", *OVER_RANGE.values())


def facts_of(kind: Kind, reading: Reading) -> Facts:
    marks, others = (_unpacked(reading, column) for column in ("marks", "other_oxides"))
    marks |= {point: ">" for point, over in OVER_RANGE.items() if reading.get(over)}
    values = {name: reading[name] for name in kind.columns if name not in _PACKED} | others
    return {
        name: (value, marks.get(name, ""))
        for name, value in values.items()
        if not pd.isna(value) and (name, value) != ("atmosphere", "unknown")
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
