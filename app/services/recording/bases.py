"""Find fuel values that a file gives on one moisture basis against those stored on another."""

import math
from collections.abc import Iterator

import numpy as np

from app.ash.fuel import on_dry_basis
from app.services.recording.facts import Facts
from app.vocabulary import MOISTURE_BASES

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
