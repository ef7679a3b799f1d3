"""The melting model, bound to the lab."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.ash.composition import Ashes
from app.learning.method import Predicted
from app.melting.data import MeltingData, MeltingQuery
from app.melting.model import MODEL
from app.melting.physics import in_order
from app.melting.sources import source_offsets
from app.services.evidence.lab_offsets import LabOffset, stored_offsets
from app.services.evidence.readings import ReadingRules
from app.services.limits.subject import Subject
from app.services.models.ash_based import AshModel, training_rows
from app.services.models.binding import WHOLE, Binding, Question, Scene
from app.services.models.values import Values
from app.store.record_kinds import ASH, MELTING
from app.store.schema.measurements import OVER_RANGE
from app.store.versions import Version
from app.vocabulary import MELTING_POINTS

# The standard deviation of one lab's repeated tests. ASTM D1857 allows 30 to 55 °C between two.
_REPEATABILITY_C = 18.0


def _datasets(scene: Scene) -> dict[str, MeltingData]:
    frame, shared = training_rows(scene, MELTING)
    points_c = frame[list(MELTING_POINTS)].to_numpy()
    over_range = frame[list(OVER_RANGE.values())].to_numpy()
    return {WHOLE: MeltingData(points_c=points_c, over_range=over_range, **shared)}


def melting_query(scene: Scene, ashes: Ashes) -> MeltingQuery:
    """Return the query for ashes in the plant's atmosphere, on the reference lab's scale."""
    source = scene.reference_labs.get(MELTING.name, "")
    return MeltingQuery(ashes, np.full(len(ashes), scene.atmosphere), np.full(len(ashes), source))


def _predict(question: Question, version: Version, ashes: Ashes) -> list[Predicted]:
    return MODEL.predict(version.fitted, melting_query(question.scene, ashes))


def _bounds(readings: pd.DataFrame, subjects: Sequence[Subject]) -> tuple[Floats, Floats]:
    """Replicates are averaged. A point that was not read lies between its neighbours."""
    by_test = readings.groupby("test")
    read_c = by_test[list(MELTING_POINTS)].mean().to_numpy()
    exact_c = np.where(by_test[list(OVER_RANGE.values())].any().to_numpy(), np.nan, read_c)
    at_least = np.fmax.accumulate(read_c, axis=1)
    at_most = np.fmin.accumulate(exact_c[:, ::-1], axis=1)[:, ::-1]
    return at_least, np.maximum(at_most, np.nan_to_num(at_least))


def _in_order(points: list[Values]) -> list[Values]:
    """A point can be no higher than a later one may be, and no lower than an earlier one."""
    value, low, high = np.concatenate([(p.value, p.low, p.high) for p in points], axis=2)
    value = in_order(value)
    low = np.minimum(np.fmax.accumulate(low, axis=1), value)
    high = np.maximum(np.fmin.accumulate(high[:, ::-1], axis=1)[:, ::-1], value)
    return [
        replace(point, value=value[:, [i]], low=low[:, [i]], high=high[:, [i]])
        for i, point in enumerate(points)
    ]


def _lab_offsets(scene: Scene, version: Version) -> dict[str, LabOffset]:
    """Return the offsets that comparisons confirm, and else those that the model has learned.

    Of those, only what is beyond two standard deviations of the estimate is put down to a lab.
    """
    reference = scene.reference_labs.get(MELTING.name, "")
    offsets = {
        each.source: LabOffset.unconfirmed(
            np.sign(each.offset_c) * np.maximum(abs(each.offset_c) - 2 * each.std_c, 0)
        )
        for each in source_offsets(version.fitted, reference)
    }
    confirmed = stored_offsets(scene.lab, scene.atmosphere, reference)
    return offsets | {
        source: offset.or_else(offsets.get(source, confirmed[reference]))
        for source, offset in confirmed.items()
    }


_READINGS = ReadingRules(
    MELTING,
    ("sample_id", "change_id", "source"),
    _bounds,
    _in_order,
    _lab_offsets,
    _REPEATABILITY_C,
)
BINDING = Binding(MODEL, _datasets, AshModel("melting", _predict, _READINGS).answer, ASH, MELTING)
