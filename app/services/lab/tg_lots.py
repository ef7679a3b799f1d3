"""TG runs by material and conditions, and the shares in which specimens make up a blend."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice, product
from typing import NamedTuple

import numpy as np

from app.arrays import Floats
from app.ash.blending import Streams, blend, masses
from app.kinetics.arrhenius import LEAST_RATES
from app.services.lab.analyses import Analyses, Origin, with_moisture
from app.services.lab.snapshot import Lab
from app.services.lab.timeline import DAY, LATEST, UNDATED
from app.store.record_kinds import TG
from app.thermal.data import Ramp, Replicates
from app.thermal.rate_studies import (
    SAME_DELIVERY_DAYS,
    SampleRuns,
    are_out_of_line,
    deliveries,
    misfit_c,
)
from app.thermal.single_run import moisture_pct

# A specimen this much drier than the fuel as fed was dried before its run.
_DRIED_BY_PCT = 5.0
# Real replicates differ by up to about 2% of the mass (root mean square).
_REPLICATES_AGREE_PCT = 2.5
_MOST_SAMPLES_IN_A_LOT = 10
_MOST_STUDIES_TRIED = 32
RATE_STUDY = 60 * DAY
"""Samples that are further apart in time are not taken for one material run at several rates."""
_SAME_DELIVERY = SAME_DELIVERY_DAYS * DAY


class Conditions(NamedTuple):
    atmosphere: str
    gas: str
    heating_rate_c_min: float

    @property
    def gas_name(self) -> str:
        """The gas, with its atmosphere unless that goes without saying. No two are alike."""
        if self.gas == "unknown":
            return f"{self.atmosphere} gas"
        is_plain = re.fullmatch(r"[\w%./]+( O2[\w/]*)?", self.gas)
        gas = self.gas if is_plain else json.dumps(self.gas, ensure_ascii=False)
        usual = "oxidizing" if re.search(r"\b(air|O2)\b", self.gas) else "inert"
        return gas if self.atmosphere == usual else f"{gas} ({self.atmosphere})"

    def __str__(self) -> str:
        return f"{self.gas_name} at {self.heating_rate_c_min:g} °C/min"

    def at(self, heating_rate_c_min: float) -> "Conditions":
        """Return the same gas at another rate."""
        return self._replace(heating_rate_c_min=heating_rate_c_min)

    def in_same_gas(self, others: Iterable["Conditions"]) -> list["Conditions"]:
        """Return those of the others that are in this gas, nearest in rate first."""
        return sorted((each for each in others if each[:2] == self[:2]), key=self.distance)

    def distance(self, other: "Conditions") -> tuple[float, float]:
        """Return the log of the ratio of the two rates, and the other's rate to settle a tie."""
        ratio = other.heating_rate_c_min / self.heating_rate_c_min
        return round(abs(float(np.log(ratio))), 9), other.heating_rate_c_min


