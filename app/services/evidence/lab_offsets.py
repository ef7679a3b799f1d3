"""How much of a difference between two labs' melting tests is known to be the labs'.

One material's shift at a change of lab may as well be a change in the material. So an offset needs
several comparisons, of which any one may be wrong: materials that changed hands, and samples that
both labs tested.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.services.evidence.handovers import (
    by_sample_and_lab,
    handovers,
    independent,
    median,
    middle,
)
from app.services.lab.snapshot import Lab, read_lab
from app.store.record_kinds import ASH, MELTING
from app.store.sources import shared_materials
from app.vocabulary import MELTING_POINTS

AGREEMENT_C = 20.0
"""Comparisons this close differ only by the scatter of tests."""
# A material that has gone back and forth so often compares the labs twice.
_ALTERNATIONS = 3
_MOST_MATERIALS, _MOST_SHARED_SAMPLES = 24, 200


@dataclass(frozen=True)
class LabOffset:
    """How much higher a lab reads each quantity than another does."""

    likely: Floats
    possible: Floats
    """What it may be instead, if a material changed unseen."""
    certain: Floats
    """The part that both agree on."""

    @classmethod
    def unconfirmed(cls, likely: Floats) -> Self:
        """Return an offset that may be none at all."""
        return cls(likely, 0 * likely, 0 * likely)

    @classmethod
    def of(cls, comparisons: Floats) -> Self:
        """Return the offset that (n, q) comparisons show; NaN where there are under two."""
        ends = np.where((~np.isnan(comparisons)).sum(axis=0) > 1, middle(comparisons), np.nan)
        ends = np.where(ends[1] - ends[0] <= AGREEMENT_C, ends.mean(axis=0), ends)
        nearer, further = np.where(abs(ends[0]) <= abs(ends[1]), ends, ends[::-1])
        return cls(nearer, further, nearer)

    def __add__(self, other: Self) -> Self:
        return type(self)(*(self.as_array() + other.as_array()))

    def as_array(self) -> Floats:
        """Return (3, q): the likely, the possible and the certain offset."""
        return np.array([self.likely, self.possible, self.certain])

    def or_else(self, other: Self) -> Self:
        """Return this offset, and the other where this one is unknown."""
        return type(self)(*np.where(np.isnan(self.likely), other.as_array(), self.as_array()))


def stored_offsets(lab: Lab, atmosphere: str, reference: str) -> dict[str, LabOffset]:
    """Return `confirmed_offsets` from all of the stored tests, however few of them `lab` holds."""
    if (key := ((stored_offsets, atmosphere), reference)) not in lab.facts:
        with lab.database.reading() as connection:
            names = shared_materials(connection, MELTING, _MOST_MATERIALS, lab.position)
            shared = read_lab(lab.database, connection, (ASH, MELTING), lab.position, names)
        tests = shared.labelled(MELTING)
        tests = tests[tests["atmosphere"].isin([atmosphere, "unknown"])].assign(atmosphere="")
        lab.facts[key] = confirmed_offsets(shared, tests, reference)
    return dict(lab.facts[key])


def confirmed_offsets(lab: Lab, tests: pd.DataFrame, reference: str) -> dict[str, LabOffset]:
    """Return the offsets from the reference lab that comparisons show, directly or through others.

    `tests` are melting readings, as `Lab.labelled` gives them.
    """
    between = {
        labs: LabOffset.of(np.array(shifts_c))
        for labs, shifts_c in _comparisons(lab, by_sample_and_lab(tests)).items()
        if len(shifts_c) > 1
    }
    offsets = {reference: LabOffset.unconfirmed(np.zeros(len(MELTING_POINTS)))}
    reached = [reference]
    for known in reached:
        for (earlier, later), step in between.items():
            if earlier == known and later not in offsets:
                offsets[later] = offsets[known] + step
                reached.append(later)
    return offsets


def _comparisons(lab: Lab, samples: pd.DataFrame) -> dict[tuple[str, str], list[Floats]]:
    """Return, for each two labs in either order, how much higher the second read each time."""
    shifts_c: dict[tuple[str, str], dict[str, list[Floats]]] = defaultdict(dict)
    for each in handovers(lab, samples):
        for labs, sign in (((each.earlier, each.later), 1), ((each.later, each.earlier), -1)):
            shifts_c[labs].setdefault(each.material, []).append(sign * each.shift_c)
    found: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    for labs, by_material in shifts_c.items():
        for own in map(by_material.__getitem__, independent(lab, list(by_material))):
            found[labs] += [median(np.array(own))] * (2 if len(own) >= _ALTERNATIONS else 1)
    shared = samples[samples.duplicated(["sample_id", "atmosphere"], keep=False)]
    shared = shared.sort_values("known_at", kind="stable").tail(_MOST_SHARED_SAMPLES)
    sources, points_c = shared["source"].to_numpy(), shared[list(MELTING_POINTS)].to_numpy()
    for rows in shared.groupby(["sample_id", "atmosphere"]).indices.values():
        for first, second in permutations(map(int, rows), 2):
            found[sources[first], sources[second]].append(points_c[second] - points_c[first])
    return found
