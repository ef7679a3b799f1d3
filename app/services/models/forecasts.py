"""A model's forecasts, with the warnings that come from the lab and the plant."""

from collections.abc import Iterable, Mapping

from app.services.lab.snapshot import Lab
from app.services.limits.limit import Limit
from app.services.limits.standing import mark_limits
from app.services.models.binding import Binding, Scene, Versions
from app.store.forecast import Forecast

SIMULATED = "Based on simulated measurements."


def lab_warning(lab: Lab, parts: Iterable[str]) -> str:
    """What applies to every prediction that rests on these materials."""
    waiting = (lab.waiting.get(part) for part in parts)
    return " ".join(filter(None, [SIMULATED if lab.simulated else "", *waiting]))


def forecasts_for(
    binding: Binding,
    scene: Scene,
    materials: list[str],
    versions: Versions,
    limits: Mapping[str, Mapping[int, Limit]],
) -> list[Forecast]:
    forecasts = binding.forecasts(scene, materials, versions)
    for forecast in forecasts:
        forecast.model = binding.model.name
        forecast.warn(lab_warning(scene.lab, scene.lab.parts(forecast.material)))
        mark_limits(forecast, list(limits.get(forecast.material, {}).values()))
    return forecasts
