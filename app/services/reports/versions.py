"""Look into stored versions: what each is, what it predicts now, and whether it refits alike."""

from dataclasses import dataclass
from importlib import import_module

import numpy as np
from sqlalchemy import Connection, select

from app.errors import NotFoundError, RefusedError
from app.learning.method import PRIOR_PREFIX
from app.services.lab.timeline import as_date
from app.services.models.forecasts import forecasts_for
from app.services.models.registry import binding_of
from app.services.predicting.from_table import forecast_rows
from app.services.training.scopes import Scope, read_scene
from app.store.database import Database
from app.store.prediction_queries import Row, fetch, in_order
from app.store.schema.measurements import changes
from app.store.versions import Version, load_version
from app.store.views import model_history

_RANK_OXIDES = ("melting", "viscosity")
_SAME_PREDICTION = ("material", "quantity", "temperature_c", "gas", "heating_rate_c_min", "unit")


@dataclass(frozen=True)
class Description:
    version: Version
    facts: Row
    """Its row of `model_history`, its settings, and the data that it saw."""
    importances: dict[str, float]
    """By oxide, largest first. They total 1."""


def version_row(connection: Connection, number: int) -> Row:
    query = select(model_history).where(model_history.c.model_version == number)
    if rows := 0 < number < 2**31 and fetch(connection, query):
        return rows[0]
    raise NotFoundError(f"There is no version {number}. See ashcast history.")


def describe(connection: Connection, number: int) -> Description:
    facts = version_row(connection, number)
    version = load_version(connection, number)
    fitted = version.fitted
    own = [array for name, array in fitted.parameters.items() if not name.startswith(PRIOR_PREFIX)]
    last_change = select(changes.c.made_at).where(changes.c.id == version.log_position)
    facts |= {
        "summary": binding_of(version.model).model.method(fitted.method).summary,
        "data_up_to": connection.scalar(last_change),
        "data_digest": version.data_digest,
        "plant_atmosphere": version.plant_atmosphere,
        "interval_scale": fitted.interval_scale,
        "uses_prior": len(own) < len(fitted.parameters),
        "n_parameters": sum(array.size for array in own),
    }
    shares = {}
    if version.model in _RANK_OXIDES:
        shares = import_module(f"app.{version.model}.model").oxide_importances(fitted)
    return Description(version, facts, dict(sorted(shares.items(), key=lambda item: -item[1])))


def predict_again(
    database: Database, number: int, atmosphere: str, materials: list[str] | None = None
) -> list[Row]:
    """What the version says of these materials, or of all, from their newest analyses."""
    with database.reading() as connection:
        binding = binding_of(version_row(connection, number)["model"])
        version = load_version(connection, number)
        scene = read_scene(database, connection, binding, atmosphere)
    names = sorted(materials or scene.lab.materials)
    forecasts = forecasts_for(binding, scene, names, {version.scope: version}.get, {})
    moment = as_date(scene.lab.now)
    return in_order([row for f in forecasts if f.version for row in forecast_rows(f, moment)])


def compare(
    database: Database, numbers: tuple[int, int], atmosphere: str, materials: list[str] | None
) -> list[Row]:
    """The single values that both versions predict, side by side."""
    with database.reading() as connection:
        scopes = {(r["model"], r["scope"]) for r in (version_row(connection, n) for n in numbers)}
    if len(scopes) > 1:
        raise RefusedError(f"Versions {numbers[0]} and {numbers[1]} predict different things.")
    first, second = (
        {
            tuple(row[name] for name in _SAME_PREDICTION): row["value"]
            for row in predict_again(database, number, atmosphere, materials)
            if row["value"] is not None and row["temperature_c"] is None
        }
        for number in numbers
    )
    return [
        dict(zip(_SAME_PREDICTION, key, strict=True))
        | {"first": value, "second": second[key], "change": float(f"{second[key] - value:.6g}")}
        for key, value in first.items()
        if key in second
    ]


def verify(database: Database, number: int) -> str:
    """Refit from the recorded position in the log and the seed. Refuses if the numbers differ."""
    with database.reading() as connection:
        binding = binding_of(version_row(connection, number)["model"])
        version = load_version(connection, number)
        at = version.log_position
        scene = read_scene(database, connection, binding, version.plant_atmosphere, at)
    data = binding.datasets(scene).get(version.scope)
    scope = Scope(binding, scene, version.scope, data)
    if data is None or scope.digest != version.data_digest:
        raise RefusedError(f"The log up to change {at} does not give version {number}'s data.")
    old, new = version.fitted.parameters, scope.fit(version.fitted.method, version.seed)
    again = new.fitted.parameters
    if differing := [n for n in sorted({*old, *again}) if not _same(old.get(n), again.get(n))]:
        raise RefusedError(
            f"Version {number} refits to other numbers in {', '.join(differing[:5])}. Another"
            " release of ashcast or of its libraries fitted it. It still predicts as it did."
        )
    return f"Version {number} refits to the same numbers from change {at} and seed {version.seed}."


def _same(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    if one is None or other is None or one.shape != other.shape:
        return False
    if one.dtype.kind == "f":
        return np.allclose(one, other, rtol=1e-6, atol=1e-9, equal_nan=True)
    return np.array_equal(one, other)
