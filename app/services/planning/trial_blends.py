"""Many recipes of the same materials, predicted at once and only by the models that are needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.ash.blending import Streams, blend
from app.ash.ratios import measured_ratios
from app.errors import NotFoundError
from app.learning.method import Predicted
from app.notice_arrays import Warnings, flagged, mapped
from app.readable import suggestion
from app.services.lab.analyses import Origin, joined_origin
from app.services.lab.recipes import Recipe
from app.services.lab.snapshot import Lab
from app.services.lab.tg_lots import Conditions
from app.services.models import dtg, melting, viscosity
from app.services.models.binding import Scene
from app.services.planning.request import COST, Subject, check_mix
from app.services.predicting.predictor import Predictor
from app.store.versions import Version
from app.thermal.data import BlendQuery
from app.vocabulary import RATIOS

# No stored name holds a control character.
TRIAL = "\x1ftrial"
_FEW_FUELS = 3
_NO_RATIO = "The analyses lack a figure that this ratio needs (for slagging_index, sulfur_pct)."
_NO_COST = "A cost needs each material's price_per_t, and the figures to turn shares into mass fed."


@dataclass(frozen=True)
class Reading:
    """One subject for n recipes. Where a value is NaN, the warning gives the reason."""

    value: Floats
    low: Floats
    high: Floats
    warning: Warnings

    @classmethod
    def none(cls, count: int, reason: str | Warnings) -> Self:
        value, low, high = np.full((3, count), np.nan)
        return cls(value, low, high, np.full(count, reason, dtype=object))

    def put(self, rows: Ints | Bools, other: "Reading") -> None:
        for name, values in vars(other).items():
            getattr(self, name)[rows] = values


def check_materials(lab: Lab, materials: Sequence[str]) -> None:
    known = sorted(lab.materials)
    faults = [
        f'There is no material "{name}".'
        + (
            suggestion(name, known)
            or " A material needs a sample or a recipe: ashcast latest shows them."
        )
        + (" Bounds are written NAME:LOW..HIGH." if ":" in name else "")
        for name in materials
        if name not in lab.materials
    ]
    if faults:
        raise NotFoundError(*faults)


class Mixer:
    def __init__(
        self,
        predictor: Predictor,
        materials: Sequence[str],
        basis: str,
        conditions: Conditions | None = None,
    ) -> None:
        """`conditions` are those of the TG runs that the dtg model is to go by."""
        check_mix(materials, basis)
        check_materials(predictor.lab, materials)
        self.predictor, self.scene, self.conditions = predictor, predictor.scene, conditions
        self.materials, self.basis = tuple(materials), basis
        streams = self.scene.analyses.of_materials(materials)
        self.components = [streams[[row]] for row in range(len(materials))]
        self._dtg_versions: dict[dtg.Fuels, Version | None] = {}

    def streams(self, shares: Floats) -> Streams:
        return blend(TRIAL, self.components, shares, self.basis)

    def read(
        self, shares: Floats, subjects: Sequence[Subject], *, exact: bool = True
    ) -> dict[Subject, Reading]:
        """For (n, k) fractions.

        A recipe that leaves a fuel out has a dtg version of its own. Unless `exact`, the version
        of all the fuels may stand in for it, which saves a fit for every subset of many fuels.
        """
        streams = self.streams(shares)
        readings = {
            subject: Reading.none(len(shares), mapped(streams.lacks, str)) for subject in subjects
        }
        if of_ash := [s for s in subjects if s.model in ("melting", "viscosity")]:
            rows = np.flatnonzero(~flagged(streams.lacks))
            found = self._of_ash(shares[rows], streams[rows], of_ash) if len(rows) else []
            for subject, reading in _picked(found, of_ash):
                readings[subject].put(rows, reading)
        if of_fuel := [s for s in subjects if s.model == "dtg"]:
            readings |= self._of_fuel(shares, of_fuel, exact)
        if ratios := [s for s in subjects if s.quantity in RATIOS]:
            values = measured_ratios(streams.ashes, streams.dry_sulfur_pct)
            reason = np.where(~flagged(streams.lacks), _NO_RATIO, mapped(streams.lacks, str))
            for subject in ratios:
                known = np.where(~flagged(streams.lacks), values[subject.quantity], np.nan)
                readings[subject] = _certain(known, reason)
        if Subject(COST) in readings:
            readings[Subject(COST)] = _certain(streams.price_per_t, _NO_COST)
        return readings

    def _of_ash(self, shares: Floats, streams: Streams, subjects: list[Subject]) -> list[Predicted]:
        origins = np.empty(len(shares), dtype=object)
        for used, rows in _by_use(shares > 0):
            origins[rows] = joined_origin([o for i in used for o in self._origins[i]])
        melts, flows = self.predictor.melting, self.predictor.live("viscosity")
        assert melts and flows, "An predictor has both."
        found = melting.predict(self.scene, melts, streams, list(origins))
        if any(subject.model == "viscosity" for subject in subjects):
            asked = sorted({s.temperature_c for s in subjects if s.temperature_c}) or [1400.0]
            scene = self._trial.asking(self.scene.atmosphere, {TRIAL: (np.array(asked), np.nan)})
            found += viscosity.predict(scene, flows, streams, list(origins), found[-1].value)
        return found

    @cached_property
    def _trial(self) -> Scene:
        return self.scene.trying(self._even_recipe(self.materials))

    def _even_recipe(self, materials: Sequence[str]) -> Recipe:
        shares = np.full(len(materials), 1 / len(materials))
        return Recipe(TRIAL, self.basis, tuple(materials), shares)

    @cached_property
    def _origins(self) -> list[list[Origin]]:
        """Those of the plain materials in each material."""
        lab = self.scene.lab
        plain = ([p for p in lab.parts(name) if p not in lab.blends] for name in self.materials)
        return [self.scene.analyses.origins(parts) for parts in plain]

    @cached_property
    def _fuels(self) -> list[dtg.Fuels]:
        return [self.scene.runs.fuels([name]) for name in self.materials]

    @cached_property
    def _has_runs(self) -> Bools:
        return np.array([self.conditions in dtg.comparable(self.scene, f) for f in self._fuels])

    def stands_in(self, shares: Floats) -> Bools:
        """(n,): the recipes whose readings depend on `exact`. A live version always answers."""
        stands_in = np.zeros(len(shares), bool)
        if self.conditions is None or self._has_runs.sum() <= _FEW_FUELS:
            return stands_in
        for used, rows in _by_use(shares > 0):
            fuels = tuple(sorted({fuel for i in used for fuel in self._fuels[i]}))
            is_live = ("dtg", dtg.scope_name(fuels, self.conditions)) in self.predictor.live_ids
            stands_in[rows] = not is_live and len(used) < self._has_runs.sum()
        return stands_in

    def _of_fuel(
        self, shares: Floats, subjects: list[Subject], exact: bool
    ) -> dict[Subject, Reading]:
        readings = {subject: Reading.none(len(shares), "") for subject in subjects}
        asked = shares > 0
        if not exact:
            asked[self.stands_in(shares)] |= self._has_runs
        for used, rows in _by_use(asked):
            found = self._burnt([self.materials[i] for i in used], shares[np.ix_(rows, used)])
            if isinstance(found, str):
                for reading in readings.values():
                    reading.warning[rows] = found
                continue
            converted, predicted = found
            for subject, reading in _picked(predicted, subjects):
                readings[subject].warning[rows] = dtg.NO_CONVERSION
                readings[subject].put(rows[converted], reading)
        return readings

    def _burnt(self, materials: list[str], shares: Floats) -> tuple[Bools, list[Predicted]] | str:
        """The recipes whose basis converts, and their predictions; or why there are none."""
        scene, conditions = self.scene, self.conditions
        fuels = scene.runs.fuels(materials)
        if conditions is None or conditions not in dtg.comparable(scene, fuels):
            return dtg.missing_runs(scene, fuels, conditions)
        specimens = scene.runs.specimen_shares(materials, shares, self.basis, conditions)
        converted = np.isfinite(specimens.sum(axis=1))
        if not converted.any():
            return dtg.NO_CONVERSION
        if fuels not in self._dtg_versions:
            versions = self.predictor.versions("dtg", scene.trying(self._even_recipe(materials)))
            self._dtg_versions[fuels] = versions(dtg.scope_name(fuels, conditions))
        if (version := self._dtg_versions[fuels]) is None:
            return dtg.NO_COMMON_RANGE
        return converted, dtg.MODEL.predict(version.fitted, BlendQuery(specimens[converted]))


def _by_use(used: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Each set of materials that recipes use, and those recipes."""
    codes = used @ (1 << np.arange(used.shape[1]))
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        yield np.flatnonzero(used[rows[0]]), rows


