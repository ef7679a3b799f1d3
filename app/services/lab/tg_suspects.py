"""TG runs that the lab's other runs contradict, as they do one that has the wrong name."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from app.arrays import Floats
from app.notices import Notice
from app.services.lab.snapshot import Lab
from app.services.lab.tg_lots import Conditions, Specimen, TgLots
from app.services.lab.timeline import DAY
from app.thermal import mislabelled
from app.thermal.data import Ramp

_MOST_COMPARED = 24


class Contradicted(NamedTuple):
    material: str
    sample: str
    why: Notice


class RunCheck:
    """Holds runs against the trusted runs of a lab."""

    def __init__(self, lab: Lab, lots: TgLots) -> None:
        self._lab, self._lots = lab, lots

    def of_new(
        self, run: Ramp, under: Conditions, material: str, sample: str, time: int, *, replaces: bool
    ) -> Notice | None:
        """Return why a run that is about to be stored is suspect, if it is."""
        own = self._specimens(material, under)
        same = [] if replaces else [s for _, s in own if s.origin.sample == sample]
        if why := mislabelled.unlike_replicates(run, self._runs(same), f'sample "{sample}"'):
            return why
        if material in self._lab.blends:
            return self._of_blend(run, under, material, time)
        own = [(c, s) for c, s in own if s.origin.sample != sample]
        if not mislabelled.unlike_replicates(run, self._runs([s for _, s in own[-3:]]), material):
            return None
        # A new delivery may be unlike the last. It is suspect only if it is like another material,
        # or unlike several runs of its own day that agree.
        lots = self._lots
        others = [
            m for m in lots.specimens if m != material and under.in_same_gas(lots.conditions(m))
        ]
        newest = {name: lots.lot(name, under).runs[-1] for name in others[-2 * _MOST_COMPARED :]}
        if why := mislabelled.like_another_material(run, material, newest):
            return why
        today = self._runs([s for c, s in own if c == under and abs(s.known_at - time) < DAY // 2])
        pairs = list(combinations(today[-4:], 2))
        if pairs and all(
            mislabelled.apart_pct(*pair) < mislabelled.ALIKE_PCT / 2 for pair in pairs
        ):
            return mislabelled.unlike_replicates(run, today, f'"{material}" on that day')
        return None

    def contradicted(self, blend: str) -> dict[int, Contradicted]:
        """Return a blend's stored runs that its components contradict, and nobody has confirmed.

        These came before the recipe or the components' runs, so their import could not tell.
        """
        found = {}
        for under, specimens in self._lots.specimens.get(blend, {}).items():
            for specimen in specimens[-_MOST_COMPARED:]:
                for number, run in zip(specimen.run_ids, self._runs([specimen]), strict=True):
                    why = self._of_blend(run, under, blend, specimen.known_at, neighbours=False)
                    if why and number not in self._lab.confirmed_runs:
                        found[number] = Contradicted(blend, specimen.origin.sample, why)
        return found

    def _specimens(self, material: str, like: Conditions) -> list[tuple[Conditions, Specimen]]:
        """In one gas, oldest first."""
        every = self._lots.specimens.get(material, {})
        found = [(under, each) for under in like.in_same_gas(every) for each in every[under]]
        return sorted(found, key=lambda pair: pair[1].known_at)

    def _runs(self, specimens: Sequence[Specimen]) -> list[Ramp]:
        return self._lab.ramps([n for each in specimens[-_MOST_COMPARED:] for n in each.run_ids])

    def _shares(self, blend: str, under: Conditions, time: int) -> Floats | None:
        lots, recipe = self._lots, self._lab.recipe(blend, time)
        fuels = lots.fuels([blend], time)
        if not recipe or not all(under.in_same_gas(lots.conditions(fuel)) for fuel in fuels):
            return None
        (shares,) = lots.specimen_shares(
            recipe.components, recipe.shares[None], recipe.basis, under, time
        )
        return shares if np.isfinite(shares).all() else None

    def _of_blend(
        self, run: Ramp, under: Conditions, blend: str, time: int, *, neighbours: bool = True
    ) -> Notice | None:
        if (shares := self._shares(blend, under, time)) is None:
            return None
        lots, fuels = self._lots, self._lots.fuels([blend], time)
        blends = [
            (own, self._runs([last])[-1])
            for name in (sorted(self._lab.blends) if neighbours else ())
            for last in lots.specimens.get(name, {}).get(under, [])[-1:]
            if lots.fuels([name], last.known_at) == fuels
            and (own := self._shares(name, under, last.known_at)) is not None
        ]
        components = {fuel: lots.lot(fuel, under, time).runs[-1] for fuel in fuels}
        return mislabelled.unlike_components(run, shares, components, blends[-_MOST_COMPARED:])
