"""Predict for a table of compositions or recipes, storing no measurement."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from app.errors import RefusedError
from app.intake.records import Fault, Table
from app.notices import Message, Notices, Severity
from app.services.lab.feeds import Feeds
from app.services.lab.timeline import as_date
from app.services.lab.trial import samples_alone, with_recipes
from app.services.models.binding import Scene
from app.services.planning.tg_conditions import checked_rate
from app.services.predicting.forecasts import forecast_rows, forecasts_of
from app.services.predicting.predictor import Predictor
from app.services.recording.intent import described
from app.services.recording.recipes import structural_faults, written_recipes
from app.store.forecast import Forecast
from app.store.prediction_queries import Row

SUSPECT = Message("suspect_input", "{suspicion}", Severity.UNRELIABLE)


@dataclass(frozen=True)
class Request:
    """A sample or a blend of the table, under one set of conditions."""

    name: str
    is_sample: bool
    atmosphere: str
    cooling_rate_c_min: float | None = None
    temperatures_c: tuple[float, ...] = ()


def predict_table(
    predictor: Predictor, table: Table, file_name: str, heating_rate_c_min: float | None = None
) -> list[Row]:
    """Return rows as in `latest_predictions`, in the table's order."""
    checked_rate(heating_rate_c_min)
    predictor = predictor.about(_stored_materials(table))
    if faults := table.faults or _recipe_faults(predictor, table):
        raise RefusedError(*described(faults, file_name))
    if not (requests := _requests(predictor, table)):
        raise RefusedError(
            f"{file_name}: there is nothing to predict from. Give oxides such as SiO2, or a recipe"
            " in the columns blend, component and share_pct."
        )
    found: dict[Request, list[Forecast]] = defaultdict(list)
    for is_sample in {request.is_sample for request in requests}:
        lab = (samples_alone if is_sample else with_recipes)(predictor.lab, table)
        own = [request for request in requests if request.is_sample == is_sample]
        scene = replace(predictor.scene, lab=lab)
        for request, forecast in _forecasts(predictor, scene, own, heating_rate_c_min):
            found[request].append(forecast)
    _label(found, table)
    now, seen, rows = as_date(predictor.lab.now), set(), []
    for request in requests:
        for forecast in found[request]:
            # What does not depend on a condition is given once.
            follows_slag = any(each.is_curve for each in forecast.quantities) and not forecast.gas
            conditions = (forecast.atmosphere, forecast.gas, forecast.heating_rate_c_min)
            key = (request.name, forecast.model, conditions, follows_slag and request)
            if key not in seen:
                seen.add(key)
                rows += forecast_rows(forecast, now)
    return rows


def _stored_materials(table: Table) -> set[str]:
    """Return the names in a table whose stored records could bear on its predictions."""
    groups = table.groups
    without_analysis = set(groups["viscosity"]["sample"]) - set(groups["ash"]["sample"])
    return {*groups["recipes"]["blend"], *groups["recipes"]["component"], *without_analysis}


def _forecasts(
    predictor: Predictor, scene: Scene, requests: list[Request], heating_rate_c_min: float | None
) -> Iterator[tuple[Request, Forecast]]:
    """Ask at once for all that can be. Samples can each have temperatures of their own."""
    groups = defaultdict(list)
    for each in requests:
        temperatures = len(each.temperatures_c) if each.is_sample else each.temperatures_c
        groups[each.atmosphere, each.cooling_rate_c_min, temperatures].append(each)
    for (atmosphere, rate, has_temperatures), group in groups.items():
        under = replace(scene, atmosphere=atmosphere)
        under.analyses = scene.analyses
        along_c = np.array([each.temperatures_c for each in group])
        question = predictor.question(
            under,
            temperatures_c=(along_c if group[0].is_sample else along_c[0])
            if has_temperatures
            else None,
            cooling_rate_c_min=np.nan if rate is None else rate,
            heating_rate_c_min=heating_rate_c_min,
        )
        names = [each.name for each in group]
        feeds = Feeds.of(scene.analyses, names)
        for row, forecast in forecasts_of(question, feeds, predictor.models, names):
            yield group[row], forecast


def _label(found: Mapping[Request, list[Forecast]], table: Table) -> None:
    """Give the samples' forecasts their materials, and the warnings of the table."""
    named, suspect = table.groups["samples"], table.groups["ash"].dropna(subset="suspicion")
    materials = dict(zip(named["sample"], named["material"].fillna(named["sample"]), strict=True))
    suspicions = dict(zip(suspect["sample"], suspect["suspicion"], strict=True))
    for request, forecasts in found.items():
        for forecast in forecasts if request.is_sample else ():
            forecast.material = materials[request.name]
            if request.name in suspicions:
                forecast.warn(Notices(SUSPECT(suspicion=suspicions[request.name])))


def _requests(predictor: Predictor, table: Table) -> list[Request]:
    """With the atmospheres, cooling rates and temperatures that the table gives for each."""
    groups, analysed = table.groups, set(table.groups["ash"]["sample"])
    blends = dict.fromkeys(groups["recipes"]["blend"])
    names = [*(name for name in groups["samples"]["sample"] if name in analysed), *blends]
    asked: dict[str, dict[tuple[str, float | None], set[float]]] = {name: {} for name in names}
    columns = ["sample", "atmosphere", "cooling_rate_c_min", "temperature_c"]
    for name, atmosphere, rate, temperature_c in groups["viscosity"][columns].to_numpy():
        if name not in asked and name not in predictor.lab.materials:
            raise RefusedError(f'"{name}" has a temperature, but no composition or recipe.')
        conditions = (atmosphere, None if np.isnan(rate) else rate)
        asked.setdefault(name, {}).setdefault(conditions, set()).add(temperature_c)
    for name, atmosphere in groups["melting"][["sample", "atmosphere"]].to_numpy():
        if name in asked and not any(asked[name].values()):
            asked[name][atmosphere, None] = set()
    requests = (
        Request(
            name,
            name in analysed and name not in blends,
            predictor.atmosphere if atmosphere == "unknown" else atmosphere,
            rate,
            tuple(sorted(temperatures)),
        )
        for name, own in asked.items()
        for (atmosphere, rate), temperatures in (own or {("unknown", None): set()}).items()
    )
    return list(dict.fromkeys(requests))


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
