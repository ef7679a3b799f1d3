"""The viscosity model, bound to the lab."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.ash.composition import Ashes
from app.curves import read_curve
from app.learning.method import Predicted
from app.notice_arrays import filled, flagged, joined, mapped, where
from app.notices import Message, Severity
from app.services.evidence.corrections import CONTRADICTED
from app.services.evidence.readings import ReadingRules
from app.services.limits.subject import Subject
from app.services.models.ash_based import AshModel
from app.services.models.binding import WHOLE, Binding, Question, Scene
from app.services.models.values import Values
from app.store.record_kinds import ASH, CRITICAL, VISCOSITY
from app.store.versions import Version
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.model import MODEL, TEMPERATURES_C
from app.viscosity.quantities import LEVELS_PA_S

_CURVE, _LIQUID = "viscosity_pa_s", "liquid_viscosity_pa_s"

NOT_FLUID = Message(
    "not_fluid_above_liquidus",
    "A melting test puts the fluid temperature above the predicted liquidus, so the slag may hold"
    " more solids than this says. Check that test, and the analysis.",
    Severity.UNRELIABLE,
)
_ON_FLUID = (_CURVE, *LEVELS_PA_S, "critical_c", "tap_c")


def _datasets(scene: Scene) -> dict[str, ViscosityData]:
    """A sample with no analysis takes that of its material on its date."""
    criticals = scene.lab.labelled(CRITICAL).rename(columns={"tcv_c": "temperature_c"})
    frame = pd.concat([scene.lab.labelled(VISCOSITY), criticals], ignore_index=True)
    frame = frame.sort_values(["known_at", "sample_id"], kind="stable")
    own, found = scene.analyses.of_samples(frame["sample_id"].to_numpy())
    borrowed = scene.analyses.when_sampled(frame[~found])
    ashes = Ashes.stack([own, borrowed])[np.argsort(np.argsort(~found, kind="stable"))]
    numbers = ("temperature_c", _CURVE, "cooling_rate_c_min")
    names = ("atmosphere", "sample", "material", "source")
    columns = {name: frame[name].to_numpy(float) for name in numbers}
    columns |= {name: frame[name].to_numpy().astype(str) for name in names}
    data = ViscosityData(ashes=ashes, own_analysis=found, for_scoring=False, **columns)
    return {WHOLE: data[found | ashes.measured.any(axis=1)]}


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
    )
    results = MODEL.predict(version.fitted, query)
    return _doubting_the_solids(_with_fluid_warnings(results, fluid), fluid) if fluid else results


def _doubting_the_solids(predicted: list[Predicted], fluid: Values) -> list[Predicted]:
    """An ash that was not fluid above its predicted liquidus holds solids that the model misses."""
    named = {each.quantity: each for each in predicted}
    # A mix has no reading of its own, but its interval follows its components' readings.
    follows = mapped(fluid.warning, lambda notices: CONTRADICTED.code in notices.codes).astype(bool)
    shown_c = np.fmax(fluid.read_at_least, np.where(follows, fluid.value, np.nan))
    liquidus, solids = named["liquidus_c"], named["solid_pct"]
    doubted = shown_c > liquidus.high[:, None]
    for each, applies in (
        (liquidus, doubted),
        (solids, doubted & (solids.temperature_c < shown_c)),
    ):
        warning = joined(each.warning.reshape(len(applies), -1), where(applies, NOT_FLUID()))
        named[each.quantity] = replace(each, warning=warning.reshape(each.value.shape))
    return list(named.values())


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
BINDING = Binding(
    MODEL, _datasets, AshModel("viscosity", _predict, _READINGS).answer, ASH, VISCOSITY
)
