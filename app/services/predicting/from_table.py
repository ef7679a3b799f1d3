"""Predict for a table of compositions or recipes, storing no measurement."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime

import numpy as np

from app.errors import RefusedError
from app.intake.records import Fault, Table
from app.services.lab.timeline import as_date
from app.services.lab.trial import Subject, overlay
from app.services.models.binding import Scene
from app.services.models.forecasts import forecasts_for
from app.services.models.registry import binding_of
from app.services.predicting.predictor import Predictor
from app.services.recording.intent import described
from app.services.recording.recipes import structural_faults, written_recipes
from app.store.forecast import Forecast
from app.store.prediction_queries import Row
from app.store.views import PREDICTION_COLUMNS


def predict_table(predictor: Predictor, table: Table, file_name: str) -> list[Row]:
    """Rows as in `latest_predictions`, in the table's order."""
    if faults := table.faults or _recipe_faults(predictor, table):
        raise RefusedError(*described(faults, file_name))
    lab, subjects = overlay(predictor.lab, table, predictor.atmosphere)
    if not subjects:
        raise RefusedError(
            f"{file_name}: there is nothing to predict from. Give oxides such as SiO2, or a recipe"
            " in the columns blend, component and share_pct."
        )
    found: dict[Subject, list[Forecast]] = defaultdict(list)
    whole = Scene(lab, predictor.atmosphere, predictor.melting)
    for model in predictor.models:
        for scene, group in _alike(model, whole, subjects):
            versions = predictor.versions(model, scene)
            for forecast in forecasts_for(binding_of(model), scene, list(group), versions, {}):
                subject = group[forecast.material]
                forecast.warn(subject.suspicion)
                forecast.material = subject.material
                forecast.sample = subject.sample or forecast.sample
                found[subject].append(forecast)
    now = as_date(lab.now)
    return [row for s in subjects for forecast in found[s] for row in forecast_rows(forecast, now)]


def _recipe_faults(predictor: Predictor, table: Table) -> list[Fault]:
    recipes = written_recipes(table.groups["recipes"], ["blend", "valid_from"])
    if not recipes:
        return []
    stored = [
        replace(recipes[0], blend=r.blend, share_pct=dict.fromkeys(r.components, 0.0))
        for r in predictor.lab.recipes
        if r.blend not in {recipe.blend for recipe in recipes}
    ]
    named = table.groups["samples"]
    with predictor.database.reading() as connection:
        return structural_faults(
            connection, recipes, stored, {*named["sample"], *named["material"].dropna()}
        )


def _alike(
    model: str, scene: Scene, subjects: list[Subject]
) -> list[tuple[Scene, dict[str, Subject]]]:
    """The subjects in groups that can be asked at once."""
    groups: dict[tuple[object, ...], dict[str, Subject]] = defaultdict(dict)
    seen = set()
    for subject in subjects:
        if model == "viscosity":
            rate = np.nan_to_num(subject.cooling_rate_c_min, nan=-1)
            groups[subject.atmosphere, len(subject.temperatures_c), rate][subject.key] = subject
        elif (once := (subject.key, subject.atmosphere if model == "melting" else "")) not in seen:
            seen.add(once)
            groups[(subject.atmosphere,)][subject.key] = subject
    scenes = []
    for (atmosphere, *_), group in groups.items():
        asked = {
            key: (np.array(subject.temperatures_c), subject.cooling_rate_c_min)
            for key, subject in group.items()
            if subject.temperatures_c
        }
        scenes.append((scene.asking(str(atmosphere), asked), group))
    return scenes


def forecast_rows(forecast: Forecast, predicted_at: datetime | None) -> list[Row]:
    version = forecast.version
    shared = dict.fromkeys(PREDICTION_COLUMNS) | forecast.ratios
    shared |= {name: getattr(forecast, name) for name in shared if hasattr(forecast, name)}
    shared |= {
        "method": version and version.fitted.method,
        "model_version": version and version.id,
        "predicted_at": predicted_at,
        "stale": False,
    }
    return [
        shared
        | point._asdict()
        | {"quantity": quantity.name, "unit": quantity.unit}
        | {"warning": point.warning or None, "note": quantity.note or None}
        for quantity in forecast.quantities
        for point in quantity.points
    ]