def one_for_each_gas(conditions: Iterable[Conditions]) -> list[Conditions]:
    """Return for each gas among these conditions its middle rate."""
    every = sorted(conditions)
    groups = ([*group] for _, group in groupby(every, lambda each: each[:2]))
    return [group[len(group) // 2] for group in groups]


@dataclass(frozen=True)
class Specimen:
    """One sample's runs under one set of conditions."""

    origin: Origin
    known_at: int
    rank: int
    """Its place among the material's samples, which orders those of one date."""
    run_ids: list[int]

    @property
    def order(self) -> tuple[int, int]:
        """Return what sorts a material's specimens from oldest to newest."""
        return self.known_at, self.rank


@dataclass(frozen=True)
class Lot:
    origin: Origin
    runs: Replicates
    moisture_pct: float


@dataclass(frozen=True)
class RateStudy:
    """A material's runs at several heating rates that are taken to be of one delivery."""

    lots: list[Lot]
    """One for each rate, slowest first."""
    left_out: list[Origin]
    """The samples of that time whose runs are unlike these."""

    @property
    def runs(self) -> Replicates:
        """Return the runs at all rates."""
        return tuple(run for lot in self.lots for run in lot.runs)

    @property
    def samples(self) -> list[str]:
        """Return the samples that stand for the rates."""
        return list(dict.fromkeys(str(lot.origin.sample) for lot in self.lots))


Delivery = dict[Conditions, Specimen]


class TgLots:
    def __init__(self, lab: Lab, analyses: Analyses) -> None:
        self._lab, self._analyses = lab, analyses
        self._lots: dict[int, Lot] = {}
        self._studies: dict[tuple[str, str, str], list[Delivery]] = {}
        self._unlike: dict[tuple[int, ...], set[Conditions]] = {}
        self.specimens: dict[str, dict[Conditions, list[Specimen]]] = defaultdict(dict)
        """By material and conditions, oldest first."""
        columns = ["id", "material", "known_at", "rank", "sample", "sampled_at", *TG.conditions]
        runs = lab.labelled(TG).drop_duplicates(["material", *TG.columns])
        for run_id, material, known_at, rank, *rest in runs[columns].to_numpy().tolist():
            origin, conditions = Origin(*rest[:2]), Conditions(*rest[2:])
            listed = self.specimens[material].setdefault(conditions, [])
            if not listed or listed[-1].origin != origin:
                listed.append(Specimen(origin, known_at, rank, []))
            listed[-1].run_ids.append(run_id)
        self.specimens = dict(self.specimens)

    def conditions(self, material: str) -> set[Conditions]:
        """Return those under which a material was run."""
        return set(self.specimens.get(material, ()))

    def fuels(self, materials: Sequence[str], time: int | None = None) -> tuple[str, ...]:
        """Return the plain materials that go into these."""
        parts = {part for material in materials for part in self._lab.parts(material, time)}
        return tuple(sorted(parts - self._lab.blends))

    def _in_force(self, material: str, conditions: Conditions, time: int | None) -> Specimen:
        specimens, by = self.specimens[material][conditions], LATEST if time is None else time
        return next((s for s in reversed(specimens) if s.known_at <= by), specimens[0])

    def freshest(
        self, material: str, like: Conditions, time: int | None = None
    ) -> list[Conditions]:
        """Return the conditions in one gas of the newest delivery's runs, nearest first."""
        found = self._by_rate(material, like, time)
        newest = max(found.values(), key=lambda specimen: specimen.order)
        old = self.superseded(material, like, time)
        return [c for c in found if c not in old and _within(found[c], newest, _SAME_DELIVERY)]

    def superseded(
        self, material: str, like: Conditions, time: int | None = None
    ) -> set[Conditions]:
        """Return the conditions in one gas whose runs cannot stand for the newest delivery.

        Such a run is unlike the newest sample's, or is of a rate study that the newest sample is no
        part of, or is nearer in time to an earlier day's sample at the newest sample's rate, or is
        one of several samples that do not line up.
        """
        found = self._by_rate(material, like, time)
        found = {c: s for c, s in found.items() if time is None or s.known_at <= time}
        if len(found) < 2:
            return set()
        rate, newest = max(found.items(), key=lambda each: each[1].order)
        others = {c: s for c, s in found.items() if s.origin.sample != newest.origin.sample}
        groups = self._deliveries(material, like) if others else []
        rest = [group for group in groups if not self._are_replicates(newest, group.get(rate))]
        if len(rest) == len(groups):
            rest = [group for group in groups if len(group) > 1 or len(groups) > 1]
        old = {c for g in rest for c, s in others.items() if self._are_replicates(s, g.get(c))}
        own = self.specimens[material][rate]
        earlier = [s for s in own if s.known_at < newest.known_at and not _same_day(s, newest)]
        if earlier:
            midway = (earlier[-1].known_at + newest.known_at) / 2
            old |= {c for c, s in others.items() if s.known_at <= midway}
        rest_of_others = {c: s for c, s in others.items() if c not in old}
        return old | self._out_of_line(material, found, old, rest_of_others, rate)

    def _out_of_line(
        self,
        material: str,
        found: Delivery,
        old: set[Conditions],
        others: Delivery,
        newest: Conditions,
    ) -> set[Conditions]:
        """Those of the other samples that the runs set apart from the newest, however old."""

        def runs(*rates: Conditions) -> Replicates:
            return tuple(run for c in rates for run in self._lot(material, c, found[c]).runs)

        def sample(c: Conditions) -> SampleRuns:
            return SampleRuns(str(found[c].origin.sample), found[c].known_at / DAY, runs(c))

        key = tuple(sorted(specimen.run_ids[0] for specimen in found.values()))
        if others and key not in self._unlike:
            left = [c for c in found if c not in old]
            # Two rates always lie on a line, so the runs that were ruled out must then tell.
            judged = left if len(left) >= LEAST_RATES else [*found]
            is_mixed = len(found) >= LEAST_RATES and (judged is left or len(old) > 1)
            is_mixed = is_mixed and are_out_of_line(runs(*judged), newest.atmosphere)
            self._unlike[key] = {
                c
                for c, specimen in others.items()
                if is_mixed
                or (
                    not _within(specimen, found[newest], RATE_STUDY)
                    and len(deliveries([sample(c), sample(newest)], newest.atmosphere)) > 1
                )
            }
        return self._unlike[key] if others else set()

    def _are_replicates(self, one: Specimen, other: Specimen | None) -> bool:
        if other is None or not _same_day(one, other):
            return False
        return one is other or _agree(*self._lab.ramps([one.run_ids[0], other.run_ids[0]]))

    def _by_rate(
        self, material: str, like: Conditions, time: int | None
    ) -> dict[Conditions, Specimen]:
        known = like.in_same_gas(self.conditions(material))
        return {each: self._in_force(material, each, time) for each in known}

    def rate_study(self, material: str, like: Conditions) -> RateStudy:
        """Return the runs from the newest time when it was run at three rates, or at most."""
        study, *others = self._deliveries(material, like)
        return RateStudy(
            [self._lot(material, *each) for each in sorted(study.items())],
            list(dict.fromkeys(s.origin for group in others for s in group.values())),
        )

    def _deliveries(self, material: str, like: Conditions) -> list[Delivery]:
        """The specimens from the time of the rate study, by delivery. The study comes first."""
        key = material, like.atmosphere, like.gas
        if key in self._studies:
            return self._studies[key]
        rates = sorted(like.in_same_gas(self.conditions(material)))
        by_rate = {each: self.specimens[material][each] for each in rates}

        def around(one: Specimen) -> dict[Conditions, list[Specimen]]:
            found = {each: self._candidates(own, one) for each, own in by_rate.items()}
            return {each: own for each, own in found.items() if _within(own[0], one, RATE_STUDY)}

        # A rate that is run daily has the newest specimen, so the others say when a study was.
        latest = sorted((own[-1] for own in by_rate.values()), key=lambda s: s.order, reverse=True)
        studies = map(around, latest[LEAST_RATES - 1 :] + latest[1 : LEAST_RATES - 1] + latest[:1])
        candidates = max(studies, key=lambda found: min(len(found), LEAST_RATES))
        self._studies[key] = self._reconciled(material, candidates)
        return self._studies[key]

    def _candidates(self, specimens: list[Specimen], one: Specimen) -> list[Specimen]:
        """Of one rate's specimens, those that may be of `one`'s delivery, the likeliest first.

        The clock cannot tell a day's deliveries apart, so there is one for each that disagrees.
        """

        def apart(other: Specimen) -> tuple[bool, int, int]:
            is_another = other.origin.sample != one.origin.sample
            return is_another, abs(other.known_at - one.known_at), abs(other.rank - one.rank)

        nearest = min(specimens, key=apart)
        if nearest.origin.sample == one.origin.sample:
            return [nearest]
        same_day = sorted((s for s in specimens if _same_day(s, nearest)), key=apart)
        found: list[Specimen] = []
        for specimen in same_day[:_MOST_SAMPLES_IN_A_LOT]:
            if not any(self._are_replicates(specimen, other) for other in found):
                found.append(specimen)
        return found

    def _reconciled(
        self, material: str, candidates: dict[Conditions, list[Specimen]]
    ) -> list[Delivery]:
        """The candidates that lie best on one line, grouped by what their runs show."""
        atmosphere = next(iter(candidates)).atmosphere

        def runs(*study: tuple[Conditions, Specimen]) -> Replicates:
            return tuple(run for each in study for run in self._lot(material, *each).runs)

        choices = product(*([(c, s) for s in own] for c, own in candidates.items()))
        best, *rest = islice(choices, _MOST_STUDIES_TRIED)
        if rest:
            best = min((best, *rest), key=lambda choice: misfit_c(runs(*choice), atmosphere))
        found = {
            SampleRuns(str(s.origin.sample), s.known_at / DAY, runs((c, s))): (c, s)
            for c, s in sorted(best, key=lambda each: each[1].order)
        }
        return sorted(
            (dict(found[each] for each in group) for group in deliveries([*found], atmosphere)),
            key=lambda own: (min(len(own), LEAST_RATES), max(s.order for s in own.values())),
            reverse=True,
        )

    def lot(self, material: str, conditions: Conditions, time: int | None = None) -> Lot:
        """Return the runs of the sample in force: at that rate or, if it has none, at another."""
        old = self.superseded(material, conditions, time)
        if conditions in old or conditions not in self.specimens[material]:
            conditions = self.freshest(material, conditions, time)[0]
        return self._lot(material, conditions, self._in_force(material, conditions, time))

    def _lot(self, material: str, conditions: Conditions, chosen: Specimen) -> Lot:
        """A sample's runs, with those of the same day that agree with them.

        Replicates often come as files with names of their own, and so as separate samples.
        """
        specimens = self.specimens[material][conditions]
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
        """Return (n, fuels): the mass fractions of the fuels' TG specimens that give these mixes.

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


def _within(one: Specimen, other: Specimen, span: int) -> bool:
    return one.origin.sample == other.origin.sample or abs(one.known_at - other.known_at) <= span


def _same_day(one: Specimen, other: Specimen) -> bool:
    dated_alike = (one.origin.sampled_at == UNDATED) == (other.origin.sampled_at == UNDATED)
    return dated_alike and abs(one.known_at - other.known_at) < DAY // 2


def _agree(one: Ramp, other: Ramp) -> bool:
    apart = np.interp(other.temperature_c, one.temperature_c, one.mass_pct) - other.mass_pct
    return bool(np.sqrt(np.mean(apart**2)) < _REPLICATES_AGREE_PCT)
