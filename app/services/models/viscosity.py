"""The viscosity model, bound to the lab."""

import numpy as np

from app.arrays import Floats
from app.ash.blending import Streams
from app.learning.method import Predicted
from app.services.lab.analyses import Origin
from app.services.models import melting
from app.services.models.ash_based import ash_forecasts, training_rows
from app.services.models.binding import WHOLE, Binding, Scene, Versions
from app.services.models.contradictions import heed_viscosities
from app.store.forecast import Forecast
from app.store.record_kinds import ASH, FUEL, VISCOSITY
from app.store.versions import Version
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.model import MODEL, TEMPERATURES_C
from app.vocabulary import UNITS


def _datasets(scene: Scene) -> dict[str, ViscosityData]:
    frame, shared = training_rows(scene, VISCOSITY)
    numbers = ("temperature_c", "viscosity_pa_s", "cooling_rate_c_min")
    shared |= {name: frame[name].to_numpy() for name in numbers}
    return {WHOLE: ViscosityData(**shared)}


def predict(
    scene: Scene,
    version: Version,
    streams: Streams,
    origins: list[Origin],
    fluid_c: Floats | None = None,
) -> list[Predicted]:
    """A caller that has already predicted the fluid temperatures can give them."""
    n = len(streams)
    temperatures_c: Floats = np.asarray(TEMPERATURES_C, dtype=float)
    cooling_rates = np.full(n, np.nan)
    if scene.asked:
        asked = [scene.asked.get(name, (temperatures_c, np.nan)) for name in streams.name]
        temperatures_c = np.array([own for own, _ in asked])
        cooling_rates = np.array([rate for _, rate in asked])
    if fluid_c is None and scene.melting:
        fluid_c = melting.predict(scene, scene.melting, streams, origins)[-1].value
    mixed_or_tried = scene.lab.blends | scene.lab.unstored
    plain = [name not in mixed_or_tried for name in streams.name]
    query = ViscosityQuery(
        ashes=streams.ashes,
        temperature_c=temperatures_c,
        cooling_rate_c_min=cooling_rates,
        atmosphere=np.full(n, scene.atmosphere),
        sample=np.where(plain, [origin.sample for origin in origins], ""),
        source=np.array([origin.source for origin in origins], dtype=str),
        fluid_c=np.full(n, np.nan) if fluid_c is None else fluid_c,
    )
    return MODEL.predict(version.fitted, query)


def _forecasts(scene: Scene, materials: list[str], versions: Versions) -> list[Forecast]:
    version, units = versions(WHOLE), UNITS["viscosity"]
    return ash_forecasts(scene, materials, version, predict, units, VISCOSITY, heed_viscosities)


BINDING = Binding(MODEL, (ASH, FUEL, VISCOSITY), _datasets, _forecasts)
