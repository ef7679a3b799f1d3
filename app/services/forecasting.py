"""A model's forecasts, with the warnings that come from the lab and the plant."""

from collections.abc import Mapping

from app.services.limits import Limit
from app.services.models.binding import Binding, Scene, Versions
from app.services.plant_limits import mark_limits
from app.store.forecast import Forecast

SIMULATED = "Based on simulated measurements."


def forecasts_for(
    binding: Binding,
    scene: Scene,
    materials: list[str],
    versions: Versions,
    limits: Mapping[str, Mapping[int, Limit]],
) -> list[Forecast]:
    lab = scene.lab
    forecasts = binding.forecasts(scene, materials, versions)
    for forecast in forecasts:
        forecast.model = binding.model.name
        waiting = (lab.waiting.get(part) for part in lab.parts(forecast.material))
        forecast.warn(" ".join(filter(None, [SIMULATED if lab.simulated else "", *waiting])))
        mark_limits(forecast, list(limits.get(forecast.material, {}).values()))
    return forecasts
