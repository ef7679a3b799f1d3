"""The melting model, bound to the lab."""

import numpy as np

from app.ash.blending import Streams
from app.learning.method import Predicted
from app.melting.data import MeltingData, MeltingQuery
from app.melting.model import MODEL
from app.services.lab.analyses import Origin
from app.services.models.ash_based import ash_forecasts, training_rows
from app.services.models.binding import WHOLE, Binding, Scene, Versions
from app.services.models.contradictions import heed_melting_tests
from app.store.forecast import Forecast
from app.store.record_kinds import ASH, FUEL, MELTING
from app.store.schema.measurements import OVER_RANGE
from app.store.versions import Version
from app.vocabulary import MELTING_POINTS, UNITS


def _datasets(scene: Scene) -> dict[str, MeltingData]:
    frame, shared = training_rows(scene, MELTING)
    points_c = frame[list(MELTING_POINTS)].to_numpy()
    over_range = frame[list(OVER_RANGE.values())].to_numpy()
    return {WHOLE: MeltingData(points_c=points_c, over_range=over_range, **shared)}


def predict(
    scene: Scene, version: Version, streams: Streams, origins: list[Origin]
) -> list[Predicted]:
    sources = np.array([origin.source for origin in origins], dtype=str)
    query = MeltingQuery(streams.ashes, np.full(len(streams), scene.atmosphere), sources)
    return MODEL.predict(version.fitted, query)


def _forecasts(scene: Scene, materials: list[str], versions: Versions) -> list[Forecast]:
    version, units = versions(WHOLE), UNITS["melting"]
    return ash_forecasts(scene, materials, version, predict, units, MELTING, heed_melting_tests)


BINDING = Binding(MODEL, (ASH, FUEL, MELTING), _datasets, _forecasts)
