"""What the dtg model trains on. A set of fuels under one set of conditions is a scope."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from app.arrays import Floats
from app.services.lab.recipes import Recipe
from app.services.lab.snapshot import Lab
from app.services.lab.tg_lots import RATE_STUDY, Conditions, Specimen, TgLots
from app.services.lab.tg_suspects import Contradicted, RunCheck
from app.store.record_kinds import TG
from app.thermal.data import BlendData, MeasuredBlend, Ramp, Replicates

MOST_BLEND_SAMPLES = 24
"""Of each set of fuels under each set of conditions, the newest that train."""

Fuels = tuple[str, ...]


def scope_key(fuels: Fuels, conditions: Conditions) -> str:
    """Return the text under which a scope's versions are stored. No two scopes share one."""
    quoted = (json.dumps(f, ensure_ascii=False) if set(f) & set('+|"') else f for f in fuels)
    rate = f"{conditions.heating_rate_c_min:.15g} °C/min"
    return f"{' + '.join(quoted)} | {conditions.gas_name} at {rate}"


class TgScopes(Mapping[str, BlendData]):
    """Curves are slow to read, so a scope's data is put together when it is asked for."""

    def __init__(self, lab: Lab, lots: TgLots) -> None:
        self._lab, self._lots = lab, lots
        self._contradicted: dict[str, dict[int, Contradicted]] = {}

    def __getitem__(self, key: str) -> BlendData:
        return self.dataset(*self._stored[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    @cached_property
    def _stored(self) -> dict[str, tuple[Fuels, Conditions]]:
        sets = {self._lots.fuels([name]) for name in self._lab.blends | self._lots.specimens.keys()}
        return {scope_key(f, each): (f, each) for f in sorted(sets) for each in self.conditions(f)}

    def contradicted(self, material: str) -> dict[int, Contradicted]:
        """Return by their ids a blend's runs that train nothing until someone confirms them."""
        if material not in self._contradicted:
            self._contradicted[material] = RunCheck(self._lab, self._lots).contradicted(material)
        return self._contradicted[material]

    def conditions(self, fuels: Fuels) -> list[Conditions]:
        """Return the scopes of some fuels, in each gas in which all of them were run.

        They are at the rates that the fuels share or their blends were run at. Where there is
        none, it is the rate that moves the fuels' curves least.
        """
        own = [self._lots.conditions(fuel) for fuel in fuels]
        possible = [
            c for c in sorted(set().union(*own)) if all(c.in_same_gas(each) for each in own)
        ]
        found = set.intersection(*own)
        found |= {c for used, c in self._measured if used == fuels and c.in_same_gas(possible)}

        def moved(conditions: Conditions) -> float:
            others = (conditions.in_same_gas(each) for each in own)
            return sum(conditions.distance(each[0])[0] / len(each) for each in others)

        for conditions in sorted(possible, key=moved):
            if not conditions.in_same_gas(found):
                found.add(conditions)
        return sorted(found)

    def nearest(self, fuels: Fuels, wanted: Conditions) -> Conditions | None:
        """Return the scope that answers for any rate; None if a fuel was not run in that gas."""
        known = wanted.in_same_gas(self.conditions(fuels))
        lots = self._lots
        is_old = wanted in known and any(wanted in lots.superseded(f, wanted) for f in fuels)
        if not known or (wanted == known[0] and not is_old):
            return next(iter(known), None)
        old = {c for f in fuels for c in lots.conditions(f) - set(lots.freshest(f, wanted))}
        return min(known, key=old.__contains__)

    def dataset(self, fuels: Fuels, conditions: Conditions) -> BlendData:
        """Return the fuels' runs, and those of their blends at every rate in the gas."""
        lots, by_ratio = self._lots, dict[tuple[float, ...], tuple[Specimen, MeasuredBlend]]()
        for under in conditions.in_same_gas({under for _, under in self._measured}):
            for ratio, (own, blend) in self._blends(fuels, under, conditions).items():
                first, nearer = by_ratio.setdefault(ratio, (own, blend))
                if nearer is not blend and abs(own.known_at - first.known_at) <= RATE_STUDY:
                    several = nearer.several_samples or own.origin.sample != first.origin.sample
                    runs = nearer.runs + blend.runs
                    by_ratio[ratio] = first, replace(nearer, runs=runs, several_samples=several)
        pure = tuple(lots.lot(fuel, conditions).runs for fuel in fuels)
        studies = [lots.rate_study(fuel, conditions) for fuel in fuels]
        pairs = zip(studies, pure, strict=True)
        return BlendData(
            fuels,
            pure,
            tuple(by_ratio[ratio][1] for ratio in sorted(by_ratio)),
            conditions.atmosphere,
            conditions.heating_rate_c_min,
            tuple(study.runs if len(study.lots) > 1 else own for study, own in pairs),
            tuple(len(study.samples) > 1 for study in studies),
        )

    def _blends(
        self, fuels: Fuels, under: Conditions, scope: Conditions
    ) -> dict[tuple[float, ...], tuple[Specimen, MeasuredBlend]]:
        """Samples of one ratio are one blend, so that a fold never holds out only a part of it."""
        by_ratio: dict[tuple[float, ...], tuple[Specimen, MeasuredBlend]] = {}
        for specimen, _, blend in self._samples(fuels, under, scope):
            ratio = tuple(blend.shares.round(3))
            if ratio in by_ratio and _same_lots(by_ratio[ratio][1], blend.pure):
                blend = replace(blend, runs=by_ratio[ratio][1].runs + blend.runs)
            by_ratio[ratio] = specimen, blend
        return by_ratio

    def _samples(
        self, fuels: Fuels, under: Conditions, scope: Conditions
    ) -> Iterator[tuple[Specimen, list[int], MeasuredBlend]]:
        """Each sample of a blend of these fuels, with its trusted runs' ids."""
        lots = self._lots
        for (used, conditions), samples in self._measured.items():
            for recipe, specimen in samples if conditions == under and {*used} <= {*fuels} else ():
                trusted = [n for n in specimen.run_ids if n not in self.contradicted(recipe.blend)]
                when, shares = specimen.known_at, np.zeros(len(fuels))
                shares[[fuels.index(fuel) for fuel in used]] = lots.specimen_shares(
                    recipe.components, recipe.shares[None], recipe.basis, scope, when
                )
                if trusted and np.isfinite(shares).all():
                    pure = tuple(lots.lot(fuel, under, when).runs for fuel in fuels)
                    runs = tuple(self._lab.ramps(trusted))
                    yield specimen, trusted, MeasuredBlend(shares, runs, pure)

    def newest_runs(self, fuels: Fuels, conditions: Conditions) -> list[tuple[Floats, Ramp]]:
        """Return the newest run of each mix of today's lots of these fuels, with its shares.

        One that the plant has acknowledged is left out.
        """
        lab, lots = self._lab, self._lots
        newest: dict[tuple[float, ...], tuple[Floats, int]] = {}
        delivered = np.full(len(fuels), -np.inf)
        for n, (fuel, alone) in enumerate(zip(fuels, np.eye(len(fuels)), strict=True)):
            own = lots.specimens[fuel]
            if conditions in lots.superseded(fuel, conditions):
                delivered[n] = own[lots.freshest(fuel, conditions)[0]][-1].known_at
                continue
            for specimen in own.get(conditions, [])[-1:]:
                newest[tuple(alone)] = alone, specimen.run_ids[-1]
        today = [lots.lot(fuel, conditions).runs for fuel in fuels]
        for made, run_ids, blend in self._samples(fuels, conditions, conditions):
            if _same_lots(blend, today) and (made.known_at >= delivered[blend.shares > 0]).all():
                newest[tuple(blend.shares.round(3))] = blend.shares, run_ids[-1]
        standing = set(lab.unacknowledged(TG)["id"])
        return [(shares, lab.ramps([n])[0]) for shares, n in newest.values() if n in standing]

    @cached_property
    def _measured(self) -> dict[tuple[Fuels, Conditions], list[tuple[Recipe, Specimen]]]:
        """Each measured sample of a blend, with the recipe in force on its date, oldest first."""
        lab, lots, measured = self._lab, self._lots, defaultdict(list)
        for name in sorted(lab.blends & lots.specimens.keys()):
            for conditions, specimens in lots.specimens[name].items():
                for specimen in specimens[-MOST_BLEND_SAMPLES:]:
                    recipe = lab.recipe(name, specimen.known_at)
                    fuels = lots.fuels([name], specimen.known_at)
                    if recipe and len(fuels) > 1:
                        measured[fuels, conditions].append((recipe, specimen))
        return {
            key: sorted(samples, key=lambda sample: sample[1].known_at)[-MOST_BLEND_SAMPLES:]
            for key, samples in measured.items()
        }


def _same_lots(earlier: MeasuredBlend, pure: Sequence[Replicates]) -> bool:
    return all(
        {id(run) for run in old} & {id(run) for run in new}
        for old, new, share in zip(earlier.pure, pure, earlier.shares.round(3), strict=True)
        if share
    )
