"""The viscosity model, bound to the lab."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.ash.composition import Ashes
from app.curves import read_curve
from app.learning.method import Fitted, Predicted
from app.notice_arrays import filled, flagged, joined, mapped
from app.notices import Severity
from app.services.evidence.corrections import CONTRADICTED
from app.services.evidence.flow import flow_conflicts
from app.services.evidence.readings import ReadingRules
from app.services.lab.analyses import Analyses
from app.services.lab.snapshot import Lab, read_lab
from app.services.limits.subject import Subject
from app.services.models.ash_based import AshModel
from app.services.models.binding import WHOLE, Binding, Question, Scene
from app.services.models.values import Values
from app.store import sample_sets
from app.store.record_kinds import ASH, CRITICAL, FUEL, VISCOSITY
from app.store.versions import Version
from app.viscosity.curves import usable
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.fitting import MOST_CRITICALS
from app.viscosity.measured_solids import with_criticals
from app.viscosity.model import MODEL, TEMPERATURES_C
from app.viscosity.quantities import LEVELS_PA_S

_CURVE, _LIQUID = "viscosity_pa_s", "liquid_viscosity_pa_s"

_ON_FLUID = (_CURVE, *LEVELS_PA_S, "critical_c", "tap_c")


def _datasets(scene: Scene) -> dict[str, ViscosityData]:
    lab = scene.lab
    return {WHOLE: _as_data(scene.analyses, lab.labelled(CRITICAL), lab.labelled(VISCOSITY))}


def _as_data(analyses: Analyses, criticals: pd.DataFrame, *points: pd.DataFrame) -> ViscosityData:
    """A sample with no analysis takes that of its material on its date."""
    criticals = criticals.rename(columns={"tcv_c": "temperature_c"})
    criticals = criticals.assign(viscosity_pa_s=np.nan, cooling_rate_c_min=np.nan)
    frame = pd.concat([*points, criticals], ignore_index=True)
    frame = frame.sort_values(["known_at", "sample_id"], kind="stable")
    own, found = analyses.of_samples(frame["sample_id"].to_numpy())
    borrowed = analyses.when_sampled(frame[~found])
    ashes = Ashes.stack([own, borrowed])[np.argsort(np.argsort(~found, kind="stable"))]
    numbers = ("temperature_c", _CURVE, "cooling_rate_c_min")
    names = ("atmosphere", "sample", "material", "source")
    columns = {name: frame[name].to_numpy(float) for name in numbers}
    columns |= {name: frame[name].to_numpy().astype(str) for name in names}
    data = ViscosityData(ashes=ashes, own_analysis=found, for_scoring=False, **columns)
    return data[found | ashes.measured.any(axis=1)]


def _predict(question: Question, version: Version, ashes: Ashes) -> list[Predicted]:
    n, scene, fluid = len(ashes), question.scene, question.upstream.get("ft_c")
    fluid_c, fluid_high_c = (
        np.fmax([fluid.value, fluid.high], fluid.read_at_least)[..., 0]
        if fluid
        else np.full((2, n), np.nan)
    )
    query = ViscosityQuery(
        ashes=ashes,
        temperature_c=question.temperatures("viscosity", TEMPERATURES_C),
        cooling_rate_c_min=np.full(n, question.cooling_rate_c_min),
        atmosphere=np.full(n, scene.atmosphere),
        source=np.full(n, scene.reference_labs.get(VISCOSITY.name, "")),
        fluid_c=fluid_c,
        fluid_high_c=fluid_high_c,
        unmelted_c=_unmelted_c(fluid) if fluid else None,
    )
    results = MODEL.predict(_with_newer_criticals(scene.lab, version), query)
    return _with_fluid_warnings(results, fluid) if fluid else results


def _unmelted_c(fluid: Values) -> Floats:
    """Return (n,): the least fluid temperature that melting tests show; NaN without any."""
    # A mix has no reading of its own, but its value follows its components' readings.
    follows = mapped(fluid.warning, lambda notices: CONTRADICTED.code in notices.codes).astype(bool)
    return np.fmax(fluid.read_at_least, np.where(follows, fluid.value, np.nan))[:, 0]


def _with_newer_criticals(lab: Lab, version: Version) -> Fitted:
    """Return the fit with the `tcv_c` readings that it has not seen, as when it is held by hand."""
    fitted, seen = version.fitted, version.log_position
    if seen >= lab.position:
        return fitted
    if (key := ((_with_newer_criticals, seen), CRITICAL.name)) not in lab.facts:
        lab.facts[key] = _criticals_since(lab, seen)
    if not (slags := lab.facts[key]):
        return fitted
    return replace(fitted, parameters=with_criticals(fitted.parameters, slags))


def _criticals_since(lab: Lab, seen: int) -> ViscosityData | None:
    with lab.database.reading() as connection:
        samples = sample_sets.tested_since(CRITICAL, seen, lab.position)
        if not (materials := sample_sets.materials_of(connection, samples, lab.position)):
            return None
        theirs = read_lab(lab.database, connection, (ASH, FUEL, CRITICAL), lab.position, materials)
    criticals = theirs.labelled(CRITICAL)
    newer = _as_data(Analyses(theirs), criticals[criticals["change_id"] > seen])
    return usable(newer)[-MOST_CRITICALS:]


def _with_fluid_warnings(results: list[Predicted], fluid: Values) -> list[Predicted]:
    """Pass on an extrapolation of the fluid temperature to the slags whose tapping it bounds.

    A number that is already marked as an extrapolation gets no second warning.
    """
    tap = next(each for each in results if each.quantity == "tap_c")
    rests = np.isclose(tap.value, fluid.value[:, 0]) | np.isclose(tap.high, fluid.high[:, 0])
    passed = mapped(
        np.where(rests, fluid.warning[:, 0], filled(())),
        lambda notices: notices.at_least(Severity.EXTRAPOLATION).below(Severity.UNRELIABLE),
    )
    if not flagged(passed).any():
        return results

    def warned(own: Predicted) -> Predicted:
        unmarked = ~np.isnan(own.value) & ~flagged(own.warning, Severity.EXTRAPOLATION)
        more = np.where(unmarked.T, passed, filled(())).T
        return replace(own, warning=joined(own.warning, more))

    return [warned(each) if each.quantity in _ON_FLUID else each for each in results]


def _bounds(readings: pd.DataFrame, subjects: Sequence[Subject]) -> tuple[Floats, Floats]:
    """A curve is stiffer below its coldest point, and thinner above its hottest."""
    at_least, at_most = np.full((2, readings["test"].max() + 1, len(subjects)), np.nan)
    means = np.log(readings[_CURVE]).groupby([readings["test"], readings["temperature_c"]]).mean()
    for test, points in means.groupby(level=0):
        along_c = points.index.get_level_values(1).to_numpy()
        logs = np.maximum.accumulate(points.to_numpy()[::-1])[::-1]
        for column, (quantity, at_c) in enumerate(subjects):
            if quantity == _CURVE and at_c:
                bounds = np.exp(_falling_at(along_c, logs, at_c))
            elif quantity in LEVELS_PA_S or quantity == "tap_c":
                level = np.log(LEVELS_PA_S.get(quantity, LEVELS_PA_S["t25_c"]))
                bounds = _falling_at(logs[::-1], along_c[::-1], level)
                bounds[1] = bounds[1] if quantity in LEVELS_PA_S else np.nan
            else:
                continue
            at_least[test, column], at_most[test, column] = bounds
    return at_least, at_most


def _falling_at(along: Floats, falling: Floats, at: float) -> Floats:
    """Return the least and the most that a falling curve can be at a place."""
    if at < along[0]:
        return np.array([falling[0], np.nan])
    if at > along[-1]:
        return np.array([np.nan, falling[-1]])
    return np.full(2, read_curve(along, falling, at, logarithmic=False))


def _in_order(values: list[Values]) -> list[Values]:
    """Keep the slag falling and no thinner than its liquid, and tap it no colder than T25."""
    named = {each.quantity: each for each in values}

    def mend(quantity: str, mended: Callable[[str], Floats]) -> None:
        own = named[quantity]
        ends: dict = {
            end: np.where(np.isnan(own.value), getattr(own, end), mended(end))
            for end in ("value", "low", "high")
        }
        named[quantity] = replace(own, **ends)

    def numbers(quantity: str, end: str) -> Floats:
        return np.where(np.isnan(named[quantity].value), np.nan, getattr(named[quantity], end))

    mend(_CURVE, lambda end: np.fmax.accumulate(numbers(_CURVE, end)[:, ::-1], axis=1)[:, ::-1])
    mend(_LIQUID, lambda end: np.fmin(numbers(_LIQUID, end), numbers(_CURVE, end)))
    mend("tap_c", lambda end: np.fmax(numbers("tap_c", end), numbers("t25_c", end)))
    return list(named.values())


_READINGS = ReadingRules(VISCOSITY, ("sample_id", "cooling_rate_c_min"), _bounds, _in_order)
_SLAG = AshModel("viscosity", _predict, _READINGS, (flow_conflicts,))
BINDING = Binding(MODEL, _datasets, _SLAG.answer, ASH, VISCOSITY)
