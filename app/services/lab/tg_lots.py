"""TG runs by material and conditions, and the shares in which specimens make up a blend."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from app.arrays import Floats
from app.ash.blending import Streams, blend, masses
from app.services.lab.analyses import Analyses, Origin, with_moisture
from app.services.lab.snapshot import Lab
from app.services.lab.timeline import DAY, LATEST, UNDATED
from app.store.record_kinds import TG
from app.thermal.data import Ramp, Replicates
from app.thermal.single_run import moisture_pct

# A specimen this much drier than the fuel as fed was dried before its run.
_DRIED_BY_PCT = 5.0
# Real replicates differ by up to about 2% of the mass (root mean square).
_REPLICATES_AGREE_PCT = 2.5
_MOST_SAMPLES_IN_A_LOT = 10


class Conditions(NamedTuple):
    atmosphere: str
    gas: str
    heating_rate_c_min: float

    def __str__(self) -> str:
        gas = f"{self.atmosphere} gas" if self.gas == "unknown" else self.gas
        if self.atmosphere == "reducing" and self.gas != "unknown":
            gas += " (reducing)"
        return f"{gas} at {self.heating_rate_c_min:g} °C/min"


@dataclass(frozen=True)
class Specimen:
    """One sample's runs under one set of conditions."""

    origin: Origin
    known_at: int
    run_ids: list[int]


@dataclass(frozen=True)
class Lot:
    origin: Origin
    runs: Replicates
    moisture_pct: float


class Runs:
    def __init__(self, lab: Lab, analyses: Analyses) -> None:
        self._lab, self._analyses = lab, analyses
        self._lots: dict[int, Lot] = {}
        self.specimens: dict[str, dict[Conditions, list[Specimen]]] = defaultdict(dict)
        """By material and conditions, oldest first."""
        columns = ["id", "material", "known_at", "sample", "sampled_at", *TG.conditions]
        runs = lab.labelled(TG).drop_duplicates(["material", *TG.columns])
        for run_id, material, known_at, *rest in runs[columns].to_numpy().tolist():
            origin, conditions = Origin(*rest[:2]), Conditions(*rest[2:])
            listed = self.specimens[material].setdefault(conditions, [])
            if not listed or listed[-1].origin != origin:
                listed.append(Specimen(origin, known_at, []))
            listed[-1].run_ids.append(run_id)
        self.specimens = dict(self.specimens)

    def conditions(self, material: str) -> set[Conditions]:
        return set(self.specimens.get(material, ()))

    def fuels(self, materials: Sequence[str], time: int | None = None) -> tuple[str, ...]:
        """The plain materials that go into these."""
        parts = {part for material in materials for part in self._lab.parts(material, time)}
        return tuple(sorted(parts - self._lab.blends))

    def lot(self, material: str, conditions: Conditions, time: int | None = None) -> Lot:
        """The runs of the sample in force, with those of the same day that agree with them.

        Replicates often come as files with names of their own, and so as separate samples.
        """
        specimens = self.specimens[material][conditions]
        by = LATEST if time is None else time
        chosen = next((s for s in reversed(specimens) if s.known_at <= by), specimens[0])
        if chosen.run_ids[0] not in self._lots:
            own = self._lab.ramps(chosen.run_ids)
            same_day = [s for s in specimens if _same_day(s, chosen)][-_MOST_SAMPLES_IN_A_LOT:]
            others = self._lab.ramps([i for s in same_day if s is not chosen for i in s.run_ids])
            runs = (*(run for run in others if _agree(run, own[0])), *own)
            self._lots[chosen.run_ids[0]] = Lot(chosen.origin, runs, moisture_pct(own[0]))
        return self._lots[chosen.run_ids[0]]

    def specimen_shares(
        self,
        components: Sequence[str],
        shares: Floats,
        basis: str,
        conditions: Conditions,
        time: int | None = None,
    ) -> Floats:
        """(n, fuels): the mass fractions of the fuels' TG specimens that give these mixes.

        NaN where the basis cannot be converted. A wet cake counts by its solids.
        """
        fuels = self.fuels(components, time)
        in_run = np.array([self.lot(fuel, conditions, time).moisture_pct for fuel in fuels])
        times = None if time is None else np.full(len(fuels), time)
        plain = self._analyses.of_materials(fuels, times)
        streams = {fuel: with_moisture(plain[[i]], in_run[i]) for i, fuel in enumerate(fuels)}

        def mix(names: Sequence[str], of: Floats, on: str) -> tuple[Streams, Floats]:
            parts, makeups = zip(*(part(name) for name in names), strict=True)
            fed = masses(parts, of, on).fed
            return blend("", parts, of, on), fed / fed.sum(1, keepdims=True) @ np.vstack(makeups)

        @cache
        def part(name: str) -> tuple[Streams, Floats]:
            if recipe := self._lab.recipe(name, time):
                return mix(recipe.components, recipe.shares[None], recipe.basis)
            return streams[name], np.eye(len(fuels))[[fuels.index(name)]]

        as_fed = np.array([stream.moisture_pct[0] for stream in streams.values()])
        dried = np.where(as_fed - in_run > _DRIED_BY_PCT, (100 - as_fed) / (100 - in_run), 1)
        specimens = mix(components, shares, basis)[1] * dried
        return specimens / specimens.sum(axis=1, keepdims=True)


def _same_day(one: Specimen, other: Specimen) -> bool:
    dated_alike = (one.origin.sampled_at == UNDATED) == (other.origin.sampled_at == UNDATED)
    return dated_alike and abs(one.known_at - other.known_at) < DAY // 2


def _agree(one: Ramp, other: Ramp) -> bool:
    apart = np.interp(other.temperature_c, one.temperature_c, one.mass_pct) - other.mass_pct
    return bool(np.sqrt(np.mean(apart**2)) < _REPLICATES_AGREE_PCT)