def _certain(values: Floats, reason: str | Warnings) -> Reading:
    known = np.where(np.isfinite(values), values, np.nan)
    return Reading(known, known, known, np.where(np.isnan(known), reason, "").astype(object))


def _picked(found: list[Predicted], subjects: list[Subject]) -> Iterator[tuple[Subject, Reading]]:
    for predicted in found:
        for subject in subjects:
            if subject.quantity == predicted.quantity:
                yield subject, _at(predicted, subject.temperature_c)


def _at(predicted: Predicted, temperature_c: float | None) -> Reading:
    """Between two points of a curve, on the straight line that joins them."""
    whole = Reading(predicted.value, predicted.low, predicted.high, mapped(predicted.warning, str))
    if temperature_c is None or predicted.temperature_c is None:
        return whole
    count, along_c = len(whole.value), np.atleast_2d(predicted.temperature_c)[0]
    if not along_c[0] <= temperature_c <= along_c[-1]:
        reason = f"The curve runs only from {along_c[0]:g} to {along_c[-1]:g} °C."
        return Reading.none(count, reason)
    place = float(np.interp(temperature_c, along_c, np.arange(len(along_c))))
    before, after, part = int(place), int(np.ceil(place)), place % 1
    value, low, high = (
        curve[:, before] + part * (curve[:, after] - curve[:, before])
        for curve in (whole.value, whole.low, whole.high)
    )
    warnings = np.broadcast_to(whole.warning.reshape(count, -1), whole.value.shape)
    return Reading(value, low, high, warnings[:, round(place)])
