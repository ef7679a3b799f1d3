"""The viscosity model, bound to the lab."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.ash.composition import Ashes
from app.curves import read_curve
from app.learning.method import Predicted
from app.services.evidence.readings import ReadingRules
from app.services.limits.subject import Subject
from app.services.models.ash_based import AshModel, training_rows
from app.services.models.binding import WHOLE, Binding, Question, Scene
from app.services.models.values import Values
from app.store.record_kinds import ASH, VISCOSITY
from app.store.versions import Version
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.model import MODEL, TEMPERATURES_C
from app.viscosity.quantities import LEVELS_PA_S

_CURVE = "viscosity_pa_s"


def _datasets(scene: Scene) -> dict[str, ViscosityData]:
    frame, shared = training_rows(scene, VISCOSITY)
    numbers = ("temperature_c", "viscosity_pa_s", "cooling_rate_c_min")
    shared |= {name: frame[name].to_numpy() for name in numbers}
    return {WHOLE: ViscosityData(**shared)}


def _predict(question: Question, version: Version, ashes: Ashes) -> list[Predicted]:
    n, scene, fluid = len(ashes), question.scene, question.upstream.get("ft_c")
    query = ViscosityQuery(
        ashes=ashes,
        temperature_c=question.temperatures("viscosity", TEMPERATURES_C),
        cooling_rate_c_min=np.full(n, question.cooling_rate_c_min),
        atmosphere=np.full(n, scene.atmosphere),
        sample=np.full(n, ""),
        source=np.full(n, scene.reference_labs.get(VISCOSITY.name, "")),
        fluid_c=np.fmax(fluid.value, fluid.read_at_least)[:, 0] if fluid else np.full(n, np.nan),
    )
    return MODEL.predict(version.fitted, query)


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


def _falling(values: list[Values]) -> list[Values]:
    def stiffest_so_far(curve: Floats) -> Floats:
        known = np.isfinite(curve)
        from_hot = np.fmax.accumulate(np.where(known, curve, np.nan)[:, ::-1], axis=1)[:, ::-1]
        return np.where(known, from_hot, curve)

    return [
        replace(
            v,
            value=stiffest_so_far(v.value),
            low=stiffest_so_far(v.low),
            high=stiffest_so_far(v.high),
        )
        if v.quantity == _CURVE
        else v
        for v in values
    ]


_READINGS = ReadingRules(VISCOSITY, ("sample_id", "cooling_rate_c_min"), _bounds, _falling)
BINDING = Binding(
    MODEL, _datasets, AshModel("viscosity", _predict, _READINGS).answer, ASH, VISCOSITY
)
